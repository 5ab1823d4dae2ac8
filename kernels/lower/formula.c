#include "kernels/lower/lower.h"
#include "kernels/lower/op.h"

typedef struct Walk {
    const Lowerer *lowerer;
    const Subject *subject;
    const BodyInputs *inputs;
    const Formula *formula;
    Number *numbers; // of the nodes so far
    // As in C, an operation on the result of f64() is done in f64. The constants that it takes are
    // then f64 too, and come from here; NULL without such a cast.
    Number *wide_constants;
    bool wide; // of the node at hand
} Walk;

static const Format *dtype(const Walk *walk) {
    return walk->wide ? &format_f64 : scope_float(&walk->formula->scope);
}

static const Format *working_format(const Walk *walk) {
    return emit_working_format(dtype(walk));
}

// The format that literals and the result of each operation are rounded to.
static const Format *step_format(const Walk *walk) {
    return walk->subject->mode.round_each ? dtype(walk) : working_format(walk);
}

static Number operand_number(const Walk *walk, const Node *node, int index) {
    int from = node->operands[index];
    bool widened = walk->wide && walk->wide_constants && walk->wide_constants[from].value;
    return (widened ? walk->wide_constants : walk->numbers)[from];
}

static LLVMValueRef operand(const Walk *walk, const Node *node, int index) {
    return emit_convert(walk->lowerer, operand_number(walk, node, index), working_format(walk))
        .value;
}

static LLVMValueRef is_true(const Walk *walk, const Node *node, int index) {
    Number number = operand_number(walk, node, index);
    if (!number.format->is_float)
        return LLVMBuildIsNotNull(walk->lowerer->builder, number.value, "");
    LLVMValueRef value = number.format == &format_f64 ? number.value : operand(walk, node, index);
    return LLVMBuildFCmp(walk->lowerer->builder, LLVMRealUNE, value,
                         LLVMConstNull(LLVMTypeOf(value)), "");
}

typedef struct Predicates {
    LLVMRealPredicate on_floats;
    LLVMIntPredicate on_unsigned, on_signed;
} Predicates;

// Two integers have one format.
static LLVMValueRef compare(const Walk *walk, const Node *node, Predicates predicates) {
    LLVMBuilderRef builder = walk->lowerer->builder;
    Number a = operand_number(walk, node, 0), b = operand_number(walk, node, 1);
    if (!a.format->is_float && !b.format->is_float)
        return LLVMBuildICmp(builder,
                             a.format->is_signed ? predicates.on_signed : predicates.on_unsigned,
                             a.value, b.value, "");
    LLVMValueRef left = operand(walk, node, 0), right = operand(walk, node, 1);
    return LLVMBuildFCmp(builder, predicates.on_floats, left, right, "");
}

static LLVMValueRef connect(const Walk *walk, const Node *node, LLVMOpcode opcode) {
    LLVMValueRef left = is_true(walk, node, 0), right = is_true(walk, node, 1);
    return LLVMBuildBinOp(walk->lowerer->builder, opcode, left, right, "");
}

static LLVMValueRef lower_condition(const Walk *walk, const Node *node) {
    switch (node->kind) {
    case NODE_LESS:
        return compare(walk, node, (Predicates){LLVMRealOLT, LLVMIntULT, LLVMIntSLT});
    case NODE_LESS_EQUAL:
        return compare(walk, node, (Predicates){LLVMRealOLE, LLVMIntULE, LLVMIntSLE});
    case NODE_EQUAL:
        return compare(walk, node, (Predicates){LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ});
    case NODE_NOT_EQUAL:
        return compare(walk, node, (Predicates){LLVMRealUNE, LLVMIntNE, LLVMIntNE});
    case NODE_AND:
        return connect(walk, node, LLVMAnd);
    case NODE_OR:
        return connect(walk, node, LLVMOr);
    default:
        return LLVMBuildNot(walk->lowerer->builder, is_true(walk, node, 0), "");
    }
}

static Number lower_truth(const Walk *walk, const Node *node) {
    const Format *format = emit_working_format(scope_float(&walk->formula->scope));
    LLVMTypeRef type = emit_type(walk->lowerer, format);
    return (Number){LLVMBuildSelect(walk->lowerer->builder, lower_condition(walk, node),
                                    LLVMConstReal(type, 1), LLVMConstNull(type), ""),
                    format};
}

static Number lower_select(const Walk *walk, const Node *node) {
    LLVMValueRef condition = is_true(walk, node, 0);
    const Format *format = node->format ? node->format : working_format(walk);
    Number then = emit_convert(walk->lowerer, operand_number(walk, node, 1), format);
    Number otherwise = emit_convert(walk->lowerer, operand_number(walk, node, 2), format);
    return (Number){
        LLVMBuildSelect(walk->lowerer->builder, condition, then.value, otherwise.value, ""),
        format};
}

// A number that has the format already may still be an infinity, which is to saturate.
static Number convert_anew(const Lowerer *lowerer, Number number, const Format *to) {
    if (format_has_infinity(to) && format_with_overflow(to, lowerer->mode.overflow)->saturates)
        number = emit_convert(lowerer, number, emit_working_format(number.format));
    return emit_convert(lowerer, number, to);
}

static Number lower_integer(const Walk *walk, const Node *node) {
    LLVMValueRef second = node->operand_count > 1 ? operand_number(walk, node, 1).value : NULL;
    return (Number){emit_integer(walk->lowerer, node->integer, node->format,
                                 operand_number(walk, node, 0).value, second),
                    node->format};
}

static Number lower_bits(const Walk *walk, const Node *node) {
    LLVMValueRef bits = emit_bits(walk->lowerer, operand_number(walk, node, 0));
    return (Number){
        LLVMBuildZExt(walk->lowerer->builder, bits, emit_type(walk->lowerer, node->format), ""),
        node->format};
}

static Number lower_from_bits(const Walk *walk, const Node *node) {
    Number wide = emit_convert(walk->lowerer, operand_number(walk, node, 0), &format_u64);
    uint64_t mask = format_to_element(node->format, format_mask(node->format));
    return emit_from_bits(walk->lowerer, node->format,
                          LLVMBuildAnd(walk->lowerer->builder, wide.value,
                                       LLVMConstInt(LLVMTypeOf(wide.value), mask, false), ""));
}

static Number lower_constant(const Walk *walk, const Node *node) {
    const Format *format = node->format ? node->format : step_format(walk);
    return emit_constant(
        walk->lowerer, format,
        formula_constant(node, format_with_overflow(format, walk->subject->mode.overflow)));
}

// An op that lacks the dtype may take what it is given: fast_exp(x) in f16, or native_tanh(f16(x)).
static const Format *call_format(const Walk *walk, const Node *node) {
    if (node->function->on_bits && node->operand_count == 1)
        return walk->numbers[node->operands[0]].format;
    const Format *formats[] = {dtype(walk), walk->numbers[node->operands[0]].format,
                               working_format(walk)};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (op_takes(op_of(node->function), formats[i]))
            return formats[i];
    return dtype(walk);
}

// The format that a node is stored in, if it is a result that nothing else uses; else NULL.
static const Format *output_of(const Walk *walk, const Node *node) {
    const Formula *formula = walk->formula;
    int index = (int)(node - formula->nodes);
    for (const Node *user = node; user < formula->nodes + formula->count; user++)
        for (int k = 0; k < user->operand_count; k++)
            if (user->operands[k] == index)
                return NULL;
    for (int k = 0; k < subject_output_count(walk->subject); k++)
        if (formula_result(formula, k) == index)
            return subject_output(walk->subject, k);
    return NULL;
}

static bool lower_call(const Walk *walk, const Node *node, Number *result, GError **error) {
    const Subject *subject = walk->subject;
    const Format *output = output_of(walk, node);
    OpCall call = {
        .op = op_of(node->function),
        .dtype = call_format(walk, node),
        .rounds_again = subject->mode.round_each || (output && emit_is_narrow(output)),
    };
    for (int i = 0; i < node->operand_count; i++)
        call.operands[i] = operand_number(walk, node, i);
    if (!lower_op(walk->lowerer, &call, result, error))
        return false;
    if (subject->mode.round_each && op_output(call.op, call.dtype) == call.dtype)
        *result = emit_convert(walk->lowerer, *result, dtype(walk));
    return true;
}

static Number lower_plain_node(const Walk *walk, const Node *node) {
    switch (node->kind) {
    case NODE_ARGUMENT:
        return walk->inputs->arguments[node->index];
    case NODE_SCALAR:
        return walk->inputs->scalars[node->index];
    case NODE_LITERAL:
    case NODE_PI:
    case NODE_E:
        return lower_constant(walk, node);
    case NODE_CAST:
        return convert_anew(walk->lowerer, operand_number(walk, node, 0), node->format);
    case NODE_INTEGER:
        return lower_integer(walk, node);
    case NODE_BITS:
        return lower_bits(walk, node);
    case NODE_FROM_BITS:
        return lower_from_bits(walk, node);
    case NODE_SELECT:
        return lower_select(walk, node);
    default:
        return lower_truth(walk, node);
    }
}

static bool lower_node(const Walk *walk, const Node *node, Number *result, GError **error) {
    if (node->kind == NODE_CALL)
        return lower_call(walk, node, result, error);
    *result = lower_plain_node(walk, node);
    return true;
}

static bool is_wide(const Walk *walk, const Node *node) {
    bool wide = op_node_widens(node);
    for (int k = node->kind == NODE_SELECT; k < node->operand_count; k++)
        wide |= walk->numbers[node->operands[k]].format == &format_f64;
    return walk->wide_constants && wide && op_node_can_be_wide(node);
}

static bool can_be_wide_constant(const Walk *walk, const Node *node) {
    bool constant =
        walk->wide_constants && node->kind != NODE_ARGUMENT && node->kind != NODE_SCALAR;
    for (int k = 0; constant && k < node->operand_count; k++)
        constant = walk->wide_constants[node->operands[k]].value != NULL;
    return constant && op_node_can_be_wide(node);
}

static bool emit_formula(const Lowerer *lowerer, const Subject *subject, const BodyInputs *inputs,
                         const void *context, Number *results, GError **error) {
    const Formula *formula = context;
    g_autofree Number *numbers = g_new0(Number, formula->count);
    g_autofree Number *constants =
        op_formula_widens(formula) ? g_new0(Number, formula->count) : NULL;
    Walk walk = {lowerer, subject, inputs, formula, numbers, constants, false};
    for (int i = 0; i < formula->count; i++) {
        const Node *node = &formula->nodes[i];
        walk.wide = is_wide(&walk, node);
        if (!lower_node(&walk, node, &numbers[i], error))
            return false;
        walk.wide = true;
        if (can_be_wide_constant(&walk, node) && !lower_node(&walk, node, &constants[i], error))
            return false;
    }
    for (int k = 0; k < subject_output_count(subject); k++) {
        results[k] = numbers[formula_result(formula, k)];
        g_assert(results[k].format);
        if (results[k].format == subject_output(subject, k))
            results[k] = convert_anew(lowerer, results[k], results[k].format);
    }
    return true;
}

// Where one instruction computes both halves, subject_pair() stores that over its own result.
static void use_packed_form(LLVMModuleRef module, const Subject *subject, int arch, const Op *op) {
    g_auto(Lowerer) lowerer = lowerer_new(module, subject->mode, arch);
    LLVMValueRef pair = LLVMGetNamedFunction(module, "subject_pair");
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(pair));
    LLVMPositionBuilderBefore(lowerer.builder, end);
    LLVMValueRef x =
        LLVMBuildLoad2(lowerer.builder, emit_bits_type(&lowerer, 32), LLVMGetParam(pair, 0), "");
    LLVMValueRef packed = lower_op_packed(&lowerer, op, subject->input, x);
    if (packed)
        LLVMBuildStore(lowerer.builder, packed, LLVMGetParam(pair, 2));
}

bool lower_formula(LLVMModuleRef module, const Subject *subject, int arch, GError **error) {
    Scope scope = subject_scope(subject);
    scope.output = subject_output(subject, 0); // whichever is chosen, it is one kernel
    g_autoptr(Formula) formula = ops_parse_to_run(subject->formula, &scope, error);
    if (!formula || !lower_subject(module, subject, arch, emit_formula, formula, error))
        return false;
    const Function *single = formula_single_call(formula);
    if (single && subject->input == subject->output && !subject->mode.overflow)
        use_packed_form(module, subject, arch, op_of(single));
    return true;
}
