// Compiles cases on other threads, a bounded way ahead of the device, and hands them over in order.
#pragma once

#include "harness/engine/plan/planned_case.h"
#include "harness/measure/sweep/conversion_rules.h"

typedef struct Prepared {
    PlannedCase *planned;
    // These are filled in: the runner, and a sweep or a search if the case has one.
    Runner *runner;
    Sweep *sweep;
    Search *search;
    GError *error;
    ConversionRules rules; // what prepared_learn has found
} Prepared;

// Learns how code from elsewhere converts to narrow formats: from a few inputs, or if `found` is
// not NULL from the faults of a sweep. Where that sets *changed, the sweep or search has been made
// anew.
bool prepared_learn(const Lab *lab, Prepared *prepared, bool screen, const Tally *found,
                    bool *changed, GError **error);

typedef struct Preparer Preparer;

// Borrows the lab and the cases.
Preparer *preparer_start(const Lab *lab, Prepared *cases, size_t count, bool screen);

// Frees the case before this one, and waits for this one.
Prepared *preparer_next(Preparer *preparer);

// Waits until no thread is compiling. None then does until preparer_next, so timings are
// undisturbed.
void preparer_rest(Preparer *preparer);

// Frees all that was prepared.
void preparer_stop(Preparer *preparer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preparer, preparer_stop)
