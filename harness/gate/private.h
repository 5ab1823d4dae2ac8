// What the gate's checks share.
#pragma once

#include "harness/gate/gate.h"

// One case as it is being compared.
typedef struct CaseComparison {
    Comparison *comparison;
    const GateSettings *settings;
    const char *key;
    CaseChange *change;
    Rule rule;
    Shortcut shortcut;
    bool same_outputs, timings_compared;
} CaseComparison;

GateFinding *trial_find(CaseComparison *trial, Effect effect, const char *check, const char *format,
                        ...) G_GNUC_PRINTF(4, 5);

// Gives a finding the input and results in a row of the current results, which may be NULL.
void trial_show(const CaseComparison *trial, GateFinding *finding, const Row *row,
                const char *prefix);

// Adds a note, unless the comparison has it already.
void comparison_note(Comparison *comparison, const char *format, ...) G_GNUC_PRINTF(2, 3);

// A finite number that is not negative, and that no spreadsheet has cut to three digits.
bool gate_read_figure(const Row *row, const char *column, double *value, GError **error);

// For a case with an accuracy row on both sides.
bool gate_check_comparable(CaseComparison *trial, GError **error);
bool gate_check_accuracy(CaseComparison *trial, GError **error);
bool gate_check_speed(CaseComparison *trial, GError **error);
