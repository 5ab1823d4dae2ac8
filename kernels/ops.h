// The catalog: every fact about an op is in its row of the table in ops.c.
#pragma once

#include "reference/formula/formula.h"

// Which formats an op takes.
typedef enum OpTypes {
    OP_HALVES = 1 << 0, // f16 and bf16
    OP_F32 = 1 << 1,
    OP_F64 = 1 << 2,
    OP_INTEGERS = 1 << 3, // of 32 and 64 bits
    OP_NARROW = 1 << 4,   // tf32, and the floats of 8 bits or fewer
    OP_OPENCL = 1 << 5,   // f32, on an OpenCL device alone: its native_ and half_ functions
    OP_WIDE = OP_F32 | OP_F64,
    OP_FLOATS = OP_NARROW | OP_HALVES | OP_WIDE,
} OpTypes;

// How an op is computed on the device.
typedef enum Lowering {
    LOWER_LIBRARY,  // libdevice's __nv_SYMBOLf or __nv_SYMBOL
    LOWER_SINE,     // the first output of such a function with two
    LOWER_COSINE,   // its second
    LOWER_RETURNED, // what such a function returns, when it also writes through a pointer
    LOWER_WRITTEN,  // what it writes
    LOWER_DIRECTED, // libdevice's __nv_fNAME or __nv_dNAME, which round as the name says
    LOWER_CAST,     // the cast of that name, which the parser makes of a call
    LOWER_ADAPTED,  // such a function, with code around it that the lowering has by name
    LOWER_BUILT_IN, // by name, in the lowering: operators, conversions, inline PTX
} Lowering;

// How far the f64 function may be from the truth when it stands in for it. Audited in every run.
typedef struct StandIn {
    // At most one of these three. With none, it is libdevice's f64 function of the op's name.
    const char *symbol;   // another f64 function in libdevice, without __nv_
    const char *point;    // a function in kernels/device/interval_point.c
    const char *interval; // a function in kernels/device/interval.c, which needs no bound
    double relative;      // 0 with `absolute`: it is exact
    double absolute;
    bool overflows;  // an infinite result at a finite argument other than 0 is no pole
    bool underflows; // a zero result at a finite argument other than 0 is no root
} StandIn;

typedef struct Op {
    Function function; // first, so that op_of can find the row
    OpTypes types;
    Lowering lowering;
    const char *symbol; // without __nv_ and f; NULL: the op's name
    const char *fast;   // the op that takes its place in f32 under --fast-math, or NULL
    double typical[MAX_OPERANDS][2]; // each argument's everyday range, for timing
    StandIn stand_in;
    const char *definition; // its true function as a formula, if it has no recipe
} Op;

extern const Op ops[];
extern const size_t op_count;

// The further ops that only an OpenCL device has.
extern const Op opencl_ops[];
extern const size_t opencl_op_count;

// NULL for an unknown name.
const Op *op_find(const char *name);

// Every function in a parsed formula is an op's.
static inline const Op *op_of(const Function *function) {
    return (const Op *)function;
}

bool op_takes(const Op *op, const Format *input);

// `input`, unless the op gives an integer or is a cast. bitcast gives the unsigned or float format
// of the same width.
const Format *op_output(const Op *op, const Format *input);

// The op as a formula, such as "pow(x, y)". The caller frees it.
char *op_formula(const Op *op);

// As in C, an operation on the result of f64() is done in f64, if its op takes f64. These say
// whether a node gives an f64 of itself, whether a formula in another dtype has such a node, and
// whether a node can follow it into f64.
bool op_node_widens(const Node *node);
bool op_formula_widens(const Formula *formula);
bool op_node_can_be_wide(const Node *node);

// Parses a formula over the catalog's functions. A NULL scope is x, y and z in f32. A call of a
// named formula, such as gelu(x), stands for its true function.
Formula *ops_parse(const char *text, const Scope *scope, GError **error);

// The same, but such a call stands for the formula that runs.
Formula *ops_parse_to_run(const char *text, const Scope *scope, GError **error);
