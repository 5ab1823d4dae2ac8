#include "harness/results/columns.h"

static GPtrArray *list_of(const CaseResult *result, RecordKind kind) {
    return G_STRUCT_MEMBER(GPtrArray *, result, record_files[kind].list);
}

static void case_result_free(void *data) {
    CaseResult *result = data;
    for (RecordKind kind = RECORD_BINADE; kind < RECORD_KINDS; kind++)
        g_ptr_array_unref(list_of(result, kind));
    g_string_chunk_free(result->strings);
    g_free(result->accuracy);
    g_free(result);
}

ResultSet *result_set_new(const RunRecord *run) {
    ResultSet *set = g_new(ResultSet, 1);
    *set = (ResultSet){.run = run ? *run : (RunRecord){0},
                       .cases = g_ptr_array_new_with_free_func(case_result_free),
                       .by_key = g_hash_table_new(g_str_hash, g_str_equal),
                       .strings = g_string_chunk_new(1024)};
    cells_adopt(run_columns, &set->run, set->strings);
    return set;
}

void result_set_free(ResultSet *set) {
    if (!set)
        return;
    g_hash_table_unref(set->by_key);
    g_ptr_array_unref(set->cases);
    g_string_chunk_free(set->strings);
    g_free(set);
}

const char *result_set_keep(ResultSet *set, const char *text) {
    return text ? g_string_chunk_insert(set->strings, text) : "";
}

const char *case_result_keep(CaseResult *result, const char *text) {
    return text ? g_string_chunk_insert(result->strings, text) : "";
}

const char *case_record_reference(const CaseRecord *record) {
    return *record->reference ? record->reference : record->formula;
}

char *case_record_key(const CaseRecord *record) {
    g_autofree char *mode = mode_is_default(record->mode) ? NULL : mode_name(record->mode);
    return g_strjoin(" ", record->name, record->dtype->name, mode, NULL);
}

CaseResult *result_set_find(const ResultSet *set, const char *key) {
    return g_hash_table_lookup(set->by_key, key);
}

CaseResult *result_set_add(ResultSet *set, const CaseRecord *record) {
    g_autofree char *key = case_record_key(record);
    CaseResult *result = result_set_find(set, key);
    if (!result) {
        result = g_new(CaseResult, 1);
        *result = (CaseResult){.origin = "", .strings = g_string_chunk_new(1024)};
        result->key = case_result_keep(result, key);
        for (RecordKind kind = RECORD_BINADE; kind < RECORD_KINDS; kind++)
            G_STRUCT_MEMBER(GPtrArray *, result, record_files[kind].list) =
                g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(set->cases, result);
        g_hash_table_insert(set->by_key, (char *)result->key, result);
    }
    case_result_add(result, RECORD_CASE, record);
    return result;
}

CaseResult *result_set_put(ResultSet *set, const CaseResult *result) {
    CaseResult *copy = result_set_add(set, &result->record);
    copy->origin = case_result_keep(copy, result->origin);
    case_result_copy_accuracy(copy, result);
    case_result_copy_speed(copy, result);
    return copy;
}

bool case_records_time_alike(const CaseRecord *first, const CaseRecord *second) {
    return g_str_equal(first->ranges, second->ranges) &&
           g_str_equal(first->typical, second->typical) &&
           g_str_equal(first->scalars, second->scalars) &&
           first->distribution == second->distribution;
}

// The record says which code the accuracy figures are of, so it goes where they go.
void result_set_merge(ResultSet *set, const CaseResult *result) {
    CaseResult *merged = result_set_find(set, result->key);
    if (!merged) {
        result_set_put(set, result);
        return;
    }
    CaseRecord record = result->accuracy || !merged->accuracy ? result->record : merged->record;
    record.launch = result->speed->len ? result->record.launch : merged->record.launch;
    // A gate estimates again with the record's inputs, so it cannot keep an estimate for others.
    const CaseRecord *costed = &(result->record.estimated_ps.known ? result : merged)->record;
    record.estimated_ps =
        case_records_time_alike(costed, &record) ? costed->estimated_ps : (Figure){0};
    if (result->accuracy)
        case_result_copy_accuracy(merged, result);
    if (result->speed->len)
        case_result_copy_speed(merged, result);
    if (merged->speed->len && record.measure == MEASURE_ACCURACY)
        record.measure = MEASURE_BOTH;
    case_result_add(merged, RECORD_CASE, &record);
}

void result_set_mark_incomplete(ResultSet *set, const char *reason) {
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    set->run.incomplete = result_set_keep(set, valid);
    for (guint i = set->cases->len; i-- > 0;) {
        const CaseResult *result = set->cases->pdata[i];
        if (!case_result_measured(result)) {
            g_hash_table_remove(set->by_key, result->key);
            g_ptr_array_remove_index(set->cases, i);
        }
    }
}

size_t case_result_count(const CaseResult *result, RecordKind kind) {
    if (kind == RECORD_CASE)
        return result->record.measure != MEASURE_UNKNOWN;
    return kind == RECORD_ACCURACY ? result->accuracy != NULL : list_of(result, kind)->len;
}

const void *case_result_record(const CaseResult *result, RecordKind kind, size_t index) {
    if (kind == RECORD_CASE)
        return &result->record;
    return kind == RECORD_ACCURACY ? result->accuracy : list_of(result, kind)->pdata[index];
}

void case_result_add(CaseResult *result, RecordKind kind, const void *record) {
    void *copy = g_memdup2(record, record_files[kind].size);
    cells_adopt(record_files[kind].columns, copy, result->strings);
    if (kind == RECORD_CASE) {
        result->record = *(CaseRecord *)copy;
        result->record.name = case_result_keep(result, result->record.name);
        g_free(copy);
    } else if (kind == RECORD_ACCURACY) {
        g_free(result->accuracy);
        result->accuracy = copy;
    } else
        g_ptr_array_add(list_of(result, kind), copy);
}

void case_result_set_library(CaseResult *result, const CaseRecord *from) {
    result->record.library = case_result_keep(result, from->library);
    result->record.implementation = case_result_keep(result, from->implementation);
    result->record.symbol = case_result_keep(result, from->symbol);
}

void case_result_set_accuracy(CaseResult *result, const AccuracyRecord *record) {
    case_result_add(result, RECORD_ACCURACY, record);
}

void case_result_add_binade(CaseResult *result, const BinadeRecord *record) {
    case_result_add(result, RECORD_BINADE, record);
}

void case_result_add_histogram(CaseResult *result, const HistogramRecord *record) {
    case_result_add(result, RECORD_HISTOGRAM, record);
}

void case_result_add_fault(CaseResult *result, const FaultRecord *record) {
    case_result_add(result, RECORD_FAULT, record);
}

void case_result_add_envelope(CaseResult *result, const EnvelopeRecord *record) {
    case_result_add(result, RECORD_ENVELOPE, record);
}

void case_result_add_speed(CaseResult *result, const SpeedRecord *record) {
    case_result_add(result, RECORD_SPEED, record);
}

static void copy_records(CaseResult *into, const CaseResult *from, RecordKind kind) {
    if (kind == RECORD_ACCURACY)
        g_clear_pointer(&into->accuracy, g_free);
    else
        g_ptr_array_set_size(list_of(into, kind), 0);
    for (size_t i = 0; from && i < case_result_count(from, kind); i++)
        case_result_add(into, kind, case_result_record(from, kind, i));
}

void case_result_copy_accuracy(CaseResult *into, const CaseResult *from) {
    for (RecordKind kind = RECORD_ACCURACY; kind < RECORD_SPEED; kind++)
        copy_records(into, from, kind);
}

void case_result_copy_speed(CaseResult *into, const CaseResult *from) {
    copy_records(into, from, RECORD_SPEED);
}

void case_result_abridge(CaseResult *result) {
    copy_records(result, NULL, RECORD_BINADE);
    copy_records(result, NULL, RECORD_HISTOGRAM);
    copy_records(result, NULL, RECORD_ENVELOPE);
}

bool case_result_is_brief(const CaseResult *result) {
    return result->record.measure != MEASURE_UNKNOWN && result->accuracy &&
           result->accuracy->max_ulp.known && result->binades->len == 0;
}

bool result_set_is_repeat(const ResultSet *set) {
    return g_str_has_prefix(set->run.command, "bench gate ");
}

ResultSet *result_set_abridged(const ResultSet *set) {
    ResultSet *brief = result_set_new(&set->run);
    for (guint i = 0; i < set->cases->len; i++)
        case_result_abridge(result_set_put(brief, set->cases->pdata[i]));
    return brief;
}

bool case_result_measured(const CaseResult *result) {
    return result && (result->accuracy || result->speed->len > 0);
}

bool case_result_timed_on_gpu(const CaseResult *result) {
    return result->speed->len > 0 && speed_record_on_gpu(result->speed->pdata[0]);
}

bool case_result_leads_with_estimate(const CaseResult *result) {
    return result->record.estimated_ps.known && !case_result_timed_on_gpu(result);
}

const SpeedRecord *case_result_unverified(const CaseResult *result) {
    for (guint i = 0; i < result->speed->len; i++)
        if (!((const SpeedRecord *)result->speed->pdata[i])->verified)
            return result->speed->pdata[i];
    return NULL;
}

bool case_result_fails(const CaseResult *result) {
    return (result->accuracy && result->accuracy->status == VERDICT_FAIL) ||
           case_result_unverified(result);
}

const SpeedRecord *case_result_fastest(const CaseResult *result) {
    const SpeedRecord *fastest = NULL;
    for (guint i = 0; i < result->speed->len; i++) {
        const SpeedRecord *speed = result->speed->pdata[i];
        if (speed->gb_per_s.value > 0 && speed->verified &&
            (!fastest || speed->size.value > fastest->size.value ||
             (speed->size.value == fastest->size.value &&
              speed->gb_per_s.value > fastest->gb_per_s.value)))
            fastest = speed;
    }
    return fastest;
}

bool accuracy_record_is_exact(const AccuracyRecord *record) {
    return record->coverage == COVERAGE_EXHAUSTIVE && record->unsettled.value == 0 &&
           record->faults[FAULT_WRONG_NAN].known;
}

bool accuracy_record_has_wrong_specials(const AccuracyRecord *record) {
    return record->faults[FAULT_WRONG_NAN].value || record->faults[FAULT_WRONG_INF].value;
}

bool speed_record_on_gpu(const SpeedRecord *record) {
    return g_ascii_strncasecmp(record->device, "cpu", 3) != 0;
}
