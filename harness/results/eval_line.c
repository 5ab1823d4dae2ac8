// The `bench eval` line that repeats one input of a case.
#include "harness/results/words.h"

#include "harness/results/typed_names.h"
#include "kernels/named.h"
#include "kernels/ops.h"

#include <string.h>

char *shell_word(const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_+=.,:/@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

static char **split_words(const char *text) {
    char **words = NULL;
    if (!*text)
        return g_new0(char *, 1);
    return g_shell_parse_argv(text, NULL, &words, NULL) ? words : NULL;
}

char **case_include_folders(const CaseRecord *record) {
    g_autofree char *start = g_path_get_dirname(record->implementation);
    char **folders = split_words(record->include_folders);
    for (char **folder = folders; folder && *folder; folder++) {
        if (g_path_is_absolute(*folder) || g_str_equal(start, "."))
            continue;
        g_autofree char *stored = *folder;
        *folder = g_build_filename(start, stored, NULL);
    }
    return folders;
}

char **case_defines(const CaseRecord *record) {
    return split_words(record->defines);
}

// Leaves the flag out if its value is empty or what it would be anyway.
static void add_flag(GString *line, const char *flag, const char *value, const char *usual) {
    if (!value || !*value || g_ascii_strcasecmp(value, usual) == 0)
        return;
    g_autofree char *quoted = shell_word(value);
    g_string_append_printf(line, " --%s%c%s", flag, g_str_has_prefix(value, "--") ? '=' : ' ',
                           quoted);
}

static void add_flags(GString *line, const char *flag, char **taken) {
    g_auto(GStrv) values = taken;
    for (char **value = values; value && *value; value++)
        add_flag(line, flag, *value, "");
}

// Gives the reference that the flags it adds imply.
static const char *add_function(GString *line, const CaseRecord *record) {
    const NamedFormula *named = named_find(record->catalog);
    g_autofree char *implementation =
        g_strconcat(record->implementation, *record->symbol ? ":" : "", record->symbol, NULL);
    if (*record->library && !*record->opencl) {
        add_flag(line, "op", record->catalog, "");
        add_flag(line, "library", implementation, "");
        g_autofree char *call =
            op_find(record->catalog) ? op_formula(op_find(record->catalog)) : NULL;
        return g_strcmp0(call, record->reference) == 0 ? record->reference : "";
    }
    // A later release may have changed a named formula; the record's own text then stands.
    if (op_find(record->catalog) || (named && g_str_equal(named->formula, record->formula))) {
        add_flag(line, "op", record->catalog, "");
        return named && named->reference ? named->reference : "";
    }
    add_flag(line, "expr", record->formula, "");
    add_flag(line, "impl", implementation, "");
    add_flags(line, "include", case_include_folders(record));
    add_flags(line, "define", case_defines(record));
    add_flag(line, "args", record->args, "");
    add_flag(line, "per-block", count_text(record->per_block).text, "");
    add_flag(line, "multiple", count_text(record->multiple).text, "");
    add_flag(line, "count", count_text(record->count).text, "");
    return "";
}

static void add_each(GString *line, const char *flag, const char *list, const char *separator) {
    g_auto(GStrv) items = g_strsplit(list, separator, 0);
    for (char **item = items; *item; item++)
        add_flag(line, flag, *item, "");
}

// Names every input, and of the rest those whose type is not the dtype.
static void add_types(GString *line, const CaseRecord *record, const char *list, bool are_inputs) {
    TypedNames typed;
    typed_names_parse(list, &typed, NULL);
    for (int i = 0; i < typed.count; i++) {
        if (typed.formats[i] != record->dtype)
            g_string_append_printf(line, " --arg %s:%s", typed.names[i], typed.formats[i]->name);
        else if (are_inputs)
            g_string_append_printf(line, " --arg %s", typed.names[i]);
    }
}

char *case_eval_line(const CaseRecord *record, const RunRecord *run, const char *at) {
    if (!*at || record->measure == MEASURE_CHECK || (!*record->formula && !*record->implementation))
        return NULL;
    GString *line = g_string_new("bench eval");
    const char *implied = add_function(line, record);
    if (*record->outputs)
        add_each(line, "ref", record->references, REFERENCE_SEPARATOR);
    else
        add_flag(line, "ref", record->reference, implied);
    add_each(line, "scalar", record->scalars, " ");
    add_types(line, record, record->arguments, true);
    add_types(line, record, record->outputs, false);
    add_types(line, record, record->scalar_types, false);
    add_flag(line, "dtype", record->dtype->name, "f32");
    add_flag(line, "out-dtype",
             record->out_dtype && !*record->outputs ? record->out_dtype->name : NULL,
             record->dtype->name);
    g_autofree char *flags = mode_flags(record->mode);
    g_string_append(line, flags);
    add_flag(line, "device", record->opencl, "");
    add_flag(line, "arch", record->arch, "sm_90");
    if (g_strcmp0(run->libdevice, run->yardstick) != 0)
        add_flag(line, "libdevice", run->libdevice, "");
    add_flag(line, "at", at, "");
    return g_string_free(line, false);
}
