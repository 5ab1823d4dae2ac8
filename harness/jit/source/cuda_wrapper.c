// Writes the CUDA source that calls a user's scalar function. It has one overload of `call` for
// each signature. One exists only if the function can be cast to exactly that signature, so no
// argument is ever converted behind our back, and the rank of its first parameter says which wins.
#include "harness/jit/source/cuda.h"

#include <stdlib.h>
#include <string.h>

// The overload that is taken leaves this and its index in the PTX.
#define MARKER "// ulpbench signature "

// Every name has a prefix, since the user's macros are still defined here.
static const char preamble[] =
    "struct __half; struct __nv_bfloat16; struct __nv_fp8_e4m3; struct __nv_fp8_e5m2;\n"
    "struct __nv_fp8_e8m0; struct __nv_fp6_e3m2; struct __nv_fp6_e2m3; struct __nv_fp4_e2m1;\n"
    "#define ULPBENCH_INLINE __device__ __forceinline__\n"
    "namespace ulpbench_wrapper {\n"
    "typedef unsigned long long UlpBits;\n"
    "template <int UlpN> struct UlpRank : UlpRank<UlpN - 1> {};\n"
    "template <> struct UlpRank<0> {};\n"
    "template <class UlpT> ULPBENCH_INLINE UlpT ulp_from(UlpBits ulp_b) {\n"
    "    UlpT ulp_v; memcpy(&ulp_v, &ulp_b, sizeof ulp_v); return ulp_v; }\n"
    "template <class UlpT> ULPBENCH_INLINE UlpBits ulp_to(UlpT ulp_v) {\n"
    "    UlpBits ulp_b = 0; memcpy(&ulp_b, &ulp_v, sizeof ulp_v); return ulp_b; }\n"
    "ULPBENCH_INLINE void ulp_call(UlpRank<0>, const UlpBits *, UlpBits *) {}\n";

// The ways in which C++ may spell one signature, as a set of bits.
enum {
    STYLE_CONST_REFERENCES = 1 << 0,  // `const T &x`, and not `T x`
    STYLE_RESULT_REFERENCES = 1 << 1, // `T &result`, and not `T *result`
    STYLE_OTHER_TYPES = 1 << 2,       // `__nv_fp8_e4m3` for `unsigned char`, `long` for `long long`
    STYLES = 1 << 3,
};

// NULL if the format has only one type in CUDA.
static char *other_type(const Format *format) {
    if (!format->is_float)
        return format->width == 64 ? g_strdup(format->is_signed ? "long" : "unsigned long") : NULL;
    bool has_class = format->width <= 8 && !strstr(format->name, "fnuz");
    return has_class ? g_strdup_printf("__nv_fp%d_%s", format->width, format->name) : NULL;
}

// Adds `class NAME = TYPE` to a template's parameters. False if the style made no difference.
static bool declare_type(GString *types, char letter, int index, const Format *format, int style) {
    g_autofree char *other = style & STYLE_OTHER_TYPES ? other_type(format) : NULL;
    g_string_append_printf(types, "%sclass Ulp%c%d = %s", types->len ? ", " : "", letter, index,
                           other ? other : impl_type_name(format));
    return other;
}

// Leaves out a style that would only repeat another.
static void append_overload(GString *source, const char *symbol, const GArray *signatures,
                            guint index, int style) {
    const ScalarSignature *signature = &g_array_index(signatures, ScalarSignature, index);
    g_autoptr(GString) types = g_string_new("");
    g_autoptr(GString) parameters = g_string_new("");
    g_autoptr(GString) arguments = g_string_new("");
    g_autoptr(GString) before = g_string_new("");
    g_autoptr(GString) after = g_string_new("");
    bool has_other = false, by_reference = style & STYLE_RESULT_REFERENCES;
    for (int i = 0; i < signature->taken; i++) {
        has_other |= declare_type(types, 'P', i, signature->parameters[i], style);
        g_string_append_printf(parameters, "%sUlpP%d%s", i ? ", " : "", i,
                               style & STYLE_CONST_REFERENCES ? " const &" : "");
        g_string_append_printf(arguments, "%sulp_from<UlpP%d>(ulp_in[%d])", i ? ", " : "", i, i);
    }
    for (int i = 0; i < signature->result_count; i++) {
        has_other |= declare_type(types, 'R', i, signature->results[i], style);
        g_string_append_printf(before, "    UlpR%d ulp_%d = ulp_from<UlpR%d>(~0ull);\n", i, i, i);
        g_string_append_printf(after, "    ulp_out[%d] = ulp_to(ulp_%d);\n", i, i);
        if (i == 0 && signature->returns_first)
            continue;
        g_string_append_printf(parameters, ", UlpR%d %c", i, by_reference ? '&' : '*');
        g_string_append_printf(arguments, ", %sulp_%d", by_reference ? "" : "&", i);
    }
    if ((style & STYLE_OTHER_TYPES && !has_other) ||
        (by_reference && signature->result_count == signature->returns_first))
        return;
    g_autofree char *cast =
        g_strdup_printf("static_cast<%s (*)(%s)>(&%s)", signature->returns_first ? "UlpR0" : "void",
                        parameters->str, symbol);
    g_string_append_printf(source,
                           "template <%s, int (*)[%d] = nullptr> ULPBENCH_INLINE\n"
                           "auto ulp_call(UlpRank<%u>, const UlpBits *ulp_in, UlpBits *ulp_out) -> "
                           "decltype(%s, void()) {\n"
                           "    asm volatile(\"" MARKER "%u\");\n%s    %s%s(%s);\n%s}\n",
                           types->str, style + 1, signatures->len - index, cast, index, before->str,
                           signature->returns_first ? "ulp_0 = " : "", cast, arguments->str,
                           after->str);
}

static void append_entry(GString *source, const GArray *signatures) {
    const ScalarSignature *any = &g_array_index(signatures, ScalarSignature, 0);
    bool has_several = any->result_count > 1;
    g_string_append_printf(source, "struct UlpResults { UlpBits ulp_bits[%d]; };\n",
                           any->result_count);
    g_string_append_printf(source, "extern \"C\" __device__ %s " IMPL_ENTRY "(",
                           has_several ? "UlpResults" : "UlpBits");
    for (int i = 0; i < any->parameter_count; i++)
        g_string_append_printf(source, "%sUlpBits ulp_%d", i ? ", " : "", i);
    g_string_append(source, ") {\n    const UlpBits ulp_in[] = {");
    for (int i = 0; i < any->parameter_count; i++)
        g_string_append_printf(source, "ulp_%d, ", i);
    g_string_append_printf(source,
                           "};\n    UlpResults ulp_out = {};\n"
                           "    ulp_call(UlpRank<%u>(), ulp_in, ulp_out.ulp_bits);\n"
                           "    return ulp_out%s;\n}\n}\n",
                           signatures->len, has_several ? "" : ".ulp_bits[0]");
}

char *cuda_wrapper(const char *symbol, const GArray *signatures) {
    GString *source = g_string_new(preamble);
    for (guint i = 0; i < signatures->len; i++)
        for (int style = 0; style < STYLES; style++)
            append_overload(source, symbol, signatures, i, style);
    append_entry(source, signatures);
    return g_string_free(source, FALSE);
}

const ScalarSignature *cuda_wrapped_signature(const char *ptx, const GArray *signatures) {
    const char *marker = g_strrstr(ptx, MARKER);
    size_t index = marker ? strtoul(marker + strlen(MARKER), NULL, 10) : signatures->len;
    return index < signatures->len ? &g_array_index(signatures, ScalarSignature, index) : NULL;
}
