// `bench cost`: what a function would cost on a GPU, from the instructions that it runs.
#include "harness/engine/tasks/cost.h"
#include "harness/cli/measuring.h"
#include "harness/results/words.h"

static bool run_cost(Invocation *call, GError **error) {
    const char *throughputs = options_text(call->options, "throughputs");
    g_autoptr(Plan) plan = begin_and_plan(call, NEEDS_LIBRARY, PURPOSE_CODE, error);
    g_autoptr(Table) table = plan ? cost_table(call->context, plan, throughputs, error) : NULL;
    if (!table)
        return false;
    printer_line(call->printer,
                 "Instructions for each evaluation, and their estimated cost on %s%s",
                 throughputs ? "the GPU of " : "an ", throughputs ? throughputs : ESTIMATED_CARD);
    printer_table(call->printer, table,
                  "op,dtype,mode,f32,integer,special,conversion,f64,memory,other,estimated_ps,"
                  "limit,memory_ps,memory_bound");
    return terminal_csv(call->terminal, table, error);
}

const Command command_cost = {
    .name = "cost",
    .summary = "the instructions that a function runs, and an estimate of its cost on a GPU",
    .examples = "bench cost --op exp,fast_exp,tanh\n"
                "bench cost --expr 'x/(1+exp(-x))' --dtype f32,f64 --fast-math\n"
                "bench cost --op sin --range 1e6:1e9\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_INPUTS | KEYS_OUTPUT,
    .without = "samples,exhaustive,dry-run",
    .flags =
        (const Key[]){
            {"throughputs", KEY_VALUE, "FILE",
             "what scripts/throughputs measured on your GPU (default: an " ESTIMATED_CARD ")"},
            {0},
        },
    .run = run_cost,
};
