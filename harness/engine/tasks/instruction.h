// The digest of one PTX instruction's results, which a kernel computes on the device. It is defined
// as a function's digest is, and docs/sfu.md defines the inputs.
#pragma once

#include "harness/device/device.h"

// Input number n below this is the operand's bits. From here on, operands are drawn from n.
#define INSTRUCTION_DRAWN (UINT64_C(1) << 32)

typedef struct InstructionType {
    const char *name;
    int width;
    uint64_t infinity; // 0 for an integer
} InstructionType;

typedef struct InstructionShape {
    const char *text; // borrowed
    const InstructionType *result, *operand;
    int arity;
} InstructionShape;

// Takes the arithmetic instructions and conversions, such as fma.rz.f64 or cvt.rn.f16.s32.
bool instruction_shape(const char *text, InstructionShape *shape, GError **error);

// The start of a PTX module that has every instruction of that architecture.
const char *instruction_preamble(int arch);

// Thread-safe.
Module *instruction_load(Device *device, const InstructionShape *shape, GError **error);

// Over the inputs [first, first + count).
bool instruction_digest(Device *device, Module *module, uint64_t first, uint64_t count,
                        const Observer *observer, uint64_t *digest, GError **error);
