// From what was measured to the records of a case.
#pragma once

#include "harness/measure/speed/speed.h"
#include "harness/measure/sweep/accuracy.h"
#include "harness/results/result_set.h"

// Gives the result its accuracy record, binades, histogram and faults.
void record_accuracy(CaseResult *result, const Case *c, const char *device,
                     const Accuracy *accuracy);

// Gives it the signed errors of a sweep, column by column.
void record_envelope(CaseResult *result, const Case *c, const Tally *tally);

// Gives the result a record for each timed configuration.
void record_speed(CaseResult *result, const Case *c, const char *device, const Speed *speed);

// The words for each Fetch, Tail and Load. Each list ends with NULL.
extern const char *const fetch_names[], *const tail_names[], *const load_names[];

// "x=LO:HI y=LO:HI", for the arguments that have a range. The caller frees it.
char *ranges_text(const Case *c);

// Adds to the note of its accuracy, if it has one. Takes NULL for nothing to add.
void case_result_add_note(CaseResult *result, const char *note);
