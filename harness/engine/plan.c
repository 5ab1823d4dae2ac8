// Crosses the candidates with the dtypes, and checks the flags as a whole.
#include "harness/engine/plan.h"

#include "harness/engine/outline.h"
#include "harness/engine/shard.h"
#include "harness/engine/speed_job.h"
#include "harness/measure/inputs/inputs.h"

#include <string.h>

enum { DEFAULT_ARCH = 90 };

const char outline_columns[] =
    "name,dtype,mode,measure,out_dtype,arity,arch,catalog,formula,implementation,symbol,args,"
    "per_block,reference,scalars,samples,ranges,typical,distribution,seed,generator_version,"
    "extra_inputs,bound,limit_zero_sign,input_digest,ptx_sha256,ptx_instructions";

// What the cases of one run share, and what is learned about them together.
typedef struct Planner {
    const Workbench *workbench;
    GArray *candidates;
    GPtrArray *formats;
    BoundsFile *bounds;
    int arch;

    int largest_arity;
    unsigned scalar_use;
    GString *too_large; // the cases that `--op all` left out for their number of inputs
    GError *misfit;     // why the first case was left out
} Planner;

static void planner_clear(Planner *planner) {
    g_clear_pointer(&planner->candidates, g_array_unref);
    g_clear_pointer(&planner->formats, g_ptr_array_unref);
    g_clear_pointer(&planner->bounds, bounds_file_free);
    g_clear_error(&planner->misfit);
    g_string_free(planner->too_large, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

const Format *outline_format(const char *name, GError **error) {
    const Format *format = format_find(name);
    if (!format)
        error_format(error, ERROR_INPUT,
                     "unknown dtype '%.40s': use f16, bf16, f32, f64, i32, u32, i64 or u64", name);
    return format;
}

static GPtrArray *formats_from_options(const Options *options, GError **error) {
    g_autoptr(GPtrArray) formats = g_ptr_array_new();
    g_auto(GStrv) names = candidates_list(options, "dtype");
    for (char **name = names; *name; name++) {
        const Format *format = outline_format(*name, error);
        if (!format)
            return NULL;
        if (!g_ptr_array_find(formats, format, NULL))
            g_ptr_array_add(formats, (Format *)format);
    }
    if (formats->len == 0)
        g_ptr_array_add(formats, (Format *)&format_f32);
    return g_steal_pointer(&formats);
}

static Mode mode_from_options(const Options *options) {
    bool fast = options_has(options, "fast-math");
    return (Mode){.ftz = fast || options_has(options, "ftz"),
                  .fmad = fast || options_has(options, "fmad"),
                  .approx_div = fast || options_has(options, "approx-div"),
                  .approx_sqrt = fast || options_has(options, "approx-sqrt"),
                  .fast_math = fast,
                  .round_each = options_has(options, "round-each")};
}

bool plan_is_scored(const Row *row) {
    return g_ascii_strcasecmp(row_get(row, "measure"), "speed") != 0;
}

bool plan_is_timed(const Row *row) {
    return strcasestr(row_get(row, "measure"), "speed") != NULL;
}

bool plan_is_searched(const Row *row) {
    return g_ascii_strcasecmp(row_get(row, "measure"), "search") == 0;
}

static void write_identity(const Outline *outline, int arch) {
    PlanTrait traits = options_command(outline->options)->traits;
    g_autofree char *mode = mode_name(outline->mode);
    row_set(outline->row, "name", outline->candidate->name);
    row_set(outline->row, "dtype", outline->input->name);
    row_set(outline->row, "mode", mode);
    row_set(outline->row, "measure",
            traits & PLAN_SEARCHED   ? "search"
            : !(traits & PLAN_TIMED) ? "accuracy"
            : traits & PLAN_UNSCORED ? "speed"
                                     : "accuracy+speed");
    row_printf(outline->row, "arch", "sm_%d", arch);
}

// Builds the case from its row, as a run will, so that nothing is refused after work has begun.
static bool check_row(Planner *planner, Outline *outline, GError **error) {
    g_autoptr(PlannedCase) planned = planned_case_new(planner->workbench, outline->row, error);
    uint64_t count = 0;
    if (!planned || inputs_count(&planned->c, &count, error))
        return planned != NULL;
    g_prefix_error(error, "%.60s %s: ", outline->candidate->name, outline->input->name);
    g_string_append_printf(planner->too_large, " %s/%s", outline->candidate->name,
                           outline->input->name);
    outline->misfit = true;
    return false;
}

static bool fill_row(Planner *planner, Outline *outline, GError **error) {
    write_identity(outline, planner->arch);
    outline->misfit = plan_is_searched(outline->row) && !outline->input->is_float;
    if (outline->misfit)
        return error_set(error, ERROR_INPUT, "search is for float dtypes, not %s",
                         outline->input->name);
    bool sized = plan_is_timed(outline->row) || options_has(outline->options, "sizes");
    return outline_function(outline, error) &&
           (!sized || speed_job_plan(planner->workbench, outline->row, error)) &&
           outline_inputs(outline, error) && outline_limit(outline, planner->bounds, error) &&
           check_row(planner, outline, error);
}

static bool plan_case(Planner *planner, Outline outline, Table *cases, GError **error) {
    g_autoptr(Table) scratch = table_new(outline_columns);
    g_autoptr(GError) refusal = NULL;
    outline.row = table_add_row(scratch);
    if (fill_row(planner, &outline, &refusal)) {
        table_add_copy(cases, outline.row);
        planner->largest_arity = MAX(planner->largest_arity, outline.arity);
        planner->scalar_use |= outline.scalar_use;
    } else if (!outline.misfit || !outline.candidate->optional) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    } else if (!planner->misfit) {
        planner->misfit = g_steal_pointer(&refusal);
    }
    return true;
}

static bool plan_every_case(Planner *planner, bool on_gpu, Table *cases, GError **error) {
    const Options *options = planner->workbench->options;
    g_string_truncate(planner->too_large, 0);
    for (size_t f = 0; f < planner->formats->len; f++)
        for (size_t i = 0; i < planner->candidates->len; i++) {
            Outline outline = {.workbench = planner->workbench,
                               .options = options,
                               .candidate = &g_array_index(planner->candidates, NamedFunction, i),
                               .input = planner->formats->pdata[f],
                               .mode = mode_from_options(options),
                               .on_gpu = on_gpu};
            if (!plan_case(planner, outline, cases, error))
                return false;
        }
    return table_count(cases) > 0 ||
           error_set(error, ERROR_INPUT, "no case is left: %s", planner->misfit->message);
}

static size_t count_rows_with(const Table *cases, const char *column) {
    size_t count = 0;
    for (size_t i = 0; i < table_count(cases); i++)
        count += *row_get(table_row(cases, i), column) != '\0';
    return count;
}

// A flag that reaches no case is a mistake, and would make a check pass that was never made.
static bool check_flags_are_used(const Planner *planner, const Table *cases, GError **error) {
    const Options *options = planner->workbench->options;
    const char *const *scalars = options_all(options, "scalar"), *rest = NULL;
    for (size_t i = 0; scalars[i]; i++)
        if (!(planner->scalar_use >> i & 1))
            return error_set(error, ERROR_INPUT, "no formula uses --scalar %.40s", scalars[i]);
    for (const char *const *range = options_all(options, "range"); *range; range++)
        if (outline_split_argument(*range, &rest) >= planner->largest_arity)
            return error_set(error, ERROR_INPUT,
                             "--range %.40s: no function here has the argument %c", *range,
                             **range);
    bool against_own = options_has(options, "against-impl");
    if (!against_own &&
        ((options_has(options, "args") && !count_rows_with(cases, "args")) ||
         (options_has(options, "per-block") && !count_rows_with(cases, "per_block"))))
        return error_set(error, ERROR_INPUT, "--args and --per-block are for --impl FILE.ptx");
    if (planner->bounds && !count_rows_with(cases, "bound"))
        return error_set(error, ERROR_INPUT, "%s has a bound for none of these cases",
                         options_text(options, "bounds"));
    return true;
}

static void give_notices(const Planner *planner, const Table *cases) {
    const Observer *observer = &planner->workbench->lab.observer;
    const char *bounds = options_text(planner->workbench->options, "bounds");
    size_t unbounded = table_count(cases) - count_rows_with(cases, "bound");
    terminal_defer_notices(planner->workbench->terminal, true);
    if (planner->too_large->len)
        observer_notice(observer, "left out, with more than 2^40 inputs:%s",
                        planner->too_large->str);
    if (bounds && !g_str_equal(bounds, "none") && unbounded)
        observer_notice(observer, "--bounds %s has no bound for %zu of the %zu cases", bounds,
                        unbounded, table_count(cases));
    terminal_defer_notices(planner->workbench->terminal, false);
}

static bool read_flags(Planner *planner, GError **error) {
    const Options *options = planner->workbench->options;
    const Device *device = planner->workbench->lab.device;
    planner->arch = device ? jit_target_arch(device->info.arch) : DEFAULT_ARCH;
    planner->candidates = candidates_from_options(options, error);
    planner->formats = planner->candidates ? formats_from_options(options, error) : NULL;
    return planner->formats && outline_read_bounds(options, &planner->bounds, error) &&
           (!options_has(options, "arch") ||
            jit_parse_arch(options_text(options, "arch"), &planner->arch, error));
}

bool plan_cases(const Workbench *workbench, Table *cases, GError **error) {
    g_auto(Planner) planner = {.workbench = workbench, .too_large = g_string_new("")};
    g_autoptr(Table) all = table_new(outline_columns);
    if (!read_flags(&planner, error) ||
        !plan_every_case(&planner, workbench_on_gpu(workbench), all, error) ||
        !check_flags_are_used(&planner, all, error))
        return false;
    // The default inputs depend on the device, and the split must not: a GPU's plan is weighed.
    g_autoptr(Table) weighed = table_new(outline_columns);
    bool replan = options_has(workbench->options, "shard") && !workbench_on_gpu(workbench);
    if ((replan && !plan_every_case(&planner, true, weighed, error)) ||
        !shard_select(workbench, all, replan ? weighed : all, cases, error))
        return false;
    give_notices(&planner, all);
    return true;
}

bool plan_shard(const Workbench *workbench, const Table *all, Table *cases, GError **error) {
    return shard_select(workbench, all, all, cases, error);
}
