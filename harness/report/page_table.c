// The table of report.html.
#include "harness/report/page_parts.h"

#include "harness/results/words.h"

static void fill_row(const PageCase *shown, Row *row) {
    const CaseResult *result = shown->change.after;
    const AccuracyRecord *accuracy = result ? result->accuracy : NULL;
    const SpeedRecord *fastest = result ? case_result_fastest(result) : NULL;
    g_autofree char *inputs = accuracy ? accuracy_inputs_words(accuracy) : NULL;
    g_autofree char *ulp = case_change_max_ulp(&shown->change);
    g_autofree char *misrounded = case_change_misrounded(&shown->change);
    g_autofree char *detail = shown->change.findings ? case_change_detail(&shown->change) : NULL;
    row_set(row, "verdict", shown->verdict);
    row_set(row, "max ULP", ulp);
    if (accuracy && accuracy_record_has_wrong_specials(accuracy)) {
        const Count *faults = accuracy->faults;
        Count wrong = count_of(faults[FAULT_WRONG_NAN].value + faults[FAULT_WRONG_INF].value);
        row_set(row, "wrong NaN or inf", count_text(wrong).text);
    }
    row_set(row, "misrounded", misrounded);
    row_set(row, "inputs", inputs);
    row_set(row, "bound", accuracy ? accuracy->bound : "");
    row_set(row, "detail", detail);
    if (result && case_result_leads_with_estimate(result))
        row_set(row, "estimated ps per eval", figure_text(result->record.estimated_ps).text);
    if (fastest) {
        bool on_gpu = speed_record_on_gpu(fastest);
        row_set(row, on_gpu ? "GB/s" : "CPU GB/s", figure_text(fastest->gb_per_s).text);
        row_set(row, on_gpu ? "ps per eval" : "CPU ps per eval",
                figure_text(fastest->ps_per_eval).text);
    }
}

static bool is_filled(const Table *table, const char *column) {
    for (size_t i = 0; i < table_count(table); i++)
        if (!row_is_empty(table_row(table, i), column))
            return true;
    return false;
}

static const char *class_of(const char *column) {
    if (g_str_equal(column, "bound") || g_str_equal(column, "detail"))
        return "words";
    return g_str_equal(column, "verdict") ? "verdict" : "figure";
}

static void add_cell(const Page *page, const Row *row, const char *column) {
    g_autoptr(GString) cell = g_string_new(row_get(row, column));
    g_string_replace(cell, " -> ", " → ", 0);
    g_string_replace(cell, ">=", "≥", 0);
    markup_append(page->out, "<td class=\"%s\">%s</td>", class_of(column), cell->str);
}

void page_add_table(const Page *page) {
    g_autoptr(Table) table =
        table_new("verdict,max ULP,wrong NaN or inf,misrounded,inputs,GB/s,ps per eval,"
                  "estimated ps per eval,CPU GB/s,CPU ps per eval,bound,detail");
    for (guint i = 0; i < page->cases->len; i++)
        fill_row(&g_array_index(page->cases, PageCase, i), table_add_row(table));
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_string_append(page->out, "<h2>Cases</h2>\n");
    if (page->cases->len > SMALL_RUN_CASES)
        g_string_append(page->out,
                        "<p><input id=\"filter\" type=\"search\" aria-label=\"Filter the cases\" "
                        "placeholder=\"Filter, as in: f32 fail\"> <output id=\"count\"></output>"
                        "</p>\n");
    g_string_append(page->out, "<div class=\"wide\"><table id=\"cases\">\n"
                               "<thead><tr><th><button>case</button></th>");
    for (size_t c = 0; c < table_column_count(table); c++) {
        const char *column = table_column(table, c);
        if (!is_filled(table, column))
            continue;
        g_ptr_array_add(columns, (char *)column);
        markup_append(page->out, "<th class=\"%s\"><button>%s</button></th>", class_of(column),
                      column);
    }
    g_string_append(page->out, "</tr></thead>\n<tbody>\n");
    for (guint i = 0; i < page->cases->len; i++) {
        const PageCase *shown = &g_array_index(page->cases, PageCase, i);
        g_string_append(page->out, shown->fails ? "<tr class=\"bad\">" : "<tr>");
        markup_append(page->out, "<td><a href=\"#%s\">%s</a></td>", shown->id,
                      shown->change.named->key);
        for (guint c = 0; c < columns->len; c++)
            add_cell(page, table_row(table, i), columns->pdata[c]);
        g_string_append(page->out, "</tr>\n");
    }
    g_string_append(page->out, "</tbody>\n</table></div>\n");
}
