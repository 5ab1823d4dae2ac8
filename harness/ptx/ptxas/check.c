// What ptxas refuses. The tables cover the instructions that the CPU device runs, and were compared
// with ptxas 13.0 form by form.
//
// A pattern is a list of conditions that must all hold. The first lists opcodes, and each of the
// others modifiers or types, of which the instruction must have one, or none if the list starts
// with "!". A type written ">f32" must come first, as that of the result does, and one written
// "<f32" last.
#include "harness/ptx/ptxas.h"

#include <string.h>

enum { MAX_CONDITIONS = 5 };

typedef const char *Pattern[MAX_CONDITIONS];

#define ROUNDING "rn rz rm rp"
#define INTEGRAL "rni rzi rmi rpi"
#define HALF "f16 f16x2"
#define BFLOAT "bf16 bf16x2"
#define ARITHMETIC "add sub mul fma mad div sqrt neg abs min max set setp"
#define FROM_INTEGER "<u8 <s8 <u16 <s16 <u32 <s32 <u64 <s64"
#define TO_FLOAT ">f16 >bf16 >f32 >f64"
#define FP8 "e4m3x2 e5m2x2"
#define BELOW_FP8 "e3m2x2 e2m3x2 e2m1x2"
#define SCOPE "cta cluster gpu sys"
#define ORDER "relaxed acquire release"
#define CACHING "ca cg cs lu cv wb wt"

static const struct {
    Pattern pattern;
    const char *reason;
} MISTAKES[] = {
    {{ARITHMETIC, "ftz", "f64 " BFLOAT}, ".ftz does not go with this type"},
    {{"add sub mul fma mad", "sat", "f64 f32x2 >bf16 bf16x2"}, ".sat does not go with this type"},
    {{"fma", "relu", "sat f32 f64 f32x2"}, ".relu takes a 16-bit type and no .sat"},
    {{"neg", "f32x2"}, "it does not take this type"},
    {{"sub mad", "cc", "u16 s16"}, ".cc does not go with this type"},
    {{"rcp", "full"}, "only div takes .full"},
    {{"min max", "NaN xorsign abs", "f64"}, "f64 takes no modifier"},
    {{"min max", "xorsign", "!abs"}, ".xorsign needs .abs"},
    {{"min max", "abs", "!xorsign three"}, ".abs needs .xorsign"},
    {{"min max", "three", "xorsign f64 " HALF " " BFLOAT}, "too many operands"},
    {{"set setp", "lo ls hi hs", "<s16 <s32 <s64"}, "this comparison does not go with the type"},
    {{"set setp", "<b16 <b32 <b64", "lt le gt ge lo ls hi hs"}, "bits can only be equal or not"},
    {{"set", ">u16 >s16", "!<f16 <bf16"}, "these types do not go together"},
    {{"set", ">f32 >bf16x2", "<f16 <f16x2"}, "these types do not go together"},
    {{"set", ">f32 >f16 >f16x2", "<bf16 <bf16x2"}, "these types do not go together"},

    {{"cvt", TO_FLOAT, FROM_INTEGER, "!" ROUNDING}, "it needs a rounding modifier"},
    {{"cvt", ">f16 >bf16 >f16x2 >bf16x2", "!<f16 <bf16", "!" ROUNDING " rs"},
     "it needs a rounding modifier"},
    {{"cvt", ">f32", "<f64", "!" ROUNDING}, "it needs a rounding modifier"},
    {{"cvt", ROUNDING, ">f32 >f64", "<f16 <f32"}, "it is exact and takes no rounding modifier"},
    {{"cvt", ROUNDING, "same"}, "it is exact and takes no rounding modifier"},
    {{"cvt", INTEGRAL, TO_FLOAT, "!same"}, "only a conversion within a type rounds to an integer"},
    {{"cvt", "ftz", "!f32"}, ".ftz needs an f32"},
    {{"cvt", "sat", "bf16"}, ".sat does not go with bf16"},
    {{"cvt", "sat", "widens"}, "every value fits, so it takes no .sat"},
    {{"cvt", "bf16", "u8 s8"}, "these types do not go together"},
    {{"cvt", "rna", "relu"}, ".relu does not go with .rna"},

    {{"ld st", ORDER, "!" SCOPE}, "an order needs a scope"},
    {{"ld st", SCOPE, "!" ORDER}, "a scope needs an order"},
    {{"ld st", ORDER " volatile", "const nc " CACHING}, "these modifiers do not go together"},
    {{"ld st", ORDER, "local"}, "these modifiers do not go together"},
    {{"ld st", "L1::", "shared local const volatile " CACHING},
     "these modifiers do not go together"},
    {{"ld st", "L2::", "shared local const"}, "these modifiers do not go together"},
    {{"ld", "nc", "!global"}, ".nc needs .global"},
    {{"ld", "nc", "weak"}, "these modifiers do not go together"},
    {{"ld", "release acq_rel"}, "a load cannot release"},
    {{"st", "acquire acq_rel L2::64B L2::128B L2::256B"}, "only a load takes this modifier"},
    {{"atom red", "add min max inc dec", "b32 b64"}, "this operation does not take bits"},
    {{"atom red", "and or xor exch cas", "u32 s32 u64 s64"}, "this operation takes only bits"},
    {{"atom red", "inc dec", "s32 u64 s64"}, "this operation takes only u32"},
    {{"atom red", "add", "s64"}, "it does not take this type"},

    {{"shf", "!l r"}, "it needs .l or .r"},
    {{"shf szext bmsk", "!wrap clamp"}, "it needs .wrap or .clamp"},
    {{"membar griddepcontrol bar barrier", "bare"}, "it needs a modifier"},
    {{"bar barrier", "red", "!popc and or"}, "it needs an operation"},
    {{"shfl vote redux", "sync", "!up down bfly idx all any uni ballot add min max and or xor"},
     "it needs a mode"},
    {{"redux ldmatrix stmatrix", "!sync"}, "it needs .sync"},
    {{"ldmatrix stmatrix", "!aligned"}, "it needs .aligned"},
    {{"ldmatrix stmatrix", "!x1 x2 x4"}, "it needs .x1, .x2 or .x4"},
    {{"ldmatrix stmatrix", "b16", "!m8n8"}, "it needs .m8n8"},
};

// An instruction may have one modifier of each of these groups.
static const char *const RIVALS[] = {
    (ROUNDING " " INTEGRAL " rna rs approx full"),
    "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan wide",
    "finite infinite number notanumber normal subnormal",
    ("weak volatile " ORDER),
    "v2 v4 v8",
    "wrap clamp",
};

#define CHECKED_FOR_RIVALS ARITHMETIC " rcp rsqrt ex2 lg2 sin cos tanh cvt testp ld st shf"

// Versions are in tenths. A target with "a" or "f" after its number has features that later ones
// lack.
static const struct {
    Pattern pattern;
    int target, version;
    bool needs_suffix;
} FEATURES[] = {
    {{"lop3"}, 50, 43, false},
    {{"add sub addc subc mad madc", "cc", "u64 s64"}, 20, 43, false},
    {{"add sub mul fma set setp", HALF}, 53, 42, false},
    {{"neg", HALF}, 53, 60, false},
    {{"abs", HALF}, 53, 65, false},
    {{"set", "<f16 <f16x2", ">u16 >s16 >u32 >s32"}, 53, 65, false},
    {{"atom red", "f64"}, 60, 50, false},
    {{"shfl vote barrier", "sync"}, 30, 60, false},
    {{"bar", "warp"}, 30, 60, false},
    {{"activemask"}, 30, 62, false},
    {{"bar barrier ld st", "cta", "!" ORDER}, 20, 78, false},
    {{"ld st atom red cvta", "shared::cta"}, 30, 78, false},
    {{"fence"}, 70, 60, false},
    {{"ld st atom red", "weak " ORDER}, 70, 60, false},
    {{"nanosleep"}, 70, 62, false},
    {{"ld st", "L1::"}, 70, 74, false},
    {{"bmsk szext"}, 70, 76, false},
    {{"cvt", "satfinite", "!" FP8}, 70, 81, false},
    {{"ldmatrix"}, 75, 65, false},
    {{"tanh"}, 75, 70, false},
    {{"ex2", HALF}, 75, 70, false},
    {{"ld", "L2::"}, 75, 74, false},
    {{"fma neg abs min max cvt", BFLOAT}, 80, 70, false},
    {{"min max", "NaN " HALF}, 80, 70, false},
    {{"fma cvt", "relu tf32"}, 80, 70, false},
    {{"cvt", "f16x2"}, 80, 70, false},
    {{"redux"}, 80, 70, false},
    {{"cvt", "<bf16"}, 80, 71, false},
    {{"createpolicy applypriority"}, 80, 74, false},
    {{"ld st", "L2::cache_hint L2::256B"}, 80, 74, false},
    {{"min max", "xorsign"}, 86, 72, false},
    {{"cvt", FP8}, 89, 78, false},
    {{"add sub mul set setp ex2 tanh", BFLOAT}, 90, 78, false},
    {{"cvt", "bf16", "!f32"}, 90, 78, false},
    {{"cvt", "<bf16", "ftz"}, 90, 78, false},
    {{"cvt", "tf32", "!rna"}, 90, 78, false},
    {{"ld st atom red fence", "cluster"}, 90, 78, false},
    {{"griddepcontrol stmatrix"}, 90, 78, false},
    {{"add min max", "u16x2 s16x2 relu"}, 90, 80, false},
    {{"add sub mul fma", "f32x2"}, 100, 86, false},
    {{"add sub fma", ">f32", "<f16 <bf16"}, 100, 86, false},
    {{"cvt", "tf32", "satfinite", "!rna"}, 100, 86, false},
    {{"cvt", "ue8m0x2 " BELOW_FP8}, 100, 86, true},
    {{"min max", "three"}, 100, 88, false},
    {{"ld st", "v8"}, 100, 88, false},
    {{"ld st", "v4", "b64 u64 s64 f64"}, 100, 88, false},
    {{"cvt", FP8 " e3m2x2 e2m3x2 e2m1x2", "<bf16x2"}, 100, 91, true},
    {{"cvt", "e3m2x2 e2m3x2", "<f16x2"}, 100, 91, true},
};

// Each target, with the version that first had it.
static const struct {
    int target, version;
} TARGETS[] = {{20, 20},  {21, 20},  {30, 30},  {32, 40},  {35, 31},  {37, 41}, {50, 40},
               {52, 41},  {53, 42},  {60, 50},  {61, 50},  {62, 50},  {70, 51}, {72, 61},
               {75, 63},  {80, 70},  {86, 71},  {87, 74},  {88, 73},  {89, 78}, {90, 78},
               {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88}};

// The last minor version of each major one. 9 is the current one, and may yet have any.
static const int LAST_MINORS[] = {-1, -1, 3, 2, 3, 1, 5, 8, 8, 9};

typedef struct Header {
    int version, target;
    bool has_suffix;
} Header;

// Besides modifiers and types, a pattern may name these facts.
static bool has_trait(const PtxInstruction *instruction, const char *words) {
    const PtxType *to = instruction->types[0],
                  *from = instruction->type_count == 2 ? instruction->types[1] : NULL;
    bool widens = from && !ptx_is_float(to) && !ptx_is_float(from) &&
                  (to->kind == from->kind ? to->bits >= from->bits
                                          : to->kind == PTX_SIGNED && to->bits > from->bits);
    return (from && to == from && ptx_is_listed("same", words)) ||
           (widens && ptx_is_listed("widens", words)) ||
           (instruction->operand_count == 4 && ptx_is_listed("three", words)) ||
           (!instruction->modifier_count && ptx_is_listed("bare", words));
}

static bool has_one_of(const PtxInstruction *instruction, const char *words) {
    for (size_t i = 0; i < instruction->type_count; i++) {
        const char *name = instruction->types[i]->name;
        g_autofree char *first = g_strconcat(">", name, NULL), *last = g_strconcat("<", name, NULL);
        if (ptx_is_listed(name, words) || (i == 0 && ptx_is_listed(first, words)) ||
            (i + 1 == instruction->type_count && ptx_is_listed(last, words)))
            return true;
    }
    return ptx_modifier_among(instruction, words) || has_trait(instruction, words);
}

static bool matches(const PtxInstruction *instruction, const Pattern pattern) {
    bool holds = ptx_is(instruction, pattern[0]);
    for (size_t i = 1; holds && i < MAX_CONDITIONS && pattern[i]; i++) {
        bool is_negated = pattern[i][0] == '!';
        holds = has_one_of(instruction, pattern[i] + is_negated) != is_negated;
    }
    return holds;
}

static bool are_rivals(const char *one, const char *other) {
    for (size_t i = 0; i < G_N_ELEMENTS(RIVALS); i++)
        if (ptx_is_listed(one, RIVALS[i]) && ptx_is_listed(other, RIVALS[i]))
            return true;
    return g_str_equal(one, other);
}

// NULL if ptxas takes it. The caller frees it.
static char *find_fault(const PtxInstruction *instruction, const Header *header) {
    const char *const *modifiers = instruction->modifiers;
    for (size_t i = 0; i < instruction->modifier_count && ptx_is(instruction, CHECKED_FOR_RIVALS);
         i++)
        for (size_t j = 0; j < i; j++)
            if (are_rivals(modifiers[j], modifiers[i]))
                return g_strdup_printf("it cannot have both .%.20s and .%.20s", modifiers[j],
                                       modifiers[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(MISTAKES); i++)
        if (matches(instruction, MISTAKES[i].pattern))
            return g_strdup(MISTAKES[i].reason);
    if (header->target >= 70 && header->version >= 64 &&
        matches(instruction, (Pattern){"shfl vote", "!sync"}))
        return g_strdup("it needs .sync");
    if (header->target == 89 && header->version < 81 && matches(instruction, (Pattern){"cvt", FP8}))
        return g_strdup("on sm_89 it needs .version 8.1 or later");
    for (size_t i = G_N_ELEMENTS(FEATURES); i-- > 0;) {
        int target = FEATURES[i].target, version = FEATURES[i].version;
        bool is_met = header->target >= target && header->version >= version &&
                      (header->has_suffix || !FEATURES[i].needs_suffix);
        if (!is_met && matches(instruction, FEATURES[i].pattern))
            return g_strdup_printf("it needs .target sm_%d%s and .version %d.%d, or later ones",
                                   target, FEATURES[i].needs_suffix ? "a" : "", version / 10,
                                   version % 10);
    }
    return NULL;
}

// 0 for a target that does not exist.
static int first_version(const char *target, Header *header) {
    if (!g_str_has_prefix(target, "sm_") && !g_str_has_prefix(target, "compute_"))
        return 0;
    char *suffix;
    guint64 number = g_ascii_strtoull(strchr(target, '_') + 1, &suffix, 10);
    header->has_suffix = *suffix;
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        if (number != (guint64)TARGETS[i].target)
            continue;
        header->target = TARGETS[i].target;
        int version = TARGETS[i].version;
        return !*suffix                                    ? version
               : g_str_equal(suffix, "a") && number >= 90  ? MAX(version, 80)
               : g_str_equal(suffix, "f") && number >= 100 ? MAX(version, 88)
                                                           : 0;
    }
    return 0;
}

static bool read_header(const PtxModule *module, Header *header, GError **error) {
    const char *text = module->version;
    int major = g_ascii_digit_value(text[0]);
    int minor =
        major >= 0 && text[1] == '.' && strlen(text) == 3 ? g_ascii_digit_value(text[2]) : -1;
    header->version = 10 * major + minor;
    int needed = first_version(module->target, header);
    if (minor < 0 || minor > LAST_MINORS[major])
        return error_set(error, ERROR_INPUT, "the PTX has .version %.20s, which is unknown", text);
    if (!needed)
        ptx_error(error, module->target_line, "the target '%.60s' is unknown", module->target);
    else if (header->version < needed)
        ptx_error(error, module->target_line, "%s needs .version %d.%d or later", module->target,
                  needed / 10, needed % 10);
    return needed && header->version >= needed;
}

bool ptxas_check(const PtxModule *module, GError **error) {
    Header header = {0};
    if (!read_header(module, &header, error))
        return false;
    // Equal names are one string, and only min and max depend on more than the name.
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < module->functions->len; i++) {
        const GPtrArray *instructions =
            ((const PtxFunction *)module->functions->pdata[i])->instructions;
        for (size_t j = 0; j < instructions->len; j++) {
            const PtxInstruction *instruction = instructions->pdata[j];
            if (!g_hash_table_add(seen, (void *)instruction->name) &&
                !ptx_is(instruction, "min max"))
                continue;
            g_autofree char *fault = find_fault(instruction, &header);
            if (fault) {
                ptx_error(error, instruction->line, "%.80s is not valid PTX: %s", instruction->name,
                          fault);
                return false;
            }
        }
    }
    return true;
}
