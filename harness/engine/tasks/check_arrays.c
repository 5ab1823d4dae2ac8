// The inputs and results that a program has in its memory.
#include "harness/engine/tasks/check.h"

#include "harness/results/typed_names.h"

#include <string.h>

typedef struct TypedArray {
    const ulp_array *array;
    const Format *format;
} TypedArray;

typedef struct ArraySource {
    CheckSource source;
    TypedArray got, arguments[MAX_ARGUMENTS];
    int argument_count;
} ArraySource;

static uint64_t element(const TypedArray *typed, uint64_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)typed->array->data + (ptrdiff_t)index * typed->array->stride,
           format_bytes(typed->format));
    return format_from_element(typed->format, GUINT64_FROM_LE(bits));
}

static const TypedArray *find_argument(const ArraySource *arrays, const char *name) {
    for (int i = 0; i < arrays->argument_count; i++)
        if (g_str_equal(arrays->arguments[i].array->name, name))
            return &arrays->arguments[i];
    return NULL;
}

static bool scan_arrays(CheckSource *source, const Subject *subject, SampleVisitor *visit,
                        void *data, GError **error) {
    const ArraySource *arrays = (const ArraySource *)source;
    const TypedArray *columns[MAX_ARGUMENTS];
    for (int i = 0; i < subject->arity; i++) {
        const char *name = formula_argument_name(subject->argument_names, i);
        columns[i] = find_argument(arrays, name);
        if (!columns[i])
            return error_set(error, ERROR_INPUT, "the reference needs an array called %s", name);
    }
    for (uint64_t index = 0; index < source->count; index++) {
        Sample sample = {.got = element(&arrays->got, index)};
        for (int i = 0; i < subject->arity; i++)
            sample.arguments[i] = element(columns[i], index);
        if (!visit(data, &sample, NULL, error))
            return false;
    }
    return true;
}

static bool add_array(ArraySource *arrays, const ulp_array *array, GError **error) {
    if (!array->name || !array->dtype || !array->data)
        return error_set(error, ERROR_INPUT, "an array needs a name, a dtype and its data");
    TypedArray typed = {array, spec_find_format(array->dtype, error)};
    bool is_got = g_str_equal(array->name, "got");
    if (!typed.format)
        return false;
    if (!typed_name_is_valid(array->name))
        return error_set(error, ERROR_INPUT, "'%.40s' cannot name an array", array->name);
    if (is_got ? arrays->got.array != NULL : find_argument(arrays, array->name) != NULL)
        return error_set(error, ERROR_INPUT, "two arrays are called %.40s", array->name);
    if (!is_got && arrays->argument_count == MAX_ARGUMENTS)
        return error_set(error, ERROR_INPUT, "give at most %d arrays besides the results",
                         MAX_ARGUMENTS);
    *(is_got ? &arrays->got : &arrays->arguments[arrays->argument_count++]) = typed;
    return true;
}

static bool add_arrays(ArraySource *arrays, const ulp_array *given, size_t count, const Spec *spec,
                       GError **error) {
    if (arrays->source.count == 0)
        return error_set(error, ERROR_INPUT, "there are no results to score");
    if (spec->dtypes.count || spec->out_dtype)
        return error_set(error, ERROR_INPUT, "the arrays have their own types, so give no dtype");
    for (size_t i = 0; given && i < count; i++)
        if (!add_array(arrays, &given[i], error))
            return false;
    return (arrays->got.array && arrays->argument_count > 0) ||
           error_set(error, ERROR_INPUT, "give the results as got, and their inputs or want");
}

CheckSource *check_arrays_open(const ulp_array *given, size_t array_count, size_t count,
                               const Spec *spec, GError **error) {
    g_autofree ArraySource *arrays = g_new0(ArraySource, 1);
    arrays->source = (CheckSource){.scan = scan_arrays, .count = count};
    if (!add_arrays(arrays, given, array_count, spec, error))
        return NULL;
    CheckSource *source = &arrays->source;
    source->dtype = arrays->arguments[0].format;
    source->out_dtype = arrays->got.format;
    for (int i = 0, named = 0; i < arrays->argument_count; i++) {
        const TypedArray *typed = &arrays->arguments[i];
        if (g_str_equal(typed->array->name, "want"))
            source->want = typed->format;
        else
            source->arguments[named++] =
                g_strconcat(typed->array->name, ":", typed->format->name, NULL);
    }
    return (CheckSource *)g_steal_pointer(&arrays);
}
