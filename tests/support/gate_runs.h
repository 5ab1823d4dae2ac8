// Two made-up runs and what the gate says of them.
#pragma once

#include "harness/report/gate_text.h"
#include "tests/support/results.h"

typedef struct Runs {
    ResultSet *before, *after;
    CaseResult *then, *now; // the first case of each, if it has one
    GateSettings settings;
    Rules *rules;
} Runs;

// Of test_results() with these names.
Runs runs_of(const char *before, const char *after);

// One case whose outputs changed, and whose accuracy records have these cells.
Runs runs_changed(const char *before, const char *after);

void runs_clear(Runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_clear)

void runs_use_rules(Runs *runs, const char *text);

// `part` is looked for in the JUnit report, which holds every finding and note.
void assert_gate(const Runs *runs, const char *summary, const char *part);
void assert_gate_refuses(const Runs *runs, const char *cause);
