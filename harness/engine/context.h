// What outlives one task: the compiler, the libraries and the device, each opened when a task
// first needs it, and whoever watches the work. For one thread at a time.
#pragma once

#include "harness/engine/spec.h"
#include "support/observer.h"

typedef struct Context Context;

// The observer's progress is that of the whole task, whatever stages it has.
Context *context_new(const Observer *observer);
void context_free(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)

typedef enum Needs {
    NEEDS_LIBRARY = 1 << 0, // without it, no code can be compiled
    NEEDS_DEVICE = 1 << 1,  // without it, cases are planned for sm_90
    NEEDS_BOTH = NEEDS_LIBRARY | NEEDS_DEVICE,
} Needs;

// Begins a task: opens what it needs as the spec says, or keeps what is open already. What it does
// not need stays open, but out of its sight.
bool context_begin(Context *context, const Spec *spec, Needs needs, GError **error);

// Whether a libdevice is installed, so that NEEDS_LIBRARY can be met whatever the spec.
bool context_finds_library(void);

// What the task runs on and with. It borrows from the context, until the next task.
RunRecord context_run_record(const Context *context);

// Makes the progress that follows the part [from, to] of the task, under this label.
void context_stage(Context *context, const char *label, double from, double to);

// Lets a run go on after a case ends in an error, whose message is then handed over at once.
typedef void ErrorHandler(void *data, const char *message);
void context_survive_errors(Context *context, ErrorHandler *handler, void *data);

const Observer *context_observer(const Context *context);
bool context_on_gpu(const Context *context);
