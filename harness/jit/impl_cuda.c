// A scalar function in CUDA source. NVRTC gives PTX and not IR, so the function stays a call, and
// its text joins the kernel's after code generation.
#include "harness/jit/impl.h"
#include "harness/jit/nvrtc.h"
#include "harness/jit/source_file.h"
#include "harness/ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

#define MARKER "// ulpbench signature "

// Overload resolution takes the first signature that the function has, by the rank of a parameter.
static const char wrapper_start[] =
    "\nstruct __half;\nstruct __nv_bfloat16;\nnamespace ulpbench {\n"
    "typedef unsigned long long Bits;\n"
    "template <int N> struct Rank : Rank<N - 1> {};\n"
    "template <> struct Rank<0> {};\n"
    "template <class T> __forceinline__ T from(Bits b) { T v; memcpy(&v, &b, sizeof v); return v; "
    "}\n"
    "template <class T> __forceinline__ Bits to(T v) { Bits b = 0; memcpy(&b, &v, sizeof v); "
    "return b; }\n"
    "__forceinline__ Bits call(Rank<0>, const Bits *) { return 0; }\n";

// The overload that is taken leaves its index in the PTX.
static void append_overload(GString *source, const char *symbol, const GArray *signatures,
                            guint index) {
    const ScalarSignature *signature = &g_array_index(signatures, ScalarSignature, index);
    g_autoptr(GString) cast = g_string_new("static_cast<R (*)(P");
    g_autoptr(GString) arguments = g_string_new("from<P>(bits[0])");
    for (int i = 1; i < signature->count; i++) {
        g_string_append(cast, ", P");
        g_string_append_printf(arguments, ", from<P>(bits[%d])", i);
    }
    g_string_append_printf(cast, ")>(&::%s)", symbol);
    g_string_append_printf(source,
                           "template <class R = %s, class P = %s> __forceinline__\n"
                           "auto call(Rank<%u>, const Bits *bits) -> decltype(%s, Bits()) {\n"
                           "    asm volatile(\"" MARKER "%u\");\n"
                           "    return to(%s(%s));\n}\n",
                           impl_type_name(signature->result), impl_type_name(signature->parameter),
                           signatures->len - index, cast->str, index, cast->str, arguments->str);
}

// The entry takes as many parameters as the first signature, which has the most.
static char *wrap(const char *source, const char *symbol, const GArray *signatures) {
    GString *text = g_string_append(g_string_new(source), wrapper_start);
    for (guint i = 0; i < signatures->len; i++)
        append_overload(text, symbol, signatures, i);
    int count = g_array_index(signatures, ScalarSignature, 0).count;
    g_string_append(text, "extern \"C\" Bits " IMPL_ENTRY "(Bits b0");
    for (int i = 1; i < count; i++)
        g_string_append_printf(text, ", Bits b%d", i);
    g_string_append(text, ") {\n    const Bits bits[] = {");
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "b%d, ", i);
    g_string_append_printf(text, "};\n    return call(Rank<%u>(), bits);\n}\n}\n", signatures->len);
    return g_string_free(text, FALSE);
}

// The names of the source's device functions, each once, or NULL if it does not compile.
static GPtrArray *list_candidates(const Target *target, const Subject *subject, const char *source,
                                  GError **error) {
    g_autofree char *ptx = nvrtc_compile(subject, target->arch, source, error);
    if (!ptx)
        return NULL;
    g_autoptr(GRegex) visible = g_regex_new("^\\.visible \\.func\\s*(?:\\([^)]*\\))?\\s*([\\w$]+)",
                                            G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(visible, ptx, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *symbol = g_match_info_fetch(match, 1);
        g_autofree char *name = impl_source_name(symbol);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return names;
}

// The PTX of the wrapped function, and which signature it has.
static char *compile_wrapped(const Target *target, const Subject *subject, const char *source,
                             const GArray *signatures, guint *index, GError **error) {
    g_autoptr(GPtrArray) candidates = NULL;
    const char *symbol = subject->symbol;
    if (!symbol) {
        candidates = list_candidates(target, subject, source, error);
        if (!candidates)
            return NULL;
        symbol = candidates->len == 1 ? candidates->pdata[0] : NULL;
    }
    g_autofree char *ptx = NULL;
    g_autoptr(GError) failure = NULL;
    if (symbol && g_regex_match_simple("^[\\w:<>, ]+$", symbol, G_REGEX_RAW, 0)) {
        g_autofree char *wrapped = wrap(source, symbol, signatures);
        ptx = nvrtc_compile(subject, target->arch, wrapped, &failure);
    }
    const char *marker = ptx ? g_strrstr(ptx, MARKER) : NULL;
    if (marker) {
        *index = MIN((guint)strtoul(marker + strlen(MARKER), NULL, 10), signatures->len - 1);
        return g_steal_pointer(&ptx);
    }
    candidates = candidates ? candidates : list_candidates(target, subject, source, error);
    if (candidates && failure && !strstr(failure->message, "global scope has no"))
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (candidates)
        impl_refuse(subject, symbol, ptx != NULL, candidates, error);
    return NULL;
}

// The names of the functions that the entry needs, itself included.
static GHashTable *list_needed(const PtxModule *module, const Subject *subject, GError **error) {
    g_autoptr(GHashTable) needed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < module->functions->len; i++) {
        const PtxFunction *entry = module->functions->pdata[i];
        if (!g_str_equal(entry->name, IMPL_ENTRY))
            continue;
        g_autoptr(GPtrArray) reachable = ptx_reachable(entry);
        for (guint j = 0; j < reachable->len; j++) {
            const PtxFunction *function = reachable->pdata[j];
            g_hash_table_add(needed, (char *)function->name);
            if (function->is_defined)
                continue;
            g_autofree char *name = impl_source_name(function->name);
            error_format(error, ERROR_INPUT, "%s calls %s, which it does not define", subject->path,
                         name);
            return NULL;
        }
    }
    return g_steal_pointer(&needed);
}

// Keeps a function if it is needed, and then makes it private, so that the driver inlines it.
static gboolean keep_if_needed(const GMatchInfo *match, GString *result, void *needed) {
    g_autofree char *text = g_match_info_fetch_named(match, "text");
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    if (g_hash_table_contains(needed, name))
        g_string_append(result, text);
    return FALSE;
}

static char *replace(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

// Leaves .version, the variables, and the functions that the entry needs.
static char *prune(const char *ptx, const Subject *subject, GError **error) {
    g_autoptr(PtxModule) module = ptx_parse(ptx, error);
    g_autoptr(GHashTable) needed = module ? list_needed(module, subject, error) : NULL;
    if (!needed)
        return NULL;
    g_autofree char *bare = replace(ptx, "\\s*//.*|^\\.(target|address_size) .*", "");
    g_autoptr(GRegex) function = g_regex_new(
        "^(\\.(visible|weak|extern) )?(?<text>\\.(func|entry)\\s*(\\([^)]*\\))?\\s*(?<name>[\\w$]+)"
        "[^;{]*+(;|(?<body>\\{([^{}]++|(?&body))*+\\})))",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *kept =
        g_regex_replace_eval(function, bare, -1, 0, 0, keep_if_needed, needed, NULL);
    return replace(kept, "\\n{3,}", "\n\n");
}

char *impl_cuda_define(const Target *target, LLVMModuleRef module, const Subject *subject,
                       GError **error) {
    g_autofree char *source = source_file_read_text(subject->path, "--impl", error);
    if (!source)
        return NULL;
    g_autoptr(GArray) signatures = impl_signatures(subject);
    guint index = 0;
    g_autofree char *ptx = compile_wrapped(target, subject, source, signatures, &index, error);
    if (!ptx)
        return NULL;
    ScalarSignature signature = g_array_index(signatures, ScalarSignature, index);
    signature.count = g_array_index(signatures, ScalarSignature, 0).count;
    return impl_lower(target, module, subject, &signature, error) ? prune(ptx, subject, error)
                                                                  : NULL;
}

// The definition starts with NVRTC's .version, which its instructions may need.
char *impl_cuda_splice(const char *ptx, const char *definition) {
    const char *version = strstr(definition, ".version"), *rest = strchr(version, '\n');
    g_autofree char *line = g_strndup(version, (size_t)(rest - version));
    g_autofree char *renumbered = replace(ptx, "^\\.version .*", line);
    return replace(renumbered, "^\\.extern \\.func[^;]*\\b" IMPL_ENTRY "\\b[^;]*;", rest);
}
