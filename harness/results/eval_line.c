// The `bench eval` line that repeats one input of a case.
#include "harness/engine/plan.h"

#include "kernels/named.h"
#include "kernels/ops.h"

// Leaves the flag out if its value is empty or what it would be anyway.
static void add_flag(GString *line, const char *flag, const char *value, const char *usual) {
    if (!value || !*value || g_ascii_strcasecmp(value, usual) == 0)
        return;
    g_autofree char *quoted = shell_word(value);
    g_string_append_printf(line, " --%s%c%s", flag, g_str_has_prefix(value, "--") ? '=' : ' ',
                           quoted);
}

// Gives the reference that the flags it adds imply.
static const char *add_function(GString *line, const Row *row) {
    const char *catalog = row_get(row, "catalog"), *formula = row_get(row, "formula");
    const NamedFormula *named = named_find(catalog);
    // A later release may have changed a named formula; the row's own text then stands.
    if (op_find(catalog) || (named && g_str_equal(named->formula, formula))) {
        add_flag(line, "op", catalog, "");
        return named && named->reference ? named->reference : "";
    }
    const char *symbol = row_get(row, "symbol");
    g_autofree char *implementation =
        g_strconcat(row_get(row, "implementation"), *symbol ? ":" : "", symbol, NULL);
    add_flag(line, "expr", formula, "");
    add_flag(line, "impl", implementation, "");
    add_flag(line, "args", row_get(row, "args"), "");
    add_flag(line, "per-block", row_get(row, "per_block"), "");
    return "";
}

char *plan_eval_line(const Row *row, const char *library, const char *at) {
    GString *line = g_string_new("bench eval");
    const char *implied_reference = add_function(line, row);
    add_flag(line, "ref", row_get(row, "reference"), implied_reference);
    g_auto(GStrv) scalars = g_strsplit(row_get(row, "scalars"), " ", 0);
    for (char **scalar = scalars; *scalar; scalar++)
        add_flag(line, "scalar", *scalar, "");
    add_flag(line, "dtype", row_get(row, "dtype"), "f32");
    add_flag(line, "out-dtype", row_get(row, "out_dtype"), row_get(row, "dtype"));
    Mode mode = {0};
    g_autofree char *flags =
        mode_parse(row_get(row, "mode"), &mode, NULL) ? mode_flags(mode) : NULL;
    g_string_append(line, flags ? flags : "");
    add_flag(line, "arch", row_get(row, "arch"), "sm_90");
    add_flag(line, "libdevice", library, "");
    add_flag(line, "at", at, "");
    return g_string_free(line, false);
}
