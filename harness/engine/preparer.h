// Compiles cases on other threads, a bounded way ahead of the device, and hands them over in order.
#pragma once

#include "harness/engine/plan/planned_case.h"

typedef struct Prepared {
    PlannedCase *planned;
    // These are filled in: the runner, and a sweep or a search if the case has one.
    Runner *runner;
    Sweep *sweep;
    Search *search;
    GError *error;
} Prepared;

typedef struct Preparer Preparer;

// Borrows the lab and the cases.
Preparer *preparer_start(const Lab *lab, Prepared *cases, size_t count, bool screen);

// Frees the case before this one, and waits for this one.
const Prepared *preparer_next(Preparer *preparer);

// Waits until no thread is compiling. None then does until preparer_next, so timings are
// undisturbed.
void preparer_rest(Preparer *preparer);

// Frees all that was prepared.
void preparer_stop(Preparer *preparer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preparer, preparer_stop)
