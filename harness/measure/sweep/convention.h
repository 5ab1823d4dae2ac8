// Systems differ in how they convert to the narrowest formats. Past the largest value some
// saturate, and others give infinity or NaN; and e8m0 is rounded to nearest or up. Another system
// may follow either rule, but one throughout, so its first results that tell the rules apart
// decide.
#pragma once

#include "harness/measure/subject/runner.h"
#include "reference/score/tally.h"

enum { CONVENTION_QUESTIONS = 2 };

// Starts as zeros.
typedef struct Convention {
    const char *answers[CONVENTION_QUESTIONS]; // in words; NULL until results have shown
} Convention;

// Whether the case's formats leave a question that is not answered yet.
bool convention_is_open(const Convention *convention, const Case *c);

// Answers what these Samples show, and makes the case's reference follow. `formula` is that of the
// reference. True if the reference has changed, so that what was compiled from it is out of date.
bool convention_learn(Convention *convention, Case *c, Formula *formula, const GArray *samples);

// Runs the function on a few inputs that are likely to show, and appends them to `samples`.
bool convention_probe(const Case *c, Runner *runner, GArray *samples, GError **error);

// Appends the results of a sweep that the other rule might explain.
void convention_suspects(const Tally *tally, GArray *samples);

// The answers as a note, or NULL. The caller frees it.
char *convention_note(const Convention *convention);
