// The speed table as the terminal shows it: the best shape of each size, and those that tie with
// it.
#include "harness/engine/speed_plan.h"

#include <inttypes.h>

enum {
    MAX_TIES_NAMED = 3,
    MAX_ROWS_IN_FULL = 40, // shapes that the user chose are all shown, up to this many rows
};

static const char columns[] =
    "op,dtype,mode,size,shape,time us,noise,GB/s,of copy,ps/eval,note,within noise";

// Such as "256x4" or "256x4/g132/contiguous". The caller frees it.
static char *shape_name(const Row *row) {
    GString *name = g_string_new(row_get(row, "block"));
    if (row_is_empty(row, "width"))
        return g_string_free(name, false);
    g_string_append_printf(name, "x%s", row_get(row, "width"));
    if (!row_is(row, "groups", "0"))
        g_string_append_printf(name, "/g%s", row_get(row, "groups"));
    const char *const unusual[][2] = {{"fetch", fetch_names[FETCH_CONTIGUOUS]},
                                      {"tail", tail_names[TAIL_FALLBACK]},
                                      {"load", load_names[LOAD_PREDICATED]}};
    for (size_t i = 0; i < G_N_ELEMENTS(unusual); i++)
        if (row_is(row, unusual[i][0], unusual[i][1]))
            g_string_append_printf(name, "/%s", unusual[i][1]);
    return g_string_free(name, false);
}

static double number(const Row *row, const char *column) {
    return row_number_or(row, column, 0);
}

static bool ran_as_scalars(const Row *row) {
    return !row_is(row, "kernel_width", row_get(row, "width"));
}

static void set_note(Row *shown, const Row *row, bool in_full) {
    const char *notes[5] = {NULL};
    size_t count = 0;
    if (row_is(row, "verified", "no"))
        notes[count++] = "WRONG";
    if (in_full && !row_is_empty(row, "best"))
        notes[count++] = row_get(row, "best");
    if (row_is(row, "memory_bound", "yes"))
        notes[count++] = "memory-bound";
    if (ran_as_scalars(row))
        notes[count++] = "as scalars";
    g_autofree char *text = g_strjoinv(", ", (char **)notes);
    row_set(shown, "note", text);
}

static Row *add_shown(Table *table, const Row *row, bool in_full) {
    Row *shown = table_add_row(table);
    g_autofree char *shape = shape_name(row);
    uint64_t size = (uint64_t)number(row, "size");
    double speed = number(row, "gb_per_s");
    row_set(shown, "op", row_get(row, "op"));
    row_set(shown, "dtype", row_get(row, "dtype"));
    row_set(shown, "mode", row_is(row, "mode", "default") ? "" : row_get(row, "mode"));
    if (size >= 1024 && (size & (size - 1)) == 0)
        row_printf(shown, "size", "2^%d", __builtin_ctzll(size));
    else
        row_printf(shown, "size", "%" PRIu64, size);
    row_set(shown, "shape", shape);
    row_printf(shown, "time us", "%.1f", number(row, "median_us"));
    row_printf(shown, "noise", "%.1f%%", 100 * number(row, "noise"));
    row_printf(shown, "GB/s", "%.*f", speed < 100 ? 2 : 0, speed);
    row_printf(shown, "of copy", "%.1f%%", 100 * speed / number(row, "copy_gb_per_s"));
    double cost = number(row, "ps_per_eval");
    if (cost > 0)
        row_printf(shown, "ps/eval", "%.*f", cost < 10 ? 3 : cost < 100 ? 1 : 0, cost);
    set_note(shown, row, in_full);
    return shown;
}

static bool share_a_heat(const Row *a, const Row *b) {
    static const char *const keys[] = {"op", "dtype", "mode", "size"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!row_is(a, keys[i], row_get(b, keys[i])))
            return false;
    return true;
}

static int compare_times(const void *a, const void *b) {
    double first = number(*(const Row *const *)a, "median_us");
    double second = number(*(const Row *const *)b, "median_us");
    return (first > second) - (first < second);
}

// Shows the best of the rows of one case and size, and names the fastest of its ties.
static void add_best(Table *table, const Table *speed, size_t begin, size_t end) {
    Row *shown = NULL;
    g_autoptr(GPtrArray) ties = g_ptr_array_new();
    for (size_t i = begin; i < end; i++) {
        Row *row = table_row(speed, i);
        if (row_is(row, "best", "best"))
            shown = add_shown(table, row, false);
        else if (row_is(row, "best", "tied"))
            g_ptr_array_add(ties, row);
    }
    if (!shown)
        return;
    g_ptr_array_sort(ties, compare_times);
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < MIN(ties->len, MAX_TIES_NAMED); i++) {
        g_autofree char *name = shape_name(ties->pdata[i]);
        g_string_append_printf(names, "%s%s", i ? " " : "", name);
    }
    if (ties->len > MAX_TIES_NAMED)
        g_string_append_printf(names, " +%u", ties->len - MAX_TIES_NAMED);
    row_set(shown, "within noise", names->str);
}

static Table *summarise(const Table *speed, bool in_full) {
    Table *table = table_new(columns);
    for (size_t begin = 0, end = 1; begin < table_count(speed); begin = end++) {
        if (in_full) {
            add_shown(table, table_row(speed, begin), true);
            continue;
        }
        while (end < table_count(speed) &&
               share_a_heat(table_row(speed, begin), table_row(speed, end)))
            end++;
        add_best(table, speed, begin, end);
    }
    return table;
}

// Says once each reason why shapes ran as scalars, and whether the clock was held down.
static void show_caveats(const Workbench *workbench, const Table *speed) {
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    size_t throttled = 0;
    for (size_t i = 0; i < table_count(speed); i++) {
        const Row *row = table_row(speed, i);
        throttled += !row_is_empty(row, "throttled");
        if (ran_as_scalars(row) && row_is(row, "verified", "yes") &&
            g_hash_table_add(said, (char *)row_get(row, "note")))
            terminal_line(workbench->terminal, "Some shapes %s.", row_get(row, "note"));
    }
    if (throttled)
        observer_notice(&workbench->lab.observer,
                        "heat or power held the GPU's clock down during %zu of %zu timings; "
                        "speed.csv marks them as throttled",
                        throttled, table_count(speed));
}

static Outcome show_failures(Terminal *terminal, const Table *speed) {
    Outcome outcome = OUTCOME_PASSED;
    for (size_t i = 0; i < table_count(speed); i++) {
        const Row *row = table_row(speed, i);
        if (row_is(row, "verified", "yes"))
            continue;
        g_autofree char *key = results_case_key(row), *shape = shape_name(row);
        terminal_failure(terminal, "%s, %s elements, shape %s: %s (max_diff %s)", key,
                         row_get(row, "size"), shape, row_get(row, "note"),
                         row_get(row, "max_diff"));
        outcome = OUTCOME_FAILED;
    }
    return outcome;
}

Outcome speed_job_show(const Workbench *workbench, const Results *results) {
    const Table *speed = results->speed;
    Terminal *terminal = workbench->terminal;
    if (table_count(speed) == 0)
        return OUTCOME_PASSED;
    if (workbench_on_gpu(workbench))
        terminal_line(terminal, "Speed on %s (shape: threads x elements a thread)",
                      row_get(table_row(speed, 0), "device"));
    else
        terminal_line(terminal, "Speed of the CPU device, which says nothing about any GPU (shape: "
                                "threads x elements a thread)");
    bool in_full =
        speed_shapes_were_chosen(workbench->options) && table_count(speed) <= MAX_ROWS_IN_FULL;
    g_autoptr(Table) shown = summarise(speed, in_full);
    terminal_table(terminal, shown, columns);
    show_caveats(workbench, speed);
    return show_failures(terminal, speed);
}
