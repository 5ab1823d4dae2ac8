// Plans how wrong a case may be.
#include "harness/engine/outline.h"

#include "support/nearest.h"

#include <float.h>
#include <math.h>

static const char *const set_names[] = {"cuda", "opencl", "none", NULL};

bool outline_read_bounds(const Options *options, BoundsFile **file, GError **error) {
    const char *choice = options_text(options, "bounds");
    if (!choice || g_strv_contains(set_names, choice))
        return true;
    const char *nearest = nearest_name(choice, set_names);
    if (nearest && !g_file_test(choice, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_INPUT, "--bounds: there is no file %s; did you mean %s?",
                         choice, nearest);
    *file = bounds_file_read(choice, error);
    return *file != NULL;
}

// A formula or an implementation is held to the bound of the op that it stands for.
static Bound published_bound(const Outline *outline, BoundSet set) {
    const Op *op = outline->candidate->op ? outline->candidate->op : outline->truth;
    if (!op || outline->output != op_output(op, outline->input))
        return (Bound){0};
    bool fast = outline->mode.fast_math && op->fast && outline->input == &format_f32;
    return bound_published(set, &(BoundQuery){.op = fast ? op->fast : op->function.name,
                                              .format = outline->input,
                                              .approx_div = outline->mode.approx_div,
                                              .approx_sqrt = outline->mode.approx_sqrt});
}

static bool is_plain_op(const Outline *outline) {
    return outline->candidate->op && mode_is_default(outline->mode);
}

static bool assumes_cuda_bounds(const Outline *outline) {
    return is_plain_op(outline) && options_takes(outline->options, "bounds") &&
           !(options_command(outline->options)->traits & PLAN_OTHER_SYSTEM) &&
           !options_has(outline->options, "ref");
}

bool outline_limit(const Outline *outline, const BoundsFile *file, GError **error) {
    const Options *options = outline->options;
    double ulp = -1, absolute = -1, relative = -1;
    if (!options_number(options, "max-ulp", 0, INFINITY, &ulp, error) ||
        !options_number(options, "atol", 0, DBL_MAX, &absolute, error) ||
        !options_number(options, "rtol", 0, DBL_MAX, &relative, error))
        return false;
    bool own_limit = ulp >= 0 || absolute >= 0 || relative >= 0;
    const char *choice = options_text(options, "bounds");
    if (!choice)
        choice = !own_limit && assumes_cuda_bounds(outline) ? "cuda" : "none";

    Bound bound = {0};
    if (file && !bounds_file_find(file, outline->candidate->name, outline->input, &bound, error))
        return false;
    if (file && !bound.limit.given && outline->truth && !outline->candidate->op &&
        !bounds_file_find(file, outline->truth->function.name, outline->input, &bound, error))
        return false;
    if (!file && !g_str_equal(choice, "none"))
        bound = published_bound(outline, g_str_equal(choice, "cuda") ? BOUNDS_CUDA : BOUNDS_OPENCL);
    if (own_limit)
        bound_allow(&bound, ulp, absolute, relative);
    row_set(outline->row, "bound", bound.words);
    row_set(outline->row, "limit_zero_sign",
            bound.limit.given && is_plain_op(outline) ? "yes" : "");
    return true;
}
