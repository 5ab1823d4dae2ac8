// The results of a run in memory, case by case. Whatever is put into a set is copied, and its
// figures are rounded as their files round them, so a set compares the same before it is saved and
// after it is read.
#pragma once

#include "harness/files/table.h"
#include "harness/results/records.h"

// The kinds of record that belong to a case. Each has a file. Those between accuracy and speed
// detail the accuracy record.
typedef enum RecordKind {
    RECORD_CASE,
    RECORD_ACCURACY,
    RECORD_BINADE,
    RECORD_HISTOGRAM,
    RECORD_FAULT,
    RECORD_ENVELOPE,
    RECORD_SPEED,
    RECORD_KINDS,
} RecordKind;

// One case. Read its members, and change them through the functions below.
typedef struct CaseResult {
    const char *key; // identifies it, for people too: "asin f32", or "asin f32 ftz"
    CaseRecord record;
    AccuracyRecord *accuracy;                                   // NULL unless it was scored
    GPtrArray *binades, *histogram, *faults, *envelope, *speed; // of their records; may be empty
    const char *origin; // "FILE, line N" if it was read from a folder, else ""
    GStringChunk *strings;
} CaseResult;

typedef struct ResultSet {
    RunRecord run;
    GPtrArray *cases; // of CaseResult
    GHashTable *by_key;
    GStringChunk *strings;
} ResultSet;

// `run` may be NULL.
ResultSet *result_set_new(const RunRecord *run);
void result_set_free(ResultSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultSet, result_set_free)

// A copy of the text that lives as long as the set, for a member of its `run`.
const char *result_set_keep(ResultSet *set, const char *text);

// NULL if there is no such case.
CaseResult *result_set_find(const ResultSet *set, const char *key);

// Adds a case with no results yet. If the set has the case, it only gets this record.
CaseResult *result_set_add(ResultSet *set, const CaseRecord *record);

// Adds a copy of another set's case, in place of the one with its key if there is one.
CaseResult *result_set_put(ResultSet *set, const CaseResult *result);

// The same, but where `result` lacks accuracy or timings that the set has for it, those stay.
void result_set_merge(ResultSet *set, const CaseResult *result);

// Records why the run stopped early, and drops the cases that it did not get to.
void result_set_mark_incomplete(ResultSet *set, const char *reason);

// Whether a gate made these results by repeating a baseline.
bool result_set_is_repeat(const ResultSet *set);

// A copy whose cases are brief: see case_result_abridge().
ResultSet *result_set_abridged(const ResultSet *set);

// Whether the costs of two cases are for the same kind of inputs.
bool case_records_time_alike(const CaseRecord *first, const CaseRecord *second);

// The formula that a case is measured against.
const char *case_record_reference(const CaseRecord *record);

// The key of a case. The caller frees it.
char *case_record_key(const CaseRecord *record);

// A copy of the text that lives as long as the case, for a member of one of its records.
const char *case_result_keep(CaseResult *result, const char *text);

void case_result_set_accuracy(CaseResult *result, const AccuracyRecord *record);
void case_result_add_binade(CaseResult *result, const BinadeRecord *record);
void case_result_add_histogram(CaseResult *result, const HistogramRecord *record);
void case_result_add_fault(CaseResult *result, const FaultRecord *record);
void case_result_add_envelope(CaseResult *result, const EnvelopeRecord *record);
void case_result_add_speed(CaseResult *result, const SpeedRecord *record);

// Has the case name the library, file and symbol that `from` does.
void case_result_set_library(CaseResult *result, const CaseRecord *from);

// These give the case another's accuracy record and all that details it, or another's timings, in
// place of its own. `from` may be NULL, for none.
void case_result_copy_accuracy(CaseResult *into, const CaseResult *from);
void case_result_copy_speed(CaseResult *into, const CaseResult *from);

// Makes a case brief: drops its binades, histogram and envelope, which are most of its bytes.
void case_result_abridge(CaseResult *result);
bool case_result_is_brief(const CaseResult *result);

// Whether it was scored or timed. False for NULL.
bool case_result_measured(const CaseResult *result);

bool case_result_timed_on_gpu(const CaseResult *result);

// Whether it has an estimate of its cost, and no timing from a GPU, which would be better.
bool case_result_leads_with_estimate(const CaseResult *result);

// Whether it broke its bound, or the output of a timed configuration was wrong.
bool case_result_fails(const CaseResult *result);

// The first of its timed configurations whose output was wrong, or NULL.
const SpeedRecord *case_result_unverified(const CaseResult *result);

// Its configuration with the most bandwidth at the largest size, or NULL.
const SpeedRecord *case_result_fastest(const CaseResult *result);

// Whether its maxima are the true ones, and not just lower bounds.
bool accuracy_record_is_exact(const AccuracyRecord *record);

// Whether some result is a wrong NaN or infinity, which has no error in ULP.
bool accuracy_record_has_wrong_specials(const AccuracyRecord *record);

// Timings of the CPU device say nothing about a GPU.
bool speed_record_on_gpu(const SpeedRecord *record);

static inline bool measure_scores(Measure measure) {
    return measure != MEASURE_SPEED;
}

static inline bool measure_times(Measure measure) {
    return measure == MEASURE_SPEED || measure == MEASURE_BOTH;
}

// Access by column name.

// The facts of the run, under the columns `key` and `value`.
Table *result_set_run_table(const ResultSet *set);

// One file's rows as text, for --csv.
Table *result_set_table(const ResultSet *set, RecordKind kind);

// The text of a column in the case's `index`th record of a kind: "" for an empty cell, and NULL if
// there is no such record or column. The caller frees it.
char *case_result_cell(const CaseResult *result, RecordKind kind, size_t index, const char *name);

// The words that the files use.
const char *coverage_name(Coverage coverage);
const char *distribution_name(Distribution distribution);
