// A call of a user's function in a file of OpenCL C. OpenCL tells nothing of a program's plain
// functions, so the heads of their definitions are read from the text.
#include "harness/measure/subject/opencl/source.h"

#include "harness/jit/source_file.h"

// A comment or a directive, which is passed over; or the words before a function's name, the name,
// its parameters and its body.
static const char definition_pattern[] =
    "//.*|/\\*(?s:.*?)\\*/|#(?:.*\\\\\\r?\\n)*.*|"
    "\\b((?:\\w++\\s++)++)(\\w++)\\s*+\\(([^()]*+)\\)\\s*+(\\{(?:[^{}]++|(?4))*+\\})";

typedef struct Head {
    char *before, *name, *parameters; // NULL if the function comes from a header or a macro
} Head;

static void head_clear(Head *head) {
    g_free(head->before);
    g_free(head->name);
    g_free(head->parameters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Head, head_clear)

static bool has_word(const char *text, const char *word) {
    g_autofree char *pattern = g_strconcat("\\b(", word, ")\\b", NULL);
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

// Without a symbol, it is the only function that is neither static nor a kernel.
static bool find_head(const Subject *subject, const char *text, Head *head, GError **error) {
    g_autoptr(GRegex) regex = g_regex_new(definition_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) names = g_string_new("");
    int count = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        if (g_match_info_get_match_count(match) == 1)
            continue;
        g_auto(Head) found = {g_match_info_fetch(match, 1), g_match_info_fetch(match, 2),
                              g_match_info_fetch(match, 3)};
        bool is_kernel = has_word(found.before, "kernel|__kernel");
        if (subject->symbol ? !g_str_equal(found.name, subject->symbol)
                            : is_kernel || has_word(found.before, "static"))
            continue;
        if (is_kernel)
            return error_set(error, ERROR_INPUT,
                             "%s is a kernel: name a function that takes and returns numbers",
                             found.name);
        g_string_append_printf(names, " %s", found.name);
        if (count++ == 0)
            *head =
                (Head){g_strdup(found.before), g_strdup(found.name), g_strdup(found.parameters)};
    }
    if (!subject->symbol && count != 1)
        return error_set(error, ERROR_INPUT, "name a function of %s as FILE:SYMBOL%s%.200s",
                         subject->path, count ? "; it has" : "", names->str);
    if (subject->symbol && !g_regex_match_simple("^\\w+\\z", subject->symbol, G_REGEX_RAW, 0))
        return error_set(error, ERROR_INPUT, "'%.60s' is not a function's name", subject->symbol);
    return true;
}

// A call as it is being written, with the declaration that the function must agree with.
typedef struct Call {
    GString *body, *values, *types;
    bool takes_half; // else f16 is passed as float
} Call;

// The format in which the function has a value, and the name of its type.
static const Format *passed_format(const Call *call, const Format *format) {
    return format == &format_f16 && !call->takes_half ? &format_f32 : format;
}

static const char *passed_type(const Call *call, const Format *format) {
    format = passed_format(call, format);
    return format == &format_f16 ? "half" : opencl_type(format);
}

static void pass_input(const Call *call, const Format *format, const char *array, int index) {
    g_autofree char *name = g_strdup_printf("ulpbench_%s%d", array, index);
    g_autofree char *value = opencl_conversion(name, format, passed_format(call, format));
    const char *comma = call->values->len ? ", " : "";
    opencl_write_load(call->body, name, format, array, index);
    g_string_append_printf(call->values, "%sas_%s(%s)", comma, passed_type(call, format), value);
    g_string_append_printf(call->types, "%s%s", comma, passed_type(call, format));
}

static void pass_inputs(const Call *call, const Subject *subject, const Head *head) {
    for (int i = 0; i < subject->arity; i++)
        pass_input(call, subject_argument(subject, i), "arguments", i);
    // A function takes all of the scalars, or none.
    g_auto(GStrv) parameters = g_strsplit(head->parameters ? head->parameters : "", ",", 0);
    int inputs = 0;
    for (char **parameter = parameters; *parameter; parameter++)
        inputs += !strchr(*parameter, '*');
    for (int i = 0; inputs != subject->arity && subject->scalar_names[i]; i++)
        pass_input(call, subject_scalar(subject, i), "scalars", i);
}

static void write_file(const Subject *subject, const char *text, GString *preamble) {
    for (const char *const *define = subject->defines; define && *define; define++) {
        g_auto(GStrv) parts = g_strsplit(*define, "=", 2);
        g_string_append_printf(preamble, "#define %s %s\n", *define[0] ? parts[0] : "",
                               *define[0] && parts[1] ? parts[1] : "1");
    }
    // A platform may cache a build by its source alone, and so miss a change in a header.
    if (strstr(text, "include"))
        g_string_append_printf(preamble, "// %" G_GINT64_FORMAT "\n", g_get_real_time());
    g_autofree char *path = g_strescape(subject->path, NULL);
    g_string_append_printf(preamble, "#line 1 \"%s\"\n%s\n\n", path, text);
}

bool opencl_write_call(const Subject *subject, GString *preamble, GString *body, GError **error) {
    g_autofree char *text = source_file_read_text(subject->path, "implementation", error);
    g_auto(Head) head = {0};
    if (!text || !find_head(subject, text, &head, error))
        return false;
    g_autoptr(GString) values = g_string_new("");
    g_autoptr(GString) types = g_string_new("");
    Call call = {body, values, types,
                 has_word(head.parameters, "half") || has_word(head.before, "half")};
    pass_inputs(&call, subject, &head);
    bool returns = !has_word(head.before, "void");
    for (int k = 0; k < subject_output_count(subject); k++) {
        const char *type = passed_type(&call, subject_output(subject, k));
        g_string_append_printf(body, "%s ulpbench_result%d = 0;\n", type, k);
        if (k > 0 || !returns) {
            g_string_append_printf(values, ", &ulpbench_result%d", k);
            g_string_append_printf(types, ", %s *", type);
        }
    }
    const char *name = subject->symbol ? subject->symbol : head.name;
    g_string_append_printf(body, "%s%s(%s);\n", returns ? "ulpbench_result0 = " : "", name,
                           values->str);
    for (int k = 0; k < subject_output_count(subject); k++) {
        const Format *format = passed_format(&call, subject_output(subject, k));
        g_autofree char *value =
            g_strdup_printf("as_%s(ulpbench_result%d)", opencl_type(format), k);
        opencl_write_result(body, subject, k, value, format);
    }
    write_file(subject, text, preamble);
    // With this the compiler refuses other types, which it would otherwise convert in silence.
    g_autofree char *declaration = g_strdup_printf(
        "%s %s(%s)", returns ? passed_type(&call, subject_output(subject, 0)) : "void", name,
        types->str);
    g_string_append_printf(preamble,
                           "#line 1 \"" OPENCL_CALL_MARK "%s\"\n%s;\n#line 1 \"ulpbench\"\n",
                           declaration, declaration);
    return true;
}

// Adds each file that a platform could take for an #include of the file at `path`.
static void add_headers(const Subject *subject, const char *path, const char *text,
                        GPtrArray *paths) {
    g_autofree char *beside = g_path_get_dirname(path);
    g_autofree char *own = g_path_get_dirname(subject->path);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_add(folders, beside);
    g_ptr_array_add(folders, own);
    for (const char *const *folder = subject->include_folders; folder && *folder; folder++)
        g_ptr_array_add(folders, (char *)*folder);
    g_autoptr(GRegex) regex = g_regex_new("#\\s*include\\s*[\"<]([^\">]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        for (guint i = 0; i < folders->len; i++) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            g_autofree char *folder = g_canonicalize_filename(folders->pdata[i], NULL);
            g_autofree char *header = g_canonicalize_filename(name, folder);
            if (g_file_test(header, G_FILE_TEST_IS_REGULAR) &&
                !g_ptr_array_find_with_equal_func(paths, header, g_str_equal, NULL))
                g_ptr_array_add(paths, g_steal_pointer(&header));
        }
}

char *opencl_file_text(const Subject *subject) {
    GString *all = g_string_new(subject->symbol);
    for (const char *const *define = subject->defines; define && *define; define++)
        g_string_append_printf(all, "\n%s", *define);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(subject->path));
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *text = source_file_read_text(paths->pdata[i], "implementation", NULL);
        if (!text)
            continue;
        g_string_append_printf(all, "\n%s", text);
        add_headers(subject, paths->pdata[i], text, paths);
    }
    return g_string_free(all, FALSE);
}
