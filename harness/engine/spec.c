#include "harness/engine/spec.h"

#include "harness/jit/jit.h"
#include "support/nearest.h"
#include "support/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { KEYS_BEFORE_ANY, KEYS_OF_RIVAL, KEYS_OF_FIRST };
enum { MOST_JOBS = 1024, MOST_SHARDS = 4096, MOST_SECONDS = 30 * 24 * 3600 };

typedef struct Setting Setting;

// A value on its way into a spec.
typedef struct Assignment {
    Spec *spec;
    const Setting *setting;
    const char *what; // the key, as messages write it
    char *text;       // lives as long as the spec
    void *member;
} Assignment;

typedef bool Reader(const Assignment *to, GError **error);

struct Setting {
    KeyGroup group;
    Key key;
    Reader *read;
    bool of_kernel;  // the member is one of KernelKeys, not of Spec
    uint32_t member; // its offset
    double least, most;
};

static void *keep(Spec *spec, void *memory) {
    g_ptr_array_add(spec->memory, memory);
    return memory;
}

static bool read_switch(const Assignment *to, GError **error G_GNUC_UNUSED) {
    return *(bool *)to->member = true;
}

static bool read_text(const Assignment *to, GError **error G_GNUC_UNUSED) {
    *(const char **)to->member = to->text;
    return true;
}

// The array is made anew each time that it is full, at twice the size.
static void append(Spec *spec, Texts *texts, const char *text) {
    if ((texts->count & (texts->count - 1)) == 0) {
        const char **larger = keep(spec, g_new0(const char *, 2 * texts->count + 2));
        for (size_t i = 0; i < texts->count; i++)
            larger[i] = texts->items[i];
        texts->items = larger;
    }
    texts->items[texts->count++] = text;
}

static bool read_texts(const Assignment *to, GError **error G_GNUC_UNUSED) {
    append(to->spec, to->member, to->text);
    return true;
}

static bool read_implementation(const Assignment *to, GError **error) {
    to->spec->keyed = KEYS_OF_FIRST + to->spec->implementations.count;
    return read_texts(to, error);
}

static bool read_folders(const Assignment *to, GError **error) {
    if (!g_file_test(to->text, G_FILE_TEST_IS_DIR) || !g_utf8_validate(to->text, -1, NULL))
        return error_set(error, ERROR_INPUT, "-I %s: it is not a folder with a UTF-8 name",
                         to->text);
    return read_texts(to, error);
}

static bool read_macros(const Assignment *to, GError **error) {
    if (!g_utf8_validate(to->text, -1, NULL) ||
        !g_regex_match_simple("^[A-Za-z_]\\w*(\\(.*\\))?(=.*)?\\z", to->text, 0, 0))
        return error_set(error, ERROR_INPUT, "-D takes NAME or NAME=VALUE, not '%.40s'", to->text);
    return read_texts(to, error);
}

// Names with commas between them.
static bool read_names(const Assignment *to, GError **error G_GNUC_UNUSED) {
    for (char *rest = to->text, *name = NULL; (name = strsep(&rest, ","));)
        append(to->spec, to->member, g_strstrip(name));
    return true;
}

static bool read_count(const Assignment *to, GError **error) {
    double most = to->setting->most;
    uint64_t count = 0;
    if (!count_parse(to->text, to->what, (uint64_t)to->setting->least,
                     isinf(most) ? UINT64_MAX : (uint64_t)most, &count, error))
        return false;
    *(Count *)to->member = count_of(count);
    return true;
}

static bool read_number(const Assignment *to, GError **error) {
    double number = 0;
    if (!number_parse(to->text, to->what, to->setting->least, to->setting->most, &number, error))
        return false;
    *(Figure *)to->member = figure_of(number);
    return true;
}

static bool read_percent(const Assignment *to, GError **error) {
    if (g_str_has_suffix(to->text, "%"))
        to->text[strlen(to->text) - 1] = '\0';
    return read_number(to, error);
}

const Format *spec_find_format(const char *name, GError **error) {
    if (format_find(name))
        return format_find(name);
    g_autoptr(GString) known = g_string_new(format_all[0]->name);
    for (const Format *const *format = format_all + 1; *format; format++)
        g_string_append_printf(known, "%s%s", format[1] ? ", " : " or ", (*format)->name);
    error_format(error, ERROR_INPUT, "unknown dtype '%.40s': use %s", name, known->str);
    return NULL;
}

static bool read_format(const Assignment *to, GError **error) {
    const Format *format = spec_find_format(to->text, error);
    if (format)
        *(const Format **)to->member = format;
    return format != NULL;
}

static bool read_overflow(const Assignment *to, GError **error) {
    for (Overflow rule = OVERFLOW_SATURATE; rule <= OVERFLOW_IEEE; rule++)
        if (g_str_equal(to->text, overflow_name(rule))) {
            *(Overflow *)to->member = rule;
            return true;
        }
    return error_set(error, ERROR_INPUT, "%s is saturate or ieee, not '%.40s'", to->what, to->text);
}

static bool read_arch(const Assignment *to, GError **error) {
    return jit_parse_arch(to->text, to->member, error);
}

static bool read_shard(const Assignment *to, GError **error) {
    g_auto(GStrv) numbers = g_strsplit(to->text, "/", 0);
    guint64 part = 0, count = 0;
    if (g_strv_length(numbers) != 2 ||
        !g_ascii_string_to_unsigned(numbers[1], 10, 1, MOST_SHARDS, &count, NULL) ||
        !g_ascii_string_to_unsigned(numbers[0], 10, 1, count, &part, NULL))
        return error_set(error, ERROR_INPUT,
                         "%s takes K/N, with K from 1 to N and N at most %d, not '%.40s'", to->what,
                         MOST_SHARDS, to->text);
    *(Shard *)to->member = (Shard){(unsigned)part, (unsigned)count};
    return true;
}

static bool read_distribution(const Assignment *to, GError **error) {
    for (Distribution known = DISTRIBUTION_MIXED; known <= DISTRIBUTION_NORMAL; known++)
        if (g_str_equal(to->text, distribution_name(known))) {
            *(Count *)to->member = count_of(known);
            return true;
        }
    return error_set(error, ERROR_INPUT,
                     "unknown distribution '%.40s': use bits, uniform or normal", to->text);
}

static bool read_axis(const Assignment *to, GError **error) {
    Axis axis = (Axis)((ValueList *)to->member - to->spec->axes);
    to->spec->size_ladder |= axis == AXIS_SIZES;
    return (axis == AXIS_SIZES && !*to->text) || axis_parse(axis, to->text, to->member, error);
}

#define INTO_KERNEL(reader, name)                                                                  \
    .read = (reader), .of_kernel = true, .member = offsetof(KernelKeys, name)
#define INTO(reader, name) .read = (reader), .member = offsetof(Spec, name)

// clang-format off
static const Setting settings[] = {
    {KEYS_FUNCTION, {"op", KEY_REPEATED, "NAME[,NAME...]",
     "ops or named formulas from `bench list`, or all"}, INTO(read_names, ops)},
    {KEYS_FUNCTION, {"expr", KEY_REPEATED, "[NAME:=]FORMULA",
     "a formula over x, y, z and named scalars"}, INTO(read_texts, formulas)},
    {KEYS_FUNCTION, {"ref", KEY_REPEATED, "[NAME:=]FORMULA",
     "the right answer, for each output by name (default: the formula over the reals)"},
     INTO(read_texts, references)},
    {KEYS_FUNCTION, {"arg", KEY_REPEATED, "NAME[:DTYPE]",
     "add an input array, or give an input, output or scalar its own type"},
     INTO(read_texts, arrays)},
    {KEYS_FUNCTION, {"scalar", KEY_REPEATED, "NAME=VALUE",
     "the value of a named scalar"}, INTO(read_texts, scalars)},
    {KEYS_FUNCTION, {"dtype", KEY_REPEATED, "LIST",
     "f32 (default), f64, f16, bf16, e4m3, i32 and so on"}, INTO(read_names, dtypes)},
    {KEYS_FUNCTION, {"out-dtype", KEY_VALUE, "DTYPE",
     "the format of the result, to measure a conversion"}, INTO(read_format, out_dtype)},
    {KEYS_FUNCTION, {"overflow", KEY_VALUE, "saturate|ieee",
     "past a narrow type's largest value: that value, or infinity or NaN"},
     INTO(read_overflow, mode.overflow)},
    {KEYS_FUNCTION, {"ftz", KEY_SWITCH, NULL,
     "flush f32 subnormals to zero"}, INTO(read_switch, mode.ftz)},

    {KEYS_CODE, {"impl", KEY_REPEATED, "FILE[:SYMBOL]",
     "your own code: a scalar function (.c, .cu, .cl, .ll, .bc, .so) or a whole kernel (.cu, .ptx)"},
     INTO(read_implementation, implementations)},
    {KEYS_CODE, {"include", KEY_REPEATED, "DIR",
     "or -I DIR: a folder of headers, for a .c or .cu file"}, INTO(read_folders, include_folders)},
    {KEYS_CODE, {"define", KEY_REPEATED, "NAME[=VALUE]",
     "or -D NAME[=VALUE]: a macro, for a .c or .cu file"}, INTO(read_macros, defines)},
    {KEYS_CODE, {"args", KEY_REPEATED, "LIST",
     "a whole kernel's parameters, such as x,y,out,n,a (default: inputs, outputs, count)"},
     INTO_KERNEL(read_text, args)},
    {KEYS_CODE, {"per-block", KEY_REPEATED, "N",
     "the elements that a block of it takes (default: found by trying one)"},
     INTO_KERNEL(read_count, per_block), 1, USER_KERNEL_MAX_PER_BLOCK},
    {KEYS_CODE, {"multiple", KEY_REPEATED, "N",
     "it is only given counts that N divides"},
     INTO_KERNEL(read_count, multiple), 1, USER_KERNEL_MAX_MULTIPLE},
    {KEYS_CODE, {"count", KEY_REPEATED, "N",
     "it was built for exactly N elements"},
     INTO_KERNEL(read_count, count), 1, USER_KERNEL_MAX_COUNT},
    {KEYS_CODE, {"round-each", KEY_SWITCH, NULL,
     "round narrow types after each operation, not once"}, INTO(read_switch, mode.round_each)},
    {KEYS_CODE, {"fmad", KEY_SWITCH, NULL,
     "fuse products and sums: as nvcc does in a .cu file, and elsewhere as LLVM does"}, INTO(read_switch, mode.fmad)},
    {KEYS_CODE, {"approx-div", KEY_SWITCH, NULL,
     "approximate f32 division"}, INTO(read_switch, mode.approx_div)},
    {KEYS_CODE, {"approx-sqrt", KEY_SWITCH, NULL,
     "approximate f32 square root"}, INTO(read_switch, mode.approx_sqrt)},
    {KEYS_CODE, {"fast-math", KEY_SWITCH, NULL,
     "--ftz, --fmad, --approx-div, --approx-sqrt and the fast intrinsics"},
     INTO(read_switch, mode.fast_math)},
    {KEYS_CODE, {"arch", KEY_VALUE, "sm_NN",
     "the architecture (default: the GPU's own, or sm_90)"}, INTO(read_arch, arch)},
    {KEYS_CODE, {"libdevice", KEY_VALUE, "FILE",
     "the library under test (default: the installed one)"}, INTO(read_text, libdevice)},
    {KEYS_CODE, {"library", KEY_REPEATED, "FILE[:PATTERN]",
     "take the ops from this shared library or bitcode; PATTERN is like Sleef_{op}{f}_u10"},
     INTO(read_texts, libraries)},

    {KEYS_WHERE, {"device", KEY_VALUE, "auto|cpu|cuda[:N]|opencl[:N]",
     "default auto: a GPU if one works, else the CPU"}, INTO(read_text, device)},
    {KEYS_WHERE, {"jobs", KEY_VALUE, "N",
     "host threads (default: all cores)"}, INTO(read_count, jobs), 1, MOST_JOBS},
    {KEYS_WHERE, {"shard", KEY_VALUE, "K/N",
     "only part K of N of the cases, counting from 1"}, INTO(read_shard, shard)},
    {KEYS_WHERE, {"timeout", KEY_VALUE, "SECONDS",
     "give up on a kernel that runs longer (default 60)"}, INTO(read_number, timeout), 0.01, 1e6},

    {KEYS_INPUTS, {"exhaustive", KEY_SWITCH, NULL,
     "every input, up to 2^40 of them"}, INTO(read_switch, exhaustive)},
    {KEYS_INPUTS, {"samples", KEY_VALUE, "N",
     "this many seeded inputs, such as 1000, 1e6, 16M or 2^30"},
     INTO(read_count, samples), 1, SPEC_MOST_SAMPLES},
    {KEYS_INPUTS, {"seed", KEY_VALUE, "N",
     "the seed of the samples (default 1)"}, INTO(read_count, seed), 0, INFINITY},
    {KEYS_INPUTS, {"range", KEY_REPEATED, "[ARG=]LO:HI",
     "only these values, ends included, for x, y or z, or else for every argument"},
     INTO(read_texts, ranges)},
    {KEYS_INPUTS, {"dist", KEY_VALUE, "bits|uniform|normal",
     "how samples are drawn (default: edge values, every exponent and everyday values)"},
     INTO(read_distribution, distribution)},

    {KEYS_LIMITS, {"bounds", KEY_VALUE, "cuda|opencl|none|FILE",
     "published or your own bounds (default cuda, for catalog ops in the default mode)"},
     INTO(read_text, bounds)},
    {KEYS_LIMITS, {"max-ulp", KEY_VALUE, "N",
     "the largest error allowed, in ULP"}, INTO(read_number, max_ulp), 0, INFINITY},
    {KEYS_LIMITS, {"max-bias", KEY_VALUE, "N",
     "the largest mean error allowed, in ULP, toward zero or away from it"},
     INTO(read_number, max_bias), 0, DBL_MAX},
    {KEYS_LIMITS, {"require", KEY_REPEATED, "range,monotonic",
     "fail on results outside the function's range, or that go the wrong way"},
     INTO(read_names, required)},
    {KEYS_LIMITS, {"atol", KEY_VALUE, "N",
     "an absolute error allowed; an input within any limit passes"},
     INTO(read_number, atol), 0, DBL_MAX},
    {KEYS_LIMITS, {"rtol", KEY_VALUE, "N",
     "a relative error allowed"}, INTO(read_number, rtol), 0, DBL_MAX},

    {KEYS_LAUNCH, {"sizes", KEY_OPTIONAL_VALUE, "LIST",
     "elements to time; bare, a ladder from 2^10 up"}, INTO(read_axis, axes[AXIS_SIZES])},
    {KEYS_LAUNCH, {"blocks", KEY_VALUE, "LIST",
     "threads in a block, 1 to 1024"}, INTO(read_axis, axes[AXIS_BLOCKS])},
    {KEYS_LAUNCH, {"widths", KEY_VALUE, "LIST",
     "elements a thread takes at a time: 1, 2, 4 ... 64"}, INTO(read_axis, axes[AXIS_WIDTHS])},
    {KEYS_LAUNCH, {"groups", KEY_VALUE, "LIST",
     "blocks in a fixed grid whose threads loop; 0 covers the array"},
     INTO(read_axis, axes[AXIS_GROUPS])},
    {KEYS_LAUNCH, {"fetch", KEY_VALUE, "LIST",
     "strided (neighbouring threads, neighbouring data), contiguous"},
     INTO(read_axis, axes[AXIS_FETCH])},
    {KEYS_LAUNCH, {"tail", KEY_VALUE, "LIST",
     "mask, or fallback to scalars if the width does not divide"},
     INTO(read_axis, axes[AXIS_TAIL])},
    {KEYS_LAUNCH, {"load", KEY_VALUE, "LIST",
     "plain, or predicated: guarded, with a fill value and no branch"},
     INTO(read_axis, axes[AXIS_LOAD])},
    {KEYS_LAUNCH, {"stride", KEY_REPEATED, "[ARG=]N",
     "take every Nth element of x, y, z, out, or of all"}, INTO(read_texts, strides)},
    {KEYS_LAUNCH, {"offset", KEY_REPEATED, "[ARG=]N",
     "start at element N of x, y, z, out, or of all"}, INTO(read_texts, offsets)},
    {KEYS_LAUNCH, {"in-place", KEY_SWITCH, NULL,
     "write the results over the last argument"}, INTO(read_switch, in_place)},
    {KEYS_LAUNCH, {"scalar-in-memory", KEY_SWITCH, NULL,
     "read scalars from device memory, not by value"}, INTO(read_switch, scalar_in_memory)},

    {KEYS_SCREEN, {"no-screen", KEY_SWITCH, NULL,
     "score every input with MPFR: far slower, with the same figures"},
     INTO(read_switch, no_screen)},

    {KEYS_SEARCH, {"seconds", KEY_VALUE, "N",
     "how long to search each case (default 10)"}, INTO(read_number, seconds), 0.01, MOST_SECONDS},
    {KEYS_SEARCH, {"fresh", KEY_SWITCH, NULL,
     "do not start from the hardest known inputs"}, INTO(read_switch, fresh)},
    {KEYS_SEARCH, {"trace", KEY_SWITCH, NULL,
     "list each new worst input, and where the time went"}, INTO(read_switch, trace)},

    {KEYS_GATE, {"exact", KEY_SWITCH, NULL,
     "fail on any changed output, even a better one"}, INTO(read_switch, exact)},
    {KEYS_GATE, {"allow-ulp", KEY_VALUE, "N",
     "let the maximum error grow by N ULP (default 0)"},
     INTO(read_number, slack[SLACK_ULP]), 0, INFINITY},
    {KEYS_GATE, {"allow-abs", KEY_VALUE, "N",
     "the same for the absolute error of a case with --atol"},
     INTO(read_number, slack[SLACK_ABSOLUTE]), 0, INFINITY},
    {KEYS_GATE, {"allow-binade", KEY_VALUE, "N",
     "let a binade's maximum grow by N ULP (default 1)"},
     INTO(read_number, slack[SLACK_BINADE]), 0, INFINITY},
    {KEYS_GATE, {"allow-misrounded", KEY_VALUE, "PERCENT",
     "let the misrounded count grow (default 1)"},
     INTO(read_percent, slack[SLACK_MISROUNDED]), 0, INFINITY},
    {KEYS_GATE, {"allow-slowdown", KEY_VALUE, "PERCENT",
     "let GPU timings grow (default 5)"}, INTO(read_percent, slack[SLACK_SLOWDOWN]), 0, INFINITY},
    {KEYS_GATE, {"rules", KEY_VALUE, "FILE",
     "thresholds by case, and accepted changes with their reasons"}, INTO(read_text, rules)},
};
// clang-format on

Spec *spec_new(void) {
    Spec *spec = g_new0(Spec, 1);
    spec->memory = g_ptr_array_new_with_free_func(g_free);
    return spec;
}

void spec_free(Spec *spec) {
    if (spec)
        g_ptr_array_unref(spec->memory);
    g_free(spec);
}

const Key *spec_key(size_t index, KeyGroup *group) {
    if (index >= G_N_ELEMENTS(settings))
        return NULL;
    *group = settings[index].group;
    return &settings[index].key;
}

static const Setting *find_setting(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (g_str_equal(settings[i].key.name, name))
            return &settings[i];
    return NULL;
}

bool spec_has_key(const char *name) {
    return find_setting(name) != NULL;
}

static bool refuse_key(const char *name, GError **error) {
    const char *names[G_N_ELEMENTS(settings) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        names[i] = settings[i].key.name;
    const char *nearest = nearest_name(name, names);
    if (nearest)
        return error_set(error, ERROR_INPUT, "unknown key --%.60s; did you mean --%s?", name,
                         nearest);
    return error_set(error, ERROR_INPUT, "unknown key --%.60s", name);
}

static KernelKeys *present_kernel_keys(Spec *spec) {
    if (!spec->kernel_keys || spec->keyed >= spec->kernel_key_count) {
        KernelKeys *more = keep(spec, g_new0(KernelKeys, 2 * spec->keyed + KEYS_OF_FIRST));
        for (size_t i = 0; spec->kernel_keys && i < spec->kernel_key_count; i++)
            more[i] = spec->kernel_keys[i];
        spec->kernel_keys = more;
        spec->kernel_key_count = 2 * spec->keyed + KEYS_OF_FIRST;
    }
    return &spec->kernel_keys[spec->keyed];
}

// Of a member of KernelKeys.
static bool is_given(const Setting *setting, const void *member) {
    return setting->read == read_text ? *(const char *const *)member != NULL
                                      : ((const Count *)member)->known;
}

void spec_note_rival(Spec *spec) {
    spec->keyed = KEYS_OF_RIVAL;
}

// The value of one key for the implementation whose keys are at `own`, or NULL.
static const void *find_kernel_key(const Spec *spec, const Setting *setting, size_t own) {
    const void *last = NULL, *applying = NULL;
    int times = 0;
    for (size_t i = 0; spec->kernel_keys && i < spec->kernel_key_count; i++) {
        const void *member = (const char *)&spec->kernel_keys[i] + setting->member;
        if (!is_given(setting, member))
            continue;
        times++;
        last = member;
        applying = i == KEYS_BEFORE_ANY || i == own ? member : applying;
    }
    return times == 1 ? last : applying;
}

KernelKeys spec_kernel_keys(const Spec *spec, int index) {
    KernelKeys keys = {0};
    for (const Setting *setting = settings; setting < settings + G_N_ELEMENTS(settings);
         setting++) {
        const void *value = setting->of_kernel
                                ? find_kernel_key(spec, setting, KEYS_OF_FIRST + (size_t)index)
                                : NULL;
        if (value)
            memcpy((char *)&keys + setting->member, value,
                   setting->read == read_text ? sizeof(char *) : sizeof(Count));
    }
    return keys;
}

bool spec_set(Spec *spec, const char *key, const char *value, GError **error) {
    const Setting *setting = find_setting(key);
    bool has_value = value && *value;
    if (!setting)
        return refuse_key(key, error);
    if (has_value && setting->key.kind == KEY_SWITCH)
        return error_set(error, ERROR_INPUT, "--%s takes no value", key);
    if (!has_value && setting->key.kind != KEY_SWITCH && setting->key.kind != KEY_OPTIONAL_VALUE)
        return error_set(error, ERROR_INPUT, "--%s needs a value: %s", key,
                         setting->key.value_name);
    g_autofree char *what = g_strconcat("--", key, NULL);
    char *member =
        (setting->of_kernel ? (char *)present_kernel_keys(spec) : (char *)spec) + setting->member;
    if (setting->of_kernel && is_given(setting, member))
        return error_set(error, ERROR_INPUT, "--%s is given twice for one kernel", key);
    return setting->read(&(Assignment){.spec = spec,
                                       .setting = setting,
                                       .what = what,
                                       .text = keep(spec, g_strdup(has_value ? value : "")),
                                       .member = member},
                         error);
}
