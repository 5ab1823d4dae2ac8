// Builds a case from a row of cases.csv. The row may come from a file, so every cell is checked.
#include "harness/engine/outline.h"

#include "reference/number/value.h"

#include <float.h>
#include <string.h>

typedef struct OwnedCase {
    PlannedCase planned; // first, so that planned_case_free can find the rest
    GStringChunk *strings;
    const char *scalar_names[MAX_SCALARS + 1];
    int scalar_count;
    Formula *reference;
    GArray *extra;
} OwnedCase;

// Reads one cell, or one item of a list, into the case.
typedef bool CellReader(OwnedCase *owned, Case *c, const char *text, GError **error);

// A copy that lives as long as the case, or NULL for an empty cell.
static char *keep(OwnedCase *owned, const char *text) {
    return *text ? g_string_chunk_insert(owned->strings, text) : NULL;
}

static bool read_name(OwnedCase *owned, Case *c, const char *text, GError **error) {
    c->name = keep(owned, text);
    return c->name || error_set(error, ERROR_INPUT, "it is empty");
}

static bool read_measure(OwnedCase *owned G_GNUC_UNUSED, Case *c G_GNUC_UNUSED, const char *text,
                         GError **error) {
    static const char *const known[] = {"accuracy", "speed", "accuracy+speed",
                                        "search",   "check", NULL};
    return g_strv_contains(known, text) ||
           error_set(error, ERROR_INPUT, "'%.40s' is not accuracy, speed or accuracy+speed", text);
}

static bool read_dtype(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text, GError **error) {
    c->subject.input = c->reference.input = outline_format(text, error);
    return c->subject.input != NULL;
}

static bool read_out_dtype(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text,
                           GError **error) {
    c->subject.output = c->reference.output = outline_format(text, error);
    return c->subject.output != NULL;
}

static bool read_mode(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text, GError **error) {
    if (!mode_parse(text, &c->subject.mode, error))
        return false;
    c->reference.flush = c->subject.mode.ftz && c->subject.input != &format_f64;
    return true;
}

static bool read_arity(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text, GError **error) {
    uint64_t arity = 0;
    bool read = count_parse(text, "arguments", 1, MAX_OPERANDS, &arity, error);
    c->subject.arity = (int)arity;
    return read;
}

static bool read_arch(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text, GError **error) {
    return jit_parse_arch(text, &c->subject.arch, error);
}

static bool read_scalar(OwnedCase *owned, Case *c, const char *text, GError **error) {
    const char *equals = strchr(text, '=');
    if (!equals || owned->scalar_count == MAX_SCALARS)
        return error_set(error, ERROR_INPUT, "it should be at most %d of NAME=VALUE", MAX_SCALARS);
    int index = owned->scalar_count++;
    owned->scalar_names[index] = g_string_chunk_insert_len(owned->strings, text, equals - text);
    return value_parse(c->subject.input, equals + 1, &c->reference.scalars.bits[index], error);
}

static Formula *parse_formula(const OwnedCase *owned, const char *text, GError **error) {
    g_autoptr(Formula) formula = ops_parse(text, owned->scalar_names, error);
    if (formula && formula->arity > owned->planned.c.subject.arity) {
        error_format(error, ERROR_INPUT, "it has more arguments than the column arity says");
        return NULL;
    }
    return g_steal_pointer(&formula);
}

static bool read_implementation(OwnedCase *owned, Case *c, const char *text, GError **error) {
    c->subject.path = keep(owned, text);
    c->subject.symbol = keep(owned, row_get(owned->planned.row, "symbol"));
    c->subject.parameters = keep(owned, row_get(owned->planned.row, "args"));
    return !*text || candidate_file_kind(text, &c->subject.kind, error);
}

static bool read_per_block(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text,
                           GError **error) {
    uint64_t elements = 0;
    bool read = !*text || count_parse(text, "elements", 1, 1 << 30, &elements, error);
    c->subject.per_block = (uint32_t)elements;
    return read;
}

// The formula over the reals is the reference, until the row's own replaces it.
static bool read_formula(OwnedCase *owned, Case *c, const char *text, GError **error) {
    if (c->subject.path)
        return !*text || error_set(error, ERROR_INPUT, "an implementation has no formula");
    c->subject.formula = keep(owned, text);
    owned->reference = parse_formula(owned, text, error);
    if (owned->reference)
        formula_drop_casts(owned->reference);
    return owned->reference != NULL;
}

static bool read_reference(OwnedCase *owned, Case *c, const char *text, GError **error) {
    if (*text || c->subject.path) {
        g_clear_pointer(&owned->reference, formula_free);
        owned->reference = parse_formula(owned, text, error);
    }
    c->reference.formula = owned->reference;
    return owned->reference &&
           (!plan_is_scored(owned->planned.row) || reference_check(&c->reference, error));
}

static bool read_samples(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text,
                         GError **error) {
    c->inputs.exhaustive = g_str_equal(text, "exhaustive");
    return c->inputs.exhaustive ||
           count_parse(text, "samples", 1, PLAN_MOST_SAMPLES, &c->inputs.samples, error);
}

static bool read_seed(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text, GError **error) {
    return count_parse(text, "seed", 0, UINT64_MAX, &c->inputs.seed, error);
}

static bool read_generator(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text,
                           GError **error) {
    uint64_t version = 0;
    if (!count_parse(text, "version", 1, UINT64_MAX, &version, error))
        return false;
    return c->inputs.exhaustive || version == GENERATOR_VERSION ||
           error_set(error, ERROR_INPUT,
                     "this release draws samples with generator %d, and cannot repeat those of "
                     "generator %s; measure the case anew",
                     GENERATOR_VERSION, text);
}

static bool read_distribution(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text,
                              GError **error) {
    return outline_parse_distribution(text, &c->inputs.distribution, error);
}

// The LO:HI of ARG=LO:HI, or NULL.
static const char *argument_range(const Case *c, const char *text, int *argument, GError **error) {
    const char *range = NULL;
    *argument = outline_split_argument(text, &range);
    if (*argument >= 0 && *argument < c->subject.arity && strchr(range, ':'))
        return range;
    error_format(error, ERROR_INPUT, "'%.60s' is not an argument's range, such as x=0:1", text);
    return NULL;
}

static bool read_range(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text, GError **error) {
    int argument = 0;
    const char *ends = argument_range(c, text, &argument, error);
    if (!ends)
        return false;
    Range *range = &c->inputs.ranges[argument];
    range->given = true;
    return value_parse_range(c->subject.input, ends, &range->low_rank, &range->high_rank, error);
}

static bool read_typical(OwnedCase *owned G_GNUC_UNUSED, Case *c, const char *text,
                         GError **error) {
    int argument = 0;
    const char *range = argument_range(c, text, &argument, error);
    if (!range)
        return false;
    g_auto(GStrv) ends = g_strsplit(range, ":", 2);
    double *typical = c->typical[argument];
    return number_parse(ends[0], "low end", -DBL_MAX, DBL_MAX, &typical[0], error) &&
           number_parse(ends[1], "high end", typical[0], DBL_MAX, &typical[1], error);
}

static bool read_extra_input(OwnedCase *owned, Case *c, const char *text, GError **error) {
    Sample sample;
    if (!plan_parse_input(c->subject.input, text, c->subject.arity, &sample, error))
        return false;
    g_array_append_val(owned->extra, sample);
    c->inputs.extra = &g_array_index(owned->extra, Sample, 0);
    c->inputs.extra_count = owned->extra->len;
    return true;
}

static bool read_bound(OwnedCase *owned, Case *c, const char *text, GError **error) {
    Bound bound = {0};
    if (!bound_parse(text, &bound, error))
        return false;
    c->limit = bound.limit;
    c->limit.zero_sign = !g_ascii_strcasecmp(row_get(owned->planned.row, "limit_zero_sign"), "yes");
    owned->planned.bound = g_string_chunk_insert(owned->strings, bound.words);
    return true;
}

typedef enum CellKind {
    CELL_TEXT,
    CELL_KEYWORD, // its letter case does not matter
    CELL_LIST,
} CellKind;

// A reader may rely on those above it.
static const struct {
    const char *column;
    CellKind kind;
    CellReader *read;
} cells[] = {
    {"name", CELL_TEXT, read_name},
    {"measure", CELL_KEYWORD, read_measure},
    {"dtype", CELL_KEYWORD, read_dtype},
    {"out_dtype", CELL_KEYWORD, read_out_dtype},
    {"mode", CELL_KEYWORD, read_mode},
    {"arity", CELL_TEXT, read_arity},
    {"arch", CELL_KEYWORD, read_arch},
    {"scalars", CELL_LIST, read_scalar},
    {"implementation", CELL_TEXT, read_implementation},
    {"per_block", CELL_TEXT, read_per_block},
    {"formula", CELL_TEXT, read_formula},
    {"reference", CELL_TEXT, read_reference},
    {"samples", CELL_KEYWORD, read_samples},
    {"seed", CELL_TEXT, read_seed},
    {"generator_version", CELL_TEXT, read_generator},
    {"distribution", CELL_KEYWORD, read_distribution},
    {"ranges", CELL_LIST, read_range},
    {"typical", CELL_LIST, read_typical},
    {"extra_inputs", CELL_LIST, read_extra_input},
    {"bound", CELL_KEYWORD, read_bound},
};

static bool read_cell(OwnedCase *owned, CellKind kind, CellReader *read, const char *cell,
                      GError **error) {
    g_autofree char *text = kind == CELL_KEYWORD ? g_ascii_strdown(cell, -1) : g_strdup(cell);
    if (kind != CELL_LIST)
        return read(owned, &owned->planned.c, text, error);
    char *rest = text;
    for (const char *item = NULL; (item = strsep(&rest, " "));)
        if (*item && !read(owned, &owned->planned.c, item, error))
            return false;
    return true;
}

PlannedCase *planned_case_new(const Workbench *workbench, const Row *row, GError **error) {
    OwnedCase *owned = g_new0(OwnedCase, 1);
    owned->strings = g_string_chunk_new(256);
    owned->extra = g_array_new(false, false, sizeof(Sample));
    owned->planned.row = row;
    owned->planned.c.subject.scalar_names = owned->scalar_names;
    owned->planned.c.subject.library = workbench->library ? workbench->library->path : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        if (!read_cell(owned, cells[i].kind, cells[i].read, row_get(row, cells[i].column), error)) {
            const char *origin = row_origin(row);
            g_prefix_error(error, "%s%s%s: ", origin, *origin ? ", column " : "", cells[i].column);
            planned_case_free(&owned->planned);
            return NULL;
        }
    return &owned->planned;
}

void planned_case_free(PlannedCase *planned) {
    OwnedCase *owned = (OwnedCase *)planned;
    if (!owned)
        return;
    g_string_chunk_free(owned->strings);
    g_clear_pointer(&owned->reference, formula_free);
    g_array_unref(owned->extra);
    g_free(owned);
}
