#include "kernels/lower/op.h"

#include "reference/formula/names.h"

// An op that is one instruction. On f16 and bf16, the packed form's name has "x2" after it.
typedef struct Native {
    const char *op;
    const Format *format;
    const char *instruction;
    int arch; // the first that has it
} Native;

static const Native natives[] = {
    {"fast_tanh", &format_f32, "tanh.approx.f32", 75},
    {"native_exp2", &format_f16, "ex2.approx.f16", 75},
    {"native_exp2", &format_bf16, "ex2.approx.ftz.bf16", 90},
    {"native_tanh", &format_f16, "tanh.approx.f16", 75},
    {"native_tanh", &format_bf16, "tanh.approx.bf16", 90},
};

static const Native *find_native(const Op *op, const Format *format) {
    for (size_t i = 0; i < G_N_ELEMENTS(natives); i++)
        if (natives[i].format == format && g_str_equal(natives[i].op, op->function.name))
            return &natives[i];
    return NULL;
}

static const Format *working_format(const OpCall *call) {
    return emit_working_format(call->dtype);
}

static LLVMValueRef operand(const Lowerer *lowerer, const OpCall *call, int index) {
    return emit_convert(lowerer, call->operands[index], working_format(call)).value;
}

static Number computed(const OpCall *call, LLVMValueRef value) {
    return (Number){value, working_format(call)};
}

char *lower_op_symbol(const Op *op, const Format *working) {
    const char *name = op->function.name;
    if (op->lowering == LOWER_CAST)
        return emit_conversion_symbol(working, names_cast(name).format, names_cast(name).rounding);
    if (op->lowering == LOWER_DIRECTED && g_str_has_prefix(name, "fma"))
        return g_strconcat("__nv_fma", working == &format_f32 ? "f" : "", strchr(name, '_'), NULL);
    if (op->lowering == LOWER_DIRECTED)
        return g_strconcat(working == &format_f32 ? "__nv_f" : "__nv_d", name, NULL);
    return g_strconcat("__nv_", op->symbol ? op->symbol : name, working == &format_f32 ? "f" : "",
                       NULL);
}

static Number call_library(const Lowerer *lowerer, const OpCall *call, LLVMValueRef *operands) {
    g_autofree char *symbol = lower_op_symbol(call->op, working_format(call));
    return computed(call, emit_call(lowerer, symbol, LLVMTypeOf(operands[0]), operands,
                                    call->op->function.arity));
}

static Number lower_library(const Lowerer *lowerer, const OpCall *call) {
    LLVMValueRef operands[MAX_OPERANDS] = {operand(lowerer, call, 0)};
    for (int i = 1; i < call->op->function.arity; i++)
        operands[i] = operand(lowerer, call, i);
    return call_library(lowerer, call, operands);
}

// Whether two values are one, or the same conversion of one. Converting takes a few instructions.
static bool is_same_number(LLVMValueRef a, LLVMValueRef b, int depth) {
    if (a == b)
        return true;
    if (depth == 0 || !LLVMIsAInstruction(a) || !LLVMIsAInstruction(b) || LLVMIsACmpInst(a) ||
        LLVMIsALoadInst(a) || LLVMGetInstructionOpcode(a) != LLVMGetInstructionOpcode(b) ||
        LLVMTypeOf(a) != LLVMTypeOf(b) || LLVMGetNumOperands(a) != LLVMGetNumOperands(b))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(a); i++)
        if (!is_same_number(LLVMGetOperand(a, i), LLVMGetOperand(b, i), depth - 1))
            return false;
    return true;
}

// Calls a library function whose operands are followed by `pointers` pointers to further results.
// The ops for its several results share one call.
static LLVMValueRef call_with_pointers(const Lowerer *lowerer, const OpCall *call,
                                       LLVMTypeRef result, LLVMTypeRef pointee, int pointers) {
    enum { CONVERSION_DEPTH = 4, MAX_POINTERS = 2 };
    int arity = call->op->function.arity;
    LLVMValueRef operands[MAX_OPERANDS + MAX_POINTERS];
    for (int i = 0; i < arity; i++)
        operands[i] = operand(lowerer, call, i);
    g_autofree char *symbol = lower_op_symbol(call->op, working_format(call));
    LLVMValueRef function = LLVMGetNamedFunction(lowerer->module, symbol);
    for (LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL; use;
         use = LLVMGetNextUse(use)) {
        bool same = true;
        for (int i = 0; i < arity; i++)
            same &=
                is_same_number(LLVMGetOperand(LLVMGetUser(use), i), operands[i], CONVERSION_DEPTH);
        if (same)
            return LLVMGetUser(use);
    }
    for (int i = 0; i < pointers; i++)
        operands[arity + i] = LLVMBuildAlloca(lowerer->builder, pointee, "");
    return emit_call(lowerer, symbol, result, operands, arity + pointers);
}

static Number lower_sine_or_cosine(const Lowerer *lowerer, const OpCall *call) {
    LLVMTypeRef type = emit_type(lowerer, working_format(call));
    LLVMValueRef both =
        call_with_pointers(lowerer, call, LLVMVoidTypeInContext(lowerer->context), type, 2);
    LLVMValueRef wanted = LLVMGetOperand(both, call->op->lowering == LOWER_SINE ? 1 : 2);
    return computed(call, LLVMBuildLoad2(lowerer->builder, type, wanted, ""));
}

// frexp and remquo write an integer, and modf a float.
static Number lower_one_of_two(const Lowerer *lowerer, const OpCall *call) {
    const Format *written =
        g_str_equal(call->op->symbol, "modf") ? working_format(call) : &format_i32;
    LLVMTypeRef type = emit_type(lowerer, written);
    LLVMValueRef both =
        call_with_pointers(lowerer, call, emit_type(lowerer, working_format(call)), type, 1);
    if (call->op->lowering == LOWER_RETURNED)
        return computed(call, both);
    LLVMValueRef value =
        LLVMBuildLoad2(lowerer->builder, type, LLVMGetOperand(both, call->op->function.arity), "");
    if (g_str_equal(call->op->symbol, "remquo"))
        value = LLVMBuildSRem(lowerer->builder, value, LLVMConstInt(type, 8, false), "");
    return (Number){value, written};
}

// The JIT later rewrites these as the mode says, together with the library's own.
static Number arithmetic(const Lowerer *lowerer, const OpCall *call, LLVMOpcode opcode) {
    LLVMValueRef left = operand(lowerer, call, 0), right = operand(lowerer, call, 1);
    return computed(call, LLVMBuildBinOp(lowerer->builder, opcode, left, right, ""));
}

static Number lower_add(const Lowerer *lowerer, const OpCall *call) {
    return arithmetic(lowerer, call, LLVMFAdd);
}

static Number lower_sub(const Lowerer *lowerer, const OpCall *call) {
    return arithmetic(lowerer, call, LLVMFSub);
}

static Number lower_mul(const Lowerer *lowerer, const OpCall *call) {
    return arithmetic(lowerer, call, LLVMFMul);
}

static Number lower_div(const Lowerer *lowerer, const OpCall *call) {
    return arithmetic(lowerer, call, LLVMFDiv);
}

static Number lower_neg(const Lowerer *lowerer, const OpCall *call) {
    return computed(call, LLVMBuildFNeg(lowerer->builder, operand(lowerer, call, 0), ""));
}

static Number lower_rcp(const Lowerer *lowerer, const OpCall *call) {
    LLVMValueRef x = operand(lowerer, call, 0);
    return computed(call, LLVMBuildFDiv(lowerer->builder, LLVMConstReal(LLVMTypeOf(x), 1), x, ""));
}

static Number lower_fma(const Lowerer *lowerer, const OpCall *call) {
    if (!emit_is_narrow(call->dtype) || !call->rounds_again)
        return lower_library(lowerer, call);
    LLVMValueRef operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = operand(lowerer, call, i);
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    LLVMValueRef down = emit_call(lowerer, "__nv_fmaf_rd", type, operands, 3);
    LLVMValueRef up = emit_call(lowerer, "__nv_fmaf_ru", type, operands, 3);
    return emit_odd_one(lowerer, computed(call, down), computed(call, up));
}

static Number lower_ldexp(const Lowerer *lowerer, const OpCall *call) {
    LLVMValueRef x = operand(lowerer, call, 0), y = operand(lowerer, call, 1);
    LLVMTypeRef integer = emit_bits_type(lowerer, 32);
    const char *convert =
        working_format(call) == &format_f32 ? "cvt.rzi.s32.f32" : "cvt.rzi.s32.f64";
    LLVMValueRef exponent = emit_instruction(lowerer, convert, integer, &y, 1);
    // From f64 the instruction takes NaN to the lowest integer, and not to 0.
    LLVMValueRef is_nan = LLVMBuildFCmp(lowerer->builder, LLVMRealUNO, y, y, "");
    exponent = LLVMBuildSelect(lowerer->builder, is_nan, LLVMConstNull(integer), exponent, "");
    return call_library(lowerer, call, (LLVMValueRef[]){x, exponent});
}

// Converting a narrow NaN would lose its sign, so the sign is taken from the bits.
static Number lower_copysign(const Lowerer *lowerer, const OpCall *call) {
    Number y = call->operands[1];
    if (!emit_is_narrow(y.format))
        return lower_library(lowerer, call);
    uint64_t mask = format_to_element(y.format, format_sign_bit(y.format));
    LLVMTypeRef type = LLVMTypeOf(y.value);
    int bits_above = __builtin_clzll(mask | 1) - (64 - (int)LLVMGetIntTypeWidth(type));
    LLVMValueRef bit = LLVMBuildAnd(lowerer->builder, y.value, LLVMConstInt(type, mask, false), "");
    LLVMValueRef on_top =
        LLVMBuildShl(lowerer->builder, bit, LLVMConstInt(type, bits_above, false), "");
    LLVMValueRef negative =
        LLVMBuildICmp(lowerer->builder, LLVMIntSLT, on_top, LLVMConstNull(type), "");
    LLVMValueRef x = operand(lowerer, call, 0);
    LLVMValueRef sign =
        LLVMBuildSelect(lowerer->builder, negative, LLVMConstReal(LLVMTypeOf(x), -1),
                        LLVMConstReal(LLVMTypeOf(x), 1), "");
    return call_library(lowerer, call, (LLVMValueRef[]){x, sign});
}

static Number lower_nextafter(const Lowerer *lowerer, const OpCall *call) {
    const Format *format = call->dtype;
    if (!emit_is_half(format))
        return lower_library(lowerer, call);
    LLVMBuilderRef builder = lowerer->builder;
    LLVMTypeRef type = emit_type(lowerer, format);
    LLVMValueRef zero = LLVMConstNull(type), one = LLVMConstInt(type, 1, false);
    LLVMValueRef sign = LLVMConstInt(type, format_sign_bit(format), false);
    LLVMValueRef infinity = LLVMConstInt(type, format_infinity(format), false);
    LLVMValueRef bits[2], order[2], either_is_nan = LLVMConstNull(emit_bits_type(lowerer, 1));
    for (int i = 0; i < 2; i++) {
        bits[i] = emit_convert(lowerer, call->operands[i], format).value;
        LLVMValueRef magnitude = LLVMBuildAnd(builder, bits[i], LLVMConstNot(sign), "");
        order[i] = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, bits[i], zero, ""),
                                   LLVMBuildNeg(builder, magnitude, ""), magnitude, "");
        either_is_nan =
            LLVMBuildOr(builder, either_is_nan,
                        LLVMBuildICmp(builder, LLVMIntUGT, magnitude, infinity, ""), "");
    }
    LLVMValueRef away_from_zero =
        LLVMBuildXor(builder, LLVMBuildICmp(builder, LLVMIntSLT, order[0], order[1], ""),
                     LLVMBuildICmp(builder, LLVMIntSLT, order[0], zero, ""), "");
    LLVMValueRef step = LLVMBuildSelect(builder, away_from_zero, one, LLVMConstAllOnes(type), "");
    LLVMValueRef next = LLVMBuildAdd(builder, bits[0], step, "");
    LLVMValueRef smallest = LLVMBuildOr(builder, LLVMBuildAnd(builder, bits[1], sign, ""), one, "");
    next = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, order[0], zero, ""), smallest,
                           next, "");
    next = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, order[0], order[1], ""),
                           bits[1], next, "");
    LLVMValueRef nan = LLVMConstInt(type, format_nan(format), false);
    return (Number){LLVMBuildSelect(builder, either_is_nan, nan, next, ""), format};
}

static Number lower_bitcast(const Lowerer *lowerer, const OpCall *call) {
    Number x = emit_convert(lowerer, call->operands[0], call->dtype);
    return emit_from_bits(lowerer, op_output(call->op, call->dtype), emit_bits(lowerer, x));
}

typedef Number Recipe(const Lowerer *lowerer, const OpCall *call);

static const struct {
    const char *name;
    Recipe *recipe;
} built_in[] = {
    {"add", lower_add},         {"sub", lower_sub},           {"mul", lower_mul},
    {"div", lower_div},         {"neg", lower_neg},           {"rcp", lower_rcp},
    {"fma", lower_fma},         {"ldexp", lower_ldexp},       {"nextafter", lower_nextafter},
    {"bitcast", lower_bitcast}, {"copysign", lower_copysign},
};

static Recipe *find_recipe(const Op *op) {
    if (op->lowering == LOWER_LIBRARY || op->lowering == LOWER_DIRECTED)
        return lower_library;
    if (op->lowering == LOWER_RETURNED || op->lowering == LOWER_WRITTEN)
        return lower_one_of_two;
    if (op->lowering == LOWER_SINE || op->lowering == LOWER_COSINE)
        return lower_sine_or_cosine;
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (g_str_equal(built_in[i].name, op->function.name))
            return built_in[i].recipe;
    g_error("%s is built in, but has no recipe", op->function.name);
}

static bool lower_native(const Lowerer *lowerer, const OpCall *call, const Native *native,
                         Number *result, GError **error) {
    if (lowerer->arch < native->arch)
        return error_set(error, ERROR_INPUT, "%s in %s needs sm_%d or newer, not sm_%d", native->op,
                         native->format->name, native->arch, lowerer->arch);
    *result = emit_convert(lowerer, call->operands[0], native->format);
    result->value = emit_instruction(lowerer, native->instruction, LLVMTypeOf(result->value),
                                     &result->value, 1);
    return true;
}

// The op itself, or under --fast-math the intrinsic that takes its place.
static const Op *op_in_mode(const Lowerer *lowerer, const Op *op, const Format *working) {
    if (!lowerer->mode.fast_math || !op->fast || working != &format_f32)
        return op;
    const Op *fast = op_find(op->fast);
    const Native *native = find_native(fast, working);
    return native && lowerer->arch < native->arch ? op : fast;
}

bool lower_op(const Lowerer *lowerer, const OpCall *call, Number *result, GError **error) {
    if (call->op->types == OP_OPENCL)
        return error_set(error, ERROR_INPUT, "%s is OpenCL's: it needs --device opencl",
                         call->op->function.name);
    if (!op_takes(call->op, call->dtype))
        return error_set(error, ERROR_INPUT, "%s does not take %s", call->op->function.name,
                         call->dtype->name);
    OpCall chosen = *call;
    chosen.op = op_in_mode(lowerer, call->op, working_format(call));
    const Native *native =
        find_native(chosen.op, chosen.op == call->op ? call->dtype : working_format(call));
    if (native)
        return lower_native(lowerer, &chosen, native, result, error);
    *result = find_recipe(chosen.op)(lowerer, &chosen);
    return true;
}

LLVMValueRef lower_op_packed(const Lowerer *lowerer, const Op *op, const Format *dtype,
                             LLVMValueRef pair) {
    const Native *native = find_native(op, dtype);
    if (!native || !emit_is_half(dtype))
        return NULL;
    g_autofree char *instruction = g_strconcat(native->instruction, "x2", NULL);
    return emit_instruction(lowerer, instruction, LLVMTypeOf(pair), &pair, 1);
}
