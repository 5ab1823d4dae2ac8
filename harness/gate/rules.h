// How much worse a case may get before the gate fails, and which changes have been accepted.
// docs/ci.md describes the file.
#pragma once

#include "harness/results/result_set.h"

typedef enum Slack {
    SLACK_ULP,        // growth of the maximum error
    SLACK_ABSOLUTE,   // the same for the absolute error
    SLACK_BINADE,     // growth of one binade's maximum, in ULP
    SLACK_MISROUNDED, // in percent
    SLACK_SLOWDOWN,   // in percent
    SLACKS,
} Slack;

typedef struct SlackName {
    const char *flag, *column;
    double usual;
    bool is_percent;
} SlackName;

extern const SlackName slack_names[SLACKS];

// One row of the file. An empty text matches anything, or says nothing.
typedef struct Rule {
    char *op, *dtype, *mode;
    Figure slack[SLACKS];
    char *accept, *reason;
    char *origin; // its file and line
} Rule;

// An array of Rule.
typedef GPtrArray Rules;

// The file of rules that goes with a baseline, unless another is named. The caller frees the path.
char *rules_default_path(const char *baseline_folder);

// Reads and checks a file of rules.
Rules *rules_read(const char *path, GError **error);

// What holds for one case. It borrows from the rules.
typedef struct CaseRule {
    double slack[SLACKS];
    const char *reason; // why its present state is accepted, or NULL
} CaseRule;

// Applies the rules that match a case, in order. `now` is its current results, or NULL if it is
// missing. Rules that had an effect are added to the set `used`.
void rules_apply(const Rules *rules, const CaseRecord *named, const CaseResult *now, CaseRule *rule,
                 GHashTable *used);

// Adds a row to the file, which need not exist, that accepts a case as it is now.
bool rules_add_acceptance(const char *path, const CaseRecord *named, const CaseResult *now,
                          const char *reason, GError **error);
