#include "kernels/lower/lower.h"
#include "kernels/lower/op.h"

typedef struct Walk {
    const Emitter *emitter;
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
    return walk->wide ? &format_f64 : walk->subject->input;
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
    return emit_convert(walk->emitter, operand_number(walk, node, index), working_format(walk))
        .value;
}

static LLVMValueRef is_true(const Walk *walk, const Node *node, int index) {
    Number number = operand_number(walk, node, index);
    LLVMValueRef value = number.format == &format_f64 ? number.value : operand(walk, node, index);
    return LLVMBuildFCmp(walk->emitter->builder, LLVMRealUNE, value,
                         LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef compare(const Walk *walk, const Node *node, LLVMRealPredicate predicate) {
    LLVMValueRef left = operand(walk, node, 0), right = operand(walk, node, 1);
    return LLVMBuildFCmp(walk->emitter->builder, predicate, left, right, "");
}

static LLVMValueRef connect(const Walk *walk, const Node *node, LLVMOpcode opcode) {
    LLVMValueRef left = is_true(walk, node, 0), right = is_true(walk, node, 1);
    return LLVMBuildBinOp(walk->emitter->builder, opcode, left, right, "");
}

static LLVMValueRef lower_condition(const Walk *walk, const Node *node) {
    switch (node->kind) {
    case NODE_LESS:
        return compare(walk, node, LLVMRealOLT);
    case NODE_LESS_EQUAL:
        return compare(walk, node, LLVMRealOLE);
    case NODE_EQUAL:
        return compare(walk, node, LLVMRealOEQ);
    case NODE_NOT_EQUAL:
        return compare(walk, node, LLVMRealUNE);
    case NODE_AND:
        return connect(walk, node, LLVMAnd);
    case NODE_OR:
        return connect(walk, node, LLVMOr);
    default:
        return LLVMBuildNot(walk->emitter->builder, is_true(walk, node, 0), "");
    }
}

static Number lower_truth(const Walk *walk, const Node *node) {
    const Format *format = emit_working_format(walk->subject->input);
    LLVMTypeRef type = emit_type(walk->emitter, format);
    return (Number){LLVMBuildSelect(walk->emitter->builder, lower_condition(walk, node),
                                    LLVMConstReal(type, 1), LLVMConstNull(type), ""),
                    format};
}

static Number lower_select(const Walk *walk, const Node *node) {
    LLVMValueRef condition = is_true(walk, node, 0);
    LLVMValueRef then = operand(walk, node, 1), otherwise = operand(walk, node, 2);
    return (Number){LLVMBuildSelect(walk->emitter->builder, condition, then, otherwise, ""),
                    working_format(walk)};
}

static Number lower_cast(const Walk *walk, const Node *node) {
    return emit_convert(walk->emitter, operand_number(walk, node, 0), node->format);
}

// An op that lacks the dtype may take what it is given: fast_exp(x) in f16, or native_tanh(f16(x)).
static const Format *call_format(const Walk *walk, const Node *node) {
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
        .rounds_to_half = subject->mode.round_each || (output && emit_is_half(output)),
    };
    for (int i = 0; i < node->operand_count; i++)
        call.operands[i] = operand_number(walk, node, i);
    if (!lower_op(walk->emitter, &call, result, error))
        return false;
    if (op_output(call.op, call.dtype) != call.dtype)
        return output || error_set(error, ERROR_INPUT,
                                   "%s changes the type, so it can only be a formula's last step",
                                   node->function->name);
    if (subject->mode.round_each)
        *result = emit_convert(walk->emitter, *result, dtype(walk));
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
        return emit_constant(walk->emitter, step_format(walk),
                             formula_constant(node, step_format(walk)));
    case NODE_CAST:
        return lower_cast(walk, node);
    case NODE_SELECT:
        return lower_select(walk, node);
    default:
        return lower_truth(walk, node);
    }
}

static bool lower_node(const Walk *walk, const Node *node, Number *result, GError **error) {
    if (node->kind == NODE_CALL)
        return lower_call(walk, node, result, error);
    const Format *input = walk->subject->input;
    if (!input->is_float && node->kind != NODE_ARGUMENT && node->kind != NODE_SCALAR)
        return error_set(error, ERROR_INPUT,
                         "a formula on %s can only apply integer ops to its arguments and scalars",
                         input->name);
    *result = lower_plain_node(walk, node);
    return true;
}

static bool widens(const Node *node) {
    return node->kind == NODE_CAST && node->format == &format_f64;
}

static bool can_be_wide(const Node *node) {
    return node->kind != NODE_CALL || (op_takes(op_of(node->function), &format_f64) &&
                                       (node->function->unary || !node->function->on_bits));
}

static bool is_wide(const Walk *walk, const Node *node) {
    bool wide = widens(node);
    for (int k = node->kind == NODE_SELECT; k < node->operand_count; k++)
        wide |= walk->numbers[node->operands[k]].format == &format_f64;
    return walk->wide_constants && wide && can_be_wide(node);
}

static bool can_be_wide_constant(const Walk *walk, const Node *node) {
    bool constant =
        walk->wide_constants && node->kind != NODE_ARGUMENT && node->kind != NODE_SCALAR;
    for (int k = 0; constant && k < node->operand_count; k++)
        constant = walk->wide_constants[node->operands[k]].value != NULL;
    return constant && can_be_wide(node);
}

static bool emit_formula(const Emitter *emitter, const Subject *subject, const BodyInputs *inputs,
                         const void *context, Number *results, GError **error) {
    const Formula *formula = context;
    g_autofree Number *numbers = g_new0(Number, formula->count);
    g_autofree Number *constants = NULL;
    for (int i = 0; i < formula->count && !constants; i++)
        if (widens(&formula->nodes[i]) && subject->input != &format_f64)
            constants = g_new0(Number, formula->count);
    Walk walk = {emitter, subject, inputs, formula, numbers, constants, false};
    for (int i = 0; i < formula->count; i++) {
        const Node *node = &formula->nodes[i];
        walk.wide = is_wide(&walk, node);
        if (!lower_node(&walk, node, &numbers[i], error))
            return false;
        walk.wide = true;
        if (can_be_wide_constant(&walk, node) && !lower_node(&walk, node, &constants[i], error))
            return false;
    }
    for (int k = 0; k < subject_output_count(subject); k++)
        results[k] = numbers[formula_result(formula, k)];
    return true;
}

// Where one instruction computes both halves, subject_pair() stores that over its own result.
static void use_packed_form(LLVMModuleRef module, const Subject *subject, int arch, const Op *op) {
    g_auto(Emitter) emitter = emitter_new(module, subject->mode, arch);
    LLVMValueRef pair = LLVMGetNamedFunction(module, "subject_pair");
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(pair));
    LLVMPositionBuilderBefore(emitter.builder, end);
    LLVMValueRef x =
        LLVMBuildLoad2(emitter.builder, emit_bits_type(&emitter, 32), LLVMGetParam(pair, 0), "");
    LLVMValueRef packed = lower_op_packed(&emitter, op, subject->input, x);
    if (packed)
        LLVMBuildStore(emitter.builder, packed, LLVMGetParam(pair, 2));
}

bool lower_formula(LLVMModuleRef module, const Subject *subject, int arch, GError **error) {
    g_autoptr(Formula) formula =
        ops_parse_to_run(subject->formula, subject->argument_names, subject->scalar_names, error);
    if (!formula || !lower_subject(module, subject, arch, emit_formula, formula, error))
        return false;
    const Function *single = formula_single_call(formula);
    if (single && subject->input == subject->output)
        use_packed_form(module, subject, arch, op_of(single));
    return true;
}
