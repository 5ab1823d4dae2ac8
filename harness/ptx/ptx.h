// PTX text as data: a module's functions, variables and instructions, with every name resolved.
//
// The parser checks syntax and names, not what an instruction means, so it takes any opcode. It
// skips debug information and hints. Any text is safe to give it.
#pragma once

#include "support/error.h"

#include <stdint.h>

enum {
    PTX_MAX_TEXT_BYTES = 64 << 20,
    PTX_MAX_VARIABLE_BYTES = 256 << 20, // of all the variables of a module together
    PTX_MAX_NESTING = 64,
    PTX_MAX_MODIFIERS = 12,
    PTX_MAX_TYPES = 4,
};

typedef enum PtxKind {
    PTX_BITS,
    PTX_UNSIGNED,
    PTX_SIGNED,
    PTX_FLOAT,
    PTX_BFLOAT,
    PTX_PREDICATE,
} PtxKind;

typedef struct PtxType {
    const char *name; // without the dot: "f32"
    PtxKind kind;
    unsigned bits;
    const char *half; // of a packed pair such as f16x2, the type of each half; else NULL
} PtxType;

typedef enum PtxSpace { PTX_GLOBAL, PTX_CONST, PTX_LOCAL, PTX_SHARED, PTX_PARAM } PtxSpace;

// A variable in memory, or a parameter.
typedef struct PtxVariable {
    const char *name;
    int line;
    PtxSpace space;
    const PtxType *type; // of one element: a struct passed by value is an array of b8
    bool is_array;
    bool is_pointer; // declared .ptr; compilers often leave that out
    bool is_extern;
    size_t bytes, alignment;
    const uint8_t *initial; // the first `initial_bytes` bytes; the rest are zero
    size_t initial_bytes;
    bool holds_addresses; // its initial value names other variables, and is not in `initial`
} PtxVariable;

typedef struct PtxFunction PtxFunction;

typedef enum PtxOperandKind {
    PTX_OPERAND_REGISTER, // `index` into the function's registers
    PTX_OPERAND_SPECIAL,  // `name`, such as "%tid.x"
    PTX_OPERAND_INTEGER,  // `value`
    PTX_OPERAND_F32,      // `value` holds the bits
    PTX_OPERAND_F64,      // likewise
    PTX_OPERAND_VARIABLE, // `variable`
    PTX_OPERAND_FUNCTION, // `function`
    PTX_OPERAND_LABEL,    // `index` of the instruction after the label
    PTX_OPERAND_LIST,     // `elements`: {a, b}, (a, b), p|q, or the targets of brx.idx
    PTX_OPERAND_SINK,     // _
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool is_address; // in square brackets
    bool negated;    // !p
    const char *name;
    size_t index;
    uint64_t value; // of a register or a variable, the offset added to it
    const PtxVariable *variable;
    const PtxFunction *function;
    struct PtxOperand *elements; // never lists themselves
    size_t element_count;
} PtxOperand;

typedef struct PtxInstruction {
    int line;
    const char *name;                         // "cvt.rn.ftz.f32.f64"
    const char *opcode;                       // "cvt"
    const char *modifiers[PTX_MAX_MODIFIERS]; // "rn", "ftz"
    const PtxType *types[PTX_MAX_TYPES];      // f32, f64; then NULL
    size_t modifier_count, type_count;
    const PtxOperand *guard; // @p, or NULL
    PtxOperand *operands;
    size_t operand_count;
} PtxInstruction;

struct PtxFunction {
    const char *name;
    int line;
    bool is_entry;           // a kernel
    bool is_defined;         // has a body
    uint32_t required_block; // the threads of .reqntid, or 0
    uint32_t max_block;      // the threads of .maxntid, or 0
    GPtrArray *parameters;   // of PtxVariable
    GPtrArray *results;      // of PtxVariable
    GPtrArray *variables;    // of PtxVariable: those declared in the body
    GPtrArray *registers;    // of PtxType: one for each register that the body uses
    GPtrArray *instructions; // of PtxInstruction
    const char *doubt;       // see ptxas_doubt
};

typedef struct PtxModule {
    const char *version; // "8.0"
    const char *target;  // "sm_90"
    int target_line;
    GPtrArray *functions; // of PtxFunction, in the order of the text
    GPtrArray *variables; // of PtxVariable: those declared outside functions
    GPtrArray *storage;   // owns what the above point to
    GStringChunk *strings;
} PtxModule;

// Malformed text is ERROR_INPUT: "PTX line N: ...".
PtxModule *ptx_parse(const char *text, GError **error);
void ptx_free(PtxModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxModule, ptx_free)

// Sets ERROR_INPUT about a line of PTX, unless an error is already set.
void ptx_error(GError **error, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

// NULL where there is no such type, or no such kernel.
const PtxType *ptx_type(const char *name);
const PtxFunction *ptx_find_entry(const PtxModule *module, const char *name);
// The kernels' names as "a, b", for messages. The caller frees it.
char *ptx_entry_names(const PtxModule *module);

// Lays `variable` out after `*bytes` bytes of others: gives its offset, and moves `*bytes` past it.
size_t ptx_append_variable(size_t *bytes, const PtxVariable *variable);

// Sets an instruction's opcode, modifiers and types from a name. False if it has too many.
bool ptx_split_name(PtxModule *module, const char *name, PtxInstruction *instruction);

bool ptx_is_float(const PtxType *type);
// `words` has spaces between them. One that ends in a colon, such as L1::, stands for all that
// start with it.
bool ptx_is_listed(const char *word, const char *words);
// Whether its opcode is among `opcodes`.
bool ptx_is(const PtxInstruction *instruction, const char *opcodes);
// Its first modifier among `words`, or NULL.
const char *ptx_modifier_among(const PtxInstruction *instruction, const char *words);
// Whether it writes its first operand.
bool ptx_has_result(const PtxInstruction *instruction);
bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier);

// For each instruction, and last for the function's end, whether a label that some instruction
// names stands before it. The caller frees the array.
bool *ptx_branch_targets(const PtxFunction *function);

// `function`, then each function that it may call, once. Of PtxFunction; the caller unrefs it.
GPtrArray *ptx_reachable(const PtxFunction *function);

// The shared variables that `function` and its callees name, once each. One that `is_extern` gets
// its size from the launch. Of PtxVariable; the caller unrefs it.
GPtrArray *ptx_shared_variables(const PtxFunction *function);

// How many instructions of `function` and its callees match `pattern`: an opcode or "*", then any
// modifiers and types that must be present, in any order. So "*", "fma.f64", "*.approx".
size_t ptx_count(const PtxFunction *function, const char *pattern);
