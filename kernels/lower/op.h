// The IR of one catalog op.
#pragma once

#include "kernels/lower/emit.h"
#include "kernels/ops.h"

typedef struct OpCall {
    const Op *op;
    Number operands[MAX_OPERANDS];
    const Format *dtype;
    bool rounds_again; // the result is about to be rounded to a format narrower than f32
} OpCall;

// The result may be in the dtype or in its working format. An op that the dtype or the architecture
// lacks is an error.
bool lower_op(const Lowerer *lowerer, const OpCall *call, Number *result, GError **error);

// For an op that is one instruction on two 16-bit values, its result on the word `pair`; else NULL.
LLVMValueRef lower_op_packed(const Lowerer *lowerer, const Op *op, const Format *dtype,
                             LLVMValueRef pair);

// The libdevice function behind a row of the table for operands of 32 or 64 bits, such as
// "__nv_sinf". The caller frees it.
char *lower_op_symbol(const Op *op, const Format *working);
