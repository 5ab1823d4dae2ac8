// `bench ptx`: the generated code on standard output, and its summary on standard error.
#include "harness/cli/measuring.h"
#include "harness/engine/tasks/code.h"
#include "support/numbers.h"

#include <inttypes.h>

static bool print_case(const Invocation *call, const PlannedCase *planned, uint32_t width,
                       GError **error) {
    g_autofree char *ptx = code_of_case(call->context, planned, width, false, error);
    g_auto(GStrv) summary = ptx ? code_summary(ptx, error) : NULL;
    if (!summary)
        return false;
    g_autofree char *code = options_has(call->options, "ir")
                                ? code_of_case(call->context, planned, width, true, error)
                                : g_strdup(ptx);
    if (!code)
        return false;
    (void)fputs(code, stdout);
    g_autofree char *lines = g_strjoinv("\n  ", summary),
                    *mode = mode_name(planned->c.subject.mode);
    observer_notice(context_observer(call->context), "the PTX of %s, %s, %s mode\n  %s",
                    planned->c.name, planned->c.subject.input->name, mode, lines);
    terminal_flush(call->terminal);
    return true;
}

static bool run_ptx(Invocation *call, GError **error) {
    const char *text = options_text(call->options, "width");
    uint64_t width = 0;
    if (text && !count_parse(text, "--width", 1, ELEMENTWISE_MAX_WIDTH, &width, error))
        return false;
    if (width & (width - 1))
        return error_set(error, ERROR_INPUT, "--width must be a power of two, not %" PRIu64, width);
    g_autoptr(Plan) plan =
        begin_and_plan(call, call->spec->device ? NEEDS_BOTH : NEEDS_LIBRARY, PURPOSE_CODE, error);
    for (guint i = 0; plan && i < plan->cases->len; i++)
        if (!print_case(call, plan_case(plan, i), (uint32_t)width, error))
            return false;
    return plan != NULL;
}

const Command command_ptx = {
    .name = "ptx",
    .summary = "the generated code, and its approximate, flushing and fused instructions",
    .examples = "bench ptx --op asin\n"
                "bench ptx --expr 'x/y' --fast-math --arch sm_80 --quiet\n"
                "bench ptx --op tanh --dtype f16 --width 8 --ir\n",
    .groups = KEYS_FUNCTION | KEYS_CODE,
    .flags =
        (const Key[]){
            {"ir", KEY_SWITCH, NULL, "print the optimised LLVM IR"},
            {"width", KEY_VALUE, "N",
             "the timed kernel that takes N elements a thread, not the scalar one"},
            {"device", KEY_VALUE, "auto|cpu|cuda[:N]",
             "take the architecture from this device (default: open none, and use sm_90)"},
            {"quiet", KEY_SWITCH, NULL, "leave out the summary, which goes to standard error"},
            {0},
        },
    .run = run_ptx,
};
