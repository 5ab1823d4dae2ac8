#include "kernels/lower/enclose.h"

#include "kernels/abi/interval.h"
#include "kernels/lower/emit.h"
#include "kernels/ops.h"

#include <math.h>

// Compiling takes more than linear time in a function's length, so a longer formula keeps its
// calls.
enum { MOST_INLINED_NODES = 96 };

// The interval of a node, in a stack slot.
typedef struct Slot {
    LLVMValueRef address;
    bool is_point; // known while compiling, which saves evaluating a function at both ends
} Slot;

typedef struct Encloser {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef real;
    LLVMValueRef function;
    const Formula *formula;
    Slot *slots;
    bool keeps_calls;
} Encloser;

// Calls a function of the templates, or declares one of libdevice.
static LLVMValueRef call(const Encloser *e, const char *name, LLVMValueRef *arguments, int count) {
    LLVMValueRef callee = LLVMGetNamedFunction(e->module, name);
    if (!callee) {
        LLVMTypeRef reals[MAX_OPERANDS] = {e->real, e->real, e->real};
        callee = LLVMAddFunction(e->module, name, LLVMFunctionType(e->real, reals, count, false));
    }
    LLVMValueRef result =
        LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
    if (e->keeps_calls)
        emit_attribute(result, "noinline");
    return result;
}

static LLVMValueRef new_intervals(const Encloser *e, int count) {
    LLVMValueRef address = LLVMBuildAlloca(e->builder, LLVMArrayType2(e->real, 2UL * count), "");
    LLVMSetAlignment(address, _Alignof(Interval));
    return address;
}

static LLVMValueRef element(const Encloser *e, LLVMValueRef reals, int index) {
    LLVMValueRef offset = LLVMConstInt(LLVMInt32TypeInContext(e->context), index, false);
    return LLVMBuildGEP2(e->builder, e->real, reals, &offset, 1, "");
}

static LLVMValueRef load(const Encloser *e, LLVMValueRef reals, int index) {
    return LLVMBuildLoad2(e->builder, e->real, element(e, reals, index), "");
}

static void store(const Encloser *e, LLVMValueRef interval, LLVMValueRef low, LLVMValueRef high) {
    LLVMBuildStore(e->builder, low, element(e, interval, 0));
    LLVMBuildStore(e->builder, high, element(e, interval, 1));
}

LLVMValueRef enclose_constant(LLVMModuleRef module, const void *bytes, size_t size) {
    LLVMValueRef value = LLVMConstStringInContext2(LLVMGetModuleContext(module), bytes, size, true);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), "facts");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, _Alignof(FunctionFacts));
    return global;
}

// f(x) if that is a double, else NaN.
static double exact_value(const Function *function, double x) {
    MPFR_DECL_INIT(value, 53);
    mpfr_set_d(value, x, MPFR_RNDN);
    MPFR_DECL_INIT(result, 53);
    return function->unary(result, value, MPFR_RNDN) == 0 ? mpfr_get_d(result, MPFR_RNDN) : NAN;
}

#define ANY_NUMBER ((Interval){-INFINITY, INFINITY})

// A strictly monotonic function stays strictly between its values at zero and at infinity.
static Interval reach_of(const Function *function, double sign) {
    double start = exact_value(function, sign * 0), end = exact_value(function, sign * INFINITY);
    return isnan(start) || isnan(end) ? ANY_NUMBER : (Interval){fmin(start, end), fmax(start, end)};
}

static LLVMValueRef facts_of(const Encloser *e, const Op *op) {
    const Function *function = &op->function;
    Shape shape = function->shape;
    FunctionFacts facts;
    memset(&facts, 0, sizeof facts);
    facts.relative = op->stand_in.relative;
    facts.absolute = op->stand_in.absolute;
    facts.overflows = op->stand_in.overflows;
    facts.underflows = op->stand_in.underflows;
    facts.monotonic = shape == SHAPE_RISING || shape == SHAPE_FALLING || shape == SHAPE_VALLEY ||
                      shape == SHAPE_PEAK;
    facts.is_power = function->binary == mpfr_pow;
    facts.curvature = shape == SHAPE_WAVE ? function->slope * function->slope : 0;
    facts.at_zero = function->unary ? exact_value(function, 0) : NAN;
    for (int side = 0; side < 2; side++)
        facts.reach[side] = facts.monotonic ? reach_of(function, side ? -1 : 1) : ANY_NUMBER;
    return enclose_constant(e->module, &facts, sizeof facts);
}

// Encloses the op at one point, given as doubles.
static void enclose_point(const Encloser *e, const Op *op, LLVMValueRef facts, LLVMValueRef result,
                          LLVMValueRef *at) {
    int arity = op->function.arity;
    if (op->stand_in.point) {
        call(e, op->stand_in.point, (LLVMValueRef[]){result, facts, at[0], at[1]}, 2 + arity);
        return;
    }
    const char *symbol = op->stand_in.symbol ? op->stand_in.symbol : op->function.name;
    g_autofree char *name = g_strconcat("__nv_", symbol, NULL);
    LLVMValueRef value = call(e, name, at, arity);
    call(e, "point_widen", (LLVMValueRef[]){result, facts, value, at[0], at[arity - 1]}, 5);
}

// Encloses a library function at each corner of its operands' intervals, and then between them.
static void enclose_function(const Encloser *e, const Op *op, const Slot *operands,
                             LLVMValueRef result) {
    int arity = op->function.arity, corner_count = 1 << arity;
    LLVMValueRef facts = facts_of(e, op), corners = new_intervals(e, corner_count);
    int open = 0;
    for (int i = 0; i < arity; i++)
        open |= !operands[i].is_point << i;
    for (int corner = 0; corner < corner_count; corner++) {
        LLVMValueRef enclosure = element(e, corners, 2 * corner);
        int twin = corner & open;
        if (twin != corner) {
            store(e, enclosure, load(e, corners, 2 * twin), load(e, corners, 2 * twin + 1));
            continue;
        }
        LLVMValueRef at[MAX_OPERANDS] = {0};
        for (int i = 0; i < arity; i++) {
            LLVMValueRef high = LLVMConstReal(e->real, corner >> i & 1);
            at[i] = call(e, "interval_end", (LLVMValueRef[]){operands[i].address, high}, 2);
        }
        enclose_point(e, op, facts, enclosure, at);
    }
    LLVMValueRef arguments[] = {result, facts, corners, operands[0].address, operands[1].address};
    if (open)
        call(e, arity == 1 ? "interval_between" : "interval_between_corners", arguments, 3 + arity);
    else
        store(e, result, load(e, corners, 0), load(e, corners, 1));
}

// The function of the templates that encloses a node from its operands' intervals, or NULL.
static const char *interval_function(const Node *node) {
    static const char *const by_kind[] = {
        [NODE_LESS] = "interval_less",   [NODE_LESS_EQUAL] = "interval_less_equal",
        [NODE_EQUAL] = "interval_equal", [NODE_NOT_EQUAL] = "interval_not_equal",
        [NODE_AND] = "interval_and",     [NODE_OR] = "interval_or",
        [NODE_NOT] = "interval_not",     [NODE_SELECT] = "interval_select",
    };
    return node->kind == NODE_CALL ? op_of(node->function)->stand_in.interval : by_kind[node->kind];
}

static LLVMValueRef format_constant(const Encloser *e, const Format *format) {
    return enclose_constant(e->module, format, sizeof *format);
}

static LLVMValueRef word(const Encloser *e, uint64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(e->context), value, false);
}

static LLVMValueRef argument_bits(const Encloser *e, const Node *argument) {
    LLVMValueRef address = element(e, LLVMGetParam(e->function, 3), argument->index);
    return LLVMBuildLoad2(e->builder, LLVMInt64TypeInContext(e->context), address, "");
}

// Sets the operands that follow the result and its format, for a function in
// kernels/device/interval_integer.c, and gives its name. They start as those of the node.
static const char *integer_function(const Encloser *e, const Node *node, LLVMValueRef *operands) {
    const Node *from = &e->formula->nodes[node->operands[0]];
    switch (node->kind) {
    case NODE_ARGUMENT:
        operands[0] = argument_bits(e, node);
        return "integer_exactly";
    case NODE_LITERAL:
        operands[0] = word(e, formula_constant(node, node->format));
        return "integer_exactly";
    case NODE_SCALAR:
        operands[0] = new_intervals(e, 1);
        LLVMValueRef value = load(e, LLVMGetParam(e->function, 2), node->index);
        store(e, operands[0], value, value);
        return "integer_rounded";
    case NODE_INTEGER:
        operands[1] = operands[node->operand_count - 1];
        operands[2] = word(e, node->integer);
        return "integer_operation";
    case NODE_SELECT:
        return "integer_selected";
    case NODE_BITS:
        if (from->kind == NODE_ARGUMENT) {
            operands[0] =
                LLVMBuildShl(e->builder, argument_bits(e, from), word(e, from->format->shift), "");
            return "integer_exactly";
        }
        operands[1] = format_constant(e, format_for_values(from->format));
        operands[2] = word(e, from->kind == NODE_SCALAR);
        return "integer_bits";
    default:
        if (!node_is_integer(from))
            return "integer_rounded";
        operands[1] = format_constant(e, from->format);
        return node->kind == NODE_CAST ? "integer_converted" : "integer_as_float";
    }
}

// An integer takes the room of two intervals, and begins with one.
static Slot enclose_integer(const Encloser *e, const Node *node) {
    LLVMValueRef arguments[2 + MAX_OPERANDS] = {new_intervals(e, 2),
                                                format_constant(e, node->format)};
    for (int i = 0; i < node->operand_count; i++)
        arguments[2 + i] = e->slots[node->operands[i]].address;
    const char *name = integer_function(e, node, arguments + 2);
    call(e, name, arguments, (int)LLVMCountParams(LLVMGetNamedFunction(e->module, name)));
    return (Slot){.address = arguments[0]};
}

static Slot enclose_node(const Encloser *e, const Node *node) {
    if (node_is_integer(node) || node->kind == NODE_FROM_BITS)
        return enclose_integer(e, node);
    Slot slot = {.address = new_intervals(e, 1)};
    Slot operands[MAX_OPERANDS] = {0};
    LLVMValueRef arguments[1 + MAX_OPERANDS] = {slot.address};
    for (int i = 0; i < node->operand_count; i++) {
        operands[i] = e->slots[node->operands[i]];
        arguments[1 + i] = operands[i].address;
    }
    if (node->kind == NODE_ARGUMENT || node->kind == NODE_SCALAR) {
        LLVMValueRef values = LLVMGetParam(e->function, node->kind == NODE_ARGUMENT ? 1 : 2);
        LLVMValueRef value = load(e, values, node->index);
        store(e, slot.address, value, value);
        slot.is_point = true;
    } else if (node->operand_count == 0) {
        double low, high;
        formula_constant_bounds(node, &low, &high);
        store(e, slot.address, LLVMConstReal(e->real, low), LLVMConstReal(e->real, high));
        slot.is_point = !(low < high);
    } else if (node->kind == NODE_CAST) {
        arguments[2] = format_constant(e, node->format);
        call(e, "interval_cast", arguments, 3);
    } else if (interval_function(node)) {
        call(e, interval_function(node), arguments, 1 + node->operand_count);
        bool only_sign = node->kind == NODE_CALL &&
                         (node->function->unary == mpfr_neg || node->function->unary == mpfr_abs);
        slot.is_point = only_sign && operands[0].is_point;
    } else {
        enclose_function(e, op_of(node->function), operands, slot.address);
    }
    return slot;
}

// The first operand comes last, since it is the one that is always looked at.
static void pass_on_no_value(const Encloser *e, const Node *node, Slot slot) {
    for (int k = node->operand_count - 1; k >= 0; k--) {
        if (!formula_needs_value(e->formula, node, k))
            continue;
        bool may_skip = k > 0 && (node->kind == NODE_AND || node->kind == NODE_OR);
        LLVMValueRef arguments[] = {slot.address, e->slots[node->operands[k]].address,
                                    word(e, may_skip)};
        if (node_is_integer(node))
            call(e, "integer_needs_value", arguments, 2);
        else
            call(e, "interval_needs_value", arguments, 3);
    }
}

bool enclose_supports(const Formula *formula) {
    for (int i = 0; i < formula->count; i++) {
        const Function *function = formula->nodes[i].function;
        if (formula->nodes[i].kind == NODE_CALL && function->on_bits)
            return false;
    }
    return true;
}

bool enclose_define(LLVMModuleRef module, const Formula *formula, GError **error) {
    LLVMValueRef function = LLVMGetNamedFunction(module, "stand_in");
    if (!function || !enclose_supports(formula))
        return error_set(error, ERROR_INPUT, "%s has no stand-in", formula->text);
    LLVMContextRef context = LLVMGetModuleContext(module);
    g_autofree Slot *slots = g_new0(Slot, formula->count);
    Encloser e = {.module = module,
                  .context = context,
                  .builder = LLVMCreateBuilderInContext(context),
                  .real = LLVMDoubleTypeInContext(context),
                  .function = function,
                  .formula = formula,
                  .slots = slots,
                  .keeps_calls = formula->count > MOST_INLINED_NODES};
    LLVMPositionBuilderAtEnd(e.builder, LLVMAppendBasicBlockInContext(context, function, ""));
    for (int i = 0; i < formula->count; i++) {
        slots[i] = enclose_node(&e, &formula->nodes[i]);
        pass_on_no_value(&e, &formula->nodes[i], slots[i]);
    }
    LLVMValueRef last = slots[formula->count - 1].address;
    store(&e, LLVMGetParam(function, 0), load(&e, last, 0), load(&e, last, 1));
    LLVMBuildRetVoid(e.builder);
    LLVMDisposeBuilder(e.builder);
    return true;
}
