#include "harness/results/displace.h"

#include <sys/stat.h>

// A file that is gone was most likely moved.
static bool are_two_files(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 &&
           (a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

// How the case's inputs are chosen; NULL if it is tried at all of them.
static const char *describe_part(const CaseRecord *record) {
    return record->measure == MEASURE_CHECK    ? "from another system"
           : record->measure == MEASURE_SEARCH ? "from a search"
           : record->samples.known             ? "from a sample"
                                               : NULL;
}

static const char *describe_other_accuracy(const CaseRecord *old, const CaseRecord *now,
                                           bool any_inputs) {
    const char *was = describe_part(old), *is = describe_part(now);
    if (*old->reference && *now->reference && !g_str_equal(old->reference, now->reference))
        return "with another reference";
    if (!g_str_equal(old->ranges, now->ranges))
        return "over another range";
    // A sweep holds all that a sample or a search can find.
    if (any_inputs || g_strcmp0(was, is) == 0 || (!is && old->measure != MEASURE_CHECK))
        return NULL;
    return was ? was : "at every input";
}

// NULL if `now` measures the same again. An edited formula or file, or a new library, is the same.
static const char *describe_other(const CaseResult *earlier, const CaseRecord *now,
                                  bool any_inputs) {
    const CaseRecord *old = &earlier->record;
    bool partly_stays = (earlier->accuracy && !measure_scores(now->measure)) ||
                        (earlier->speed->len && !measure_times(now->measure));
    if (!g_str_equal(old->scalars, now->scalars))
        return "with other scalars";
    if (old->out_dtype != now->out_dtype || !g_str_equal(old->arguments, now->arguments))
        return "with other types";
    if (!*old->library && are_two_files(old->implementation, now->implementation))
        return "of another file";
    if (partly_stays && !g_str_equal(old->formula, now->formula))
        return "of another formula";
    return earlier->accuracy && measure_scores(now->measure)
               ? describe_other_accuracy(old, now, any_inputs)
               : NULL;
}

bool displace_check(const char *folder, const ResultSet *earlier, const ResultSet *planned,
                    GError **error) {
    // A gate samples, searches or sweeps a case as it sees fit, and may do otherwise the next time.
    bool any_inputs = result_set_is_repeat(earlier) && result_set_is_repeat(planned);
    for (guint i = 0; i < earlier->cases->len; i++) {
        const CaseResult *old = earlier->cases->pdata[i], *now = result_set_find(planned, old->key);
        bool has_both = now && case_result_measured(old) && old->record.measure != MEASURE_UNKNOWN;
        const char *other = has_both ? describe_other(old, &now->record, any_inputs) : NULL;
        if (other)
            return error_set(error, ERROR_INPUT,
                             "%s holds results for %.80s %s, and not even --add can keep both; use "
                             "another folder, or give --replace to drop what it holds",
                             folder, old->key, other);
    }
    return true;
}
