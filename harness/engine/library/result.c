// Results: reading their tables, saving them, and comparing them.
#include "harness/engine/library/library.h"

#include "harness/engine/repeat.h"
#include "harness/engine/run.h"
#include "harness/report/gate_text.h"
#include "harness/report/report.h"
#include "harness/report/text.h"
#include "harness/results/columns.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

// Beside a table for each kind of record.
enum { TABLE_RUN = RECORD_KINDS, TABLE_GATE, TABLES };

// Most callers want a few cells of one table, so text is made when it is first asked for.
typedef struct ResultText {
    pthread_mutex_t lock;
    Table *tables[TABLES];
    GString *summary;
} ResultText;

struct ulp_result {
    ResultSet *set; // NULL for a comparison
    char *folder;   // that it was read from, or NULL
    bool passed;
    ResultText *text;
};

static ulp_result *result_new(ResultSet *set, bool passed) {
    ulp_result *result = g_new(ulp_result, 1);
    *result = (ulp_result){.set = set, .passed = passed, .text = g_new0(ResultText, 1)};
    pthread_mutex_init(&result->text->lock, NULL);
    return result;
}

ulp_result *library_result(ResultSet *set) {
    return set ? result_new(set, !run_failed(set) && run_check_complete(set, NULL) &&
                                     !*set->run.incomplete)
               : NULL;
}

void ulp_result_free(ulp_result *result) {
    if (!result)
        return;
    for (int i = 0; i < TABLES; i++)
        table_free(result->text->tables[i]);
    if (result->text->summary)
        g_string_free(result->text->summary, true);
    pthread_mutex_destroy(&result->text->lock);
    result_set_free(result->set);
    g_free(result->folder);
    g_free(result->text);
    g_free(result);
}

int ulp_result_passed(const ulp_result *result) {
    return result && result->passed;
}

const char *ulp_result_summary(const ulp_result *result) {
    if (!result)
        return "";
    g_auto(CallerState) caller_state = caller_leave();
    ResultText *text = result->text;
    pthread_mutex_lock(&text->lock);
    if (!text->summary) {
        text->summary = g_string_new("");
        Printer printer = printer_to_string(text->summary);
        text_results(&printer, result->set, false);
    }
    pthread_mutex_unlock(&text->lock);
    return text->summary->str;
}

// TABLES for an unknown name.
static int table_number(const char *name) {
    for (int kind = 0; kind < RECORD_KINDS; kind++) {
        const char *file = record_files[kind].name;
        if (g_str_has_prefix(file, name) && g_str_equal(file + strlen(name), ".csv"))
            return kind;
    }
    return g_str_equal(name, "run") ? TABLE_RUN : g_str_equal(name, "gate") ? TABLE_GATE : TABLES;
}

static const Table *find_table(const ulp_result *result, const char *name) {
    int number = result && name ? table_number(name) : TABLES;
    if (number == TABLES)
        return NULL;
    Table **table = &result->text->tables[number];
    pthread_mutex_lock(&result->text->lock);
    if (!*table && result->set && number != TABLE_GATE) {
        g_auto(CallerState) caller_state = caller_leave();
        *table = number == TABLE_RUN ? result_set_run_table(result->set)
                                     : result_set_table(result->set, (RecordKind)number);
    }
    pthread_mutex_unlock(&result->text->lock);
    return *table;
}

size_t ulp_result_rows(const ulp_result *result, const char *table) {
    const Table *found = find_table(result, table);
    return found ? table_count(found) : 0;
}

const char *ulp_result_column(const ulp_result *result, const char *table, size_t index) {
    const Table *found = find_table(result, table);
    return found && index < table_column_count(found) ? table_column(found, index) : NULL;
}

const char *ulp_result_text(const ulp_result *result, const char *table, size_t row,
                            const char *column) {
    const Table *found = find_table(result, table);
    return found && column && row < table_count(found) && table_has_column(found, column)
               ? row_get(table_row(found, row), column)
               : NULL;
}

double ulp_result_number(const ulp_result *result, const char *table, size_t row,
                         const char *column) {
    g_auto(CallerState) caller_state = caller_leave();
    const char *text = ulp_result_text(result, table, row, column);
    char *end = NULL;
    double number = text && *text ? g_ascii_strtod(text, &end) : NAN;
    return end && *end ? NAN : number;
}

static bool check_has_cases(const ulp_result *result, GError **error) {
    return library_require(result, "a result", error) &&
           (result->set || error_set(error, ERROR_INPUT, "a comparison holds no measurements"));
}

static ulp_result *finish(ResultSet *set, GError *failure, ulp_error *error) {
    library_report(failure, error);
    return library_result(set);
}

// One of several outputs is called FUNCTION.OUTPUT.
static size_t function_name_length(const CaseRecord *record) {
    const char *dot = strrchr(record->name, '.');
    return dot && g_strcmp0(dot + 1, record->output) == 0 ? (size_t)(dot - record->name)
                                                          : strlen(record->name);
}

static ResultSet *rename_cases(const ResultSet *set, const char *name) {
    ResultSet *renamed = result_set_new(&set->run);
    const CaseResult *const *cases = (const CaseResult *const *)set->cases->pdata;
    size_t length = set->cases->len ? function_name_length(&cases[0]->record) : 0;
    bool alike = true;
    for (guint i = 1; i < set->cases->len; i++)
        alike &= function_name_length(&cases[i]->record) == length &&
                 strncmp(cases[i]->record.name, cases[0]->record.name, length) == 0;
    for (guint i = 0; i < set->cases->len; i++) {
        CaseRecord record = cases[i]->record;
        g_autofree char *own = alike ? g_strconcat(name, record.name + length, NULL)
                                     : g_strconcat(name, ".", record.name, NULL);
        record.name = g_strdelimit(own, "\t\r\n", ' ');
        CaseResult *copy = result_set_add(renamed, &record);
        case_result_copy_accuracy(copy, cases[i]);
        case_result_copy_speed(copy, cases[i]);
    }
    return renamed;
}

ulp_result *ulp_result_renamed(const ulp_result *result, const char *name, ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    g_autofree char *trimmed = g_strstrip(g_utf8_make_valid(name ? name : "", -1));
    bool valid = check_has_cases(result, &failure) &&
                 (*trimmed || error_set(&failure, ERROR_INPUT, "the name is empty"));
    return finish(valid ? rename_cases(result->set, trimmed) : NULL, failure, error);
}

ulp_result *ulp_result_without(const ulp_result *result, const char *name, ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    if (!check_has_cases(result, &failure) || !library_require(name, "the name", &failure))
        return finish(NULL, failure, error);
    ResultSet *rest = result_set_new(&result->set->run);
    for (guint i = 0; i < result->set->cases->len; i++) {
        const CaseResult *one = result->set->cases->pdata[i];
        if (strcmp(one->record.name, name) != 0)
            result_set_put(rest, one);
    }
    return finish(rest, NULL, error);
}

ulp_result *ulp_result_merge(const ulp_result *first, const ulp_result *second, ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    if (!check_has_cases(first, &failure) || !check_has_cases(second, &failure))
        return finish(NULL, failure, error);
    const ResultSet *parts[] = {first->set, second->set};
    RunRecord run = parts[1]->run;
    if (!*run.libdevice) {
        run.libdevice = parts[0]->run.libdevice;
        run.libdevice_sha256 = parts[0]->run.libdevice_sha256;
    }
    run.incomplete = *run.incomplete ? run.incomplete : parts[0]->run.incomplete;
    ResultSet *merged = result_set_new(&run);
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
        for (guint i = 0; i < parts[part]->cases->len; i++)
            result_set_put(merged, parts[part]->cases->pdata[i]);
    return finish(merged, NULL, error);
}

ulp_status ulp_result_write(const ulp_result *result, const char *folder, int flags,
                            ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    SaveMode mode = flags & ULP_ADD ? SAVE_ADD : flags & ULP_REPLACE ? SAVE_REPLACE : SAVE_GUARDED;
    if ((flags & ULP_ADD) && (flags & ULP_REPLACE))
        error_format(&failure, ERROR_INPUT, "give ULP_ADD or ULP_REPLACE, not both");
    else if (check_has_cases(result, &failure) && library_require(folder, "the folder", &failure) &&
             result_folder_check(folder, result->set, mode, &failure)) {
        g_autoptr(ResultSet) brief = flags & ULP_BRIEF ? result_set_abridged(result->set) : NULL;
        g_free(report_save(brief ? brief : result->set, folder, mode,
                           flags & ULP_CHARTS ? &(Report){0} : NULL, &(Observer){0}, &failure));
    }
    return library_report(failure, error);
}

ulp_result *ulp_result_read(const char *folder, ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    ResultSet *set = library_require(folder, "the folder", &failure)
                         ? result_folder_read((const char *[]){folder, NULL}, &failure)
                         : NULL;
    ulp_result *result = finish(set, failure, error);
    if (result)
        result->folder = g_canonicalize_filename(folder, NULL);
    return result;
}

static ulp_result *compare(const ulp_result *earlier, const ResultSet *current, Spec spec,
                           int flags, GError **error) {
    const ResultSet *whole = earlier->set;
    g_autoptr(GPtrArray) rules = NULL;
    g_autoptr(ResultSet) baseline = result_set_new(&whole->run);
    GateSettings settings;
    for (guint i = 0; i < whole->cases->len; i++) {
        const CaseResult *result = whole->cases->pdata[i];
        if (!(flags & ULP_SUBSET) || result_set_find(current, result->key))
            result_set_put(baseline, result);
    }
    g_autoptr(Comparison) comparison =
        repeat_gate_settings(&spec, earlier->folder, &settings, &rules, error)
            ? gate_compare(baseline, current, &settings, error)
            : NULL;
    if (!comparison)
        return NULL;
    ulp_result *result = result_new(NULL, !comparison_fails(comparison));
    result->text->tables[TABLE_GATE] = comparison_table(comparison);
    result->text->summary = g_string_new("");
    Printer printer = printer_to_string(result->text->summary);
    text_comparison(&printer, comparison);
    return result;
}

ulp_result *ulp_compare(const ulp_result *baseline, const ulp_result *current, const ulp_spec *spec,
                        int flags, ulp_error *error) {
    g_auto(CallerState) caller_state = caller_leave();
    GError *failure = NULL;
    ulp_result *result =
        check_has_cases(baseline, &failure) && check_has_cases(current, &failure)
            ? compare(baseline, current->set, spec ? *spec->keys : (Spec){0}, flags, &failure)
            : NULL;
    library_report(failure, error);
    return result;
}
