// The IR of the operations in reference/functions/integer.h.
#include "kernels/lower/emit.h"

// `has_edge_flag`: the intrinsic asks whether its edge case may be undefined. It may not.
static LLVMValueRef intrinsic(const Lowerer *lowerer, const char *stem, LLVMValueRef a,
                              LLVMValueRef b, bool has_edge_flag) {
    g_autofree char *name =
        g_strdup_printf("llvm.%s.i%u", stem, LLVMGetIntTypeWidth(LLVMTypeOf(a)));
    LLVMValueRef operands[] = {a, has_edge_flag ? LLVMConstNull(emit_bits_type(lowerer, 1)) : b};
    return emit_call(lowerer, name, LLVMTypeOf(a), operands, operands[1] ? 2 : 1);
}

// LLVM takes a division by 0, or one that overflows, for code that cannot run, so those get another
// divisor. By 0, the result is all ones, as on a GPU.
static LLVMValueRef divide(const Lowerer *lowerer, IntegerOp op, bool is_signed, LLVMValueRef a,
                           LLVMValueRef b) {
    LLVMBuilderRef builder = lowerer->builder;
    LLVMTypeRef type = LLVMTypeOf(a);
    LLVMValueRef ones = LLVMConstAllOnes(type);
    LLVMValueRef by_zero = LLVMBuildIsNull(builder, b, ""), avoided = by_zero;
    if (is_signed) {
        LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, b, ones, "");
        a = LLVMBuildSelect(builder, negates, LLVMBuildNeg(builder, a, ""), a, "");
        avoided = LLVMBuildOr(builder, by_zero, negates, "");
    }
    b = LLVMBuildSelect(builder, avoided, LLVMConstInt(type, 1, false), b, "");
    LLVMOpcode opcode =
        op == INTEGER_DIV ? (is_signed ? LLVMSDiv : LLVMUDiv) : (is_signed ? LLVMSRem : LLVMURem);
    return LLVMBuildSelect(builder, by_zero, ones, LLVMBuildBinOp(builder, opcode, a, b, ""), "");
}

static LLVMValueRef shift(const Lowerer *lowerer, IntegerOp op, const Format *format,
                          LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = lowerer->builder;
    LLVMValueRef most = LLVMConstInt(LLVMTypeOf(a), format->width - 1, false);
    if (op == INTEGER_SHIFT_RIGHT && format->is_signed)
        return LLVMBuildAShr(builder, a, intrinsic(lowerer, "umin", b, most, false), "");
    return LLVMBuildSelect(
        builder, LLVMBuildICmp(builder, LLVMIntULE, b, most, ""),
        LLVMBuildBinOp(builder, op == INTEGER_SHIFT_LEFT ? LLVMShl : LLVMLShr, a, b, ""),
        LLVMConstNull(LLVMTypeOf(a)), "");
}

LLVMValueRef emit_integer(const Lowerer *lowerer, IntegerOp op, const Format *format,
                          LLVMValueRef a, LLVMValueRef b) {
    static const LLVMOpcode opcodes[] = {
        [INTEGER_ADD] = LLVMAdd, [INTEGER_SUB] = LLVMSub, [INTEGER_MUL] = LLVMMul,
        [INTEGER_AND] = LLVMAnd, [INTEGER_OR] = LLVMOr,   [INTEGER_XOR] = LLVMXor};
    bool is_signed = format->is_signed;
    switch (op) {
    case INTEGER_DIV:
    case INTEGER_REMAINDER:
        return divide(lowerer, op, is_signed, a, b);
    case INTEGER_SHIFT_LEFT:
    case INTEGER_SHIFT_RIGHT:
        return shift(lowerer, op, format, a, b);
    case INTEGER_MIN:
        return intrinsic(lowerer, is_signed ? "smin" : "umin", a, b, false);
    case INTEGER_MAX:
        return intrinsic(lowerer, is_signed ? "smax" : "umax", a, b, false);
    case INTEGER_NEG:
        return LLVMBuildNeg(lowerer->builder, a, "");
    case INTEGER_COMPLEMENT:
        return LLVMBuildNot(lowerer->builder, a, "");
    case INTEGER_ABS:
        return is_signed ? intrinsic(lowerer, "abs", a, NULL, true) : a;
    case INTEGER_POPCOUNT:
        return intrinsic(lowerer, "ctpop", a, NULL, false);
    case INTEGER_CLZ:
        return intrinsic(lowerer, "ctlz", a, NULL, true);
    case INTEGER_CTZ:
        return intrinsic(lowerer, "cttz", a, NULL, true);
    case INTEGER_BREV:
        return intrinsic(lowerer, "bitreverse", a, NULL, false);
    default:
        return LLVMBuildBinOp(lowerer->builder, opcodes[op], a, b, "");
    }
}
