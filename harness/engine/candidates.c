#include "harness/engine/candidates.h"

#include "support/nearest.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void candidate_clear(void *data) {
    NamedFunction *candidate = data;
    g_free(candidate->name);
    g_free(candidate->formula);
    g_free(candidate->path);
    g_free(candidate->symbol);
}

static NamedFunction *find_by_name(GArray *candidates, const char *name) {
    for (size_t i = 0; i < candidates->len; i++)
        if (g_str_equal(g_array_index(candidates, NamedFunction, i).name, name))
            return &g_array_index(candidates, NamedFunction, i);
    return NULL;
}

static bool same_function(const NamedFunction *a, const NamedFunction *b) {
    return !g_strcmp0(a->formula, b->formula) && !g_strcmp0(a->path, b->path) &&
           !g_strcmp0(a->symbol, b->symbol);
}

// Takes the candidate over. One that is named twice is measured once.
static bool add(GArray *candidates, NamedFunction candidate, GError **error) {
    NamedFunction *earlier = find_by_name(candidates, candidate.name);
    bool added = true;
    if (!g_utf8_validate(candidate.name, -1, NULL))
        added = error_set(error, ERROR_INPUT, "the name '%.60s' is not UTF-8 text", candidate.name);
    else if (earlier && !same_function(earlier, &candidate))
        added = error_set(error, ERROR_INPUT, "two different candidates are named '%.60s'",
                          candidate.name);
    else if (earlier)
        earlier->optional = earlier->optional && candidate.optional;
    else if (candidates->len == MOST_CANDIDATES)
        added = error_set(error, ERROR_INPUT, "a run takes at most %d candidates", MOST_CANDIDATES);
    else
        return g_array_append_val(candidates, candidate) != NULL;
    candidate_clear(&candidate);
    return added;
}

static NamedFunction from_op(const Op *op, bool optional) {
    return (NamedFunction){.name = g_strdup(op->function.name),
                           .op = op,
                           .formula = op_formula(op),
                           .optional = optional};
}

static NamedFunction from_named(const NamedFormula *named, bool optional) {
    return (NamedFunction){.name = g_strdup(named->name),
                           .named = named,
                           .formula = g_strdup(named->formula),
                           .optional = optional};
}

static bool refuse_op(const char *name, GError **error) {
    g_autofree const char **names = g_new0(const char *, op_count + named_formula_count + 2);
    size_t count = 0;
    for (size_t i = 0; i < op_count; i++)
        names[count++] = ops[i].function.name;
    for (size_t i = 0; i < named_formula_count; i++)
        names[count++] = named_formulas[i].name;
    names[count] = "all";
    const char *nearest = nearest_name(name, names);
    if (strchr(name, '('))
        return error_set(error, ERROR_INPUT, "unknown op '%.60s'; a formula goes after --expr",
                         name);
    if (nearest)
        return error_set(error, ERROR_INPUT, "unknown op '%.60s'; did you mean %s?", name, nearest);
    return error_set(error, ERROR_INPUT, "unknown op '%.60s'; `bench list` shows them all", name);
}

static bool add_op(GArray *candidates, const char *name, GError **error) {
    if (op_find(name))
        return add(candidates, from_op(op_find(name), false), error);
    if (named_find(name))
        return add(candidates, from_named(named_find(name), false), error);
    if (!g_str_equal(name, "all"))
        return refuse_op(name, error);
    for (size_t i = 0; i < op_count; i++)
        if (!add(candidates, from_op(&ops[i], true), error))
            return false;
    return add(candidates, from_named(named_find("axpy"), true), error);
}

static bool add_formula(GArray *candidates, const char *text, GError **error) {
    const char *mark = strstr(text, ":=");
    NamedFunction candidate = {
        .name = mark ? g_strndup(text, (size_t)(mark - text)) : g_strdup(text),
        .formula = g_strstrip(g_strdup(mark ? mark + strlen(":=") : text)),
    };
    // A name is one line of a table, whatever lines the formula has.
    if (*g_strstrip(g_strdelimit(candidate.name, "\t\r\n", ' ')))
        return add(candidates, candidate, error);
    candidate_clear(&candidate);
    return error_set(error, ERROR_INPUT, "--expr needs a formula, or NAME:=FORMULA");
}

bool candidate_file_kind(const char *path, SubjectKind *kind, GError **error) {
    static const struct {
        const char *ending;
        SubjectKind kind;
    } kinds[] = {{".ll", SUBJECT_IR},
                 {".bc", SUBJECT_IR},
                 {".cu", SUBJECT_CUDA},
                 {".cuh", SUBJECT_CUDA},
                 {".ptx", SUBJECT_PTX}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < G_N_ELEMENTS(kinds); i++)
        if (g_ascii_strcasecmp(ending, kinds[i].ending) == 0) {
            *kind = kinds[i].kind;
            return true;
        }
    return error_set(error, ERROR_INPUT,
                     "%s: an implementation's name must end in .ll, .bc, .cu or .ptx", path);
}

// The colon before the symbol, or NULL. A folder's name and a C++ symbol may both have colons.
static const char *find_symbol(const char *text) {
    const char *slash = strrchr(text, '/');
    return g_file_test(text, G_FILE_TEST_EXISTS) ? NULL : strchr(slash ? slash : text, ':');
}

static bool check_file(const char *path, GError **error) {
    struct stat status;
    SubjectKind kind;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_INPUT, "%s is not a regular file", path);
    if (!g_utf8_validate(path, -1, NULL))
        return error_set(error, ERROR_INPUT, "the path %s is not UTF-8 text", path);
    return candidate_file_kind(path, &kind, error);
}

bool candidate_split_file(const char *text, char **path, char **symbol, GError **error) {
    const char *colon = find_symbol(text);
    *path = colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup(text);
    *symbol = colon && colon[1] ? g_strdup(colon + 1) : NULL;
    return check_file(*path, error);
}

static bool add_implementation(GArray *candidates, const char *text, GError **error) {
    NamedFunction candidate = {.name = g_path_get_basename(text)};
    if (!candidate_split_file(text, &candidate.path, &candidate.symbol, error)) {
        candidate_clear(&candidate);
        return false;
    }
    const NamedFunction *namesake = find_by_name(candidates, candidate.name);
    if (namesake && !same_function(namesake, &candidate)) {
        g_free(candidate.name);
        candidate.name = g_strconcat(strchr(text, '/') ? "" : "./", text, NULL);
    }
    return add(candidates, candidate, error);
}

char **candidates_list(const Options *options, const char *flag) {
    g_autofree char *joined = g_strjoinv(",", (char **)options_all(options, flag));
    char **items = g_strsplit(joined, ",", 0);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

GArray *candidates_from_options(const Options *options, GError **error) {
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(NamedFunction));
    g_array_set_clear_func(candidates, candidate_clear);
    g_auto(GStrv) names = candidates_list(options, "op");
    for (char **name = names; *name; name++)
        if (!add_op(candidates, *name, error))
            return NULL;
    for (const char *const *text = options_all(options, "expr"); *text; text++)
        if (!add_formula(candidates, *text, error))
            return NULL;
    for (const char *const *text = options_all(options, "impl"); *text; text++)
        if (!add_implementation(candidates, *text, error))
            return NULL;
    // Where nothing is run, the reference alone says what the function is.
    if (candidates->len == 0 && options_has(options, "ref") && !options_takes(options, "impl") &&
        !add_formula(candidates, options_text(options, "ref"), error))
        return NULL;
    if (candidates->len > 0)
        return g_steal_pointer(&candidates);
    error_format(error, ERROR_INPUT, "name a function with --op NAME%s --expr FORMULA%s",
                 options_takes(options, "impl") ? "," : " or",
                 options_takes(options, "impl") ? " or --impl FILE" : "");
    return NULL;
}
