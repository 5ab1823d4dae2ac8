#include "harness/engine/self_test.h"

#include "harness/device/cpu/cpu.h"
#include "harness/engine/self_test_rows.h"
#include "kernels/ops.h"

// The instructions whose results IEEE 754 does not fix, by the architecture that introduced them.
static const struct {
    int arch;
    const char *names;
} instructions[] = {
    {0, "rcp.approx.f32 rsqrt.approx.f32 sqrt.approx.f32 ex2.approx.f32 lg2.approx.f32 "
        "sin.approx.f32 cos.approx.f32 div.approx.f32 div.full.f32 rcp.approx.ftz.f32 "
        "rsqrt.approx.ftz.f32 sqrt.approx.ftz.f32 ex2.approx.ftz.f32 lg2.approx.ftz.f32 "
        "sin.approx.ftz.f32 cos.approx.ftz.f32 div.approx.ftz.f32 div.full.ftz.f32 "
        "rcp.approx.ftz.f64 rsqrt.approx.ftz.f64 rsqrt.approx.f64 mul.rn.ftz.f32 fma.rn.ftz.f32 "
        "div.rn.ftz.f32 cvt.rn.ftz.f32.f64 cvt.rzi.s32.f32 cvt.rzi.s32.f64 cvt.rzi.u64.f32 "
        "cvt.sat.f32.f32 min.f32 max.f64"},
    {75, "tanh.approx.f32 tanh.approx.f16 ex2.approx.f16"},
    {90, "tanh.approx.bf16 ex2.approx.ftz.bf16"},
};

// Every op runs in one of these, in turn.
static const struct {
    const Format *format;
    const char *mode;
} variants[] = {
    {&format_f32, "default"}, {&format_f64, "default"},  {&format_f32, "fast-math"},
    {&format_f16, "default"}, {&format_f32, "ftz+fmad"}, {&format_bf16, "approx-div+approx-sqrt"},
    {&format_f64, "fmad"},    {&format_i32, "default"},  {&format_u64, "default"},
};

static void add_instructions(Table *rows, int arch) {
    for (size_t i = 0; i < G_N_ELEMENTS(instructions) && instructions[i].arch <= arch; i++) {
        g_auto(GStrv) names = g_strsplit(instructions[i].names, " ", 0);
        for (char **name = names; *name; name++) {
            Row *row = table_add_row(rows);
            row_set(row, "instruction", *name);
            row_printf(row, "inputs", "%d", 1 << 24);
        }
    }
}

static void add_ops(Table *rows) {
    size_t turn = 0;
    for (const Op *op = ops; op < ops + op_count; op++)
        for (size_t tried = 0; tried < G_N_ELEMENTS(variants); tried++) {
            size_t variant = turn++ % G_N_ELEMENTS(variants);
            if (!op_takes(op, variants[variant].format))
                continue;
            Row *row = table_add_row(rows);
            row_set(row, "op", op->function.name);
            row_set(row, "dtype", variants[variant].format->name);
            row_set(row, "mode", variants[variant].mode);
            row_printf(row, "inputs", "%d", 1 << 20);
            break;
        }
}

static Table *compute_on_cpu(const Workbench *workbench, const Table *plans, GError **error) {
    Lab lab = workbench->lab;
    DeviceOptions options = {.jobs = lab.jobs, .timeout_seconds = 60, .observer = lab.observer};
    g_autoptr(Device) cpu = cpu_open(&options, error);
    if (!cpu)
        return NULL;
    lab.device = cpu;
    lab_begin(&lab);
    Table *digests = digests_compute(workbench, &lab, plans, error);
    lab_end(&lab);
    return digests;
}

bool self_test_compare(const Workbench *workbench, const Table *rows, Outcome *outcome,
                       GError **error) {
    Terminal *terminal = workbench->terminal;
    const char *card = workbench->lab.device->info.name;
    g_autoptr(Table) plans = table_new("name");
    if (!digests_plan(workbench, rows, plans, error))
        return false;
    terminal_stage(terminal, card, 0, 0.3);
    g_autoptr(Table) on_gpu = digests_compute(workbench, &workbench->lab, plans, error);
    terminal_stage(terminal, "cpu", 0.3, 1);
    g_autoptr(Table) on_cpu = on_gpu ? compute_on_cpu(workbench, plans, error) : NULL;
    if (!on_cpu)
        return false;
    size_t differing = digests_compare(terminal, on_cpu, "the CPU device", on_gpu, card);
    if (differing)
        terminal_failure(terminal, "The CPU device and %s DISAGREE on %zu of %zu digests", card,
                         differing, table_count(rows));
    else
        terminal_line(terminal, "The CPU device and %s agree on all %zu digests", card,
                      table_count(rows));
    *outcome = differing ? OUTCOME_FAILED : OUTCOME_PASSED;
    return true;
}

Table *self_test_rows(int arch) {
    Table *rows = table_new("instruction," DIGEST_COLUMNS);
    add_instructions(rows, arch);
    add_ops(rows);
    return rows;
}

bool self_test_run(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    g_autoptr(Workbench) workbench =
        workbench_open_parts(options, jit, WORKBENCH_LIBRARY | WORKBENCH_DEVICE, error);
    if (!workbench)
        return false;
    if (!workbench_on_gpu(workbench))
        return error_set(error, ERROR_ENVIRONMENT,
                         "--self-test needs a GPU to compare the CPU device with; `bench doctor` "
                         "shows what was found");
    g_autoptr(Table) rows = self_test_rows(workbench->lab.device->info.arch);
    return self_test_compare(workbench, rows, outcome, error);
}
