// `bench ptx`: the generated code on standard output, and its summary on standard error.
#include "harness/engine/plan.h"

#include "harness/jit/summary.h"
#include "harness/measure/speed/shape_kernels.h"
#include "harness/measure/subject/runner.h"

#include <inttypes.h>

// A width of 0 is the scalar kernel.
static char *code_of(Jit *jit, const Subject *subject, uint32_t width, bool as_ir, GError **error) {
    if (width == 0)
        return runner_code(jit, subject, as_ir, error);
    if (subject->kind == SUBJECT_PTX) {
        error_format(error, ERROR_INPUT, "%s is a whole kernel, so --width does not apply",
                     subject->path);
        return NULL;
    }
    Geometry geometry = launch_shape_resolve(&(LaunchShape){.block = 256, .width = width}, subject,
                                             &layout_dense, 1);
    return shape_kernel_code(jit, subject, &geometry.kernel, as_ir, error);
}

static bool print_case(const Workbench *workbench, const Row *row, uint32_t width, GError **error) {
    const Lab *lab = &workbench->lab;
    g_autoptr(PlannedCase) planned = planned_case_new(workbench, row, error);
    if (!planned || !observer_progress(&lab->observer, planned->c.name, 0, error))
        return false;
    const Subject *subject = &planned->c.subject;
    g_autofree char *ptx = code_of(lab->jit, subject, width, false, error);
    g_autoptr(PtxSummary) summary = ptx ? ptx_summary_new(ptx, error) : NULL;
    if (!summary)
        return false;
    bool as_ir = options_has(workbench->options, "ir");
    g_autofree char *code = as_ir ? code_of(lab->jit, subject, width, true, error) : g_strdup(ptx);
    if (!code)
        return false;
    (void)fputs(code, stdout);
    (void)fflush(stdout);
    g_auto(GStrv) lines = ptx_summary_lines(summary);
    g_autofree char *joined = g_strjoinv("\n  ", lines);
    observer_notice(&lab->observer, "the PTX of %s, %s, %s mode\n  %s", planned->c.name,
                    subject->input->name, row_get(row, "mode"), joined);
    return true;
}

static bool run_ptx(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    uint64_t width = 0;
    if (!options_count(options, "width", 1, ELEMENTWISE_MAX_WIDTH, &width, error))
        return false;
    if (width & (width - 1))
        return error_set(error, ERROR_INPUT, "--width must be a power of two, not %" PRIu64, width);
    WorkbenchParts device = options_has(options, "device") ? WORKBENCH_DEVICE : 0;
    g_autoptr(Workbench) workbench =
        workbench_open_parts(options, jit, WORKBENCH_LIBRARY | device, error);
    g_autoptr(Table) cases = table_new("name");
    if (!workbench || !plan_cases(workbench, cases, error))
        return false;
    for (size_t i = 0; i < table_count(cases); i++)
        if (!print_case(workbench, table_row(cases, i), (uint32_t)width, error))
            return false;
    *outcome = OUTCOME_PASSED;
    return true;
}

const Command command_ptx = {
    .name = "ptx",
    .summary = "the generated code, and its approximate, flushing and fused instructions",
    .examples = "bench ptx --op asin\n"
                "bench ptx --expr 'x/y' --fast-math --arch sm_80 --quiet\n"
                "bench ptx --op tanh --dtype f16 --width 8 --ir\n",
    .groups = FLAGS_WHAT,
    .traits = PLAN_UNSCORED | PLAN_OTHER_SYSTEM,
    .flags =
        (const Flag[]){
            {"ir", FLAG_SWITCH, NULL, "print the optimised LLVM IR"},
            {"width", FLAG_VALUE, "N",
             "the timed kernel that takes N elements a thread, not the scalar one"},
            {"device", FLAG_VALUE, "auto|cpu|cuda[:N]",
             "take the architecture from this device (default: open none, and use sm_90)"},
            {"quiet", FLAG_SWITCH, NULL, "leave out the summary, which goes to standard error"},
            {0},
        },
    .run = run_ptx,
};
