// The passes of the model, in order.
#include "harness/ptx/ptxas.h"
#include "harness/ptx/ptxas/graph.h"

// `factor` where |divisor| compares so with `limit`, and `otherwise` elsewhere.
static PtxOperand factor_where(Editor *editor, size_t index, PtxOperand divisor,
                               const char *comparison, float limit, float factor,
                               PtxOperand otherwise) {
    PtxOperand size = editor_insert(editor, index, OPERANDS(divisor), "abs.f32");
    PtxOperand holds =
        editor_insert(editor, index, OPERANDS(size, editor_f32(limit)), "setp.%s.f32", comparison);
    return editor_insert(editor, index, OPERANDS(editor_f32(factor), otherwise, holds), "selp.f32");
}

// The hardware has only a reciprocal that flushes. The other approximate divisions scale their
// operands into its range and end in a product, which is fused like any other.
static void expand_division(Editor *editor, size_t index) {
    const PtxInstruction *division = editor->function->instructions->pdata[index];
    const char *ftz = editor_ftz(division);
    bool is_reciprocal = ptx_is(division, "rcp") && !*ftz;
    if ((!is_reciprocal && !ptx_is(division, "div")) ||
        !ptx_modifier_among(division, "approx full") || division->types[0] != ptx_type("f32") ||
        division->type_count != 1 || division->modifier_count != (*ftz ? 2 : 1) ||
        division->operand_count != (is_reciprocal ? 2 : 3))
        return;
    PtxOperand dividend = division->operands[1],
               divisor = division->operands[is_reciprocal ? 1 : 2];
    PtxOperand factor = editor_f32(1);
    if (!*ftz)
        factor = factor_where(editor, index, divisor, "lt", 0x1p-126f, 0x1p24f, factor);
    if (is_reciprocal || ptx_has_modifier(division, "full"))
        factor = factor_where(editor, index, divisor, "gt", 0x1p126f, 0.25f, factor);
    if (factor.kind == PTX_OPERAND_REGISTER) {
        dividend = is_reciprocal
                       ? factor
                       : editor_insert(editor, index, OPERANDS(dividend, factor), "mul%s.f32", ftz);
        divisor = editor_insert(editor, index, OPERANDS(divisor, factor), "mul.rn%s.f32", ftz);
    }
    PtxOperand reciprocal = editor_insert(editor, index, OPERANDS(divisor), "rcp.approx.ftz.f32");
    editor_replace(editor, index, OPERANDS(dividend, reciprocal), "mul%s.f32", ftz);
}

static void rewrite_function(PtxModule *module, PtxFunction *function) {
    if (!function->instructions->len)
        return;
    Editor editor = editor_begin(module, function);
    for (size_t i = 0; i < function->instructions->len; i++)
        expand_division(&editor, i);
    editor_commit(&editor);

    editor = editor_begin(module, function);
    Graph graph;
    if (graph_build(&graph, &editor)) {
        patterns_replace(&graph);
        fusion_apply(&graph);
        doubts_find(&graph);
    }
    graph_clear(&graph);
    editor_commit(&editor);
}

void ptxas_rewrite(PtxModule *module) {
    for (size_t i = 0; i < module->functions->len; i++)
        rewrite_function(module, module->functions->pdata[i]);
}

const char *ptxas_doubt(const PtxFunction *entry) {
    g_autoptr(GPtrArray) functions = ptx_reachable(entry);
    const char *doubt = NULL;
    for (size_t i = 0; i < functions->len && !doubt; i++)
        doubt = ((const PtxFunction *)functions->pdata[i])->doubt;
    return doubt;
}
