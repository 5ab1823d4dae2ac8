// Only the compiler knows what a C++ name means. So a kernel is found by a variable that holds its
// address, and a scalar function by a wrapper that calls it. Either instantiates a template.
#include "harness/jit/source/cuda.h"

#include "harness/jit/arithmetic.h"
#include "harness/jit/source/cxx_name.h"
#include "harness/jit/source/ptx_outline.h"
#include "harness/jit/source/tool.h"
#include "harness/jit/source_file.h"

#include <string.h>

#define KERNEL_POINTER "ulpbench_kernel"

// nvcc's files for a bare source take 2 MB, and many times that with a framework's headers.
enum { ROOM_FOR_NVCC = 16 << 20 };

static const CudaCompiler *const compilers[] = {&nvcc_compiler, &nvrtc_compiler};

// One compiler's attempt at a subject.
typedef struct CudaAttempt {
    const CudaCompiler *compiler;
    const char *compiler_path;
    const Subject *subject;
    int arch;
    const char *source;
    PtxOutline *plain; // the file with no appendix, once that was needed
    GError *error;     // the first that was the file's fault, and not a wrong guess of ours
    bool is_rejected;  // that error is the compiler's own
} CudaAttempt;

static const char *truth(bool value) {
    return value ? "true" : "false";
}

void cuda_add_options(GPtrArray *words, const CudaUnit *unit) {
    g_ptr_array_add(words, g_strdup_printf("--gpu-architecture=compute_%d", unit->arch));
    g_ptr_array_add(words,
                    g_strdup_printf("--relocatable-device-code=%s", truth(unit->keeps_functions)));
    tool_add(words, "--std=c++17", "--disable-warnings", NULL);
    Mode mode = unit->subject->mode;
    if (mode.fast_math) {
        tool_add(words, "--use_fast_math", NULL);
        return;
    }
    g_ptr_array_add(words, g_strdup_printf("--ftz=%s", truth(mode.ftz)));
    g_ptr_array_add(words, g_strdup_printf("--fmad=%s", truth(mode.fmad)));
    g_ptr_array_add(words, g_strdup_printf("--prec-div=%s", truth(!mode.approx_div)));
    g_ptr_array_add(words, g_strdup_printf("--prec-sqrt=%s", truth(!mode.approx_sqrt)));
}

static char *compile(CudaAttempt *attempt, const char *appendix, bool keeps_functions) {
    g_autofree char *located = g_strconcat("\n#line 1 \"" CUDA_APPENDIX "\"\n", appendix, NULL);
    CudaUnit unit = {attempt->subject, attempt->arch, located, keeps_functions};
    g_autoptr(GError) failure = NULL;
    char *ptx =
        attempt->error ? NULL : attempt->compiler->compile(attempt->compiler_path, &unit, &failure);
    if (failure && (!*appendix || !g_str_has_prefix(failure->message, CUDA_APPENDIX))) {
        attempt->is_rejected = failure->code == ERROR_INPUT;
        error_format(&attempt->error, (ErrorKind)failure->code,
                     "%s cannot compile %s for sm_%d: %s", attempt->compiler->name,
                     attempt->subject->path, attempt->arch, failure->message);
    }
    return ptx;
}

// The symbols of the file's kernels or exported functions: none if it does not compile.
static GPtrArray *plain_symbols(CudaAttempt *attempt, DeclarationKind kind) {
    if (!attempt->plain) {
        g_autofree char *ptx = compile(attempt, "", true);
        attempt->plain = ptx_outline_new(ptx ? ptx : "");
    }
    return ptx_outline_symbols(attempt->plain, kind);
}

static void add_name(GPtrArray *names, char *taken) {
    if (g_ptr_array_find_with_equal_func(names, taken, g_str_equal, NULL))
        g_free(taken);
    else
        g_ptr_array_add(names, taken);
}

static GPtrArray *plain_names(CudaAttempt *attempt, DeclarationKind kind) {
    g_autoptr(GPtrArray) symbols = plain_symbols(attempt, kind);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < symbols->len; i++)
        add_name(names, cxx_name(symbols->pdata[i]));
    return names;
}

// Adds the functions that the text declares with `keyword`. No compiler can list those that are
// templates or inline. It serves for messages and for a first guess, so it may miss some.
static void add_declared_names(const char *source, const char *keyword, GPtrArray *names) {
    g_autofree char *pattern = g_strdup_printf(
        "\\b%s\\b(?:__\\w+__\\s*\\([^)]*\\)|[^;{}()=])*?\\b(?!__\\w+__)(\\w+)\\s*\\(", keyword);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, source, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        add_name(names, g_match_info_fetch(match, 1));
}

// Whether one of the names is `symbol`, its namespaces and template arguments aside.
static bool declares(const GPtrArray *names, const char *symbol) {
    for (guint i = 0; symbol && i < names->len; i++)
        if (cxx_name_fit(symbol, names->pdata[i]) != FIT_NONE)
            return true;
    return false;
}

// It goes into source text, so it must be a name and no more.
static bool is_cxx_name(const char *symbol) {
    return symbol && g_regex_match_simple("^[\\w:]+(<[-\\w:<>,&* ]*>[\\w:]*)?$", symbol,
                                          G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool extract(CudaAttempt *attempt, const PtxOutline *outline, const char *root,
                    CudaCode *code) {
    code->ptx = ptx_outline_extract(outline, root, attempt->subject->path, &attempt->error);
    return code->ptx;
}

static bool find_kernel_by_address(CudaAttempt *attempt, CudaCode *code) {
    const char *symbol = attempt->subject->symbol;
    if (!is_cxx_name(symbol))
        return false;
    g_autofree char *appendix =
        g_strdup_printf("__device__ auto " KERNEL_POINTER " = &%s;\n", symbol);
    g_autofree char *ptx = compile(attempt, appendix, false);
    const char *value = ptx ? strstr(ptx, KERNEL_POINTER " = ") : NULL;
    if (!value)
        return false;
    value += strlen(KERNEL_POINTER " = ");
    g_autofree char *root = g_strndup(value, strcspn(value, ";"));
    g_autoptr(PtxOutline) outline = ptx_outline_new(ptx);
    g_autoptr(GPtrArray) kernels = ptx_outline_symbols(outline, DECLARATION_KERNEL);
    return g_ptr_array_find_with_equal_func(kernels, root, g_str_equal, NULL) &&
           extract(attempt, outline, root, code);
}

// A name that the compiler cannot take may still fit one of the kernels that the file has.
static bool find_kernel(CudaAttempt *attempt, CudaCode *code) {
    code->is_kernel = true;
    if (find_kernel_by_address(attempt, code))
        return true;
    g_autoptr(GPtrArray) kernels = plain_symbols(attempt, DECLARATION_KERNEL);
    int index = cxx_name_choose_kernel(kernels, attempt->subject->symbol, NULL);
    return index >= 0 && extract(attempt, attempt->plain, kernels->pdata[index], code);
}

// `exists` is set if the name is that of a function, whatever its signature.
static bool find_scalar(CudaAttempt *attempt, const char *symbol, CudaCode *code, bool *exists) {
    if (attempt->subject->kind == SUBJECT_PTX || !is_cxx_name(symbol))
        return false;
    g_autoptr(GArray) signatures = impl_signatures(attempt->subject);
    g_autofree char *wrapper = cuda_wrapper(symbol, signatures);
    g_autofree char *ptx = compile(attempt, wrapper, true);
    const ScalarSignature *signature = ptx ? cuda_wrapped_signature(ptx, signatures) : NULL;
    *exists = ptx;
    if (!signature)
        return false;
    *code = (CudaCode){.signature = *signature};
    g_autoptr(PtxOutline) outline = ptx_outline_new(ptx);
    return extract(attempt, outline, IMPL_ENTRY, code);
}

static void refuse(CudaAttempt *attempt, const char *symbol, bool exists) {
    g_autoptr(GPtrArray) kernels = plain_names(attempt, DECLARATION_KERNEL);
    add_declared_names(attempt->source, "__global__", kernels);
    g_autoptr(GPtrArray) functions = plain_names(attempt, DECLARATION_FUNCTION);
    add_declared_names(attempt->source, "__device__", functions);
    if (attempt->error)
        return;
    g_autofree char *kernel_list = cxx_name_list(kernels);
    if (declares(kernels, symbol) || (!symbol && functions->len == 0 && kernels->len > 0)) {
        error_format(&attempt->error, ERROR_INPUT,
                     "%s: name one of its kernels as FILE:NAME, and a template with all of its "
                     "arguments, as in 'FILE:NAME<float>'; its kernels: %s",
                     attempt->subject->path, kernel_list);
        return;
    }
    g_autofree char *function_list = cxx_name_list(functions);
    g_autofree char *list =
        g_strconcat(function_list, kernels->len ? "; its kernels: " : NULL, kernel_list, NULL);
    impl_refuse(attempt->subject, symbol, exists, list, &attempt->error);
}

// Without a symbol, it is the file's only exported function, or its only kernel if it has none.
static bool find_code(CudaAttempt *attempt, CudaCode *code) {
    const char *symbol = attempt->subject->symbol;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(g_free);
    add_declared_names(attempt->source, "__global__", kernels);
    g_autoptr(GPtrArray) functions = symbol ? NULL : plain_names(attempt, DECLARATION_FUNCTION);
    bool kernel_first = attempt->subject->kind == SUBJECT_PTX || declares(kernels, symbol) ||
                        (functions && functions->len == 0);
    if (functions && functions->len == 1)
        symbol = functions->pdata[0];
    bool exists = false;
    if ((kernel_first && find_kernel(attempt, code)) ||
        find_scalar(attempt, symbol, code, &exists) ||
        (!kernel_first && !functions && find_kernel(attempt, code)))
        return true;
    refuse(attempt, symbol, exists);
    return false;
}

static bool try_compiler(CudaAttempt *attempt, CudaCode *code) {
    const Subject *subject = attempt->subject;
    if (!find_code(attempt, code))
        return false;
    // With contraction, nvcc leaves it to the driver to fuse the rest. Without, it forbids that by
    // an option, which PTX has no place for.
    if (!subject->mode.fmad)
        code->ptx = arithmetic_pin_rounding(code->ptx);
    g_autofree char *version = attempt->compiler->own_library(attempt->compiler_path, subject);
    code->own_library = version ? g_strjoin(" ", attempt->compiler->name, version, NULL) : NULL;
    return true;
}

bool cuda_compile(const Subject *subject, int arch, CudaCode *code, GError **error) {
    g_autofree char *source = source_file_read_text(subject->path, "--impl", error);
    if (!source)
        return false;
    g_autoptr(GError) first = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autofree char *path = compilers[i]->find();
        CudaAttempt attempt = {compilers[i], path, subject, arch, source, NULL, NULL, false};
        bool done = path && try_compiler(&attempt, code);
        g_clear_pointer(&attempt.plain, ptx_outline_free);
        if (done && code->own_library && subject->library_is_named)
            return error_set(
                error, ERROR_INPUT,
                "--libdevice cannot apply to %s: only NVRTC compiles it, which has a "
                "libdevice built in; nvcc takes another, but needs `__device__` on the "
                "function, and CUDA_HOME or the PATH to find it",
                subject->path);
        if (done)
            return true;
        bool has_failed =
            attempt.is_rejected || (attempt.error && attempt.error->code == ERROR_ENVIRONMENT);
        // An nvcc that cannot run at all says nothing about the file.
        if (attempt.error && (!first || first->code == ERROR_ENVIRONMENT)) {
            g_clear_error(&first);
            first = g_steal_pointer(&attempt.error);
        }
        g_clear_error(&attempt.error);
        // The next compiler may give other bits, so a full disk must not be what chooses it.
        if (has_failed && compilers[i] == &nvcc_compiler && !tool_check_room(ROOM_FOR_NVCC, error))
            return false;
        // The library itself may be what nvcc has rejected.
        if (attempt.is_rejected && subject->library_is_named)
            break;
    }
    if (!first)
        return error_set(error, ERROR_ENVIRONMENT,
                         "%s is CUDA source, and neither nvcc nor NVRTC was found to compile it: "
                         "set CUDA_HOME to a toolkit, or pass LLVM IR or PTX",
                         subject->path);
    g_propagate_error(error, g_steal_pointer(&first));
    return false;
}

GArray *cuda_architectures(void) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(int));
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autofree char *path = compilers[i]->find();
        g_autoptr(GArray) known = path ? compilers[i]->architectures(path) : NULL;
        if (known)
            g_array_append_vals(all, known->data, known->len);
    }
    return all;
}
