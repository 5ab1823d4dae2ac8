// One case as it is being compared: what the gate's checks share.
#pragma once

#include "harness/gate/gate.h"
#include "harness/results/words.h"

typedef enum Outputs { OUTPUTS_UNKNOWN, OUTPUTS_SAME, OUTPUTS_DIFFER } Outputs;

// What the two sides of a case have in common, and so what their figures can show.
typedef struct Evidence {
    bool same_code;
    bool same_inputs;
    bool same_sample;    // the same inputs, apart from the hard ones that were added to a sample
    unsigned new_extras; // how many of those only the current side has
    Outputs outputs;     // at the inputs that both sides tried
} Evidence;

typedef struct CasePair {
    Comparison *comparison;
    const GateSettings *settings;
    CaseChange *change;
    const CaseResult *before, *after; // as in `change`
    CaseRule rule;
    Evidence evidence;
    bool has_doubt; // a larger error was found, and proves nothing
    bool timings_compared, estimate_changed;
} CasePair;

GateFinding *pair_find(CasePair *pair, Effect effect, const char *check, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

// Adds a note, unless the comparison has it already.
void comparison_note(Comparison *comparison, const char *format, ...) G_GNUC_PRINTF(2, 3);

void pair_check_speed(CasePair *pair);

// The rest is for a case with an accuracy record on both sides.

// Runs all the checks below.
bool pair_check_accuracy(CasePair *pair, GError **error);

// Fills in the evidence, or refuses a pair that measured different things.
bool pair_weigh_evidence(CasePair *pair, GError **error);

void pair_check_errors(CasePair *pair);
void pair_check_faults(CasePair *pair);

// Whether an input was chosen for being hard, by a search or as an addition to a sample.
bool case_was_hunted_at(const CaseResult *result, const Example *example);

// The row with the largest error among those of a case's binades that overlap this one, or NULL.
const BinadeRecord *case_find_overlap(const CaseResult *result, const BinadeRecord *binade);

// Whether x, which is a value's text, lies in one of a case's ranges of a kind of fault.
bool case_has_fault_at(const CaseResult *result, FaultKind kind, const char *x);
