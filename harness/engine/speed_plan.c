#include "harness/engine/speed_plan.h"

#include <inttypes.h>
#include <string.h>

#define MAX_SIZE ((uint64_t)1 << 40)
enum { MAX_BLOCK = 1024 };

const Flag speed_flags[] = {
    {"sizes", FLAG_OPTIONAL_VALUE, "LIST", "elements to time; bare, a ladder from 2^10 up"},
    {"blocks", FLAG_VALUE, "LIST", "threads in a block, 1 to 1024"},
    {"widths", FLAG_VALUE, "LIST", "elements a thread takes at a time: 1, 2, 4 ... 64"},
    {"groups", FLAG_VALUE, "LIST", "blocks in a fixed grid whose threads loop; 0 covers the array"},
    {"fetch", FLAG_VALUE, "LIST", "strided (neighbouring threads, neighbouring data), contiguous"},
    {"tail", FLAG_VALUE, "LIST", "mask, or fallback to scalars if the width does not divide"},
    {"load", FLAG_VALUE, "LIST", "plain, or predicated: guarded, with a fill value and no branch"},
    {"stride", FLAG_REPEATED, "[ARG=]N", "take every Nth element of x, y, z, out, or of all"},
    {"offset", FLAG_REPEATED, "[ARG=]N", "start at element N of x, y, z, out, or of all"},
    {"in-place", FLAG_SWITCH, NULL, "write the results over the last argument"},
    {"scalar-in-memory", FLAG_SWITCH, NULL, "read scalars from device memory, not by value"},
    {0},
};

const char *const fetch_names[] = {"strided", "contiguous", NULL};
const char *const tail_names[] = {"mask", "fallback", NULL};
const char *const load_names[] = {"plain", "predicated", NULL};

static const char *const array_names[] = {"x", "y", "z", "out", NULL};

// A flag that takes a list, and its column of the same name.
typedef enum Axis { SIZES, BLOCKS, WIDTHS, GROUPS, FETCH, TAIL, LOAD, AXES } Axis;

static const struct {
    const char *name;
    uint64_t least, most;
    const char *const *words; // in place of numbers
} axes[AXES] = {
    [SIZES] = {"sizes", 1, MAX_SIZE, NULL},
    [BLOCKS] = {"blocks", 1, MAX_BLOCK, NULL},
    [WIDTHS] = {"widths", 1, ELEMENTWISE_MAX_WIDTH, NULL},
    [GROUPS] = {"groups", 0, INT32_MAX, NULL},
    [FETCH] = {"fetch", 0, 0, fetch_names},
    [TAIL] = {"tail", 0, 0, tail_names},
    [LOAD] = {"load", 0, 0, load_names},
};

// Ascending, without repeats.
typedef struct List {
    size_t count;
    uint64_t values[SPEED_MAX_LIST];
} List;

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
        return axis != WIDTHS || (*value & (*value - 1)) == 0 ||
               error_set(error, ERROR_INPUT, "--widths: %" PRIu64 " is not a power of two", *value);
    }
    if (axis == FETCH && g_ascii_strcasecmp(text, "local") == 0)
        return error_set(
            error, ERROR_INPUT,
            "--fetch local is refused: each element is read once, so nothing is reused "
            "and shared memory could only add time; use strided or contiguous");
    int found = find_word(words, text);
    *value = found;
    return found >= 0 || error_set(error, ERROR_INPUT, "%s: '%.40s' is neither %s nor %s", flag,
                                   text, words[0], words[1]);
}

static bool read_list(Axis axis, const char *text, List *list, GError **error) {
    *list = (List){0};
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
        if (list->count == SPEED_MAX_LIST)
            return error_set(error, ERROR_INPUT, "--%s takes at most %d values", axes[axis].name,
                             SPEED_MAX_LIST);
        memmove(&list->values[place + 1], &list->values[place],
                (list->count++ - place) * sizeof value);
        list->values[place] = value;
    }
    return list->count > 0 || error_set(error, ERROR_INPUT, "--%s needs a value", axes[axis].name);
}

static void write_list(Row *row, Axis axis, const List *list) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < list->count; i++) {
        if (axes[axis].words)
            g_string_append_printf(text, " %s", axes[axis].words[list->values[i]]);
        else
            g_string_append_printf(text, " %" PRIu64, list->values[i]);
    }
    row_set(row, axes[axis].name, text->str + 1);
}

static List geometric(uint64_t first, uint64_t last, uint64_t factor) {
    List list = {0};
    for (uint64_t value = first; value <= last; value *= factor)
        list.values[list.count++] = value;
    return list;
}

// With --sizes the sweep is wide; without, it tries one size and the shapes that usually win. The
// CPU device gets less of everything, since its timings only show that the sweep works.
static List default_list(Axis axis, bool wide, bool on_gpu, const Format *format) {
    uint64_t vector = ELEMENTWISE_VECTOR_BYTES / format_bytes(format);
    switch (axis) {
    case SIZES:
        if (wide)
            return geometric(1 << 10, on_gpu ? 1 << 28 : 1 << 20, 4);
        return (List){1, {on_gpu ? 1 << 26 : 1 << 16}};
    case BLOCKS:
        if (wide)
            return geometric(64, MAX_BLOCK, on_gpu ? 2 : 4);
        return on_gpu ? geometric(128, 512, 2) : (List){1, {256}};
    case WIDTHS:
        if (on_gpu)
            return geometric(wide ? 1 : vector, 4 * vector, 2);
        return geometric(1, 4, wide ? 2 : 4);
    default:
        return (List){.count = 1};
    }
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

static void write_views(Row *row, const char *column, int arity, const uint64_t *values) {
    g_autoptr(GString) text = g_string_new("");
    bool alike = true;
    for (int array = 0; array < LAYOUT_ARRAYS; array++) {
        if (!is_used(arity, array))
            continue;
        g_string_append_printf(text, " %s=%" PRIu64, array_names[array], values[array]);
        alike &= values[array] == values[0];
    }
    if (alike)
        row_printf(row, column, "%" PRIu64, values[0]);
    else
        row_set(row, column, text->str + 1);
}

static bool is_yes(const Row *row, const char *column) {
    return g_ascii_strcasecmp(row_get(row, column), "yes") == 0;
}

static int arity_of(const Row *row) {
    return (int)CLAMP(row_number_or(row, "arity", 1), 1, MAX_OPERANDS);
}

static bool read_layout(const Row *row, Layout *layout, GError **error) {
    *layout = layout_dense;
    layout->in_place = is_yes(row, "in_place");
    layout->scalars_in_memory = is_yes(row, "scalar_in_memory");
    int arity = arity_of(row);
    return read_views("stride", row_get(row, "stride"), 1, layout, arity, layout->strides, error) &&
           read_views("offset", row_get(row, "offset"), 0, layout, arity, layout->offsets, error);
}

// Counts through the combinations with the last axis fastest.
static bool combine(const List *lists, PlannedSpeed *planned, GError **error) {
    size_t count = 1;
    for (Axis axis = BLOCKS; axis < AXES; axis++)
        count *= lists[axis].count;
    if (count > SPEED_MAX_SHAPES)
        return error_set(error, ERROR_INPUT, "the launch flags give %zu shapes; the limit is %d",
                         count, SPEED_MAX_SHAPES);
    for (size_t i = 0; i < count; i++) {
        uint32_t chosen[AXES];
        for (size_t axis = LOAD, rest = i; axis >= BLOCKS; rest /= lists[axis--].count)
            chosen[axis] = lists[axis].values[rest % lists[axis].count];
        planned->shapes[i] = (LaunchShape){chosen[BLOCKS], chosen[WIDTHS], chosen[GROUPS],
                                           chosen[FETCH],  chosen[TAIL],   chosen[LOAD]};
    }
    planned->plan.shapes = planned->shapes;
    planned->plan.shape_count = count;
    return true;
}

static bool read_plan(const Row *row, PlannedSpeed *planned, GError **error) {
    List lists[AXES];
    for (Axis axis = 0; axis < AXES; axis++)
        if (!read_list(axis, row_get(row, axes[axis].name), &lists[axis], error))
            return false;
    memcpy(planned->sizes, lists[SIZES].values, sizeof planned->sizes);
    planned->plan.sizes = planned->sizes;
    planned->plan.size_count = lists[SIZES].count;
    return combine(lists, planned, error) && read_layout(row, &planned->plan.layout, error);
}

PlannedSpeed *planned_speed_new(const Row *row, bool on_gpu, GError **error) {
    g_autofree PlannedSpeed *planned = g_new0(PlannedSpeed, 1);
    planned->plan.budget = speed_budget(on_gpu);
    if (read_plan(row, planned, error))
        return g_steal_pointer(&planned);
    if (*row_origin(row))
        g_prefix_error(error, "%s: ", row_origin(row));
    return NULL;
}

bool speed_shapes_were_chosen(const Options *options) {
    for (Axis axis = BLOCKS; axis < AXES; axis++)
        if (options_has(options, axes[axis].name))
            return true;
    return false;
}

static bool plan_lists(const Workbench *workbench, Row *row, GError **error) {
    const Options *options = workbench->options;
    for (Axis axis = 0; axis < AXES; axis++) {
        const char *text = options_text(options, axes[axis].name);
        List list = default_list(axis, options_has(options, "sizes"), workbench_on_gpu(workbench),
                                 format_find(row_get(row, "dtype")));
        if (text && (*text || axis != SIZES) && !read_list(axis, text, &list, error))
            return false;
        write_list(row, axis, &list);
    }
    return true;
}

bool speed_job_plan(const Workbench *workbench, Row *row, GError **error) {
    const Options *options = workbench->options;
    if (!plan_lists(workbench, row, error))
        return false;
    g_autofree char *strides = g_strjoinv(" ", (char **)options_all(options, "stride"));
    g_autofree char *offsets = g_strjoinv(" ", (char **)options_all(options, "offset"));
    bool in_memory = options_has(options, "scalar-in-memory") && !row_is_empty(row, "scalars");
    row_set(row, "stride", strides);
    row_set(row, "offset", offsets);
    row_set(row, "in_place", options_has(options, "in-place") ? "yes" : "no");
    row_set(row, "scalar_in_memory", in_memory ? "yes" : "no");
    g_autofree PlannedSpeed *planned = planned_speed_new(row, false, error);
    if (!planned)
        return false;
    write_views(row, "stride", arity_of(row), planned->plan.layout.strides);
    write_views(row, "offset", arity_of(row), planned->plan.layout.offsets);
    return true;
}

uint64_t speed_job_largest_size(const Row *row) {
    List sizes;
    return read_list(SIZES, row_get(row, "sizes"), &sizes, NULL) ? sizes.values[sizes.count - 1]
                                                                 : 0;
}
