// The accuracy table, and the account of each failure.
#include "harness/report/text.h"

#include "harness/results/typed_names.h"
#include "harness/results/words.h"
#include "reference/number/value.h"
#include "reference/score/bounds.h"

#include <inttypes.h>
#include <math.h>

enum { NAME_WIDTH = 32, RANGES_SHOWN = 4 };

const char text_lower_bound_legend[] =
    ">= marks a case whose maxima are lower bounds: not every input was tried.";

static ValueText decimal(const Format *format, const char *value) {
    uint64_t bits = 0;
    return format && value_parse(format, value, &bits, NULL) ? value_decimal(format, bits)
                                                             : (ValueText){""};
}

// Such as "0.5, 2", or if `named`, "gate = 0.5, up = 2". The caller frees it.
static char *decimal_input(const CaseRecord *record, const Example *example, bool named) {
    GString *text = g_string_new("");
    TypedNames arguments;
    case_record_arguments(record, &arguments);
    g_autofree char *input = example_input(example);
    g_auto(GStrv) values = g_strsplit(input, ",", 0);
    for (int i = 0; i < arguments.count && values[i]; i++)
        g_string_append_printf(text, "%s%s%s%s", i ? ", " : "", named ? arguments.names[i] : "",
                               named ? " = " : "", decimal(arguments.formats[i], values[i]).text);
    return g_string_free(text, false);
}

Row *text_case_row(Table *table, const CaseRecord *record) {
    Row *row = table_add_row(table);
    g_autofree char *name = g_utf8_make_valid(record->name, -1);
    bool fits = g_utf8_strlen(name, -1) <= NAME_WIDTH;
    g_autofree char *mode = mode_name(record->mode);
    if (!fits)
        *g_utf8_offset_to_pointer(name, NAME_WIDTH - 3) = '\0';
    row_printf(row, "op", "%s%s", name, fits ? "" : "...");
    row_set(row, "dtype", record->dtype->name);
    row_set(row, "mode", mode_is_default(record->mode) ? "" : mode);
    return row;
}

static void set_worst(Row *row, const CaseResult *result) {
    const AccuracyRecord *accuracy = result->accuracy;
    const Format *input = result->record.dtype;
    if (!accuracy->max_ulp.known)
        return;
    row_printf(row, "max_ulp", "%s%s",
               accuracy_record_is_exact(accuracy) ? "" : ">=", figure_text(accuracy->max_ulp).text);
    g_autofree char *at = decimal_input(&result->record, &accuracy->worst, false);
    if (!*accuracy->worst.arguments[1] && input->is_float && input->width <= 32)
        row_printf(row, "at", "%s (%s)", accuracy->worst.arguments[0], at);
    else
        row_set(row, "at", at);
    row_set(row, "index", count_text(accuracy->worst.index).text);
    double steps = (double)accuracy->max_steps.value;
    row_printf(row, "steps", steps < 1e6 ? "%.0f" : "%.2g", steps);
}

// Our samples are heavy in the inputs that are likely to go wrong, so a share of them would
// mislead.
static void set_misrounded(Row *row, const CaseResult *result) {
    const AccuracyRecord *accuracy = result->accuracy;
    if (!accuracy->misrounded.known)
        return;
    if (accuracy->coverage == COVERAGE_EXHAUSTIVE || result->record.measure == MEASURE_CHECK)
        row_printf(row, "misrounded", "%s%.3g%%", accuracy->unsettled.value ? ">=" : "",
                   100 * (double)accuracy->misrounded.value / (double)accuracy->inputs.value);
    else
        row_printf(row, "misrounded", "%" PRIu64 " found", accuracy->misrounded.value);
}

static void set_cost(Row *row, const CaseResult *result) {
    const SpeedRecord *timed = result->speed->len ? result->speed->pdata[0] : NULL;
    if (case_result_leads_with_estimate(result))
        row_printf(row, "estimated_ps", "%.3f", result->record.estimated_ps.value);
    else if (timed && timed->ps_per_eval.known)
        row_printf(row, speed_record_on_gpu(timed) ? "ps_per_eval" : "cpu_ps_per_eval",
                   timed->ps_per_eval.value < 1000 ? "%.3g" : "%.0f", timed->ps_per_eval.value);
}

// The relative error takes the place of the absolute one where the limit is in that.
static void set_distances(Row *row, const AccuracyRecord *accuracy) {
    Bound bound = {0};
    bool limited = bound_parse(accuracy->bound, &bound, NULL) && bound.limit.given;
    const Allowance *inside = &bound.limit.inside, *outside = &bound.limit.outside;
    bool relative = limited && fmax(inside->relative, outside->relative) >= 0;
    if (accuracy->max_rel.known && relative)
        row_printf(row, "max_rel", "%.4g", accuracy->max_rel.value);
    if (accuracy->max_abs.known && (!relative || fmax(inside->absolute, outside->absolute) >= 0))
        row_printf(row, "max_abs", "%.4g", accuracy->max_abs.value);
}

static void set_spread(Row *row, const AccuracyRecord *accuracy) {
    if (accuracy->mean_ulp.known) {
        row_printf(row, "mean", "%+.3g", accuracy->mean_ulp.value);
        row_printf(row, "rms", "%.3g", accuracy->rms_ulp.value);
    }
    if (accuracy->faults[FAULT_NON_MONOTONIC].value > 0)
        row_set(row, "non_monotonic", count_text(accuracy->faults[FAULT_NON_MONOTONIC]).text);
}

static void print_table(const Printer *printer, const GPtrArray *scored) {
    g_autoptr(Table) table = table_new("op");
    bool lower_bounds = false;
    for (guint i = 0; i < scored->len; i++) {
        const CaseResult *result = scored->pdata[i];
        const AccuracyRecord *accuracy = result->accuracy;
        if (text_in_library_grid(result))
            continue;
        Row *row = text_case_row(table, &result->record);
        g_autofree char *inputs = accuracy_inputs_words(accuracy);
        row_set(row, "inputs", inputs);
        set_worst(row, result);
        set_misrounded(row, result);
        set_distances(row, accuracy);
        set_spread(row, accuracy);
        row_set(row, "status", verdict_name(accuracy->status));
        g_autofree char *limit = case_limit_words(result);
        row_set(row, "bound", limit);
        if (scored->len > 1)
            set_cost(row, result);
        lower_bounds |= accuracy->max_ulp.known && !accuracy_record_is_exact(accuracy);
    }
    if (table_count(table) > 0)
        printer_line(printer, "%s", "");
    printer_table(printer, table,
                  "op,dtype,mode,inputs,max_ulp,ps_per_eval,estimated_ps,cpu_ps_per_eval,at,index,"
                  "steps,max_abs,max_rel,mean,rms,misrounded,non_monotonic,status,bound");
    if (lower_bounds)
        printer_line(printer, "%s", text_lower_bound_legend);
}

static void add_span(GString *text, const char *name, const Format *format, const char *from,
                     const char *to) {
    ValueText low = decimal(format, from), high = decimal(format, to);
    // NaNs rank beyond the infinities.
    bool from_nan = g_str_equal(low.text, "nan"), to_nan = g_str_equal(high.text, "nan");
    const char *first = from_nan && !to_nan ? "-inf" : low.text;
    const char *last = to_nan && !from_nan ? "inf" : high.text;
    if (g_str_equal(first, last))
        g_string_append_printf(text, "%s = %s", name, first);
    else
        g_string_append_printf(text, "%s in [%s, %s]", name, first, last);
    g_string_append(text, from_nan != to_nan ? " or NaN" : "");
}

static char *range_words(const CaseRecord *record, const FaultRecord *fault) {
    TypedNames arguments;
    case_record_arguments(record, &arguments);
    GString *text = g_string_new("for ");
    add_span(text, arguments.names[0], record->dtype, fault->low_x, fault->high_x);
    // From one NaN to another may be every value, or only the NaNs.
    bool has_numbers = !g_str_equal(fault->low_y, "nan") || !g_str_equal(fault->high_y, "nan");
    if (*fault->low_y && has_numbers)
        add_span(g_string_append(text, " and "), arguments.names[1], arguments.formats[1],
                 fault->low_y, fault->high_y);
    uint64_t count = fault->count.value;
    g_string_append_printf(text, " (%" PRIu64 " input%s)", count, count == 1 ? "" : "s");
    return g_string_free(text, false);
}

// The account of one case while it is being written.
typedef struct Account {
    const CaseResult *result;
    const RunRecord *run;
    GString *text;
} Account;

static void add_eval_line(const Account *account, const char *lead, const Example *example) {
    g_autofree char *at = example_input(example);
    g_autofree char *line = case_eval_line(&account->result->record, account->run, at);
    if (line)
        g_string_append_printf(account->text, "\n  %s%s", lead, line);
}

static void add_example(const Account *account, const Example *example, Figure ulp) {
    const CaseRecord *record = &account->result->record;
    g_autofree char *input = decimal_input(record, example, *record->arguments);
    g_string_append_printf(account->text, "\n    at %s", input);
    if (example->index.known)
        g_string_append_printf(account->text, " (index %" PRIu64 ")", example->index.value);
    g_string_append_printf(
        account->text, ": got %s, want %s", decimal(record->out_dtype, example->got).text,
        *example->want ? decimal(record->out_dtype, example->want).text : "a number");
    if (ulp.value > 0)
        g_string_append_printf(account->text, ", %s ULP", figure_text(ulp).text);
    add_eval_line(account, "  ", example);
}

// The worst input need not be over a limit that is absolute, or that varies with x.
static bool is_worst_over_limit(const AccuracyRecord *accuracy) {
    return accuracy->bound_ulp.known && accuracy->max_ulp.value > accuracy->bound_ulp.value;
}

static bool is_only_nans(const FaultRecord *fault) {
    return g_str_equal(fault->low_x, "nan") && g_str_equal(fault->high_x, "nan") && !*fault->low_y;
}

// The faults that go by these words. The NaNs of both signs are one range.
static GArray *gather_faults(const CaseResult *result, const char *what) {
    GArray *faults = g_array_new(false, false, sizeof(FaultRecord));
    for (guint i = 0; i < result->faults->len; i++) {
        const FaultRecord *fault = result->faults->pdata[i];
        g_autofree char *words = fault_record_words(fault, result->accuracy);
        if (!g_str_equal(words, what))
            continue;
        FaultRecord *first = faults->len ? &g_array_index(faults, FaultRecord, 0) : NULL;
        if (first && is_only_nans(first) && is_only_nans(fault))
            first->count.value += fault->count.value;
        else
            g_array_append_val(faults, *fault);
    }
    return faults;
}

// The first few ranges that go by these words, and the worst of their examples.
static void add_ranges(const Account *account, FaultKind kind, const char *what) {
    const CaseResult *result = account->result;
    g_autoptr(GArray) faults = gather_faults(result, what);
    const FaultRecord *worst = NULL;
    size_t ranges = faults->len;
    for (guint i = 0; i < ranges; i++) {
        const FaultRecord *fault = &g_array_index(faults, FaultRecord, i);
        if (*fault->example.arguments[0] && (!worst || fault->ulp.value > worst->ulp.value))
            worst = fault;
        if (i >= RANGES_SHOWN)
            continue;
        g_autofree char *where = range_words(&result->record, fault);
        g_string_append_printf(account->text, "\n  %s %s", what, where);
    }
    if (ranges > RANGES_SHOWN)
        g_string_append_printf(account->text, "\n  and in %zu more of the ranges in faults.csv",
                               ranges - RANGES_SHOWN);
    if (kind == FAULT_OVER_LIMIT && is_worst_over_limit(result->accuracy))
        add_example(account, &result->accuracy->worst, result->accuracy->max_ulp);
    else if (worst)
        add_example(account, &worst->example, worst->ulp);
}

static void add_faults(const Account *account, FaultKind kind) {
    const CaseResult *result = account->result;
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < result->faults->len; i++) {
        const FaultRecord *fault = result->faults->pdata[i];
        char *what = fault->kind == kind ? fault_record_words(fault, result->accuracy) : NULL;
        if (what && g_hash_table_add(said, what))
            add_ranges(account, kind, what);
    }
}

// A search's worst input is its finding, so it comes with the line that proves it.
static void add_search(const Account *account) {
    const CaseResult *result = account->result;
    double count = (double)result->accuracy->inputs.value;
    double seconds = result->record.search_seconds.value;
    if (seconds > 0)
        g_string_append_printf(account->text, "\n  %.3g evaluations in %.2f s, %.3g a second",
                               count, seconds, count / seconds);
    add_eval_line(account, "the worst found: ", &result->accuracy->worst);
}

// Many good functions are not quite monotonic, so the table's count is all unless it is required.
static void add_tendencies(const Account *account) {
    if (strstr(account->result->record.require, "monotonic"))
        add_faults(account, FAULT_NON_MONOTONIC);
    g_autofree char *bias = case_bias_words(account->result);
    if (bias)
        g_string_append_printf(account->text, "\n  %s", bias);
}

static void print_account(const Printer *printer, const CaseResult *result, const RunRecord *run) {
    static const FaultKind gravest_first[] = {FAULT_WRONG_NAN,    FAULT_WRONG_INF,
                                              FAULT_OVER_LIMIT,   FAULT_OVERFLOWED,
                                              FAULT_OUT_OF_RANGE, FAULT_WRONG_ZERO_SIGN};
    const AccuracyRecord *accuracy = result->accuracy;
    g_autoptr(GString) text = g_string_new("");
    Account account = {result, run, text};
    if (*accuracy->note)
        g_string_append_printf(text, "\n  %s", accuracy->note);
    for (size_t i = 0; i < G_N_ELEMENTS(gravest_first); i++)
        add_faults(&account, gravest_first[i]);
    add_tendencies(&account);
    if (accuracy->faults[FAULT_OVERFLOWED].value && accuracy->max_finite_ulp.known)
        g_string_append_printf(text, "\n  the largest error without overflow is %s ULP",
                               figure_text(accuracy->max_finite_ulp).text);
    if (accuracy->coverage == COVERAGE_SEARCHED)
        add_search(&account);
    if (accuracy->status == VERDICT_FAIL)
        printer_failure(printer, "\n%s fails:%s", result->key, text->str);
    else if (accuracy->status == VERDICT_SKIPPED)
        printer_failure(printer, "\n%s is not checked at %" PRIu64 " of its inputs:%s", result->key,
                        accuracy->unsettled.value, text->str);
    else if (text->len)
        printer_line(printer, "\n%s:%s", result->key, text->str);
}

static void print_libraries(const Printer *printer, const ResultSet *results) {
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < results->cases->len; i++) {
        const CaseRecord *record = &((const CaseResult *)results->cases->pdata[i])->record;
        if (*record->library && *record->platform &&
            g_hash_table_add(said, (char *)record->library))
            printer_line(printer, "library    %s is %s", record->library, record->platform);
        else if ((*record->library || *record->processor) && !*record->platform &&
                 g_hash_table_add(said, (char *)record->implementation))
            printer_line(printer, "library    %s%s%s", record->implementation,
                         *record->processor ? ", run on " : "", record->processor);
    }
}

void text_results(const Printer *printer, const ResultSet *results, bool every_shape) {
    const RunRecord *run = &results->run;
    g_autoptr(GPtrArray) scored = g_ptr_array_new();
    guint failed = 0;
    for (guint i = 0; i < results->cases->len; i++) {
        CaseResult *result = results->cases->pdata[i];
        if (result->accuracy)
            g_ptr_array_add(scored, result);
        failed += result->accuracy && result->accuracy->status == VERDICT_FAIL;
    }
    if (*run->device_description)
        printer_line(printer, "device     %s", run->device_description);
    if (*run->libdevice)
        printer_line(printer, "libdevice  %s (SHA-256 %.12s)", run->libdevice,
                     run->libdevice_sha256);
    print_libraries(printer, results);
    text_library_grid(printer, results);
    if (scored->len > 0)
        print_table(printer, scored);
    text_speed(printer, results, every_shape);
    for (guint i = 0; i < scored->len; i++)
        print_account(printer, scored->pdata[i], run);
    if (failed && scored->len > 1)
        printer_failure(printer, "\n%u of %u cases failed", failed, scored->len);
}
