// Compares two sets of results, case by case, and says only what they prove. docs/ci.md lists the
// checks. Runs of other inputs or references are refused, and so are a baseline that is not whole
// and a comparison that would pass with nothing compared.
#pragma once

#include "harness/gate/rules.h"

typedef struct GateSettings {
    double slack[SLACKS];
    const Rules *rules;  // may be NULL
    bool exact;          // any changed output fails
    bool repeated;       // the current results are a repeat of the baseline's cases
    GHashTable *remarks; // by key, how a repeat came by a case's figures; may be NULL
} GateSettings;

// The usual thresholds, and nothing else.
GateSettings gate_settings(void);

typedef enum Effect { EFFECT_WORSE, EFFECT_BETTER, EFFECT_REMARK } Effect;

typedef struct GateFinding {
    Effect effect;
    const char *check; // a word or two: "max_ulp", "bandwidth"
    bool is_about_speed;
    char *text;             // with both values
    const Example *example; // among the current results; may be NULL
} GateFinding;

// From the worst to the least notable.
typedef enum Change {
    CHANGE_WORSE,
    CHANGE_MISSING,
    CHANGE_ACCEPTED, // worse or missing, and accepted by a rule
    CHANGE_IMPROVED,
    CHANGE_NEW,
    CHANGE_TOLERATED, // other results or another cost, within the thresholds
    CHANGE_NOT_WORSE, // as far as timings or some of the inputs can tell
    CHANGE_NOT_COMPARED,
    CHANGE_IDENTICAL, // the same code, or the same results for every input
    CHANGES,
} Change;

bool change_fails(Change change);

typedef struct CaseChange {
    Change change;
    const CaseResult *named;          // whichever side has the case, for its key and record
    const CaseResult *before, *after; // NULL where that side has no results for it
    GPtrArray *findings;
} CaseChange;

// Whether it fails, and not for its speed, of which an accepted digest says nothing.
bool case_change_can_be_accepted(const CaseChange *change);

// It borrows both results.
typedef struct Comparison {
    const ResultSet *baseline, *current;
    GPtrArray *cases; // of CaseChange, in the order of Change
    GPtrArray *notes; // lines that say what was not compared, and why
    size_t counts[CHANGES];
} Comparison;

// Refuses a baseline whose run stopped early, or that lacks some of its shards. `shard` is the part
// that the current run claims to be, or "": a shard may be compared with the same shard.
bool gate_check_baseline(const ResultSet *baseline, const char *shard, GError **error);

Comparison *gate_compare(const ResultSet *baseline, const ResultSet *current,
                         const GateSettings *settings, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

bool comparison_fails(const Comparison *comparison);

// Whether two cases are measured against the same formula. Spaces, brackets, and the names of
// temporaries and of named formulas make no difference.
bool gate_same_reference(const CaseRecord *first, const CaseRecord *second);

// The baseline with the compared cases brought up to date. `whole` is the baseline before any cases
// were selected from it. GPU timings are kept where the current results have none.
ResultSet *gate_updated_baseline(const ResultSet *whole, const Comparison *comparison,
                                 GError **error);
