#include "harness/cli/options.h"

#include "harness/cli/commands.h"
#include "harness/cli/flags.h"
#include "harness/results/words.h"
#include "support/nearest.h"

#include <string.h>

struct Options {
    const Command *command;
    GHashTable *values; // a flag's name, to the list of its values
    GPtrArray *operands;
    Spec *spec;
    char *command_line;
};

// A list of borrowed words that always ends with NULL.
static GPtrArray *word_list_new(void) {
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(list, NULL);
    return list;
}

static void word_list_add(GPtrArray *list, const char *word) {
    g_ptr_array_insert(list, (int)list->len - 1, (char *)word);
}

static void word_list_free(void *list) {
    g_ptr_array_unref(list);
}

static char *quote_command_line(const Command *command, const char *const *words) {
    g_autofree char *title = command_title(command);
    g_autoptr(GString) line = g_string_new(title);
    for (const char *const *word = words; *word; word++) {
        g_autofree char *quoted = shell_word(*word);
        g_string_append_printf(line, " %s", quoted);
    }
    return g_utf8_make_valid(line->str, -1);
}

static bool is_any_commands_flag(const char *name) {
    for (const Command *const *command = commands; *command; command++)
        if (flags_find(*command, name))
            return true;
    return false;
}

static bool refuse_flag(const Command *command, const char *dashes, const char *name,
                        GError **error) {
    g_autofree char *title = command_title(command);
    g_autofree const char **names = flags_names(command);
    const char *nearest = nearest_name(name, names);
    if (!flags_find(command, name) && is_any_commands_flag(name))
        return error_set(error, ERROR_INPUT, "`%s` does not take --%s; see `%s --help`", title,
                         name, title);
    if (nearest)
        return error_set(error, ERROR_INPUT, "unknown flag %s%.60s; did you mean --%s?", dashes,
                         name, nearest);
    return error_set(error, ERROR_INPUT, "unknown flag %s%.60s; see `%s --help`", dashes, name,
                     title);
}

// Whether the word after a flag is its value, as -1 and -log(x) are, and not the next flag.
static bool is_value(const char *word) {
    return word && !(g_str_has_prefix(word, "--") && g_ascii_isalpha(word[2]));
}

static bool add_value(Options *options, const Key *flag, const char *value, GError **error) {
    GPtrArray *values = g_hash_table_lookup(options->values, flag->name);
    if (values && flag->kind != KEY_REPEATED && flag->kind != KEY_SWITCH)
        return error_set(error, ERROR_INPUT, "--%s is given twice", flag->name);
    if (!values) {
        values = word_list_new();
        g_hash_table_insert(options->values, (char *)flag->name, values);
    }
    word_list_add(values, value);
    if (g_str_equal(flag->name, "against-impl"))
        spec_note_rival(options->spec);
    return !spec_has_key(flag->name) || spec_set(options->spec, flag->name, value, error);
}

// Leaves *word at the last word that it used.
static bool parse_flag(Options *options, const char *const **word, GError **error) {
    const char *text = **word + strlen("--");
    size_t length = strcspn(text, "=");
    g_autofree char *name = g_strndup(text, length);
    const char *value = text[length] ? text + length + 1 : NULL;
    const Key *flag = flags_find(options->command, name);
    if (!flag)
        return refuse_flag(options->command, "--", name, error);
    if (flag->kind == KEY_SWITCH)
        return value ? error_set(error, ERROR_INPUT, "--%s takes no value", name)
                     : add_value(options, flag, "", error);
    if (!value && is_value((*word)[1]))
        value = *++*word;
    if (!value && flag->kind == KEY_OPTIONAL_VALUE)
        return add_value(options, flag, "", error);
    if (!value || !*value)
        return error_set(error, ERROR_INPUT, "--%s needs a value: %s", name, flag->value_name);
    return add_value(options, flag, value, error);
}

// -I and -D, as compilers take them: the value is the rest of the word, or the next word.
static bool parse_short_flag(Options *options, const char *const **word, GError **error) {
    const char *text = **word + strlen("-");
    const char *name = *text == 'I' ? "include" : *text == 'D' ? "define" : NULL;
    const Key *flag = name ? flags_find(options->command, name) : NULL;
    if (!flag)
        return refuse_flag(options->command, "-", name ? name : text, error);
    if (text[1])
        return add_value(options, flag, text + 1, error);
    if (!is_value((*word)[1]))
        return error_set(error, ERROR_INPUT, "-%s needs a value: %s", text, flag->value_name);
    return add_value(options, flag, *++*word, error);
}

static bool add_operand(Options *options, const char *word, GError **error) {
    if (!options->command->operands) {
        g_autofree char *title = command_title(options->command);
        return error_set(error, ERROR_INPUT,
                         "'%.60s' is neither a flag nor a value; see `%s --help`", word, title);
    }
    word_list_add(options->operands, word);
    return true;
}

Options *options_parse(const Command *command, const char *const *words, GError **error) {
    g_autoptr(Options) options = g_new(Options, 1);
    *options = (Options){
        .command = command,
        .values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, word_list_free),
        .operands = word_list_new(),
        .spec = spec_new(),
        .command_line = quote_command_line(command, words),
    };
    bool only_operands = false, parsed = true;
    for (const char *const *word = words; parsed && *word; word++) {
        if (only_operands || **word != '-' || g_str_equal(*word, "-"))
            parsed = add_operand(options, *word, error);
        else if (g_str_equal(*word, "--"))
            only_operands = true;
        else if (g_str_has_prefix(*word, "--"))
            parsed = parse_flag(options, &word, error);
        else
            parsed = parse_short_flag(options, &word, error);
    }
    return parsed ? g_steal_pointer(&options) : NULL;
}

void options_free(Options *options) {
    if (!options)
        return;
    g_hash_table_unref(options->values);
    word_list_free(options->operands);
    spec_free(options->spec);
    g_free(options->command_line);
    g_free(options);
}

const char *const *options_all(const Options *options, const char *flag) {
    static const char *const none[] = {NULL};
    const GPtrArray *values = g_hash_table_lookup(options->values, flag);
    return values ? (const char *const *)values->pdata : none;
}

const char *options_text(const Options *options, const char *flag) {
    return options_all(options, flag)[0];
}

bool options_has(const Options *options, const char *flag) {
    return options_text(options, flag) != NULL;
}

const char *const *options_operands(const Options *options) {
    return (const char *const *)options->operands->pdata;
}

const Spec *options_spec(const Options *options) {
    return options->spec;
}

const char *options_command_line(const Options *options) {
    return options->command_line;
}
