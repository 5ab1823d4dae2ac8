#include "harness/report/printer.h"

#include <string.h>

static const char bold[] = "\033[1m", red[] = "\033[31m", green[] = "\033[32m", plain[] = "\033[0m";

char *harmless_text(const char *text, const char *kept) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new("");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character) && !strchr(kept, *at))
            g_string_append_printf(shown, "\\x%02x", character);
        else
            g_string_append_unichar(shown, character);
    }
    return g_string_free(shown, false);
}

static void append(void *text, const char *lines, bool is_failure G_GNUC_UNUSED) {
    g_string_append(text, lines);
}

Printer printer_to_string(GString *text) {
    return (Printer){.write = append, .context = text};
}

G_GNUC_PRINTF(3, 0)
static void print_line(const Printer *printer, bool is_failure, const char *format,
                       va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *shown = harmless_text(text, "\n\t");
    g_autofree char *line = g_strconcat(shown, "\n", NULL);
    printer->write(printer->context, line, is_failure);
}

void printer_line(const Printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(printer, false, format, arguments);
    va_end(arguments);
}

void printer_failure(const Printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(printer, true, format, arguments);
    va_end(arguments);
}

typedef struct ColumnLayout {
    const char *name;
    long width;   // 0: it is empty in every row
    bool numeric; // and so set to the right
} ColumnLayout;

static bool is_figure(const char *cell) {
    return !cell[strspn(cell, G_CSET_DIGITS ".,+-e%<>=~ ")] || g_str_equal(cell, "inf");
}

static ColumnLayout lay_out(const Table *table, const char *name) {
    ColumnLayout layout = {.name = name, .numeric = true};
    for (size_t i = 0; i < table_count(table); i++) {
        g_autofree char *cell = harmless_text(row_get(table_row(table, i), name), "");
        layout.width = MAX(layout.width, g_utf8_strlen(cell, -1));
        layout.numeric = layout.numeric && is_figure(cell);
    }
    if (layout.width)
        layout.width = MAX(layout.width, (long)strlen(name));
    return layout;
}

static const char *cell_colour(const char *column, const char *cell) {
    if (!g_strv_contains((const char *const[]){"status", "verified", "verdict", NULL}, column))
        return NULL;
    if (g_strv_contains((const char *const[]){"fail", "FAIL", "no", "worse", "missing", NULL},
                        cell))
        return red;
    return g_strv_contains((const char *const[]){"pass", "yes", "improved", NULL}, cell) ? green
                                                                                         : NULL;
}

// A NULL row is the heading.
static void print_row(const Printer *printer, const Row *row, const ColumnLayout *layouts) {
    g_autoptr(GString) line = g_string_new("");
    int gap = 0;
    for (const ColumnLayout *layout = layouts; layout->name; layout++) {
        if (!layout->width)
            continue;
        g_autofree char *cell = harmless_text(row ? row_get(row, layout->name) : layout->name, "");
        const char *colour = !printer->colour ? NULL : row ? cell_colour(layout->name, cell) : bold;
        int padding = (int)(layout->width - g_utf8_strlen(cell, -1));
        g_string_append_printf(line, "%*s%s%s%s", gap + (layout->numeric ? padding : 0), "",
                               colour ? colour : "", cell, colour ? plain : "");
        gap = 2 + (layout->numeric ? 0 : padding);
    }
    g_autofree char *text = g_strconcat(g_strchomp(line->str), "\n", NULL);
    printer->write(printer->context, text, false);
}

void printer_table(const Printer *printer, const Table *table, const char *columns) {
    if (table_count(table) == 0)
        return;
    g_auto(GStrv) names = g_strsplit(columns, ",", 0);
    g_autofree ColumnLayout *layouts = g_new0(ColumnLayout, g_strv_length(names) + 1);
    for (size_t i = 0; names[i]; i++)
        layouts[i] = lay_out(table, names[i]);
    print_row(printer, NULL, layouts);
    for (size_t i = 0; i < table_count(table); i++)
        print_row(printer, table_row(table, i), layouts);
}
