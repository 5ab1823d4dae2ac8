// Systems differ in how they convert to the narrowest formats. Past the largest value some
// saturate, and others give infinity or NaN; and e8m0 is rounded to nearest or up. Another system
// may follow either rule, but one throughout, so its first results that tell the rules apart
// decide.
#pragma once

#include "harness/measure/subject/runner.h"
#include "reference/score/tally.h"

enum { CONVERSION_QUESTIONS = 2 };

// Starts as zeros.
typedef struct ConversionRules {
    const char *answers[CONVERSION_QUESTIONS]; // in words; NULL until results have shown
} ConversionRules;

// Whether the case's formats leave a question that is not answered yet.
bool conversion_rules_are_open(const ConversionRules *rules, const Case *c);

// Answers what these Samples show, and makes the case's reference follow. `formula` is that of the
// reference. True if the reference has changed, so that what was compiled from it is out of date.
bool conversion_rules_learn(ConversionRules *rules, Case *c, Formula *formula,
                            const GArray *samples);

// Runs the function on a few inputs that are likely to show, and appends them to `samples`.
bool conversion_rules_probe(const Case *c, Runner *runner, GArray *samples, GError **error);

// For work that has no sweep to learn from: makes the reference of code from elsewhere follow what
// those few inputs show, and then the Samples in `more`, which may be NULL.
bool conversion_rules_adopt(Case *c, Formula *formula, Runner *runner, const GArray *more,
                            GError **error);

// Appends the results of a sweep that the other rule might explain.
void conversion_rules_suspects(const Tally *tally, GArray *samples);

// The answers as a note, or NULL. The caller frees it.
char *conversion_rules_note(const ConversionRules *rules);
