// Crosses the functions with the dtypes, and checks the spec as a whole.
#include "harness/engine/plan/steps.h"

#include "harness/engine/context_parts.h"
#include "harness/engine/plan/libraries.h"
#include "harness/jit/source_file.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/subject/opencl/opencl.h"

#include <string.h>

enum { DEFAULT_ARCH = 90 };

static const PurposeTraits purposes[] = {
    [PURPOSE_ACCURACY] = {MEASURE_ACCURACY, .runs_code = true, .assumes_bounds = true},
    [PURPOSE_SPEED] = {MEASURE_SPEED, .runs_code = true},
    [PURPOSE_BOTH] = {MEASURE_BOTH, .runs_code = true, .assumes_bounds = true},
    [PURPOSE_SEARCH] = {MEASURE_SEARCH, .runs_code = true, .assumes_bounds = true},
    [PURPOSE_OUTPUTS] = {MEASURE_ACCURACY, .runs_code = true},
    [PURPOSE_DIFF] = {MEASURE_ACCURACY, .runs_code = true, .shares_args = true, .compares = true},
    [PURPOSE_CODE] = {MEASURE_SPEED, .runs_code = true},
    [PURPOSE_INPUTS] = {MEASURE_ACCURACY, .runs_code = false},
    [PURPOSE_CHECK] = {MEASURE_CHECK, .runs_code = false},
};

// What the cases of one plan share, and what is learned about them together.
typedef struct Planning {
    const Context *context;
    const Spec *spec;
    const PurposeTraits *purpose;
    BoundsFile *bounds;
    Plan *plan;

    unsigned scalar_use;
    GString *too_large;         // the cases of `all` that were left out for their number of inputs
    const MathLibrary *library; // of the cases that are being added, or NULL
    GHashTable *lacking; // from a library to the names of the ops that it lacks in this dtype
    GError *misfit;      // why the first case was left out
} Planning;

static void planning_clear(Planning *planning) {
    bounds_file_free(planning->bounds);
    plan_free(planning->plan);
    g_clear_error(&planning->misfit);
    g_hash_table_unref(planning->lacking);
    g_string_free(planning->too_large, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planning, planning_clear)

Plan *plan_new(const Spec *spec) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.cases = g_ptr_array_new_with_free_func((GDestroyNotify)planned_case_free),
                   .screen = !spec->no_screen};
    return plan;
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    g_ptr_array_unref(plan->cases);
    g_clear_pointer(&plan->libraries, g_ptr_array_unref);
    g_free(plan);
}

static GPtrArray *list_formats(const Spec *spec, GError **error) {
    g_autoptr(GPtrArray) formats = g_ptr_array_new();
    for (size_t i = 0; i < spec->dtypes.count; i++) {
        const Format *format = spec_find_format(spec->dtypes.items[i], error);
        if (!format)
            return NULL;
        if (!g_ptr_array_find(formats, format, NULL))
            g_ptr_array_add(formats, (Format *)format);
    }
    if (formats->len == 0)
        g_ptr_array_add(formats, (Format *)&format_f32);
    return g_steal_pointer(&formats);
}

static PlannedCase *begin_case(const Planning *planning, const char *name, const Format *input) {
    const Context *context = planning->context;
    Mode mode = planning->spec->mode;
    if (mode.fast_math)
        mode.ftz = mode.fmad = mode.approx_div = mode.approx_sqrt = true;
    PlannedCase *planned = planned_case_new(name, input, mode, planning->purpose->measure);
    Subject *subject = &planned->c.subject;
    subject->library = context->library ? context->library->path : NULL;
    if (planning->purpose->runs_code)
        subject->opencl = planning->library ? planning->library->opencl : context->opencl;
    subject->library_is_named = planning->spec->libdevice;
    subject->arch = planning->spec->arch  ? planning->spec->arch
                    : context->lab.device ? jit_target_arch(context->lab.device->info.arch)
                                          : DEFAULT_ARCH;
    return planned;
}

static bool check_searchable(CaseDraft *draft, GError **error) {
    const Case *c = &draft->planned->c;
    draft->misfit = draft->planned->measure == MEASURE_SEARCH && !search_supports(c);
    if (draft->misfit && !subject_is_uniform(&c->subject))
        return error_set(
            error, ERROR_INPUT,
            "search needs arguments that all have one type; sample these with `bench accuracy`");
    return !draft->misfit ||
           error_set(error, ERROR_INPUT,
                     "search is for float dtypes of 16 bits or more, not %s; use `bench accuracy`",
                     c->subject.input->name);
}

static char *join(const Texts *texts) {
    return texts->count ? g_strjoinv(" ", (char **)texts->items) : g_strdup("");
}

static bool draft_launch(const CaseDraft *draft, bool on_gpu, GError **error) {
    const Spec *spec = draft->spec;
    const Subject *subject = &draft->planned->c.subject;
    if (!measure_times(draft->planned->measure) && !spec->size_ladder)
        return true;
    LaunchPlan *launch = draft->planned->launch = g_new0(LaunchPlan, 1);
    memcpy(launch->axes, spec->axes, sizeof launch->axes);
    launch->layout = layout_dense;
    launch->layout.in_place = spec->in_place;
    launch->layout.scalars_in_memory = spec->scalar_in_memory && subject->scalar_names[0];
    launch_plan_complete(launch, spec->size_ladder, on_gpu, subject->input);
    g_autofree char *strides = join(&spec->strides), *offsets = join(&spec->offsets);
    return launch_plan_finish(launch, subject->arity, strides, offsets, error);
}

static bool check_input_count(Planning *planning, CaseDraft *draft, GError **error) {
    const Case *c = &draft->planned->c;
    uint64_t count = 0;
    draft->misfit = draft->planned->measure != MEASURE_CHECK && !inputs_count(c, &count, error);
    if (draft->misfit)
        g_string_append_printf(planning->too_large, " %s/%s", c->name, c->subject.input->name);
    return !draft->misfit;
}

// With several libraries, a case is named OP@LIBRARY.
static bool draft_library(const Planning *planning, CaseDraft *draft, GError **error) {
    const MathLibrary *library = planning->library;
    PlannedCase *planned = draft->planned;
    if (!library) {
        draft->misfit =
            planned->c.subject.opencl && !opencl_subject_check(&planned->c.subject, error);
        return !draft->misfit;
    }
    if (!library_supply(library, planned, &draft->misfit, error)) {
        const char *earlier = g_hash_table_lookup(planning->lacking, library);
        if (draft->misfit && draft->output == 0 && draft->dtype->is_float &&
            library_c_name(draft->function->op, draft->function->named))
            g_hash_table_insert(
                planning->lacking, (void *)library,
                g_strconcat(earlier ? earlier : "", " ", draft->function->name, NULL));
        return false;
    }
    g_autofree char *name = g_strconcat(planned->c.name, "@", library->label, NULL);
    if (planning->plan->libraries->len > 1)
        planned->c.name = planned_case_keep(planned, name);
    return planned_case_inspect(planned, &planned->c.subject, draft->jit, error);
}

// The outputs of a function are timed together, with the first. Once the function is understood,
// *outputs is how many it has.
static bool add_case(Planning *planning, const NamedFunction *function, const Format *input,
                     int output, int *outputs, GError **error) {
    g_autoptr(PlannedCase) planned = begin_case(planning, function->name, input);
    if (output > 0 && planned->measure == MEASURE_BOTH)
        planned->measure = MEASURE_ACCURACY;
    g_autoptr(GError) refusal = NULL;
    CaseDraft draft = {.spec = planning->spec,
                       .purpose = planning->purpose,
                       .function = function,
                       .jit = planning->context->lab.jit,
                       .dtype = input,
                       .output = output,
                       .planned = planned};
    bool understood = draft_formulas(&draft, &refusal);
    *outputs =
        measure_scores(planned->measure) ? MAX(*outputs, planned->c.subject.outputs.count) : 1;
    if (understood && draft_library(planning, &draft, &refusal) &&
        check_searchable(&draft, &refusal) &&
        draft_launch(&draft, context_runs_on_gpu(planning->context, &planned->c.subject),
                     &refusal) &&
        draft_inputs(&draft, &refusal) && draft_limit(&draft, planning->bounds, &refusal) &&
        check_input_count(planning, &draft, &refusal)) {
        g_ptr_array_add(planning->plan->cases, g_steal_pointer(&planned));
        planning->scalar_use |= draft.scalar_use;
    } else if (!draft.misfit || !function->optional) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    } else if (!planning->misfit) {
        planning->misfit = g_steal_pointer(&refusal);
    }
    return true;
}

// An op is a case for each library. One that was asked for by name must be in at least one.
static bool add_function(Planning *planning, const NamedFunction *function, const Format *input,
                         GError **error) {
    const GPtrArray *libraries = planning->plan->libraries;
    guint count = function->op || function->named ? libraries->len : 0;
    guint before = planning->plan->cases->len;
    for (guint i = 0; i < MAX(count, 1); i++) {
        planning->library = count ? libraries->pdata[i] : NULL;
        NamedFunction attempt = *function;
        attempt.optional |= i + 1 < count || planning->plan->cases->len > before;
        for (int output = 0, outputs = 1; output < outputs; output++)
            if (!add_case(planning, &attempt, input, output, &outputs, error))
                return false;
    }
    return true;
}

static void list_lacking(const Planning *planning, const Format *input) {
    for (guint i = 0; i < planning->plan->libraries->len; i++) {
        const MathLibrary *library = planning->plan->libraries->pdata[i];
        const char *names = g_hash_table_lookup(planning->lacking, library);
        if (names)
            observer_notice(context_observer(planning->context), "%s lacks, in %s:%s",
                            library->label, input->name, names);
    }
    g_hash_table_remove_all(planning->lacking);
}

static bool open_libraries(const Context *context, const Spec *spec, Plan *plan, GError **error) {
    if (context->opencl && spec->libraries.count)
        return error_set(
            error, ERROR_INPUT,
            "to set OpenCL beside other libraries, give --library %s in place of --device",
            context->opencl->choice);
    if (!plan->libraries)
        plan->libraries = libraries_open(context, spec, error);
    return plan->libraries;
}

static bool add_every_case(Planning *planning, GError **error) {
    g_autoptr(GArray) functions = functions_from_spec(planning->spec, planning->context->lab.jit,
                                                      planning->purpose->runs_code, error);
    g_autoptr(GPtrArray) formats = functions ? list_formats(planning->spec, error) : NULL;
    if (!formats || !bounds_file_from_spec(planning->spec, &planning->bounds, error) ||
        !open_libraries(planning->context, planning->spec, planning->plan, error))
        return false;
    for (guint f = 0; f < formats->len; f++) {
        for (guint i = 0; i < functions->len; i++)
            if (!add_function(planning, &g_array_index(functions, NamedFunction, i),
                              formats->pdata[f], error))
                return false;
        list_lacking(planning, formats->pdata[f]);
    }
    return planning->plan->cases->len > 0 ||
           error_set(error, ERROR_INPUT, "no case is left: %s", planning->misfit->message);
}

static bool is_range_used(const Plan *plan, const char *range) {
    const char *rest = NULL;
    for (guint i = 0; i < plan->cases->len; i++)
        if (planned_case_split_argument(plan_case(plan, i), range, &rest) >= 0)
            return true;
    return !strchr(range, '=');
}

static guint count_bounded(const Plan *plan) {
    guint count = 0;
    for (guint i = 0; i < plan->cases->len; i++)
        count += plan_case(plan, i)->bound != NULL;
    return count;
}

static bool has_whole_kernel(const Plan *plan) {
    for (guint i = 0; i < plan->cases->len; i++)
        if (plan_case(plan, i)->c.subject.kind == SUBJECT_PTX)
            return true;
    return false;
}

static bool has_source_options(const Plan *plan) {
    for (guint i = 0; i < plan->cases->len; i++)
        if (plan_case(plan, i)->c.subject.include_folders || plan_case(plan, i)->c.subject.defines)
            return true;
    return false;
}

static bool check_libraries_are_used(const Plan *plan, const char *otherwise, GError **error) {
    for (guint i = 0; i < plan->libraries->len; i++) {
        const MathLibrary *library = plan->libraries->pdata[i];
        const char *op = NULL;
        for (guint k = 0; k < plan->cases->len; k++) {
            const PlannedCase *planned = plan_case(plan, k);
            if (g_strcmp0(planned->library, library->label) != 0)
                continue;
            if (op && library->pattern && !strstr(library->pattern, "{op}") &&
                !g_str_equal(op, planned->catalog))
                return error_set(
                    error, ERROR_INPUT,
                    "--library: the pattern %.60s needs {op} in it to stand for several ops",
                    library->pattern);
            op = planned->catalog;
        }
        if (!op)
            return error_set(error, ERROR_INPUT, "--library %s: %s", library->path, otherwise);
    }
    return true;
}

// A key that reaches no case is a mistake, and would make a check pass that was never made.
static bool check_keys_are_used(const Planning *planning, GError **error) {
    const Spec *spec = planning->spec;
    for (size_t i = 0; i < spec->scalars.count; i++)
        if (!(planning->scalar_use >> i & 1))
            return error_set(error, ERROR_INPUT, "no formula uses --scalar %.40s",
                             spec->scalars.items[i]);
    for (size_t i = 0; i < spec->ranges.count; i++) {
        const char *range = spec->ranges.items[i];
        if (!is_range_used(planning->plan, range))
            return error_set(error, ERROR_INPUT,
                             "--range %.40s: no function here has the argument %.*s", range,
                             (int)MIN(strcspn(range, "="), 40), range);
    }
    if (spec->kernel_keys && !planning->purpose->shares_args && !has_whole_kernel(planning->plan))
        return error_set(error, ERROR_INPUT, KERNEL_KEYS_MISUSED);
    if (spec->include_folders.count + spec->defines.count > 0 && !planning->purpose->shares_args &&
        !has_source_options(planning->plan))
        return error_set(error, ERROR_INPUT, "-I and -D are for --impl FILE.c, FILE.cu or FILE.cl");
    if (!check_libraries_are_used(planning->plan, "it has none of the ops that --op names", error))
        return false;
    return !planning->bounds || count_bounded(planning->plan) > 0 ||
           error_set(error, ERROR_INPUT, "%s has a bound for none of these cases", spec->bounds);
}

static bool is_all_ptx_files(const Plan *plan) {
    for (guint i = 0; i < plan->cases->len; i++) {
        const Subject *subject = &plan_case(plan, i)->c.subject;
        if (subject->kind != SUBJECT_PTX || source_file_is_cuda(subject->path))
            return false;
    }
    return true;
}

static void give_notices(const Planning *planning) {
    const Observer *observer = context_observer(planning->context);
    const char *bounds = planning->spec->bounds;
    guint count = planning->plan->cases->len, unbounded = count - count_bounded(planning->plan);
    for (guint i = 0; i < count; i++)
        if (plan_case(planning->plan, i)->own_library)
            observer_notice(observer, "%s calls the libdevice that is built into %s",
                            plan_case(planning->plan, i)->c.name,
                            plan_case(planning->plan, i)->own_library);
    if (planning->spec->libdevice && !planning->purpose->compares &&
        is_all_ptx_files(planning->plan))
        observer_notice(observer, "--libdevice changes nothing: PTX has its math functions in it");
    if (planning->too_large->len)
        observer_notice(observer, "left out, with more than 2^40 inputs:%s",
                        planning->too_large->str);
    if (bounds && !g_str_equal(bounds, "none") && unbounded)
        observer_notice(observer, "--bounds %s has no bound for %u of the %u cases", bounds,
                        unbounded, count);
}

Plan *plan_from_spec(const Context *context, const Spec *spec, Purpose purpose, GError **error) {
    g_auto(Planning) planning = {.context = context,
                                 .spec = spec,
                                 .purpose = &purposes[purpose],
                                 .plan = plan_new(spec),
                                 .lacking = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                 .too_large = g_string_new("")};
    if (!add_every_case(&planning, error) || !check_keys_are_used(&planning, error))
        return NULL;
    give_notices(&planning);
    plan_keep_shard(planning.plan, spec->shard);
    return g_steal_pointer(&planning.plan);
}

PlannedCase *plan_single_case(const Context *context, const Spec *spec, Purpose purpose,
                              GError **error) {
    g_autoptr(Plan) plan = plan_from_spec(context, spec, purpose, error);
    if (plan && plan->cases->len != 1)
        error_format(error, ERROR_INPUT, "give one function and one dtype at a time");
    return plan && plan->cases->len == 1 ? g_ptr_array_steal_index(plan->cases, 0) : NULL;
}

// A case stays on OpenCL, or off it. --device may choose another platform than the baseline's.
static bool repeat_opencl(const Context *context, const CaseResult *earlier, Subject *subject,
                          GError **error) {
    const char *choice = earlier->record.opencl;
    if (!*choice)
        return !context->opencl ||
               error_set(error, ERROR_INPUT,
                         "%.80s was not measured through OpenCL, so --device %s cannot repeat it",
                         earlier->key, context->opencl->choice);
    subject->opencl = context->opencl && !*earlier->record.library
                          ? context->opencl
                          : context_find_opencl(context, choice, error);
    return subject->opencl;
}

PlannedCase *plan_repeat_case(const Context *context, const Spec *spec, Plan *plan,
                              const CaseResult *earlier, GError **error) {
    g_autoptr(PlannedCase) planned =
        planned_case_from_record(earlier, context->library ? context->library->path : NULL, error);
    if (!planned || !open_libraries(context, spec, plan, error) ||
        !repeat_opencl(context, earlier, &planned->c.subject, error))
        return NULL;
    planned->c.subject.library_is_named = spec->libdevice;
    const MathLibrary *successor = library_successor(plan->libraries, planned);
    if ((successor && !library_supply(successor, planned, &(bool){false}, error)) ||
        !planned_case_inspect(planned, &planned->c.subject, context->lab.jit, error))
        return NULL;
    return g_steal_pointer(&planned);
}

Plan *plan_from_results(const Context *context, const Spec *spec, const ResultSet *earlier,
                        GError **error) {
    g_autoptr(Plan) plan = plan_new(spec);
    for (guint i = 0; i < earlier->cases->len; i++) {
        PlannedCase *planned =
            plan_repeat_case(context, spec, plan, earlier->cases->pdata[i], error);
        if (!planned)
            return NULL;
        g_ptr_array_add(plan->cases, planned);
    }
    return g_steal_pointer(&plan);
}

bool plan_check_successors(const Plan *plan, GError **error) {
    return !plan->libraries ||
           check_libraries_are_used(plan,
                                    "the baseline has no case that it could take over: it needs "
                                    "one --library, or several of which one has this file name",
                                    error);
}
