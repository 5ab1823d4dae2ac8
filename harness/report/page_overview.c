// The overview of report.html: a row a function and a column a type or a library, in blocks that
// sit side by side, so that a whole library fits on one screen.
#include "harness/report/page_parts.h"

#include "harness/results/words.h"

#include <string.h>

// Short blocks fill a screen of any width evenly. Past two of them, the cells are small.
enum { BLOCK_ROWS = 10 };

// The colours of report.css, by the largest error that each stands for.
static const struct {
    double up_to;
    const char *class, *words;
} grades[] = {{0.5, "e0", "≤ 0.5"}, {1, "e1", "≤ 1"},   {2, "e2", "≤ 2"},
              {4, "e3", "≤ 4"},     {16, "e4", "≤ 16"}, {__builtin_inf(), "e5", "more"}};

// The cases of a run of several libraries are named FUNCTION@LIBRARY. The caller frees it.
static char *function_of(const CaseResult *result) {
    const char *name = result->record.name;
    g_autofree char *ending = g_strconcat("@", result->record.library, NULL);
    bool has_library = *result->record.library && g_str_has_suffix(name, ending);
    return g_strndup(name, strlen(name) - (has_library ? strlen(ending) : 0));
}

// "f32", "f32 ftz" or "musl f32": the key without the function.
static const char *column_of(const CaseResult *result) {
    g_autofree char *function = function_of(result);
    return result->key + strlen(function) + 1;
}

// In the order of the formats, and then of the libraries and modes.
static int by_column(const void *a, const void *b) {
    const CaseResult *first = *(const CaseResult *const *)a;
    const CaseResult *second = *(const CaseResult *const *)b;
    if (first->record.dtype == second->record.dtype)
        return strcmp(column_of(first), column_of(second));
    const Format *const *format = format_all;
    while (*format && *format != first->record.dtype && *format != second->record.dtype)
        format++;
    return *format == first->record.dtype ? -1 : 1;
}

static const PageCase *find_cell(const Page *page, const GPtrArray *function,
                                 const CaseResult *column) {
    for (guint i = 0; i < function->len; i++)
        if (by_column(&function->pdata[i], &column) == 0)
            return g_hash_table_lookup(page->by_key, ((CaseResult *)function->pdata[i])->key);
    return NULL;
}

// At most four characters.
static FigureText short_error(const AccuracyRecord *accuracy) {
    FigureText text = {"–"};
    double ulp = accuracy ? accuracy->max_ulp.value : 0;
    if (!accuracy || !accuracy->max_ulp.known)
        return text;
    if (ulp < 999.5)
        g_snprintf(text.text, sizeof text.text, "%.*f", ulp == 0 ? 0 : ulp < 9.995 ? 2 : 0, ulp);
    else {
        g_autoptr(GString) power = g_string_new("");
        g_string_printf(power, "%.0e", ulp);
        g_string_replace(power, "e+0", "e", 1);
        g_string_replace(power, "e+", "e", 1);
        g_strlcpy(text.text, power->str, sizeof text.text);
    }
    return text;
}

static void add_cell(const Page *page, const PageCase *shown) {
    if (!shown) {
        g_string_append(page->out, "<td></td>");
        return;
    }
    const AccuracyRecord *accuracy = shown->change.after ? shown->change.after->accuracy : NULL;
    size_t grade = 0;
    while (accuracy && accuracy->max_ulp.value > grades[grade].up_to + ULP_RESOLUTION)
        grade++;
    bool has_wrong = accuracy && accuracy_record_has_wrong_specials(accuracy);
    g_autofree char *ulp = case_change_max_ulp(&shown->change);
    markup_append(page->out,
                  "<td><a class=\"%s%s%s\" href=\"#%s\" title=\"%s: %s%s%s\">%s</a></td>",
                  has_wrong                             ? "e5"
                  : accuracy && accuracy->max_ulp.known ? grades[grade].class
                                                        : "none",
                  shown->fails ? " fails" : "",
                  accuracy && !accuracy_record_is_exact(accuracy) ? " sampled" : "", shown->id,
                  shown->change.named->key, ulp, *ulp ? " ULP, " : "", shown->verdict,
                  has_wrong ? "†" : short_error(accuracy).text);
}

// Each of `functions` is an array of the cases that have one name.
static void add_block(const Page *page, GPtrArray *const *functions, guint count) {
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (guint f = 0; f < count; f++)
        g_ptr_array_extend(columns, functions[f], NULL, NULL);
    g_ptr_array_sort(columns, by_column);
    for (guint c = columns->len - 1; c > 0; c--)
        if (by_column(&columns->pdata[c], &columns->pdata[c - 1]) == 0)
            g_ptr_array_remove_index(columns, c);
    g_string_append(page->out, "<table>\n<tr><td></td>");
    for (guint c = 0; c < columns->len; c++)
        markup_append(page->out, "<th scope=\"col\">%s</th>", column_of(columns->pdata[c]));
    for (guint f = 0; f < count; f++) {
        g_autofree char *name = function_of(functions[f]->pdata[0]);
        markup_append(page->out, "</tr>\n<tr><th scope=\"row\" title=\"%s\">%s</th>", name, name);
        for (guint c = 0; c < columns->len; c++)
            add_cell(page, find_cell(page, functions[f], columns->pdata[c]));
    }
    g_string_append(page->out, "</tr>\n</table>\n");
}

static void add_legend(const Page *page) {
    g_string_append(page->out, "<p class=\"legend\">Largest error in ULP");
    for (size_t i = 0; i < G_N_ELEMENTS(grades); i++)
        markup_append(page->out, " <span class=\"%s\">%s</span>", grades[i].class, grades[i].words);
    markup_append(page->out,
                  " <span class=\"none fails\">%s</span> <i>slanted: a lower bound</i> "
                  "<span>† wrong NaNs or infinities</span></p>\n",
                  page->report->comparison ? "fails the gate" : "fails its bound");
}

// Adds the cases of floats, or of integers, to `functions`: an array of cases for each name.
static void group_by_name(const Page *page, bool of_floats, GPtrArray *functions) {
    const ResultSet *sets[] = {page->results, page->report->baseline};
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t s = 0; s < G_N_ELEMENTS(sets); s++)
        for (guint i = 0; sets[s] && i < sets[s]->cases->len; i++) {
            CaseResult *result = sets[s]->cases->pdata[i];
            g_autofree char *name = function_of(result);
            GPtrArray *cases = g_hash_table_lookup(by_name, name);
            if (result->record.dtype->is_float != of_floats ||
                !g_hash_table_contains(page->by_key, result->key))
                continue;
            if (!cases) {
                g_ptr_array_add(functions, cases = g_ptr_array_new());
                g_hash_table_insert(by_name, g_steal_pointer(&name), cases);
            }
            g_ptr_array_add(cases, result);
        }
}

void page_add_overview(const Page *page) {
    if (page->cases->len < 2)
        return;
    g_autoptr(GPtrArray) functions =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    group_by_name(page, true, functions);
    guint floats = functions->len;
    group_by_name(page, false, functions);
    add_legend(page);
    markup_append(page->out, "<div id=\"overview\" class=\"%s\">\n",
                  functions->len > 2 * BLOCK_ROWS ? "dense" : "roomy");
    for (guint first = 0, count = 0; first < functions->len; first += count) {
        // The rows are shared out evenly, so that no block is left with one or two.
        guint left = (first < floats ? floats : functions->len) - first;
        guint blocks = (left + BLOCK_ROWS - 1) / BLOCK_ROWS;
        count = (left + blocks - 1) / blocks;
        add_block(page, (GPtrArray *const *)functions->pdata + first, count);
    }
    g_string_append(page->out, "</div>\n");
}
