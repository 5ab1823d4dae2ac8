// The speed table: the best shape of each size, and those that tie with it.
#include "harness/report/text.h"

#include "harness/results/record.h"
#include "harness/results/words.h"

#include <inttypes.h>

enum {
    MAX_TIES_NAMED = 3,
    MAX_ROWS_IN_FULL = 40, // shapes that the user chose are all shown, up to this many rows
};

static const char columns[] =
    "op,dtype,mode,size,shape,time us,noise,GB/s,of copy,ps/eval,note,within noise";

// Such as "256x4" or "256x4/g132/contiguous". The caller frees it.
static char *shape_name(const SpeedRecord *timed) {
    GString *name = g_string_new("");
    g_string_printf(name, "%" PRIu64, timed->block.value);
    if (!timed->width.known)
        return g_string_free(name, false);
    g_string_append_printf(name, "x%" PRIu64, timed->width.value);
    if (timed->groups.value)
        g_string_append_printf(name, "/g%" PRIu64, timed->groups.value);
    const char *const unusual[][2] = {{timed->fetch, fetch_names[FETCH_CONTIGUOUS]},
                                      {timed->tail, tail_names[TAIL_FALLBACK]},
                                      {timed->load, load_names[LOAD_PREDICATED]}};
    for (size_t i = 0; i < G_N_ELEMENTS(unusual); i++)
        if (g_str_equal(unusual[i][0], unusual[i][1]))
            g_string_append_printf(name, "/%s", unusual[i][1]);
    return g_string_free(name, false);
}

static bool ran_as_scalars(const SpeedRecord *timed) {
    return timed->kernel_width.value != timed->width.value;
}

static void set_note(Row *row, const SpeedRecord *timed, bool in_full) {
    const char *notes[5] = {NULL};
    size_t count = 0;
    if (!timed->verified)
        notes[count++] = "WRONG";
    if (in_full && timed->best != RANK_SLOWER)
        notes[count++] = timed->best == RANK_BEST ? "best" : "tied";
    if (timed->memory_bound)
        notes[count++] = "memory-bound";
    if (ran_as_scalars(timed))
        notes[count++] = "as scalars";
    g_autofree char *text = g_strjoinv(", ", (char **)notes);
    row_set(row, "note", text);
}

static Row *add_row(Table *table, const CaseResult *result, const SpeedRecord *timed,
                    bool in_full) {
    Row *row = text_case_row(table, &result->record);
    g_autofree char *shape = shape_name(timed);
    uint64_t size = timed->size.value;
    double speed = timed->gb_per_s.value, cost = timed->ps_per_eval.value;
    if (size >= 1024 && (size & (size - 1)) == 0)
        row_printf(row, "size", "2^%d", __builtin_ctzll(size));
    else
        row_printf(row, "size", "%" PRIu64, size);
    row_set(row, "shape", shape);
    row_printf(row, "time us", "%.1f", timed->median_us.value);
    row_printf(row, "noise", "%.1f%%", 100 * timed->noise.value);
    row_printf(row, "GB/s", "%.*f", speed < 100 ? 2 : 0, speed);
    row_printf(row, "of copy", "%.1f%%", 100 * speed / timed->copy_gb_per_s.value);
    if (cost > 0)
        row_printf(row, "ps/eval", "%.*f", cost < 10 ? 3 : cost < 100 ? 1 : 0, cost);
    set_note(row, timed, in_full);
    return row;
}

static int compare_times(const void *a, const void *b) {
    double first = (*(const SpeedRecord *const *)a)->median_us.value;
    double second = (*(const SpeedRecord *const *)b)->median_us.value;
    return (first > second) - (first < second);
}

// Names the fastest of the shapes that tie with the best at a size.
static void set_ties(Row *row, const CaseResult *result, uint64_t size) {
    g_autoptr(GPtrArray) ties = g_ptr_array_new();
    for (guint i = 0; i < result->speed->len; i++) {
        SpeedRecord *timed = result->speed->pdata[i];
        if (timed->size.value == size && timed->best == RANK_TIED)
            g_ptr_array_add(ties, timed);
    }
    g_ptr_array_sort(ties, compare_times);
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < MIN(ties->len, MAX_TIES_NAMED); i++) {
        g_autofree char *name = shape_name(ties->pdata[i]);
        g_string_append_printf(names, "%s%s", i ? " " : "", name);
    }
    if (ties->len > MAX_TIES_NAMED)
        g_string_append_printf(names, " +%u", ties->len - MAX_TIES_NAMED);
    row_set(row, "within noise", names->str);
}

// A timed configuration and its case.
typedef struct TimedRow {
    const CaseResult *result;
    const SpeedRecord *record;
} TimedRow;

static void print_table(const Printer *printer, const TimedRow *all, size_t count, bool in_full) {
    g_autoptr(Table) table = table_new(columns);
    for (const TimedRow *timed = all; timed < all + count; timed++)
        if (in_full)
            add_row(table, timed->result, timed->record, true);
        else if (timed->record->best == RANK_BEST)
            set_ties(add_row(table, timed->result, timed->record, false), timed->result,
                     timed->record->size.value);
    printer_table(printer, table, columns);
}

// Says once each reason why shapes ran as scalars, and whether the clock was held down.
static void print_caveats(const Printer *printer, const TimedRow *all, size_t count) {
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    size_t throttled = 0;
    for (size_t i = 0; i < count; i++) {
        const SpeedRecord *timed = all[i].record;
        throttled += timed->throttled;
        if (ran_as_scalars(timed) && timed->verified && g_hash_table_add(said, (char *)timed->note))
            printer_line(printer, "Some shapes %s.", timed->note);
    }
    if (throttled)
        printer_line(printer,
                     "Heat or power held the GPU's clock down during %zu of %zu timings; speed.csv "
                     "marks them as throttled.",
                     throttled, count);
}

static void print_failure(const Printer *printer, const TimedRow *timed) {
    g_autofree char *shape = shape_name(timed->record);
    printer_failure(printer, "%s, %" PRIu64 " elements, shape %s: %s (max_diff %.7g)",
                    timed->result->key, timed->record->size.value, shape, timed->record->note,
                    timed->record->max_diff.value);
}

static void print_host_table(const Printer *printer, const ResultSet *results) {
    g_autoptr(Table) table = table_new("op");
    for (guint i = 0; i < results->cases->len; i++) {
        const CaseResult *result = results->cases->pdata[i];
        if (!*result->record.processor || result->speed->len == 0 || text_in_library_grid(result))
            continue;
        const SpeedRecord *timed = result->speed->pdata[0];
        Row *row = text_case_row(table, &result->record);
        row_set(row, "symbol", result->record.symbol);
        row_set(row, "lanes", count_text(timed->width).text);
        row_printf(row, "ns/eval", "%.3g", timed->ps_per_eval.value / 1000);
        row_printf(row, "noise", "%.1f%%", 100 * timed->noise.value);
    }
    if (table_count(table) > 0)
        printer_line(printer, "\nCost on one core of the host");
    printer_table(printer, table, "op,dtype,mode,symbol,lanes,ns/eval,noise");
}

static void print_estimates(const Printer *printer, const ResultSet *results) {
    g_autoptr(Table) table = table_new("op");
    for (guint i = 0; i < results->cases->len; i++) {
        const CaseResult *result = results->cases->pdata[i];
        if (case_result_leads_with_estimate(result))
            row_printf(text_case_row(table, &result->record), "estimated_ps", "%.3f",
                       result->record.estimated_ps.value);
    }
    if (table_count(table) > 0)
        printer_line(printer, "\nCost of an evaluation on an " ESTIMATED_CARD
                              ", estimated from its instructions (see `bench cost`)");
    printer_table(printer, table, "op,dtype,mode,estimated_ps");
}

void text_speed(const Printer *printer, const ResultSet *results, bool every_shape) {
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(TimedRow));
    for (guint i = 0; i < results->cases->len; i++) {
        const CaseResult *result = results->cases->pdata[i];
        for (guint k = 0; !*result->record.processor && k < result->speed->len; k++)
            g_array_append_vals(list, &(TimedRow){result, result->speed->pdata[k]}, 1);
    }
    print_host_table(printer, results);
    print_estimates(printer, results);
    if (list->len == 0)
        return;
    const TimedRow *all = &g_array_index(list, TimedRow, 0);
    if (speed_record_on_gpu(all->record))
        printer_line(printer, "\nSpeed on %s (shape: threads x elements a thread)",
                     all->record->device);
    else if (*all->result->record.opencl)
        printer_line(printer, "\nSpeed on %s, which is no GPU (shape: threads x elements a thread)",
                     all->record->device);
    else
        printer_line(printer, "\nSpeed of the CPU device, which says nothing about any GPU (shape: "
                              "threads x elements a thread)");
    print_table(printer, all, list->len, every_shape && list->len <= MAX_ROWS_IN_FULL);
    print_caveats(printer, all, list->len);
    for (guint i = 0; i < list->len; i++)
        if (!all[i].record->verified)
            print_failure(printer, &all[i]);
}
