#include "harness/engine/plan/functions.h"

#include "harness/measure/subject/host/exports.h"
#include "harness/measure/subject/host/host.h"
#include "support/nearest.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FUNCTIONS = 4096 };

static void function_clear(void *data) {
    NamedFunction *function = data;
    g_free(function->name);
    g_free(function->formula);
    g_free(function->path);
    g_free(function->symbol);
}

static NamedFunction *find_by_name(GArray *functions, const char *name) {
    for (size_t i = 0; i < functions->len; i++)
        if (g_str_equal(g_array_index(functions, NamedFunction, i).name, name))
            return &g_array_index(functions, NamedFunction, i);
    return NULL;
}

static bool same_function(const NamedFunction *a, const NamedFunction *b) {
    return !g_strcmp0(a->formula, b->formula) && !g_strcmp0(a->path, b->path) &&
           !g_strcmp0(a->symbol, b->symbol) && a->callback == b->callback &&
           !g_strcmp0(a->kernel.args, b->kernel.args) &&
           a->kernel.per_block.value == b->kernel.per_block.value &&
           a->kernel.multiple.value == b->kernel.multiple.value &&
           a->kernel.count.value == b->kernel.count.value;
}

// Takes the function over. One that is named twice is measured once.
static bool add(GArray *functions, NamedFunction function, GError **error) {
    NamedFunction *earlier = find_by_name(functions, function.name);
    bool added = true;
    if (!g_utf8_validate(function.name, -1, NULL))
        added = error_set(error, ERROR_INPUT, "the name '%.60s' is not UTF-8 text", function.name);
    else if (earlier && !same_function(earlier, &function))
        added = error_set(error, ERROR_INPUT, "two different functions are named '%.60s'",
                          function.name);
    else if (earlier)
        earlier->optional = earlier->optional && function.optional;
    else if (functions->len == MOST_FUNCTIONS)
        added = error_set(error, ERROR_INPUT, "a run takes at most %d functions", MOST_FUNCTIONS);
    else
        return g_array_append_val(functions, function) != NULL;
    function_clear(&function);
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
    g_autofree const char **names =
        g_new0(const char *, op_count + opencl_op_count + named_formula_count + 2);
    size_t count = 0;
    for (size_t i = 0; i < op_count; i++)
        names[count++] = ops[i].function.name;
    for (size_t i = 0; i < opencl_op_count; i++)
        names[count++] = opencl_ops[i].function.name;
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

static bool add_op(GArray *functions, const char *name, GError **error) {
    if (op_find(name))
        return add(functions, from_op(op_find(name), false), error);
    if (named_find(name))
        return add(functions, from_named(named_find(name), false), error);
    if (!g_str_equal(name, "all"))
        return refuse_op(name, error);
    for (size_t i = 0; i < op_count; i++)
        if (!add(functions, from_op(&ops[i], true), error))
            return false;
    for (size_t i = 0; i < opencl_op_count; i++)
        if (!add(functions, from_op(&opencl_ops[i], true), error))
            return false;
    return add(functions, from_named(named_find("axpy"), true), error);
}

static bool add_formula(GArray *functions, const char *text, GError **error) {
    const char *mark = strstr(text, ":=");
    NamedFunction function = {
        .name = mark ? g_strndup(text, (size_t)(mark - text)) : g_strdup(text),
        .formula = g_strstrip(g_strdup(mark ? mark + strlen(":=") : text)),
    };
    // A name is one line of a table, whatever lines the formula has.
    if (*g_strstrip(g_strdelimit(function.name, "\t\r\n", ' ')))
        return add(functions, function, error);
    function_clear(&function);
    return error_set(error, ERROR_INPUT, "--expr needs a formula, or NAME:=FORMULA");
}

bool function_file_kind(const char *path, SubjectKind *kind, GError **error) {
    static const struct {
        const char *ending;
        SubjectKind kind;
    } kinds[] = {{".ll", SUBJECT_IR},    {".bc", SUBJECT_IR},    {".c", SUBJECT_IR},
                 {".cu", SUBJECT_CUDA},  {".cuh", SUBJECT_CUDA}, {".ptx", SUBJECT_PTX},
                 {".cl", SUBJECT_OPENCL}};
    *kind = SUBJECT_HOST;
    if (exports_is_shared_library(path))
        return true;
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < G_N_ELEMENTS(kinds); i++)
        if (g_ascii_strcasecmp(ending, kinds[i].ending) == 0) {
            *kind = kinds[i].kind;
            return true;
        }
    return error_set(error, ERROR_INPUT,
                     "%s: an implementation's name must end in .c, .cu, .cl, .ptx, .ll, .bc or .so",
                     path);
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
    return function_file_kind(path, &kind, error);
}

bool function_split_file(const char *text, Jit *jit, char **path, char **symbol, GError **error) {
    const char *colon = find_symbol(text);
    *path = colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup(text);
    *symbol = colon && colon[1] ? g_strdup(colon + 1) : NULL;
    if (exports_is_shared_library(*path) && !strchr(*path, '/') &&
        !g_file_test(*path, G_FILE_TEST_EXISTS)) {
        g_autofree char *name = *path;
        *path = host_locate(jit, name, error);
    }
    return *path && check_file(*path, error);
}

static bool add_implementation(GArray *functions, const char *text, KernelKeys kernel, Jit *jit,
                               GError **error) {
    NamedFunction function = {.name = g_path_get_basename(text), .kernel = kernel};
    if (!function_split_file(text, jit, &function.path, &function.symbol, error)) {
        function_clear(&function);
        return false;
    }
    const NamedFunction *namesake = find_by_name(functions, function.name);
    if (namesake && !same_function(namesake, &function)) {
        g_free(function.name);
        function.name = g_strconcat(strchr(text, '/') ? "" : "./", text, NULL);
    }
    return add(functions, function, error);
}

static bool add_each(GArray *functions, const Texts *texts,
                     bool (*add_one)(GArray *, const char *, GError **), GError **error) {
    for (size_t i = 0; i < texts->count; i++)
        if (!add_one(functions, texts->items[i], error))
            return false;
    return true;
}

GArray *functions_from_spec(const Spec *spec, Jit *jit, bool runs_code, GError **error) {
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(NamedFunction));
    g_array_set_clear_func(functions, function_clear);
    if (!add_each(functions, &spec->ops, add_op, error) ||
        !add_each(functions, &spec->formulas, add_formula, error))
        return NULL;
    // A library has the ops with several results only as wholes.
    bool has_wholes =
        spec->libraries.count && spec->ops.count && g_strv_contains(spec->ops.items, "all");
    for (size_t i = 0; has_wholes && i < named_formula_count; i++)
        if (named_formulas[i].outputs[0] &&
            !add(functions, from_named(&named_formulas[i], true), error))
            return NULL;
    for (size_t i = 0; i < spec->implementations.count; i++)
        if (!add_implementation(functions, spec->implementations.items[i],
                                spec_kernel_keys(spec, (int)i), jit, error))
            return NULL;
    for (size_t i = 0; i < spec->callback_count; i++) {
        const NamedCallback *own = &spec->callbacks[i];
        if (!add(functions, (NamedFunction){.name = g_strdup(own->name), .callback = own->callback},
                 error))
            return NULL;
    }
    const char *reference = spec->references.count == 1 ? spec->references.items[0] : NULL;
    if (functions->len == 0 && reference && !runs_code &&
        !(op_find(reference) || named_find(reference) ? add_op : add_formula)(functions, reference,
                                                                              error))
        return NULL;
    if (functions->len > 0)
        return g_steal_pointer(&functions);
    error_format(error, ERROR_INPUT, "name a function with %s",
                 runs_code ? "--op NAME, --expr FORMULA or --impl FILE"
                           : "--op NAME or --expr FORMULA");
    return NULL;
}
