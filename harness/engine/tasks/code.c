#include "harness/engine/tasks/code.h"

#include "harness/engine/context_parts.h"
#include "harness/jit/summary.h"
#include "harness/measure/speed/shape_kernels.h"
#include "kernels/lower/op.h"

char *code_of_case(const Context *context, const PlannedCase *planned, uint32_t width, bool as_ir,
                   GError **error) {
    const Subject *subject = &planned->c.subject;
    Jit *jit = context->lab.jit;
    if (!observer_progress(context_observer(context), planned->c.name, 0, error))
        return NULL;
    if (subject->opencl) {
        error_format(error, ERROR_INPUT,
                     "an OpenCL platform compiles the code itself, so there is no PTX");
        return NULL;
    }
    if (subject->kind == SUBJECT_HOST) {
        error_format(error, ERROR_INPUT, "%s is machine code for the host, so it has no PTX",
                     subject->path);
        return NULL;
    }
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

char **code_summary(const char *ptx, GError **error) {
    g_autoptr(PtxSummary) summary = ptx_summary_new(ptx, error);
    return summary ? ptx_summary_lines(summary) : NULL;
}

char **code_uncalled_functions(const Context *context, GError **error) {
    char **symbols = jit_library_symbols(context->lab.jit, context->library->path, error);
    if (!symbols)
        return NULL;
    g_autoptr(GHashTable) called = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Op *op = ops; op < ops + op_count; op++)
        for (const Format *const *format = format_all; *format; format++)
            if (op->lowering != LOWER_BUILT_IN && (*format)->width >= 32 && op_takes(op, *format) &&
                ((*format)->is_float || op->lowering == LOWER_CAST))
                g_hash_table_add(called, lower_op_symbol(op, *format));
    char **kept = symbols;
    for (char **symbol = symbols; *symbol; symbol++)
        if (g_hash_table_contains(called, *symbol) || !g_str_has_prefix(*symbol, "__nv_"))
            g_free(*symbol);
        else
            *kept++ = *symbol;
    *kept = NULL;
    return symbols;
}
