// A run of several libraries as one grid, of functions against libraries: as a table and a chart.
#include "harness/report/charts.h"
#include "harness/report/text.h"
#include "harness/results/words.h"

#include <string.h>

typedef struct LibraryGrid {
    GPtrArray *rows;    // "exp f32"
    GPtrArray *columns; // the libraries' labels
    GHashTable *cells;  // from a row and a column, with a newline between them, to a CaseResult
} LibraryGrid;

static void grid_clear(LibraryGrid *grid) {
    g_ptr_array_unref(grid->rows);
    g_ptr_array_unref(grid->columns);
    g_hash_table_unref(grid->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LibraryGrid, grid_clear)

static void add_once(GPtrArray *texts, const char *text) {
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

static LibraryGrid grid_of(const ResultSet *results) {
    LibraryGrid grid = {g_ptr_array_new_with_free_func(g_free),
                        g_ptr_array_new_with_free_func(g_free),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < results->cases->len; i++) {
        CaseResult *result = results->cases->pdata[i];
        const CaseRecord *record = &result->record;
        if (!text_in_library_grid(result))
            continue;
        g_autofree char *row = g_strdup_printf("%.*s%s", (int)strcspn(record->name, "@"),
                                               record->name, result->key + strlen(record->name));
        add_once(grid.rows, row);
        add_once(grid.columns, record->library);
        g_hash_table_insert(grid.cells, g_strjoin("\n", row, record->library, NULL), result);
    }
    return grid;
}

bool text_in_library_grid(const CaseResult *result) {
    return result->accuracy && *result->record.library && strchr(result->record.name, '@');
}

static const CaseResult *cell_at(const LibraryGrid *grid, guint row, guint column) {
    g_autofree char *key =
        g_strjoin("\n", grid->rows->pdata[row], grid->columns->pdata[column], NULL);
    return g_hash_table_lookup(grid->cells, key);
}

// Such as ">=0.502* (1.9 ns)".
static char *describe_cell(const CaseResult *result) {
    const AccuracyRecord *accuracy = result->accuracy;
    double ulp = accuracy->max_ulp.value;
    GString *text =
        g_string_new(accuracy->max_ulp.known && !accuracy_record_is_exact(accuracy) ? ">=" : "");
    if (accuracy->max_ulp.known)
        g_string_append_printf(text, ulp < 100 ? "%.3f" : "%.2g", ulp);
    g_string_append_printf(text, "%s%s", accuracy_record_has_wrong_specials(accuracy) ? "*" : "",
                           accuracy->status != VERDICT_FAIL ? ""
                           : accuracy->max_ulp.known        ? " fails"
                                                            : "fails");
    const SpeedRecord *timed = result->speed->len ? result->speed->pdata[0] : NULL;
    // The CPU device's time for a GPU's code would compare with nothing.
    if (timed && timed->ps_per_eval.known && speed_record_on_gpu(timed))
        g_string_append_printf(text, " (%.3g ps)", timed->ps_per_eval.value);
    else if (timed && timed->ps_per_eval.known && *result->record.processor)
        g_string_append_printf(text, " (%.3g ns)", timed->ps_per_eval.value / 1000);
    return g_string_free(text, false);
}

// Explains those marks and units that the cells have. It may be empty.
static char *legend_of(const LibraryGrid *grid) {
    static const struct {
        const char *mark, *meaning;
    } marks[] = {{">=", ">= is a lower bound."},
                 {"*", "* marks wrong NaNs or infinities."},
                 {" ns)", "ns: one evaluation on a core."},
                 {" ps)", "ps: one evaluation on a whole GPU."}};
    g_autoptr(GString) cells = g_string_new("");
    g_autoptr(GList) results = g_hash_table_get_values(grid->cells);
    for (const GList *result = results; result; result = result->next) {
        g_autofree char *text = describe_cell(result->data);
        g_string_append(cells, text);
    }
    GString *legend = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(cells->str, marks[i].mark))
            g_string_append_printf(legend, "%s%s", legend->len ? " " : "", marks[i].meaning);
    return g_string_free(legend, false);
}

void text_library_grid(const Printer *printer, const ResultSet *results) {
    g_auto(LibraryGrid) grid = grid_of(results);
    if (grid.rows->len == 0)
        return;
    g_autoptr(Table) table = table_new("op");
    g_autoptr(GString) columns = g_string_new("op");
    for (guint r = 0; r < grid.rows->len; r++)
        row_set(table_add_row(table), "op", grid.rows->pdata[r]);
    for (guint c = 0; c < grid.columns->len; c++) {
        g_autofree char *heading = g_strdelimit(g_strdup(grid.columns->pdata[c]), ",", ' ');
        g_string_append_printf(columns, ",%s", heading);
        for (guint r = 0; r < grid.rows->len; r++) {
            g_autofree char *text =
                cell_at(&grid, r, c) ? describe_cell(cell_at(&grid, r, c)) : NULL;
            row_set(table_row(table, r), heading, text ? text : "-");
        }
    }
    printer_line(printer, "\nLargest error in ULP");
    printer_table(printer, table, columns->str);
    g_autofree char *legend = legend_of(&grid);
    if (*legend)
        printer_line(printer, "%s", legend);
}

void chart_add_libraries(const Gallery *gallery) {
    enum { ROW_PIXELS = 21, COLUMN_PIXELS = 170, MOST_ROWS = 400 };
    g_auto(LibraryGrid) grid = grid_of(gallery->current);
    if (grid.rows->len == 0 || grid.rows->len > MOST_ROWS)
        return;
    Chart *chart = chart_new("libraries", NULL);
    g_ptr_array_add(gallery->charts, chart);
    g_autofree char *legend = legend_of(&grid);
    chart_titles(chart, "Largest error in ULP, by library", legend);
    chart->width = MAX(chart->width, 200 + COLUMN_PIXELS * (int)grid.columns->len);
    chart->height = 124 + ROW_PIXELS * (int)grid.rows->len;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    chart_begin_data(chart, "cells");
    for (guint r = 0; r < grid.rows->len; r++)
        for (guint c = 0; c < grid.columns->len; c++) {
            const CaseResult *result = cell_at(&grid, r, c);
            if (!result)
                continue;
            g_ptr_array_add(texts, describe_cell(result));
            const AccuracyRecord *accuracy = result->accuracy;
            bool is_wrong =
                !accuracy->max_ulp.known || accuracy_record_has_wrong_specials(accuracy);
            CHART_ROW(chart, texts->len, c + 1, r + 1,
                      is_wrong ? 1e9 : fmin(accuracy->max_ulp.value, 1e9));
        }
    chart_end_data(chart);
    chart_texts(chart, "texts", texts, 28);
    chart_texts(chart, "functions", grid.rows, 24);
    chart_texts(chart, "libraries", grid.columns, 26);
}
