#include "harness/engine/plan/libraries.h"

#include "harness/engine/context_parts.h"
#include "harness/measure/subject/host/convention.h"
#include "harness/measure/subject/host/exports.h"
#include "harness/measure/subject/opencl/opencl.h"

#include <string.h>

enum { MOST_LIBRARIES = 16 };

// The schemes by which libraries name their functions. SLEEF has several forms of most, and these
// are its most accurate. Of the GNU vector forms, the widest that the processor has comes first.
static const char *const *const schemes[] = {
    (const char *const[]){"{op}{f}", NULL},
    (const char *const[]){"__nv_{op}{f}", NULL},
    (const char *const[]){"Sleef_{op}{f}_u05", "Sleef_{op}{f}_u10", "Sleef_{op}{f}_u15",
                          "Sleef_{op}{f}", NULL},
    (const char *const[]){"_ZGVeN{lanes}{v}_{op}{f}", "_ZGVdN{lanes}{v}_{op}{f}",
                          "_ZGVcN{lanes}{v}_{op}{f}", "_ZGVbN{lanes}{v}_{op}{f}",
                          "_ZGVnN{lanes}{v}_{op}{f}", NULL},
};

// A function that is looked for.
typedef struct Wanted {
    const char *name;
    int arity;
    const Format *format;
} Wanted;

const char *library_c_name(const Op *op, const NamedFormula *named) {
    // Each library chooses how many bits of remquo's quotient it gives, so no reference fits all.
    if (!op)
        return named && !named->scalars[0] && !g_str_equal(named->name, "remquo") ? named->name
                                                                                  : NULL;
    const char *name = op->function.name;
    // The other ops with an underscore are NVIDIA's intrinsics, or parts of a function with several
    // results. ldexp takes its exponent as a float here.
    bool is_call = (op->lowering == LOWER_LIBRARY || op->lowering == LOWER_ADAPTED) &&
                   op_takes(op, &format_f64) && op_output(op, &format_f64) == &format_f64 &&
                   (!strchr(name, '_') || g_str_has_prefix(name, "cyl_")) &&
                   !g_str_equal(name, "ldexp");
    return !is_call ? NULL : op->symbol ? op->symbol : name;
}

static char *expand(const char *pattern, const Wanted *wanted, const char *suffix) {
    GString *symbol = g_string_new(pattern);
    int bytes = strncmp(symbol->str, "_ZGV", 4) == 0 ? convention_vector_bytes(symbol->str[4]) : 0;
    g_autofree char *lanes = g_strdup_printf("%d", bytes / (wanted->format == &format_f64 ? 8 : 4));
    g_autofree char *vectors = g_strnfill((size_t)wanted->arity, 'v');
    g_string_replace(symbol, "{op}", wanted->name, 0);
    g_string_replace(symbol, "{f}", suffix, 0);
    g_string_replace(symbol, "{lanes}", lanes, 0);
    g_string_replace(symbol, "{v}", vectors, 0);
    return g_string_free(symbol, FALSE);
}

// OpenCL overloads its functions, so their symbols end with a letter for each parameter, and with
// a pointer if there is a second result.
static const char *find_overload(const MathLibrary *library, const char *name,
                                 const Wanted *wanted) {
    char letter = wanted->format == &format_f64 ? 'd' : 'f';
    g_autofree char *parameters = g_strnfill((size_t)wanted->arity, letter);
    const char *const endings[] = {"", (char[]){'P', letter, 0}, "Pi"};
    const char *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *symbol =
            g_strdup_printf("_Z%zu%s%s%s", strlen(name), name, parameters, endings[i]);
        found = g_hash_table_lookup(library->exports, symbol);
    }
    return found;
}

// A narrow format takes its own function where there is one, as in expf16, and else that of f32.
static const char *find_by_pattern(const MathLibrary *library, const char *pattern,
                                   const Wanted *wanted) {
    bool has_own = library->kind == SUBJECT_HOST && g_str_has_suffix(pattern, "{f}") &&
                   !g_str_has_prefix(pattern, "Sleef_") && wanted->format->width == 16;
    g_autofree char *own = expand(pattern, wanted, has_own ? wanted->format->name : "?");
    g_autofree char *usual = expand(pattern, wanted, wanted->format == &format_f64 ? "" : "f");
    g_autofree char *bare = expand(pattern, wanted, "");
    const char *found = g_hash_table_lookup(library->exports, own);
    found = found ? found : g_hash_table_lookup(library->exports, usual);
    return found || library->kind == SUBJECT_HOST ? found : find_overload(library, bare, wanted);
}

static const char *find_by_scheme(const MathLibrary *library, const char *const *scheme,
                                  const Wanted *wanted) {
    const char *found = NULL;
    for (; !found && *scheme; scheme++)
        found = find_by_pattern(library, *scheme, wanted);
    return found;
}

// The scheme under which the library has the most ops.
static const char *const *choose_scheme(const MathLibrary *library) {
    size_t best = 0, most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        size_t count = 0;
        for (const Op *op = ops; op < ops + op_count; op++)
            for (int wide = 0; wide < 2 && library_c_name(op, NULL); wide++)
                count += find_by_scheme(library, schemes[i],
                                        &(Wanted){library_c_name(op, NULL), op->function.arity,
                                                  wide ? &format_f64 : &format_f32}) != NULL;
        best = count > most ? i : best;
        most = MAX(most, count);
    }
    return schemes[best];
}

static void library_free(void *data) {
    MathLibrary *library = data;
    g_free(library->path);
    g_free(library->label);
    g_free(library->pattern);
    g_clear_pointer(&library->exports, g_hash_table_unref);
    g_free(library);
}

static bool check_pattern(const char *pattern, GError **error) {
    return !pattern ||
           g_regex_match_simple("^([\\w.$]|\\{(op|f|lanes|v)\\})+\\z", pattern, G_REGEX_RAW, 0) ||
           error_set(error, ERROR_INPUT,
                     "--library: the pattern '%.60s' should be a function's name with {op} and {f} "
                     "in it, such as Sleef_{op}{f}_u10",
                     pattern);
}

static bool open_library(MathLibrary *library, const char *text, const Context *context,
                         GError **error) {
    if (opencl_is_choice(text)) {
        library->path = g_strdup(text);
        library->opencl = context_find_opencl(context, text, error);
        return library->opencl;
    }
    Jit *jit = context->lab.jit;
    if (!function_split_file(text, jit, &library->path, &library->pattern, error) ||
        !function_file_kind(library->path, &library->kind, error) ||
        !check_pattern(library->pattern, error))
        return false;
    if (library->kind != SUBJECT_HOST && !g_str_has_suffix(library->path, ".bc"))
        return error_set(error, ERROR_INPUT,
                         "--library takes a shared library (.so) or LLVM bitcode (.bc), not %s",
                         library->path);
    g_autofree char **names = library->kind == SUBJECT_HOST
                                  ? exports_read(library->path, error)
                                  : jit_library_symbols(jit, library->path, error);
    if (!names)
        return false;
    library->exports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **name = names; *name; name++)
        g_hash_table_add(library->exports, *name);
    library->scheme = choose_scheme(library);
    return true;
}

// The shortest of: the file's name, that with the pattern, and the whole text.
static char *label_at(const MathLibrary *library, int length) {
    g_autofree char *name =
        length < 2 ? g_path_get_basename(library->path) : g_strdup(library->path);
    return g_strconcat(name, length > 0 && library->pattern ? ":" : NULL, library->pattern, NULL);
}

static bool choose_label(const GPtrArray *libraries, MathLibrary *library, GError **error) {
    for (int length = 0; length <= 2; length++) {
        g_autofree char *label = label_at(library, length);
        guint alike = 0;
        for (guint i = 0; i < libraries->len; i++) {
            g_autofree char *other = label_at(libraries->pdata[i], length);
            alike += g_str_equal(label, other);
        }
        if (alike == 1)
            return (library->label = g_steal_pointer(&label));
    }
    return error_set(error, ERROR_INPUT, "--library %s is given twice", library->path);
}

GPtrArray *libraries_open(const Context *context, const Spec *spec, GError **error) {
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(library_free);
    if (spec->libraries.count > MOST_LIBRARIES) {
        error_format(error, ERROR_INPUT, "a run takes at most %d libraries", MOST_LIBRARIES);
        return NULL;
    }
    for (size_t i = 0; i < spec->libraries.count; i++) {
        g_ptr_array_add(libraries, g_new0(MathLibrary, 1));
        if (!open_library(libraries->pdata[i], spec->libraries.items[i], context, error))
            return NULL;
    }
    for (guint i = 0; i < libraries->len; i++)
        if (!choose_label(libraries, libraries->pdata[i], error))
            return NULL;
    return g_steal_pointer(&libraries);
}

// A case from a baseline keeps its symbol where it can, so that it stays the same form.
static const char *find_symbol(const MathLibrary *library, const Subject *subject,
                               const Wanted *wanted) {
    if (library->pattern)
        return find_by_pattern(library, library->pattern, wanted);
    const char *kept =
        subject->symbol ? g_hash_table_lookup(library->exports, subject->symbol) : NULL;
    return kept ? kept : find_by_scheme(library, library->scheme, wanted);
}

// The first of a scheme's patterns whose functions this processor can run.
static const char *first_pattern(const char *const *scheme) {
    for (; *scheme; scheme++)
        if (strncmp(*scheme, "_ZGV", 4) != 0 || convention_vector_bytes((*scheme)[4]))
            return *scheme;
    return "{op}{f}";
}

static bool supply_built_in(const MathLibrary *library, PlannedCase *planned, GError **error) {
    Subject *subject = &planned->c.subject;
    const char *name = planned->catalog ? planned->catalog : "";
    g_autofree char *formula = op_find(name) ? op_formula(op_find(name)) : NULL;
    if (!formula && !named_find(name))
        return error_set(error, ERROR_INPUT, "%s takes the place of a library, so it needs --op",
                         library->path);
    subject->kind = SUBJECT_OPENCL;
    subject->formula = formula ? planned_case_keep(planned, formula) : named_find(name)->formula;
    subject->path = subject->symbol = NULL;
    planned->library = planned_case_keep(planned, library->label);
    return opencl_subject_check(subject, error);
}

bool library_supply(const MathLibrary *library, PlannedCase *planned, bool *lacks, GError **error) {
    Subject *subject = &planned->c.subject;
    subject->opencl = library->opencl;
    if (library->opencl) {
        *lacks = !supply_built_in(library, planned, error);
        return !*lacks;
    }
    const char *op = planned->catalog ? planned->catalog : "";
    Wanted wanted = {library_c_name(op_find(op), named_find(op)), subject->arity, subject->input};
    *lacks = true;
    if (!wanted.name || !subject->input->is_float || !subject_is_uniform(subject) ||
        (!subject->outputs.count && format_plain(subject->output) != subject->input))
        return error_set(error, ERROR_INPUT,
                         "--library cannot take %s in %s; --impl FILE:SYMBOL takes any function",
                         op, subject->input->name);
    const char *symbol = find_symbol(library, subject, &wanted);
    if (!symbol) {
        const char *pattern = library->pattern ? library->pattern : first_pattern(library->scheme);
        if (g_str_has_prefix(pattern, "_ZGV") && subject->outputs.count > 1)
            return error_set(error, ERROR_INPUT,
                             "%s has several results, which is not supported in vector functions",
                             op);
        g_autofree char *sought =
            expand(pattern, &wanted, subject->input == &format_f64 ? "" : "f");
        return error_set(error, ERROR_INPUT,
                         "%s has no %s for %s, such as %s; FILE:PATTERN gives its names",
                         library->path, op, subject->input->name, sought);
    }
    planned->reference = planned->reference ? planned->reference : subject->formula;
    planned->library = planned_case_keep(planned, library->label);
    if (!planned_case_set_file(planned, library->path, symbol, &(KernelKeys){0}, error))
        return false;
    Convention convention;
    if (library->kind == SUBJECT_HOST && !convention_of(subject, &convention, error))
        return false;
    *lacks = false;
    return true;
}

const MathLibrary *library_successor(const GPtrArray *libraries, const PlannedCase *planned) {
    if (!planned->library)
        return NULL;
    // Only a run of several libraries has their labels in the names of its cases.
    if (libraries->len == 1 && !strchr(planned->c.name, '@'))
        return libraries->pdata[0];
    for (guint i = 0; i < libraries->len; i++)
        if (g_str_equal(((MathLibrary *)libraries->pdata[i])->label, planned->library))
            return libraries->pdata[i];
    return NULL;
}
