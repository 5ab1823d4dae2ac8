// Plans how wrong a case may be.
#include "harness/engine/plan/steps.h"

#include "harness/device/opencl/devices.h"
#include "support/nearest.h"

static const char *const set_names[] = {"cuda", "opencl", "none", NULL};

bool bounds_file_from_spec(const Spec *spec, BoundsFile **file, GError **error) {
    if (!spec->bounds || g_strv_contains(set_names, spec->bounds))
        return true;
    const char *nearest = nearest_name(spec->bounds, set_names);
    if (nearest && !g_file_test(spec->bounds, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_INPUT, "--bounds: there is no file %s; did you mean %s?",
                         spec->bounds, nearest);
    *file = bounds_file_read(spec->bounds, error);
    return *file != NULL;
}

// A formula or an implementation is held to the bound of the op that it stands for.
static Bound published_bound(const CaseDraft *draft, BoundSet set) {
    const Subject *subject = &draft->planned->c.subject;
    const Op *op = draft->op;
    if (!op || !subject_is_uniform(subject) || subject->output != op_output(op, subject->input))
        return (Bound){0};
    // OpenCL defines nextafter anew where subnormals are flushed.
    if (set == BOUNDS_OPENCL && draft->planned->c.reference.flush &&
        g_str_equal(op->function.name, "nextafter"))
        return (Bound){0};
    // Under --fast-math, division is the intrinsic's instruction too.
    const char *fast = g_str_equal(op->function.name, "div") ? "fast_div" : op->fast;
    bool is_fast = subject->mode.fast_math && fast && subject->input != &format_f64;
    return bound_published(set, &(BoundQuery){.op = is_fast ? fast : op->function.name,
                                              .format = subject->input,
                                              .approx_div = subject->mode.approx_div,
                                              .approx_sqrt = subject->mode.approx_sqrt});
}

// The same holds for a file's bounds, unless it has a row with the function's own name.
static bool bound_from_file(const CaseDraft *draft, const BoundsFile *file, Bound *bound,
                            GError **error) {
    const Case *c = &draft->planned->c;
    if (!bounds_file_find(file, c->name, c->subject.input, bound, error) ||
        (!bound->limit.given && draft->op &&
         !bounds_file_find(file, draft->op->function.name, c->subject.input, bound, error)))
        return false;
    return bound->limit.argument == 0 || bound->limit.argument < c->subject.arity ||
           error_set(error, ERROR_INPUT,
                     "the bound '%s' is about an argument that %s does not have", bound->words,
                     c->name);
}

static double or_none(Figure figure) {
    return figure.known ? figure.value : -1;
}

static bool draft_requirements(const CaseDraft *draft, GError **error) {
    const Spec *spec = draft->spec;
    PlannedCase *planned = draft->planned;
    if (!planned_case_require(planned, spec->required.items, spec->max_bias, error)) {
        g_prefix_error(error, "--require: ");
        return false;
    }
    Measure measure = draft->purpose->measure;
    if (spec->max_bias.known && measure == MEASURE_SEARCH)
        return error_set(error, ERROR_INPUT,
                         "a search has no mean error: use --max-bias with `bench accuracy`");
    bool is_swept = measure == MEASURE_ACCURACY || measure == MEASURE_BOTH;
    if (planned->c.limit.required.monotonic && !(is_swept && case_has_all_neighbours(&planned->c)))
        return error_set(
            error, ERROR_INPUT,
            "--require monotonic compares neighbouring inputs, so %s needs one argument "
            "and `bench accuracy --exhaustive`",
            planned->c.name);
    return true;
}

// The bounds that a plain op has been promised. OpenCL's embedded profile has others.
static const char *promised_set(const CaseDraft *draft) {
    const Case *c = &draft->planned->c;
    if (!c->subject.opencl)
        return "cuda";
    return c->subject.opencl->is_full_profile ? "opencl" : "none";
}

bool draft_limit(const CaseDraft *draft, const BoundsFile *file, GError **error) {
    const Spec *spec = draft->spec;
    const NamedFormula *named = draft->function->named;
    bool is_op = draft->function->op || (named && named->outputs[0]);
    Mode arithmetic = draft->planned->c.subject.mode;
    arithmetic.overflow = OVERFLOW_DEFAULT;
    bool is_plain_op = is_op && mode_is_default(arithmetic);
    bool own_limit = spec->max_ulp.known || spec->atol.known || spec->rtol.known;
    bool assumed = draft->purpose->assumes_bounds && is_plain_op && !draft->planned->library &&
                   !own_limit && !spec->references.count;
    const char *set = spec->bounds ? spec->bounds : assumed ? promised_set(draft) : "none";

    Bound bound = {0};
    if (file && !bound_from_file(draft, file, &bound, error))
        return false;
    if (!file && !g_str_equal(set, "none"))
        bound = published_bound(draft, g_str_equal(set, "cuda") ? BOUNDS_CUDA : BOUNDS_OPENCL);
    if (own_limit)
        bound_allow(&bound, or_none(spec->max_ulp), or_none(spec->atol), or_none(spec->rtol));
    // OpenCL leaves the sign of a flushed zero open. It prescribes none for tgamma, whose zeros are
    // all underflows.
    bool is_open = g_str_equal(set, "opencl") && g_str_equal(draft->function->name, "tgamma");
    bool keeps_zero_sign = is_plain_op && !draft->planned->c.reference.flush && !is_open;
    planned_case_set_limit(draft->planned, &bound, bound.limit.given && keeps_zero_sign);
    return draft_requirements(draft, error);
}
