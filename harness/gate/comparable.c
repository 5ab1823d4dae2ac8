// Whether two runs of a case measured the same thing on the same inputs.
#include "harness/gate/private.h"

#include <inttypes.h>
#include <string.h>

#define REPEAT_ADVICE "`bench gate BASELINE` repeats the baseline's own"
#define REFERENCE_ADVICE "give both runs the same --ref"

static bool refuse_pair(const CaseComparison *trial, const char *what, const char *before,
                        const char *after, const char *advice, GError **error) {
    const char *origin = row_origin(trial->change->before);
    return error_set(error, ERROR_INPUT,
                     "%s%s%s is not comparable: the runs have different %s (%.200s in the "
                     "baseline, %.200s now); %s",
                     origin, *origin ? ": " : "", trial->key, what, before, after, advice);
}

// Leaves *digest as it is where neither of the case's rows has one.
static bool read_input_digest(const CaseIndex *index, const char *key, uint64_t *digest,
                              GError **error) {
    for (FileKind kind = FILE_ACCURACY; kind >= FILE_CASES; kind--)
        if (*case_cell(index, kind, key, "input_digest"))
            return row_digest(case_row(index, kind, key), "input_digest", digest, error);
    return true;
}

static bool equal_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \t\r\n");
        b += strspn(b, " \t\r\n");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// Refuses a pair in which both sides fill a column, and differently.
static bool check_same(const CaseComparison *trial, FileKind kind, const char *column,
                       const char *what, GError **error) {
    const char *before = case_cell(trial->comparison->baseline, kind, trial->key, column);
    const char *after = case_cell(trial->comparison->current, kind, trial->key, column);
    return !*before || !*after || equal_but_for_spaces(before, after) ||
           refuse_pair(trial, what, before, after, REPEAT_ADVICE, error);
}

// A formula with no reference is measured against itself over the reals.
static const char *reference_of(const CaseIndex *index, const char *key) {
    const char *reference = case_cell(index, FILE_CASES, key, "reference");
    return *reference ? reference : case_cell(index, FILE_CASES, key, "formula");
}

// A sample holds the edge values of its reference, so another reference may explain other inputs.
static bool check_references(CaseComparison *trial, bool inputs_differ, GError **error) {
    const CaseIndex *baseline = trial->comparison->baseline, *current = trial->comparison->current;
    const char *before = reference_of(baseline, trial->key);
    const char *after = reference_of(current, trial->key);
    if (!*before || !*after || equal_but_for_spaces(before, after))
        return true;
    if (inputs_differ || (*case_cell(baseline, FILE_CASES, trial->key, "reference") &&
                          *case_cell(current, FILE_CASES, trial->key, "reference")))
        return refuse_pair(trial, "references", before, after, REFERENCE_ADVICE, error);
    comparison_note(trial->comparison,
                    "%s was measured against %.200s, and now against %.200s; if those differ over "
                    "the reals, " REFERENCE_ADVICE,
                    trial->key, before, after);
    return true;
}

static bool check_coverage(const CaseComparison *trial, GError **error) {
    const Row *before = trial->change->before, *after = trial->change->after;
    if (row_is(before, "coverage", "searched") != row_is(after, "coverage", "searched"))
        return refuse_pair(trial, "kinds of inputs", row_get(before, "coverage"),
                           row_get(after, "coverage"), REPEAT_ADVICE, error);
    return row_number_or(before, "inputs", 0) == row_number_or(after, "inputs", 0) ||
           refuse_pair(trial, "numbers of inputs", row_get(before, "inputs"),
                       row_get(after, "inputs"), REPEAT_ADVICE, error);
}

bool gate_check_comparable(CaseComparison *trial, GError **error) {
    uint64_t digests[2] = {0, 0};
    if (!check_coverage(trial, error) ||
        !read_input_digest(trial->comparison->baseline, trial->key, &digests[0], error) ||
        !read_input_digest(trial->comparison->current, trial->key, &digests[1], error))
        return false;
    bool known = digests[0] && digests[1], differ = known && digests[0] != digests[1];
    if ((!known || differ) &&
        (!check_same(trial, FILE_ACCURACY, "range", "ranges of inputs", error) ||
         !check_same(trial, FILE_CASES, "seed", "seeds for their inputs", error) ||
         !check_same(trial, FILE_CASES, "distribution", "distributions of inputs", error)))
        return false;
    if (!check_references(trial, differ, error))
        return false;
    if (differ) {
        g_autofree char *first = g_strdup_printf("digest %016" PRIx64, digests[0]);
        g_autofree char *second = g_strdup_printf("%016" PRIx64, digests[1]);
        return refuse_pair(trial, "inputs", first, second, REPEAT_ADVICE, error);
    }
    return check_same(trial, FILE_CASES, "scalars", "scalar inputs", error) &&
           check_same(trial, FILE_CASES, "out_dtype", "output formats", error);
}
