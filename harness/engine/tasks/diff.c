#include "harness/engine/tasks/diff.h"

#include "harness/engine/context_parts.h"
#include "harness/engine/plan/functions.h"
#include "harness/engine/plan/libraries.h"
#include "harness/engine/tasks/code.h"
#include "harness/measure/subject/host/exports.h"
#include "harness/measure/sweep/conversion_rules.h"
#include "harness/results/record.h"
#include "harness/results/words.h"

// Each case is compared, and then each of its sides is swept.
enum { STAGES = 3 };

typedef struct Differ {
    Context *context;
    const Spec *spec;
    const Plan *plan;
    const Alternative *alternative;
    const Libdevice *library;        // the alternative's, or NULL
    const MathLibrary *math_library; // the same, if that is no libdevice
} Differ;

static void case_diff_clear(CaseDiff *found) {
    g_clear_pointer(&found->diff, diff_free);
    for (DiffSide *side = found->sides; side < found->sides + 2; side++) {
        g_free(side->eval_line);
        g_strfreev(side->code);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseDiff, case_diff_clear)

GArray *case_diffs_new(void) {
    GArray *diffs = g_array_new(false, false, sizeof(CaseDiff));
    g_array_set_clear_func(diffs, (GDestroyNotify)case_diff_clear);
    return diffs;
}

bool alternative_check(const Alternative *alternative, GError **error) {
    Mode mode;
    if (alternative->formula && alternative->implementation)
        return error_set(error, ERROR_INPUT, "give --against-expr or --against-impl, not both");
    if (alternative->mode)
        return mode_parse(alternative->mode, &mode, error);
    return alternative->formula || alternative->implementation || alternative->libdevice ||
           error_set(error, ERROR_INPUT,
                     "say what to compare with: --against LIBDEVICE, --against-mode MODE, "
                     "--against-expr FORMULA or --against-impl FILE");
}

static bool use_formula(PlannedCase *other, const char *text, GError **error) {
    Subject *subject = &other->c.subject;
    g_autoptr(Formula) formula = planned_case_parse(other, text, error);
    if (!formula) {
        g_prefix_error(error, "--against-expr: ");
        return false;
    }
    if (formula->arity > subject->arity)
        return error_set(
            error, ERROR_INPUT,
            "--against-expr uses %s, which neither the function nor its reference does",
            formula_argument_name(subject->argument_names, formula->arity - 1));
    if (MAX(formula->result_count, 1) != subject_output_count(subject))
        return error_set(error, ERROR_INPUT,
                         "--against-expr needs as many results as the function has, which is %d",
                         subject_output_count(subject));
    subject->kind = SUBJECT_FORMULA;
    subject->formula = text;
    subject->path = subject->symbol = subject->parameters = NULL;
    subject->count = subject->multiple = subject->per_block = 0;
    return true;
}

static bool use_file(PlannedCase *other, const char *text, const Spec *spec, Jit *jit,
                     GError **error) {
    g_autofree char *path = NULL;
    g_autofree char *symbol = NULL;
    KernelKeys keys = spec_kernel_keys(spec, SPEC_RIVAL);
    return function_split_file(text, jit, &path, &symbol, error) &&
           planned_case_set_file(other, path, symbol, &keys, error);
}

// The reference follows the mode: in what it lets the code flush, and in how it overflows.
static bool use_mode(PlannedCase *other, const char *name, GError **error) {
    Mode mode = other->c.subject.mode;
    if (name && !mode_parse(name, &mode, error))
        return false;
    planned_case_set_mode(other, mode);
    other->c.reference.output = format_with_overflow(other->c.subject.output, mode.overflow);
    return planned_case_set_reference(other, other->reference, error);
}

// Changes a copy of a case, which borrows all of its memory but the `truth` that it gets here.
static bool apply_alternative(const Differ *differ, PlannedCase *other, GError **error) {
    const Alternative *alternative = differ->alternative;
    bool was_whole = other->c.subject.kind == SUBJECT_PTX;
    if (!use_mode(other, alternative->mode, error))
        return false;
    if (differ->library) {
        other->c.subject.library = differ->library->path;
        other->c.subject.library_is_named = true;
        other->c.subject.opencl = NULL;
    }
    if (alternative->formula || alternative->implementation) {
        other->reference = other->reference ? other->reference : other->c.subject.formula;
        other->catalog = other->library = NULL;
        if (!differ->library)
            other->c.subject.library = differ->context->library->path;
    }
    if (differ->math_library) {
        other->c.subject.symbol = other->library ? other->c.subject.symbol : NULL;
        if (!library_supply(differ->math_library, other, &(bool){false}, error))
            return false;
    }
    if ((alternative->formula && !use_formula(other, alternative->formula, error)) ||
        (alternative->implementation && !use_file(other, alternative->implementation, differ->spec,
                                                  differ->context->lab.jit, error)))
        return false;
    planned_case_set_source_options(other, differ->spec->include_folders.items,
                                    differ->spec->defines.items);
    if (!planned_case_inspect(other, &other->c.subject, differ->context->lab.jit, error))
        return false;
    bool has_args = differ->spec->kernel_keys;
    return !has_args || was_whole || other->c.subject.kind == SUBJECT_PTX ||
           differ->plan->cases->len > 1 || error_set(error, ERROR_INPUT, KERNEL_KEYS_MISUSED);
}

static Runner *start_runner(const Lab *lab, PlannedCase *planned, GError **error) {
    g_autoptr(Runner) runner = runner_new(lab, &planned->c, error);
    if (runner && !runner_check(runner, error)) {
        g_prefix_error(error, "%s: ", planned->c.subject.path);
        return NULL;
    }
    return runner && conversion_rules_adopt(&planned->c, planned->truth, runner, NULL, error)
               ? g_steal_pointer(&runner)
               : NULL;
}

// Leaves the maximum unknown where there is none, or it could not be settled.
static bool find_maximum(const Differ *differ, const Case *c, Runner *runner, DiffSide *side,
                         GError **error) {
    const Lab *lab = &differ->context->lab;
    g_autoptr(Sweep) sweep = sweep_new(lab, c, runner, differ->plan->screen, error);
    g_autoptr(Accuracy) accuracy = sweep ? sweep_run(sweep, error) : NULL;
    if (!accuracy)
        return false;
    Figures total = tally_total(accuracy->tally);
    if (total.unsettled > 0)
        observer_notice(&lab->observer, "the maximum of %s is left empty: %s", c->name,
                        accuracy->note);
    else if (total.worst.found && total.worst.score.scored)
        side->max_ulp = figure_of(total.worst.score.ulp);
    return true;
}

static bool describe_side(const Differ *differ, const PlannedCase *planned, const Runner *runner,
                          Sample sample, DiffSide *side, GError **error) {
    Reference plain = planned->c.reference;
    plain.flush = false;
    g_autoptr(Evaluator) evaluator = evaluator_new(&plain);
    sample.got = side->got;
    side->score = score_sample(evaluator, &sample);

    RunRecord run = context_run_record(differ->context);
    CaseRecord record = planned_case_record(planned);
    run.libdevice = planned->c.subject.library;
    g_autoptr(ResultSet) set = result_set_new(&run);
    g_autofree char *at = sample_text(&planned->c.subject, &sample);
    side->eval_line = case_eval_line(&result_set_add(set, &record)->record, &set->run, at);
    const Subject *subject = &planned->c.subject;
    side->code = subject->kind == SUBJECT_HOST ? g_strsplit("machine code for the host", "\n", 0)
                 : subject->opencl             ? g_strsplit(subject->opencl->description, "\n", 0)
                                               : code_summary(runner_ptx(runner), error);
    return side->code != NULL;
}

static void begin_stage(const Differ *differ, guint index, int stage) {
    double length = 1.0 / STAGES / differ->plan->cases->len;
    double start = (STAGES * (double)index + stage) * length;
    context_stage(differ->context, plan_case(differ->plan, index)->c.name, start, start + length);
}

static bool compare_case(const Differ *differ, guint index, PlannedCase *other, CaseDiff *found,
                         GError **error) {
    const Lab *lab = &differ->context->lab;
    PlannedCase *planned = plan_case(differ->plan, index);
    DiffSide *sides = found->sides;
    g_autoptr(Runner) runner = start_runner(lab, planned, error);
    g_autoptr(Runner) other_runner = runner ? start_runner(lab, other, error) : NULL;
    if (!other_runner)
        return false;
    begin_stage(differ, index, 0);
    found->diff = diff_run(lab, &planned->c, runner, other_runner, differ->plan->screen, error);
    begin_stage(differ, index, 1);
    if (!found->diff || !find_maximum(differ, &planned->c, runner, &sides[0], error))
        return false;
    begin_stage(differ, index, 2);
    if (found->diff->changed == 0 && planned->c.reference.flush == other->c.reference.flush &&
        planned->c.subject.mode.overflow == other->c.subject.mode.overflow)
        sides[1].max_ulp = sides[0].max_ulp;
    else if (!find_maximum(differ, &other->c, other_runner, &sides[1], error))
        return false;
    const Disagreement *widest = &found->diff->widest;
    sides[0].got = widest->sample.got;
    sides[1].got = widest->other;
    return found->diff->changed == 0 ||
           (describe_side(differ, planned, runner, widest->sample, &sides[0], error) &&
            describe_side(differ, other, other_runner, widest->sample, &sides[1], error));
}

bool diff_plan(Context *context, const Spec *spec, const Plan *plan, const Alternative *alternative,
               GArray *diffs, GError **error) {
    const char *path = alternative->libdevice;
    g_autofree char *file = path ? g_strndup(path, strcspn(path, ":")) : NULL;
    bool is_libdevice = path && spec->libraries.count == 0 && !exports_is_shared_library(file) &&
                        !opencl_is_choice(path);
    g_autoptr(Libdevice) library = is_libdevice ? libdevice_open(path, error) : NULL;
    g_autoptr(GPtrArray) others =
        path && !is_libdevice ? libraries_open(context, &(Spec){.libraries = {&path, 1}}, error)
                              : NULL;
    if (path && !library && !others)
        return false;
    Differ differ = {context, spec, plan, alternative, library, others ? others->pdata[0] : NULL};
    for (guint i = 0; i < plan->cases->len; i++) {
        g_auto(CaseDiff) found = {.planned = plan_case(plan, i)};
        PlannedCase other = *found.planned;
        other.truth = NULL;
        bool compared = apply_alternative(&differ, &other, error) &&
                        compare_case(&differ, i, &other, &found, error);
        formula_free(other.truth);
        if (!compared)
            return false;
        g_array_append_val(diffs, found);
        found = (CaseDiff){0};
    }
    return true;
}
