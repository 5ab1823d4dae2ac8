// What the parts of the translator share. Every value is held as integer bits.
//
// The first error sticks. Reading a faulty operand gives a zero of the type that was asked for, so
// the code for an instruction needs no checks of its own and never builds ill-typed IR.
#pragma once

#include "harness/device/cpu/translate.h"
#include "harness/device/cpu/translate/flow.h"
#include "harness/device/cpu/translate/simd.h"

typedef struct Emitter {
    // The kernel.
    const Simd *simd;
    const Globals *globals;
    const Routines *routines;
    KernelLayout *layout;
    GHashTable *addresses; // from a parameter, or a local or shared variable, to its address
    GHashTable *functions; // from a PtxFunction to its LLVM function
    GError *error;

    // The function.
    const Flow *flow;
    Value warp;
    LLVMBasicBlockRef failure; // returns 0
    Value *homes;              // by register: the stack slot that carries it between blocks

    // The block.
    Value mask;
    GHashTable *values; // from a register that it wrote to the value

    // The instruction.
    const PtxInstruction *instruction;
    const PtxType *type; // its last type; of a packed pair, that of one half
    bool is_split;       // whether it is emitted once for each half of its operands
    unsigned half;
    bool is_for_first_lane; // whether its result has a step, so that lane 0 stands for all
    size_t operands_used;
} Emitter;

// Gives the value for the first operand, or NULL if there is nothing left to write.
typedef Value Emit(Emitter *emitter);

// One form of an instruction. The lists are words with spaces between them.
typedef struct Translation {
    const char *opcode;
    const char *types;     // what its first type may be; NULL if it has none
    const char *modifiers; // those it may have
    Emit *emit;
    const char *second_types;
} Translation;

#define TYPES_BITS "b16 b32 b64"
#define TYPES_INTEGER "u16 u32 u64 s16 s32 s64"
#define TYPES_HALF "f16 f16x2 bf16 bf16x2"
#define MODIFIERS_ROUNDING "rn rz rm rp"

// Each ends with a rule whose opcode is NULL.
extern const Translation integer_rules[], bit_rules[], real_rules[], compare_rules[],
    convert_rules[], access_rules[], control_rules[], meeting_rules[];

// instruction.c
void emitter_instruction(Emitter *emitter, const PtxInstruction *instruction);
void emitter_fail(Emitter *emitter, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Fails, and gives NULL.
Value emitter_unsupported(Emitter *emitter);
bool emitter_is(const Emitter *emitter, const char *opcode);
bool emitter_has(const Emitter *emitter, const char *modifier);
// The instruction's first modifier among `words`, or NULL.
const char *emitter_modifier_among(const Emitter *emitter, const char *words);
// Calls the runtime's function `name`, whose result has `bits` bits.
Value emitter_runtime(Emitter *emitter, const char *name, unsigned bits, const Value *operands,
                      unsigned count);
// A member of the Warp that stays the same while it runs.
#define emitter_warp_member(emitter, type, member)                                                 \
    simd_load_invariant((emitter)->simd, type, (emitter)->warp, offsetof(Warp, member))
// Calls a function that takes the warp, the mask and, unless it is NULL, `detail`, and leaves the
// kernel if that gives 0.
void emitter_checked_call(Emitter *emitter, Value callee, const void *detail);

// operands.c
// An operand that is missing is an error, and reads as a sink.
const PtxOperand *emitter_operand(Emitter *emitter, size_t index);
unsigned emitter_register_bits(const Emitter *emitter, size_t index);
Value emitter_read_register(Emitter *emitter, size_t index);
void emitter_write_register(Emitter *emitter, size_t index, Value value);
Value emitter_read_operand(Emitter *emitter, const PtxOperand *operand, const PtxType *type);
// Operand `index`, as the instruction's own type or as another.
Value emitter_read(Emitter *emitter, size_t index);
Value emitter_read_as(Emitter *emitter, size_t index, const char *type);
void emitter_write_operand(Emitter *emitter, const PtxOperand *operand, Value value);
// The same for ld, st and cvt, whose registers may be wider than their types.
Value emitter_read_low(Emitter *emitter, const PtxOperand *operand, const PtxType *type);
void emitter_write_extended(Emitter *emitter, const PtxOperand *operand, Value value,
                            bool is_signed);
uint64_t emitter_address_of(Emitter *emitter, const PtxVariable *variable);
// Whether a register is held with a value for each lane, and not as a scalar; and what is held.
bool emitter_holds_vector(const Emitter *emitter, size_t index);
Value emitter_read_held(Emitter *emitter, size_t index);
// Stores what is held. With `blends`, the lanes that do not run keep their values.
void emitter_store_home(Emitter *emitter, size_t index, Value value, bool blends);
// The stack slot of a register, and the type of what it holds.
Value emitter_home(Emitter *emitter, size_t index);
LLVMTypeRef emitter_home_type(const Emitter *emitter, size_t index);

// real.c: all of these take and give bits, but for emitter_widen, which gives an f32 or f64 value.
Value emitter_flush(Emitter *emitter, Value bits, const PtxType *type);
Value emitter_widen(Emitter *emitter, Value bits, const PtxType *type);
uint64_t emitter_one(const PtxType *type);
// Operand `index`, flushed if the instruction has .ftz.
Value emitter_read_real(Emitter *emitter, size_t index);
// A NaN that a GPU computes in 32 bits or fewer is 0x7f...f. Gives it those bits where they may
// show.
Value emitter_canonical(Emitter *emitter, Value bits, const PtxType *type);
// What .relu does.
Value emitter_rectify(Emitter *emitter, Value bits, const PtxType *type);
// Applies .sat, .satfinite and .relu to a result, and then emitter_canonical.
Value emitter_limit(Emitter *emitter, Value bits, const PtxType *type);

// access.c
// Operand `index`, which stands in square brackets, as a generic address.
Value emitter_read_address(Emitter *emitter, size_t index);

// pause.c
// Leaves the running lanes at the meeting that ends `block`, with their registers in memory.
void emitter_pause(Emitter *emitter, const Block *block);
// Takes back the registers that the lanes had when they paused at the end of `block`.
void emitter_resume(Emitter *emitter, const Block *block);

// blocks.c
void emitter_function(Emitter *emitter, const Flow *flow, Value function);
