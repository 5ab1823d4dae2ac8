// What every measurement works with: a device, the JIT, threads, and someone to report to.
#pragma once

#include "harness/device/device.h"
#include "harness/jit/jit.h"

typedef struct SharedModules SharedModules;

// Borrows everything but `shared`.
typedef struct Lab {
    Device *device;
    Jit *jit;
    int jobs;
    double timeout_seconds; // for a function that runs on the host
    Observer observer;
    // The libdevice that stand-ins come from: the installed one, not the one under test, where
    // there are two.
    const char *yardstick;
    uint64_t least_skimmed; // sweeps of fewer inputs are not skimmed; 0 for the default
    SharedModules *shared;
} Lab;

// Call after filling in the other members, and lab_end before closing the device.
void lab_begin(Lab *lab);
void lab_end(Lab *lab);

// Compiles and loads, and readies each of the request's kernels, so that no launch has to wait for
// that. An architecture of 0 in the request means the device's. Thread-safe.
Module *lab_load(const Lab *lab, const JitRequest *request, GError **error);

// The same for a request without a subject or a stand-in, but compiled once for the lab's life,
// and not to be unloaded.
Module *lab_load_shared(const Lab *lab, const JitRequest *request, GError **error);
