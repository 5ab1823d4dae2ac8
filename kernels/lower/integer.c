// The IR of the operations in reference/functions/integer.h.
#include "kernels/lower/emit.h"

// `has_edge_flag`: the intrinsic asks whether its edge case may be undefined. It may not.
static LLVMValueRef intrinsic(const Emitter *emitter, const char *stem, LLVMValueRef a,
                              LLVMValueRef b, bool has_edge_flag) {
    g_autofree char *name =
        g_strdup_printf("llvm.%s.i%u", stem, LLVMGetIntTypeWidth(LLVMTypeOf(a)));
    LLVMValueRef operands[] = {a, has_edge_flag ? LLVMConstNull(emit_bits_type(emitter, 1)) : b};
    return emit_call(emitter, name, LLVMTypeOf(a), operands, operands[1] ? 2 : 1);
}

// LLVM takes a division by 0, or one that overflows, for code that cannot run, so those get another
// divisor. By 0, the result is all ones, as on a GPU.
static LLVMValueRef divide(const Emitter *emitter, IntegerOp op, bool is_signed, LLVMValueRef a,
                           LLVMValueRef b) {
    LLVMBuilderRef builder = emitter->builder;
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

static LLVMValueRef shift(const Emitter *emitter, IntegerOp op, const Format *format,
                          LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef most = LLVMConstInt(LLVMTypeOf(a), format->width - 1, false);
    if (op == INTEGER_SHIFT_RIGHT && format->is_signed)
        return LLVMBuildAShr(builder, a, intrinsic(emitter, "umin", b, most, false), "");
    return LLVMBuildSelect(
        builder, LLVMBuildICmp(builder, LLVMIntULE, b, most, ""),
        LLVMBuildBinOp(builder, op == INTEGER_SHIFT_LEFT ? LLVMShl : LLVMLShr, a, b, ""),
        LLVMConstNull(LLVMTypeOf(a)), "");
}

LLVMValueRef emit_integer(const Emitter *emitter, IntegerOp op, const Format *format,
                          LLVMValueRef a, LLVMValueRef b) {
    static const LLVMOpcode opcodes[] = {
        [INTEGER_ADD] = LLVMAdd, [INTEGER_SUB] = LLVMSub, [INTEGER_MUL] = LLVMMul,
        [INTEGER_AND] = LLVMAnd, [INTEGER_OR] = LLVMOr,   [INTEGER_XOR] = LLVMXor};
    bool is_signed = format->is_signed;
    switch (op) {
    case INTEGER_DIV:
    case INTEGER_REMAINDER:
        return divide(emitter, op, is_signed, a, b);
    case INTEGER_SHIFT_LEFT:
    case INTEGER_SHIFT_RIGHT:
        return shift(emitter, op, format, a, b);
    case INTEGER_MIN:
        return intrinsic(emitter, is_signed ? "smin" : "umin", a, b, false);
    case INTEGER_MAX:
        return intrinsic(emitter, is_signed ? "smax" : "umax", a, b, false);
    case INTEGER_NEG:
        return LLVMBuildNeg(emitter->builder, a, "");
    case INTEGER_COMPLEMENT:
        return LLVMBuildNot(emitter->builder, a, "");
    case INTEGER_ABS:
        return is_signed ? intrinsic(emitter, "abs", a, NULL, true) : a;
    case INTEGER_POPCOUNT:
        return intrinsic(emitter, "ctpop", a, NULL, false);
    case INTEGER_CLZ:
        return intrinsic(emitter, "ctlz", a, NULL, true);
    case INTEGER_CTZ:
        return intrinsic(emitter, "cttz", a, NULL, true);
    case INTEGER_BREV:
        return intrinsic(emitter, "bitreverse", a, NULL, false);
    default:
        return LLVMBuildBinOp(emitter->builder, opcodes[op], a, b, "");
    }
}
