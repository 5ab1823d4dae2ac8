// How much worse a case may get before the gate fails, and which changes have been accepted.
// docs/ci.md describes the file.
#pragma once

#include "harness/files/table.h"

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

// What holds for one case. It borrows from the table of rules.
typedef struct Rule {
    double slack[SLACKS];
    const char *reason; // why its present state is accepted, or NULL
} Rule;

// Reads and checks a file of rules.
Table *gate_rules_read(const char *path, GError **error);

// Applies the rules that match the row's case, in order. `state` is what an `accept` cell must say:
// the case's present digest, or "missing". Rules that had an effect are added to the set `used`.
void gate_rules_apply(const Table *rules, const Row *row, const char *state, Rule *rule,
                      GHashTable *used);
