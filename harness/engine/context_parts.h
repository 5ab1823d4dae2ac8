// The inside of a context, for the engine alone.
#pragma once

#include "harness/device/opencl/devices.h"
#include "harness/engine/context.h"
#include "harness/jit/libdevice.h"
#include "harness/measure/lab.h"

#include <pthread.h>

// The part of a task that progress is being reported for.
typedef struct TaskStage {
    pthread_mutex_t lock;
    char label[64];
    double from, to, done; // of the whole task
} TaskStage;

struct Context {
    Lab lab;              // `device` is NULL unless the task needs one
    Libdevice *library;   // under test; NULL unless the task needs it
    Libdevice *yardstick; // the installed one, if another is under test

    Device *device; // stays open between tasks, while they ask for it with the next two
    char *device_choice;
    DeviceOptions device_options;

    // With --device opencl: where the functions under test run. `device` then judges their results.
    const OpenclDevice *opencl;
    GHashTable *opencl_by_choice; // every such device that was asked for

    Observer watcher;
    ErrorHandler *error_handler; // may be NULL
    void *error_data;
    TaskStage stage;
    char *llvm, *date, *shard;
};

// The device of opencl, opencl:N or opencl:VENDOR. It lives as long as the context.
const OpenclDevice *context_find_opencl(const Context *context, const char *choice, GError **error);

// Makes a run's device this one.
void run_record_set_opencl(RunRecord *run, const OpenclDevice *device);

// The device that runs a subject: its name, and whether it is a GPU.
const char *context_device_name(const Context *context, const Subject *subject);
bool context_runs_on_gpu(const Context *context, const Subject *subject);

// Closes a device that has failed and opens it anew. Nothing may still be loaded on it.
bool context_reopen_device(Context *context, GError **error);

// The same without opening it: the next task that needs a device will.
void context_close_device(Context *context);
