// The types of OpenCL C, and conversions between them.
#include "harness/measure/subject/opencl/source.h"

const char *opencl_bits_type(size_t bytes) {
    return bytes == 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : "ulong";
}

const char *opencl_type(const Format *format) {
    if (format->is_float && format->width > 16)
        return format->width == 32 ? "float" : "double";
    bool drops_u = !format->is_float && format->is_signed;
    return opencl_bits_type(format->bytes) + drops_u;
}

bool opencl_check_format(const OpenclDevice *device, const Format *format, GError **error) {
    const Format *plain = format_plain(format);
    if (plain == &format_f64 && !device->has_f64)
        return error_set(error, ERROR_INPUT, "%s has no f64", device->name);
    if (plain->is_float && plain != &format_f16 && plain != &format_f32 && plain != &format_f64)
        return error_set(error, ERROR_INPUT, "OpenCL has no %s", format->name);
    if ((format->is_float && format->saturates) || format->rounding == ROUND_NEAREST_AWAY)
        return error_set(error, ERROR_INPUT, "OpenCL has no such conversion to %s", format->name);
    return true;
}

void opencl_write_load(GString *body, const char *name, const Format *format, const char *array,
                       int index) {
    g_string_append_printf(body, "%s %s = as_%s((%s)%s[%d]);\n", opencl_type(format), name,
                           opencl_type(format), opencl_bits_type(format->bytes), array, index);
}

char *opencl_conversion(const char *value, const Format *from, const Format *to) {
    static const char *const roundings[] = {[ROUND_NEAREST] = "_rte",
                                            [ROUND_TO_ZERO] = "_rtz",
                                            [ROUND_UP] = "_rtp",
                                            [ROUND_DOWN] = "_rtn"};
    const char *rounding = roundings[to->rounding];
    from = format_plain(from);
    if (from == format_plain(to))
        return g_strdup(value);
    if (!from->is_float && !to->is_float)
        return g_strdup_printf("(%s)%s", opencl_type(to), value);
    g_autofree char *wide = from == &format_f16
                                ? g_strdup_printf("vload_half(0, (const half *)&%s)", value)
                                : g_strdup(value);
    // Every integer below f16's overflow is a float, so it is rounded once.
    if (format_plain(to) == &format_f16)
        return g_strdup_printf("(vstore_half%s(%s%s, 0, (half *)&narrow), narrow)", rounding,
                               from->is_float ? "" : "(float)", wide);
    return g_strdup_printf("convert_%s%s%s(%s)", opencl_type(to), to->is_float ? "" : "_sat",
                           rounding, wide);
}

void opencl_write_result(GString *body, const Subject *subject, int index, const char *value,
                         const Format *format) {
    const Format *output = subject_output(subject, index);
    g_autofree char *converted = opencl_conversion(value, format, output);
    g_string_append_printf(body, "results[%d] = as_%s((%s)%s);\n", index,
                           opencl_bits_type(output->bytes), opencl_type(output), converted);
}
