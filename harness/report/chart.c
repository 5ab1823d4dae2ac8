// Writes the gnuplot commands of a chart.
#include "harness/report/chart.h"

#include "harness/report/markup.h"
#include "support/embedded.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 48 };

// Safe in any file system, and different for different cases even where letter case is ignored.
static char *file_name(const char *kind, const char *key) {
    if (!key)
        return g_strdup(kind);
    g_autofree char *plain = g_strndup(key, LONGEST_NAME);
    g_strcanon(plain, G_CSET_a_2_z G_CSET_DIGITS "_ ", '_');
    bool is_exact = g_str_equal(plain, key);
    g_strdelimit(plain, " ", '-');
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%s-%s%s%.8s", kind, plain, is_exact ? "" : "-", is_exact ? "" : hash);
}

Chart *chart_new(const char *kind, const char *key) {
    g_autofree char *script = g_strdup_printf("scripts/charts/%s.gp", kind);
    Chart *chart = g_new(Chart, 1);
    *chart = (Chart){.name = file_name(kind, key),
                     .folder = "",
                     .key = g_strdup(key),
                     .script = embedded_find(script)->start,
                     .width = 960,
                     .height = 520,
                     .settings = g_string_new("")};
    return chart;
}

void chart_free(Chart *chart) {
    GString *texts[] = {chart->settings, chart->svg, chart->png};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i])
            g_string_free(texts[i], true);
    g_free(chart->name);
    g_free(chart->key);
    g_free(chart->title);
    g_free(chart);
}

// Inside single quotes gnuplot runs and expands nothing. Its SVG driver passes &# and \U+ on as
// character codes, and ]]> which XML forbids, so a zero-width space breaks those up. Quotes become
// curly ones: a plotted label ends at a double quote, and a doubled single one cannot begin a
// string.
static void append_quoted(GString *out, const char *text, int most) {
    g_autofree char *plain = markup_plain(text);
    bool is_cut = g_utf8_strlen(plain, -1) > most;
    if (is_cut)
        *g_utf8_offset_to_pointer(plain, most - 1) = '\0';
    g_string_append_c(out, '\'');
    for (const char *c = plain; *c; c++) {
        if (*c == '"' || *c == '\'')
            g_string_append(out, *c == '"' ? "”" : "’");
        else
            g_string_append_c(out, *c);
        if (*c == '\\' || g_str_has_prefix(c, "&#") || g_str_has_prefix(c, "]>"))
            g_string_append(out, "\u200b");
    }
    g_string_append(out, is_cut ? "…'" : "'");
}

void chart_text(Chart *chart, const char *variable, const char *text, int most) {
    g_string_append_printf(chart->settings, "%s = ", variable);
    append_quoted(chart->settings, text, most);
    g_string_append_c(chart->settings, '\n');
}

void chart_titles(Chart *chart, const char *title, const char *subtitle) {
    chart->title = g_strdup(title);
    chart_text(chart, "heading", title, 76);
    chart_text(chart, "subheading", subtitle, 130);
}

void chart_texts(Chart *chart, const char *variable, const GPtrArray *texts, int most) {
    g_string_append_printf(chart->settings, "array %s[%u]\n", variable, MAX(texts->len, 1));
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *element = g_strdup_printf("%s[%u]", variable, i + 1);
        chart_text(chart, element, texts->pdata[i], most);
    }
}

// With an exponent, since gnuplot divides whole numbers as integers.
static void append_number(GString *out, double value) {
    if (isfinite(value))
        g_string_append_printf(out, "%.8e", value);
    else
        g_string_append(out, "NaN");
}

void chart_number(Chart *chart, const char *variable, double value) {
    g_string_append_printf(chart->settings, "%s = ", variable);
    append_number(chart->settings, value);
    g_string_append_c(chart->settings, '\n');
}

void chart_flag(Chart *chart, const char *variable, bool value) {
    g_string_append_printf(chart->settings, "%s = %d\n", variable, value);
}

void chart_begin_data(Chart *chart, const char *name) {
    g_string_append_printf(chart->settings, "$%s << END\n", name);
}

void chart_row(Chart *chart, size_t count, const double *values) {
    for (size_t i = 0; i < count; i++) {
        append_number(chart->settings, values[i]);
        g_string_append_c(chart->settings, i + 1 < count ? ' ' : '\n');
    }
}

void chart_gap(Chart *chart) {
    g_string_append_c(chart->settings, '\n');
}

// The blank line lets a block be empty.
void chart_end_data(Chart *chart) {
    g_string_append(chart->settings, "\nEND\n");
}

void chart_tick(Chart *chart, char axis, double position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(chart->settings, "set %ctics add ('", axis);
    g_string_append_vprintf(chart->settings, format, arguments);
    g_string_append(chart->settings, "' ");
    append_number(chart->settings, position);
    g_string_append(chart->settings, ")\n");
    va_end(arguments);
}
