// What ptxas works out from constants. It gives an approximate instruction the correctly rounded
// result, which the hardware often misses, so those are replaced. It leaves alone fma, copysign,
// tanh, the correctly rounded divisions and roots, directed rounding and 16-bit arithmetic.
#include "harness/ptx/ptxas/graph.h"
#include "reference/number/format.h"

#include <math.h>

// NULL unless the type is a single float.
static const Format *format_of(const PtxType *type) {
    return type && ptx_is_float(type) && !type->half ? format_find(type->name) : NULL;
}

static Source constant_of(const Format *format, double value) {
    return (Source){.constancy = CONSTANT, .bits = format_from_double(format, value)};
}

Source constant_literal(const PtxOperand *literal, const PtxType *type) {
    if (literal->is_address)
        return (Source){0};
    if (literal->kind == PTX_OPERAND_F64 && type && type->bits == 32)
        return constant_of(&format_f32, double_from_bits(literal->value));
    if (literal->kind == PTX_OPERAND_F32 && format_of(type) == &format_f64)
        return constant_of(&format_f64, format_to_double(&format_f32, literal->value));
    bool is_number = literal->kind == PTX_OPERAND_INTEGER || literal->kind == PTX_OPERAND_F32 ||
                     literal->kind == PTX_OPERAND_F64;
    return is_number ? (Source){.constancy = CONSTANT, .bits = literal->value} : (Source){0};
}

double constant_value(const Source *source, const PtxType *type) {
    const Format *format = format_of(type);
    return format && source->constancy == CONSTANT
               ? format_to_double(format, source->bits & format_mask(format))
               : NAN;
}

static double flushed(const GraphNode *node, const PtxType *type, double value) {
    bool flushes =
        format_of(type) == &format_f32 && (node_has(node, "ftz") || node_is(node, "sin", 1));
    return flushes && fabs(value) < 0x1p-126 ? copysign(0, value) : value;
}

static double operand(const GraphNode *node, size_t index) {
    const PtxType *type = node->instruction->types[node->instruction->type_count - 1];
    return flushed(node, type, constant_value(&node->sources[index], type));
}

static double reciprocal(double x) {
    return 1 / x;
}

static double reciprocal_root(double x) {
    return 1 / sqrt(x);
}

static double negated(double x) {
    return -x;
}

static double converted(const GraphNode *node) {
    const PtxType *from = node->instruction->types[1];
    double x = operand(node, 0);
    if (from->kind == PTX_SIGNED && from->bits == 32)
        x = (int32_t)node->sources[0].bits;
    if (from->kind == PTX_UNSIGNED && from->bits == 32)
        x = (uint32_t)node->sources[0].bits;
    return ptx_modifier_among(node->instruction, "rz rm rp relu satfinite") ? NAN
           : node_has(node, "rni")                                          ? nearbyint(x)
           : node_has(node, "rzi")                                          ? trunc(x)
           : node_has(node, "rmi")                                          ? floor(x)
           : node_has(node, "rpi")                                          ? ceil(x)
                                                                            : x;
}

// NaN where the model does not know it.
static double evaluate(const GraphNode *node) {
    static const struct {
        const char *opcode;
        double (*function)(double);
    } UNARY[] = {{"rcp", reciprocal}, {"rsqrt", reciprocal_root},
                 {"sqrt", sqrt},      {"ex2", exp2},
                 {"lg2", log2},       {"sin", sin},
                 {"cos", cos},        {"neg", negated},
                 {"abs", fabs}};
    if (ptx_is(node->instruction, "cvt") && node->instruction->type_count == 2)
        return converted(node);
    double a = operand(node, 0), b = operand(node, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(UNARY); i++)
        if (node_is(node, UNARY[i].opcode, 1))
            return UNARY[i].function(a);
    if (node_is(node, "add sub mul", 2))
        return node_is(node, "mul", 2) ? a * b : node_is(node, "add", 2) ? a + b : a - b;
    if (node_is(node, "min max", 2) && a != b && !node_has(node, "abs"))
        return isunordered(a, b) ? NAN : node_is(node, "min", 2) ? fmin(a, b) : fmax(a, b);
    return NAN;
}

static bool is_folded(const GraphNode *node) {
    const PtxInstruction *instruction = node->instruction;
    const PtxType *type = node_type(node);
    if (!ptx_is_float(type))
        return ptx_is(instruction, "add sub mul mad neg abs min max and or xor not shl shr shf bfe "
                                   "bfi prmt cvt setp selp");
    if (ptx_is(instruction, "rcp rsqrt sqrt ex2 lg2 sin cos"))
        return node_has(node, "approx") && format_of(type) == &format_f32;
    if (ptx_is(instruction, "add sub mul"))
        return type->bits > 16 && !type->half && !ptx_modifier_among(instruction, "rz rm rp");
    return ptx_is(instruction, "neg abs min max cvt setp");
}

static Source compare(const GraphNode *node) {
    double a = operand(node, 0), b = operand(node, 1);
    if (isunordered(a, b) || ptx_modifier_among(node->instruction, "and or xor"))
        return (Source){.constancy = CONSTANT_UNKNOWN};
    const char *holding = a < b   ? "lt le ne ltu leu neu num"
                          : a > b ? "gt ge ne gtu geu neu num"
                                  : "eq le ge equ leu geu num";
    return (Source){.constancy = CONSTANT,
                    .bits = ptx_modifier_among(node->instruction, holding) != NULL};
}

void constant_fold(Graph *graph, GraphNode *node) {
    size_t count = node->instruction->operand_count - 1;
    bool is_known = true;
    for (size_t i = 0; i < count; i++) {
        if (i == G_N_ELEMENTS(node->sources) || !node->sources[i].constancy)
            return;
        is_known &= node->sources[i].constancy == CONSTANT;
    }
    if (!is_folded(node))
        return;
    const PtxType *type = node_type(node);
    bool approximates = node_has(node, "approx");
    if (approximates && !is_known)
        editor_doubt(graph->editor, node->instruction, "has a constant that ptxas works out");
    if (is_known && node_is(node, "setp", 2)) {
        node->result = compare(node);
        return;
    }
    double value = is_known && format_of(type) ? evaluate(node) : NAN;
    if (isnan(value)) {
        // An approximate instruction whose result is NaN is left to the hardware.
        if (!approximates || !is_known)
            node->result = (Source){.constancy = CONSTANT_UNKNOWN};
        return;
    }
    value = format_to_double(format_of(type), format_from_double(format_of(type), value));
    value = flushed(node, type, node_has(node, "sat") ? CLAMP(value, 0, 1) : value);
    node->result = constant_of(format_of(type), value);
    if (approximates)
        editor_replace(graph->editor, node->index, OPERANDS(editor_f32((float)value)), "mov.f32");
}
