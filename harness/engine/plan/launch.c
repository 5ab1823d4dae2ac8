#include "harness/engine/plan/launch.h"

#include "harness/results/record.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

#define MAX_SIZE ((uint64_t)1 << 40)
enum { MAX_BLOCK = 1024, MAX_SHAPES = 4096 };

static const char *const array_names[] = {"x", "y", "z", "out", NULL};

static const struct {
    const char *name;
    uint64_t least, most;
    const char *const *words; // in place of numbers
} axes[AXES] = {
    [AXIS_SIZES] = {"sizes", 1, MAX_SIZE, NULL},
    [AXIS_BLOCKS] = {"blocks", 1, MAX_BLOCK, NULL},
    [AXIS_WIDTHS] = {"widths", 1, ELEMENTWISE_MAX_WIDTH, NULL},
    [AXIS_GROUPS] = {"groups", 0, INT32_MAX, NULL},
    [AXIS_FETCH] = {"fetch", 0, 0, fetch_names},
    [AXIS_TAIL] = {"tail", 0, 0, tail_names},
    [AXIS_LOAD] = {"load", 0, 0, load_names},
};

static int find_word(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}

static bool read_item(Axis axis, const char *text, uint64_t *value, GError **error) {
    g_autofree char *flag = g_strconcat("--", axes[axis].name, NULL);
    const char *const *words = axes[axis].words;
    if (!words) {
        if (!count_parse(text, flag, axes[axis].least, axes[axis].most, value, error))
            return false;
        return axis != AXIS_WIDTHS || (*value & (*value - 1)) == 0 ||
               error_set(error, ERROR_INPUT, "--widths: %" PRIu64 " is not a power of two", *value);
    }
    if (axis == AXIS_FETCH && g_ascii_strcasecmp(text, "local") == 0)
        return error_set(
            error, ERROR_INPUT,
            "--fetch local is refused: each element is read once, so nothing is reused "
            "and shared memory could only add time; use strided or contiguous");
    int found = find_word(words, text);
    *value = found;
    return found >= 0 || error_set(error, ERROR_INPUT, "%s: '%.40s' is neither %s nor %s", flag,
                                   text, words[0], words[1]);
}

bool axis_parse(Axis axis, const char *text, ValueList *list, GError **error) {
    *list = (ValueList){0};
    g_auto(GStrv) items = g_strsplit_set(text, ", ", -1);
    for (char **item = items; *item; item++) {
        uint64_t value = 0;
        if (!**item)
            continue;
        if (!read_item(axis, *item, &value, error))
            return false;
        size_t place = 0;
        while (place < list->count && list->values[place] < value)
            place++;
        if (place < list->count && list->values[place] == value)
            continue;
        if (list->count == VALUE_LIST_CAPACITY)
            return error_set(error, ERROR_INPUT, "--%s takes at most %d values", axes[axis].name,
                             VALUE_LIST_CAPACITY);
        memmove(&list->values[place + 1], &list->values[place],
                (list->count++ - place) * sizeof value);
        list->values[place] = value;
    }
    return list->count > 0 || error_set(error, ERROR_INPUT, "--%s needs a value", axes[axis].name);
}

static ValueList geometric(uint64_t first, uint64_t last, uint64_t factor) {
    ValueList list = {0};
    for (uint64_t value = first; value <= last; value *= factor)
        list.values[list.count++] = value;
    return list;
}

// A ladder is wide; otherwise it tries one size and the shapes that usually win. The
// CPU device gets less of everything, since its timings only show that the sweep works.
static ValueList default_list(Axis axis, bool wide, bool on_gpu, const Format *format) {
    uint64_t vector = ELEMENTWISE_VECTOR_BYTES / format_bytes(format);
    switch (axis) {
    case AXIS_SIZES:
        if (wide)
            return geometric(1 << 10, on_gpu ? 1 << 28 : 1 << 20, 4);
        return (ValueList){1, {on_gpu ? 1 << 26 : 1 << 16}};
    case AXIS_BLOCKS:
        if (wide)
            return geometric(64, MAX_BLOCK, on_gpu ? 2 : 4);
        return on_gpu ? geometric(128, 512, 2) : (ValueList){1, {256}};
    case AXIS_WIDTHS:
        if (on_gpu)
            return geometric(wide ? 1 : vector, 4 * vector, 2);
        return geometric(1, 4, wide ? 2 : 4);
    default:
        return (ValueList){.count = 1};
    }
}

void launch_plan_complete(LaunchPlan *launch, bool ladder, bool on_gpu, const Format *format) {
    for (Axis axis = 0; axis < AXES; axis++)
        if (launch->axes[axis].count == 0)
            launch->axes[axis] = default_list(axis, ladder, on_gpu, format);
        else
            launch->shapes_chosen |= axis != AXIS_SIZES;
}

static bool is_used(int arity, int array) {
    return array < arity || array == LAYOUT_OUTPUT;
}

// Reads items such as 4 and x=2 into `values`. One that names an array wins over one that does not.
static bool read_views(const char *name, const char *text, uint64_t least, const Layout *layout,
                       int arity, uint64_t *values, GError **error) {
    g_autofree char *flag = g_strconcat("--", name, NULL);
    g_auto(GStrv) items = g_strsplit_set(text, ", ", -1);
    bool named[LAYOUT_ARRAYS] = {false};
    for (char **item = items; *item; item++) {
        char *equals = strchr(*item, '=');
        uint64_t value = 0;
        if (!**item)
            continue;
        if (!count_parse(equals ? equals + 1 : *item, flag, least, MAX_SIZE, &value, error))
            return false;
        if (!equals) {
            for (int array = 0; array < LAYOUT_ARRAYS; array++)
                values[array] = named[array] || !is_used(arity, array) ? values[array] : value;
            continue;
        }
        *equals = '\0';
        int array = find_word(array_names, *item);
        if (array < 0 || !is_used(arity, array))
            return error_set(error, ERROR_INPUT, "%s: '%.40s' is none of the arrays %.*sout", flag,
                             *item, 3 * arity, "x, y, z, ");
        values[array] = value;
        named[array] = true;
    }
    uint64_t *output = &values[LAYOUT_OUTPUT];
    if (layout->in_place && named[LAYOUT_OUTPUT] && *output != values[arity - 1])
        return error_set(error, ERROR_INPUT, "%s: with --in-place, out is %s", flag,
                         array_names[arity - 1]);
    *output = layout->in_place ? values[arity - 1] : *output;
    return true;
}

static size_t count_shapes(const LaunchPlan *launch) {
    size_t count = 1;
    for (Axis axis = AXIS_BLOCKS; axis < AXES; axis++)
        count *= launch->axes[axis].count;
    return count;
}

bool launch_plan_finish(LaunchPlan *launch, int arity, const char *strides, const char *offsets,
                        GError **error) {
    Layout *layout = &launch->layout;
    if (count_shapes(launch) > MAX_SHAPES)
        return error_set(error, ERROR_INPUT, "the launch flags give %zu shapes; the limit is %d",
                         count_shapes(launch), MAX_SHAPES);
    arity = MIN(arity, LAYOUT_OUTPUT);
    return read_views("stride", strides, 1, layout, arity, layout->strides, error) &&
           read_views("offset", offsets, 0, layout, arity, layout->offsets, error);
}

// Counts through the combinations with the last axis fastest.
LaunchShape *launch_plan_shapes(const LaunchPlan *launch, size_t *count) {
    const ValueList *lists = launch->axes;
    *count = count_shapes(launch);
    LaunchShape *shapes = g_new(LaunchShape, *count);
    for (size_t i = 0; i < *count; i++) {
        uint32_t chosen[AXES];
        for (size_t axis = AXIS_LOAD, rest = i; axis >= AXIS_BLOCKS; rest /= lists[axis--].count)
            chosen[axis] = lists[axis].values[rest % lists[axis].count];
        shapes[i] = (LaunchShape){chosen[AXIS_BLOCKS], chosen[AXIS_WIDTHS], chosen[AXIS_GROUPS],
                                  chosen[AXIS_FETCH],  chosen[AXIS_TAIL],   chosen[AXIS_LOAD]};
    }
    return shapes;
}

double launch_plan_seconds(const LaunchPlan *launch, bool on_gpu) {
    const ValueList *sizes = &launch->axes[AXIS_SIZES];
    TimingBudget budget = speed_budget(on_gpu);
    const double copies = 12, elements_a_microsecond = on_gpu ? 2e5 : 300;
    double seconds = on_gpu ? 0.5 : 2; // compiling, and ps_per_eval
    for (size_t i = 0; i < sizes->count; i++) {
        double round = ((double)count_shapes(launch) + copies) *
                       ((double)sizes->values[i] / elements_a_microsecond + budget.overhead_us);
        double sampling = MIN(round * budget.usual_samples, budget.total_us);
        // Verifying and warming up cost about five rounds.
        seconds += (5 * round + MAX(sampling, round * budget.min_samples)) / 1e6;
    }
    return seconds;
}

static const char *list_text(const LaunchPlan *launch, Axis axis, GStringChunk *strings) {
    const ValueList *list = &launch->axes[axis];
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < list->count; i++) {
        if (axes[axis].words)
            g_string_append_printf(text, " %s", axes[axis].words[list->values[i]]);
        else
            g_string_append_printf(text, " %" PRIu64, list->values[i]);
    }
    return g_string_chunk_insert_const(strings, g_strchug(text->str));
}

static const char *views_text(const uint64_t *values, int arity, GStringChunk *strings) {
    g_autoptr(GString) text = g_string_new("");
    bool alike = true;
    for (int array = 0; array < LAYOUT_ARRAYS; array++) {
        if (!is_used(arity, array))
            continue;
        g_string_append_printf(text, " %s=%" PRIu64, array_names[array], values[array]);
        alike &= values[array] == values[0];
    }
    if (alike)
        g_string_printf(text, "%" PRIu64, values[0]);
    return g_string_chunk_insert_const(strings, g_strchug(text->str));
}

LaunchRecord launch_plan_record(const LaunchPlan *launch, int arity, GStringChunk *strings) {
    return (LaunchRecord){.sizes = list_text(launch, AXIS_SIZES, strings),
                          .blocks = list_text(launch, AXIS_BLOCKS, strings),
                          .widths = list_text(launch, AXIS_WIDTHS, strings),
                          .groups = list_text(launch, AXIS_GROUPS, strings),
                          .fetch = list_text(launch, AXIS_FETCH, strings),
                          .tail = list_text(launch, AXIS_TAIL, strings),
                          .load = list_text(launch, AXIS_LOAD, strings),
                          .stride = views_text(launch->layout.strides, arity, strings),
                          .offset = views_text(launch->layout.offsets, arity, strings),
                          .in_place = launch->layout.in_place,
                          .scalar_in_memory = launch->layout.scalars_in_memory};
}

bool launch_plan_from_record(const LaunchRecord *record, int arity, LaunchPlan *launch,
                             GError **error) {
    const char *lists[AXES] = {record->sizes, record->blocks, record->widths, record->groups,
                               record->fetch, record->tail,   record->load};
    for (Axis axis = 0; axis < AXES; axis++)
        if (!axis_parse(axis, lists[axis], &launch->axes[axis], error))
            return false;
    launch->layout = layout_dense;
    launch->layout.in_place = record->in_place;
    launch->layout.scalars_in_memory = record->scalar_in_memory;
    return launch_plan_finish(launch, arity, record->stride, record->offset, error);
}
