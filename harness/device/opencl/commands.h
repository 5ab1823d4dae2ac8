// What a connection asks of its worker, which holds the OpenCL context.
#pragma once

#include "harness/device/opencl/connection.h"

typedef enum OpenclVerb {
    OPENCL_OPEN,
    OPENCL_RESERVE,
    OPENCL_WRITE,
    OPENCL_READ,
    OPENCL_COPY,
    OPENCL_LAUNCH,
} OpenclVerb;

// Large enough to hide the cost of waking the worker, and small enough to stay in a cache.
enum { OPENCL_WINDOW_BYTES = 1 << 23 };

// The memory that both processes map: a command, and the data that it moves.
typedef struct OpenclBoard {
    OpenclDevice device;
    OpenclVerb verb;
    int buffer, source;
    size_t offset, bytes;
    uint32_t kernel;
    OpenclLaunch launch;
    bool timed;
    double microseconds;
    _Alignas(4096) char window[OPENCL_WINDOW_BYTES];
} OpenclBoard;

// Carries out the command on the board. Its request and result are empty.
WorkerTask opencl_command_task;

// Takes the members of an OpenclProgram, and gives the kernel's number.
#define OPENCL_BUILD_REQUEST "(^ay^ay^ay^ay)"
WorkerTask opencl_build_task;
