// The `bench eval` line that repeats one input of a case.
#include "harness/results/words.h"

#include "kernels/named.h"
#include "kernels/ops.h"

#include <string.h>

char *shell_word(const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_+=.,:/@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

// Leaves the flag out if its value is empty or what it would be anyway.
static void add_flag(GString *line, const char *flag, const char *value, const char *usual) {
    if (!value || !*value || g_ascii_strcasecmp(value, usual) == 0)
        return;
    g_autofree char *quoted = shell_word(value);
    g_string_append_printf(line, " --%s%c%s", flag, g_str_has_prefix(value, "--") ? '=' : ' ',
                           quoted);
}

// Gives the reference that the flags it adds imply.
static const char *add_function(GString *line, const CaseRecord *record) {
    const NamedFormula *named = named_find(record->catalog);
    // A later release may have changed a named formula; the record's own text then stands.
    if (op_find(record->catalog) || (named && g_str_equal(named->formula, record->formula))) {
        add_flag(line, "op", record->catalog, "");
        return named && named->reference ? named->reference : "";
    }
    g_autofree char *implementation =
        g_strconcat(record->implementation, *record->symbol ? ":" : "", record->symbol, NULL);
    add_flag(line, "expr", record->formula, "");
    add_flag(line, "impl", implementation, "");
    add_flag(line, "args", record->args, "");
    add_flag(line, "per-block", count_text(record->per_block).text, "");
    return "";
}

char *case_eval_line(const CaseRecord *record, const RunRecord *run, const char *at) {
    if (!*at || record->measure == MEASURE_CHECK || (!*record->formula && !*record->implementation))
        return NULL;
    GString *line = g_string_new("bench eval");
    add_flag(line, "ref", record->reference, add_function(line, record));
    g_auto(GStrv) scalars = g_strsplit(record->scalars, " ", 0);
    for (char **scalar = scalars; *scalar; scalar++)
        add_flag(line, "scalar", *scalar, "");
    add_flag(line, "dtype", record->dtype->name, "f32");
    add_flag(line, "out-dtype", record->out_dtype ? record->out_dtype->name : NULL,
             record->dtype->name);
    g_autofree char *flags = mode_flags(record->mode);
    g_string_append(line, flags);
    add_flag(line, "arch", record->arch, "sm_90");
    if (g_strcmp0(run->libdevice, run->yardstick) != 0)
        add_flag(line, "libdevice", run->libdevice, "");
    add_flag(line, "at", at, "");
    return g_string_free(line, false);
}
