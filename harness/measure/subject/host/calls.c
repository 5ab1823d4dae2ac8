#include "harness/measure/subject/host/calls.h"

#include "harness/measure/subject/host/exports.h"
#include "support/code_hash.h"
#include "support/image.h"
#include "support/worker/worker.h"

#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>
#include <time.h>

// Elements after which the floating-point mode is checked.
enum { CHUNK = 2048 };

// What one worker has loaded.
static struct {
    HostBoard *board;
    void *function;
    bool returns_first; // of several results; the others come through pointers
} loaded;

// Arithmetic shows every mode that matters, on any processor.
static bool is_mode_default(void) {
    volatile double one = 1, tiny = DBL_EPSILON / 8, least = DBL_MIN;
    volatile double subnormal = fegetexcept() ? 0 : least / 2;
    return fegetround() == FE_TONEAREST && one + tiny == one && one - tiny == one &&
           subnormal * 2 == least;
}

// The library gets a namespace of its own, so that it can neither be mistaken for one that this
// process has, nor have its calls of its own functions answered by another. One that was linked
// without -lm gets the system's, behind its own functions.
static void *open_library(const char *path, GError **error) {
    void *library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    g_autofree char *why = library ? NULL : g_strdup(dlerror());
    void *system =
        why && strstr(why, "undefined symbol") ? dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW) : NULL;
    Lmid_t space;
    if (system && dlinfo(system, RTLD_DI_LMID, &space) == 0)
        library = dlmopen(space, path, RTLD_NOW | RTLD_DEEPBIND);
    if (!library)
        error_format(error, ERROR_INPUT, "cannot load the library: %s", why);
    return library;
}

static const struct link_map *link_map_of(void *library) {
    struct link_map *map = NULL;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    return map;
}

GVariant *host_locate_task(GVariant *name, GError **error) {
    void *library = open_library(g_variant_get_bytestring(name), error);
    return library ? g_variant_new_bytestring(link_map_of(library)->l_name) : NULL;
}

// Sets `loaded.function`, and gives the library.
static void *load_function(GVariant *function, GError **error) {
    g_autofree char *path = NULL;
    g_autofree char *symbol = NULL;
    g_variant_get(function, HOST_FUNCTION, &path, &symbol);
    worker_blame(ERROR_FAULT, "loading %s", path);
    g_autofree char *here = g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
    void *library = open_library(here, error);
    if (!library)
        return NULL;
    // dlsym also looks in the libraries that this one needs.
    loaded.function = dlsym(library, symbol);
    if (loaded.function && image_of(loaded.function) == link_map_of(library))
        return library;
    error_format(error, ERROR_INPUT, "%s does not itself define %s", path, symbol);
    return NULL;
}

// Whether a file can load other libraries, or read files or the environment, as one does that
// chooses a back end when it is first called.
static bool may_look_outside(const char *path) {
    static const char ways[] =
        "^_*(dlm?open|(secure_)?getenv|environ|(f|fre)?open(at)?(64)?(_2)?)$";
    g_auto(GStrv) imports = exports_read_imports(path, NULL);
    for (char **name = imports; name && *name; name++)
        if (g_regex_match_simple(ways, *name, G_REGEX_RAW, 0))
            return true;
    return false;
}

GVariant *host_describe_task(GVariant *function, GError **error) {
    void *library = load_function(function, error);
    if (!library)
        return NULL;
    const struct link_map *map = link_map_of(library);
    while (map->l_prev)
        map = map->l_prev;
    g_autoptr(GString) text = g_string_new("");
    bool is_partial = false;
    for (; map; map = map->l_next) {
        is_partial = is_partial || may_look_outside(map->l_name);
        g_autoptr(GMappedFile) file = g_mapped_file_new(map->l_name, FALSE, NULL);
        g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
        g_autofree char *hash =
            bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
        g_string_append_printf(text, "// loads %s\n", hash ? hash : map->l_name);
    }
    // glibc chooses its code by the processor's features, less those that the variable hides.
    const char *tunables = g_getenv("GLIBC_TUNABLES");
    g_string_append_printf(text, "// on %s %s %s\n", LLVMGetHostCPUName(), LLVMGetHostCPUFeatures(),
                           tunables ? tunables : "");
    g_string_append(text, is_partial ? PARTIAL_CODE : "");
    return g_variant_new_bytestring(text->str);
}

// Calls a function of up to three values of one type. It is always given three, since the calling
// conventions let a function ignore those that it does not have.
typedef void Caller(char *const *inputs, char *results, size_t bytes, uint64_t first,
                    uint64_t lanes, volatile uint64_t *at);

#define DEFINE_CALLER(name, Type, attributes)                                                      \
    attributes static void name(char *const *inputs, char *results, size_t bytes, uint64_t first,  \
                                uint64_t lanes, volatile uint64_t *at) {                           \
        Type (*function)(Type, Type, Type) = loaded.function;                                      \
        const Type *x = (Type *)inputs[0], *y = (Type *)inputs[1], *z = (Type *)inputs[2];         \
        for (size_t i = 0; i * sizeof(Type) < bytes; i++) {                                        \
            *at = first + i * lanes;                                                               \
            ((Type *)results)[i] = function(x[i], y[i], z[i]);                                     \
        }                                                                                          \
    }

typedef float Vector16 __attribute__((vector_size(16)));
DEFINE_CALLER(call_float, float, )
DEFINE_CALLER(call_double, double, )
DEFINE_CALLER(call_vector_16, Vector16, )
#ifdef __x86_64__
typedef float Vector32 __attribute__((vector_size(32)));
typedef float Vector64 __attribute__((vector_size(64)));
DEFINE_CALLER(call_vector_32, Vector32, __attribute__((target("avx"))))
DEFINE_CALLER(call_vector_64, Vector64, __attribute__((target("avx512f"))))
#endif

static Caller *caller_for(size_t bytes) {
#ifdef __x86_64__
    if (bytes > 16)
        return bytes == 32 ? call_vector_32 : call_vector_64;
#endif
    return bytes == 4 ? call_float : bytes == 8 ? call_double : call_vector_16;
}

static uint64_t convert(const Format *from, const Format *to, uint64_t bits) {
    return from->width == to->width ? bits : format_from_double(to, format_to_double(from, bits));
}

// Floats and integers fill their own registers, each in order, and a narrower value takes the low
// bits of one. So this one call suits every signature that fits in registers.
static uint64_t call_any(const uint64_t *reals, const uint64_t *integers, bool gives_real) {
#define TYPES                                                                                      \
    double, double, double, double, double, double, double, double, uint64_t, uint64_t, uint64_t,  \
        uint64_t, uint64_t, uint64_t
#define VALUES                                                                                     \
    r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], integers[0], integers[1], integers[2],         \
        integers[3], integers[4], integers[5]
    double r[8];
    memcpy(r, reals, sizeof r);
    return gives_real ? double_bits(((double (*)(TYPES))loaded.function)(VALUES))
                      : ((uint64_t (*)(TYPES))loaded.function)(VALUES);
#undef TYPES
#undef VALUES
}

static uint64_t low_bits(const Format *format, uint64_t bits) {
    return bits & UINT64_MAX >> (64 - format->width);
}

// Takes and gives values as they are passed. A result that is not written is all ones.
static void call_scalar(const uint64_t *values, uint64_t *results) {
    const Convention *convention = &loaded.board->convention;
    uint64_t reals[8] = {0}, integers[6] = {0}, *real = reals, *integer = integers;
    for (int i = 0; i < convention->parameter_count; i++) {
        const Format *format = &convention->parameters[i].passed;
        uint64_t sign = format->is_signed ? UINT64_C(1) << (format->width - 1) : 0;
        if (format->is_float)
            *real++ = values[i];
        else
            *integer++ = (values[i] ^ sign) - sign;
    }
    for (int k = loaded.returns_first; k < convention->output_count; k++) {
        results[k] = UINT64_MAX;
        *integer++ = (uintptr_t)&results[k];
    }
    uint64_t returned = call_any(reals, integers, convention->outputs[0].passed.is_float);
    if (loaded.returns_first)
        results[0] = returned;
}

static void compute_one(uint64_t element) {
    HostBoard *board = loaded.board;
    const Convention *convention = &board->convention;
    uint64_t values[HOST_MAX_PARAMETERS] = {0}, results[MAX_OUTPUTS] = {0};
    for (int i = 0; i < convention->parameter_count; i++) {
        const HostValue *value = &convention->parameters[i];
        values[i] = convert(&value->stored, &value->passed,
                            i < convention->arity
                                ? format_load(&value->stored, host_board_array(board, i), element)
                                : board->scalars[i - convention->arity]);
    }
    call_scalar(values, results);
    for (int k = 0; k < convention->output_count; k++) {
        const HostValue *value = &convention->outputs[k];
        format_store(&value->stored, host_board_array(board, ARRAY_OUTPUTS + k), element,
                     convert(&value->passed, &value->stored, low_bits(&value->passed, results[k])));
    }
}

// A vector function on a narrow format: one vector of floats at a time.
static void compute_widened(uint64_t first, volatile uint64_t *at) {
    HostBoard *board = loaded.board;
    const Convention *convention = &board->convention;
    alignas(HOST_MAX_VECTOR_BYTES) char rows[MAX_OPERANDS + 1][HOST_MAX_VECTOR_BYTES] = {0};
    const HostValue *output = &convention->outputs[0];
    for (int i = 0; i < convention->arity; i++)
        for (int lane = 0; lane < convention->lanes; lane++) {
            const HostValue *value = &convention->parameters[i];
            uint64_t bits = format_load(&value->stored, host_board_array(board, i), first + lane);
            format_store(&value->passed, rows[i], lane,
                         convert(&value->stored, &value->passed, bits));
        }
    size_t bytes = (size_t)convention->lanes * output->passed.bytes;
    caller_for(bytes)((char *[]){rows[0], rows[1], rows[2]}, rows[MAX_OPERANDS], bytes, first, 0,
                      at);
    for (int lane = 0; lane < convention->lanes; lane++)
        format_store(&output->stored, host_board_array(board, ARRAY_OUTPUTS), first + lane,
                     convert(&output->passed, &output->stored,
                             format_load(&output->passed, rows[MAX_OPERANDS], lane)));
}

static void compute(uint64_t first, uint64_t end, volatile uint64_t *at) {
    HostBoard *board = loaded.board;
    const Convention *convention = &board->convention;
    if (convention->is_plain) {
        size_t size = convention->outputs[0].stored.bytes;
        char *inputs[MAX_OPERANDS];
        for (int i = 0; i < MAX_OPERANDS; i++)
            inputs[i] = host_board_array(board, i < convention->arity ? i : 0) + first * size;
        caller_for(size * convention->lanes)(inputs,
                                             host_board_array(board, ARRAY_OUTPUTS) + first * size,
                                             (end - first) * size, first, convention->lanes, at);
        return;
    }
    for (; first < end; first += convention->lanes) {
        *at = first;
        if (convention->lanes > 1)
            compute_widened(first, at);
        else
            compute_one(first);
    }
}

// The last vector is filled with copies of the last element.
static void write_consecutive(uint32_t first, uint32_t end) {
    typedef uint32_t Group __attribute__((vector_size(16), aligned(4)));
    uint32_t *inputs = (uint32_t *)host_board_array(loaded.board, 0), x = loaded.board->x;
    uint32_t i = first;
    for (Group group = (Group){0, 1, 2, 3} + (x + i); i + 4 <= end; i += 4, group += 4)
        *(Group *)(inputs + i) = group;
    for (; i < end || i % (uint32_t)loaded.board->convention.lanes; i++)
        inputs[i] = x + MIN(i, end - 1);
}

// Calls it once more for each element, to leave `at` on the one that changes the mode.
static G_NORETURN void abandon_for_mode(uint64_t first, uint64_t end, volatile uint64_t *at) {
    fesetenv(FE_DFL_ENV);
    for (int lanes = loaded.board->convention.lanes; first < end && is_mode_default();
         first += lanes)
        compute(first, first + lanes, at);
    if (is_mode_default())
        *at = UINT64_MAX;
    worker_abandon("it changes the floating-point mode, and does not put it back");
}

static double now_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// Tries the function on an everyday value, to learn what its name did not say.
static bool probe(GError **error) {
    HostBoard *board = loaded.board;
    const Convention *convention = &board->convention;
    uint64_t values[HOST_MAX_PARAMETERS] = {0}, results[MAX_OUTPUTS] = {0};
    for (int i = 0; i < convention->parameter_count; i++) {
        const Format *format = &convention->parameters[i].passed;
        values[i] = format->is_float ? format_from_double(format, 0.7) : 1;
    }
    // A function that returns its first result leaves the last of so many pointers alone.
    loaded.returns_first = convention->output_count == 1;
    call_scalar(values, results);
    loaded.returns_first |= results[convention->output_count - 1] == UINT64_MAX;

    // One that takes a float cannot see the upper half of the register.
    const Format *result = &convention->outputs[0].passed;
    if (!convention->parameters[0].passed.is_float || convention->parameters[0].passed.width != 32)
        return true;
    uint64_t seen[3];
    for (size_t i = 0; i < G_N_ELEMENTS(seen); i++) {
        values[0] = (uint32_t)values[0] | (double_bits(i < 2 ? 0.3 : 1.9) >> 32 << 32);
        call_scalar(values, results);
        seen[i] = low_bits(result, results[0]);
    }
    return seen[0] != seen[1] || seen[1] == seen[2] ||
           error_set(error, ERROR_INPUT, "the function takes a double: give --dtype f64");
}

GVariant *host_compute_task(GVariant *piece, GError **error G_GNUC_UNUSED) {
    guint32 worker;
    guint64 first, last_end;
    g_variant_get(piece, HOST_PIECE, &worker, &first, &last_end);
    volatile uint64_t *at = &loaded.board->at[worker].element;
    double start = now_microseconds();
    for (; first < last_end; first += CHUNK) {
        uint64_t end = MIN(first + CHUNK, last_end);
        if (loaded.board->is_consecutive)
            write_consecutive((uint32_t)first, (uint32_t)end);
        compute(first, end, at);
        if (!is_mode_default())
            abandon_for_mode(first, end, at);
    }
    return g_variant_new_double(now_microseconds() - start);
}

GVariant *host_load_task(GVariant *function, GError **error) {
    loaded.board = worker_memory(error);
    if (!loaded.board || !load_function(function, error))
        return NULL;
    if (!is_mode_default())
        worker_abandon("that changes the floating-point mode, as linking with -ffast-math does");
    const char *path, *symbol;
    g_variant_get(function, "(^&ay^&ay)", &path, &symbol);
    worker_blame(ERROR_FAULT, "%s of %s failed", symbol, path);
    if (loaded.board->convention.lanes == 1 && !probe(error))
        return NULL;
    return g_variant_new("()");
}
