// Compares two sets of results, case by case. docs/ci.md lists the checks. Runs whose inputs differ
// are refused, and so is a comparison that would pass with nothing compared.
#pragma once

#include "harness/gate/rules.h"
#include "harness/results/case_index.h"

// The `bench eval` line for a row of cases.csv at an input. The caller frees it.
typedef char *EvalLine(const Row *case_row, const char *library, const char *at);

// How to reproduce a result. With no function, no line is given.
typedef struct Reproducer {
    EvalLine *line;
    const char *library; // passed on to it
} Reproducer;

// How a repeat obtained a case's accuracy rows, where not by sweeping the baseline's inputs.
typedef enum Shortcut {
    SHORTCUT_NONE,
    SHORTCUT_SAME_PTX, // they are the baseline's own
    SHORTCUT_RETRIED,  // other inputs and the baseline's worst: only a larger error says anything
} Shortcut;

typedef struct GateSettings {
    double slack[SLACKS];
    const Table *rules;    // may be NULL
    bool exact;            // any changed digest fails
    GHashTable *shortcuts; // a Shortcut by case key; NULL unless the baseline was repeated
    Reproducer reproducer;
} GateSettings;

// The usual thresholds, and nothing else.
GateSettings gate_settings(void);

typedef enum Effect { EFFECT_WORSE, EFFECT_BETTER, EFFECT_REMARK } Effect;

typedef struct GateFinding {
    Effect effect;
    const char *check; // a word or two: "max_ulp", "bandwidth"
    bool is_about_speed;
    char *text;    // with both values
    char *example; // an input with its results, or NULL
    char *command; // the line that reproduces the example, or NULL
} GateFinding;

// From the worst to the least notable.
typedef enum Change {
    CHANGE_WORSE,
    CHANGE_MISSING,
    CHANGE_ACCEPTED, // worse or missing, and accepted by a rule
    CHANGE_IMPROVED,
    CHANGE_NEW,
    CHANGE_TOLERATED, // other outputs, within the thresholds
    CHANGE_NOT_WORSE, // as far as timings or retried inputs can tell
    CHANGE_NOT_COMPARED,
    CHANGE_IDENTICAL,
    CHANGES,
} Change;

const char *change_name(Change change);
bool change_fails(Change change);

typedef struct CaseChange {
    const char *key;
    Change change;
    const Row *measured;       // one of its rows, for op, dtype and mode
    const Row *before, *after; // its accuracy rows; either may be NULL
    GPtrArray *findings;
} CaseChange;

// It borrows both results.
typedef struct Comparison {
    CaseIndex *baseline, *current;
    GPtrArray *cases; // of CaseChange, in the order of Change
    GPtrArray *notes; // lines that say what was not compared, and why
    size_t counts[CHANGES];
} Comparison;

Comparison *gate_compare(const Results *baseline, const Results *current,
                         const GateSettings *settings, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

bool comparison_fails(const Comparison *comparison);

// These give text or a table that the caller frees.

// "2 worse, 2 improved, 1 identical".
char *comparison_summary(const Comparison *comparison);
// What one side ran on and with: its device, LLVM and libdevice.
char *comparison_side(const CaseIndex *side);
// A figure of an accuracy row, which may be NULL. ">=" marks a max_ulp that is a lower bound.
char *accuracy_figure(const Row *accuracy, const char *column);
// That figure of both sides as "2.443247 -> 2.490983", or one value where there is only one.
char *case_change_figure(const CaseChange *change, const char *column);
// Which checks failed, or else what got better or is worth a remark.
char *case_change_detail(const CaseChange *change);
// A row a case: op, dtype, mode, verdict, both values of max_ulp, misrounded and digest, detail.
Table *comparison_table(const Comparison *comparison);
char *comparison_markdown(const Comparison *comparison);
char *comparison_junit(const Comparison *comparison);

// The same two reports for a gate that could not compare at all.
char *gate_error_markdown(const char *message);
char *gate_error_junit(const char *message);

// "at x = 1, y = 2: got 3, want 4" for a row whose input columns start with `prefix`, and the line
// that reproduces it. Both stay NULL if the row has no input.
void gate_describe_example(const Row *row, const char *prefix, const Row *case_row,
                           const Reproducer *reproducer, char **example, char **command);

// The baseline with the compared cases brought up to date. `whole` is the baseline before any cases
// were selected from it. GPU timings are kept where the current results have none.
Results *gate_updated_baseline(const Results *whole, const Comparison *comparison, GError **error);
