#include "harness/engine/tasks/self_test.h"

#include "harness/device/cpu/cpu.h"
#include "harness/engine/context_parts.h"
#include "kernels/ops.h"

enum { INSTRUCTION_INPUTS = 1 << 24, OP_INPUTS = 1 << 20 };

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

static bool add_instructions(GPtrArray *rows, int arch, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(instructions) && instructions[i].arch <= arch; i++) {
        g_auto(GStrv) names = g_strsplit(instructions[i].names, " ", 0);
        for (char **name = names; *name; name++)
            if (!digest_rows_add_instruction(rows, *name, (Count){0}, INSTRUCTION_INPUTS, error))
                return false;
    }
    return true;
}

static bool add_ops(GPtrArray *rows, const Context *context, GError **error) {
    size_t turn = 0;
    for (const Op *op = ops; op < ops + op_count; op++)
        for (size_t tried = 0; tried < G_N_ELEMENTS(variants); tried++) {
            size_t variant = turn++ % G_N_ELEMENTS(variants);
            Mode mode;
            if (!op_takes(op, variants[variant].format))
                continue;
            if (!mode_parse(variants[variant].mode, &mode, error) ||
                !digest_rows_add_op(rows, context, op->function.name,
                                    variants[variant].format->name, mode, OP_INPUTS, error))
                return false;
            break;
        }
    return true;
}

GPtrArray *self_test_rows(const Context *context, int arch, GError **error) {
    g_autoptr(GPtrArray) rows = digest_rows_new();
    return add_instructions(rows, arch ? arch : context->lab.device->info.arch, error) &&
                   add_ops(rows, context, error)
               ? g_steal_pointer(&rows)
               : NULL;
}

static bool compute_on_cpu(Context *context, GPtrArray *rows, GError **error) {
    g_autoptr(Device) cpu = cpu_open(&context->device_options, error);
    if (!cpu)
        return false;
    Lab own = context->lab;
    context->lab.device = cpu;
    lab_begin(&context->lab);
    bool computed = digests_compute(context, rows, error);
    lab_end(&context->lab);
    context->lab = own;
    return computed;
}

bool self_test_compute(Context *context, GPtrArray *rows, GError **error) {
    context_stage(context, context->lab.device->info.name, 0, 0.3);
    if (!digests_compute(context, rows, error))
        return false;
    for (guint i = 0; i < rows->len; i++) {
        DigestRow *row = rows->pdata[i];
        row->expected = row->digest;
    }
    context_stage(context, "cpu", 0.3, 1);
    return compute_on_cpu(context, rows, error);
}
