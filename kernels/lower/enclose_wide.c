#include "kernels/lower/enclose_wide.h"

#include "kernels/lower/calls.h"
#include "kernels/lower/enclose.h"
#include "kernels/lower/wide_constants.h"
#include "kernels/ops.h"

#include <string.h>

// Compiling takes about 10 ms a node. The depths bound how far an angle is taken apart, since a
// formula that reuses its temporaries can stand for a huge tree.
enum { MOST_NODES = 256, SUM_DEPTH = 3, PRODUCT_DEPTH = 5 };

// As in reference/exact/term_identities.c, so that an exact zero here is one that MPFR proves too.
enum { PI_DEPTH = 3, LARGEST_DIVISOR = 1 << 20 };

// The ops that have a function wide_NAME. Those of the second list take their argument's phase too.
static const char *const plain_functions[] = {
    "add",    "sub",           "mul",           "div",       "fma",     "rcp",        "neg",
    "abs",    "sqrt",          "rsqrt",         "hypot",     "rhypot",  "copysign",   "fmin",
    "fmax",   "fdim",          "floor",         "ceil",      "trunc",   "round",      "rint",
    "logb",   "ldexp",         "fmod",          "remainder", "exp",     "exp2",       "exp10",
    "expm1",  "log",           "log1p",         "log2",      "log10",   "pow",        "cbrt",
    "rcbrt",  "sinh",          "cosh",          "tanh",      "asinh",   "acosh",      "atanh",
    "sinpi",  "cospi",         "atan",          "atan2",     "asin",    "acos",       "erf",
    "erfc",   "erfcx",         "normcdf",       "erfinv",    "erfcinv", "normcdfinv", "lgamma",
    "tgamma", "cyl_bessel_i0", "cyl_bessel_i1", "i0e",       "i1e",     "digamma",    NULL};
static const char *const phase_functions[] = {"sin", "cos", "tan", "j0", "j1", "y0", "y1", NULL};

typedef struct Constant {
    ConstantKind kind;
    mpfr_t value;
} Constant;

// A value is the address of a Wide or of a Phase. Nodes are lowered when they are first needed.
typedef struct WideEncloser {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef arguments;
    const Formula *formula;
    Constant *constants;
    LLVMValueRef *values;
} WideEncloser;

// The name in `names` of the op that has the same true function, as sin has for fast_sin.
static const char *find_name(const Function *function, const char *const *names) {
    for (; *names; names++) {
        const Op *op = op_find(*names);
        if (op ? op->function.unary == function->unary && op->function.binary == function->binary &&
                     op->function.ternary == function->ternary
               : g_str_equal(*names, function->name))
            return *names;
    }
    return NULL;
}

// What follows wide_ in the name of the function for a node with operands, or NULL.
static const char *function_name(const Node *node) {
    static const char *const by_kind[] = {
        [NODE_LESS] = "less",   [NODE_LESS_EQUAL] = "less_equal",
        [NODE_EQUAL] = "equal", [NODE_NOT_EQUAL] = "not_equal",
        [NODE_AND] = "and",     [NODE_OR] = "or",
        [NODE_NOT] = "not",     [NODE_SELECT] = "select",
    };
    if (node->kind == NODE_CAST)
        return node->format->is_float ? "cast" : NULL;
    if (node->kind != NODE_CALL)
        return node->kind < G_N_ELEMENTS(by_kind) ? by_kind[node->kind] : NULL;
    const char *name = find_name(node->function, plain_functions);
    return name ? name : find_name(node->function, phase_functions);
}

bool enclose_wide_supports(const Formula *formula) {
    for (int i = 0; i < formula->count; i++)
        if (formula->nodes[i].operand_count > 0 && !function_name(&formula->nodes[i]))
            return false;
    return formula->count <= MOST_NODES && formula_is_real(formula);
}

// Calls wide_NAME with as many of the operands as it takes, and gives the address of its result.
static LLVMValueRef call(const WideEncloser *e, const char *name, LLVMValueRef *operands) {
    g_autofree char *symbol = g_strconcat("wide_", name, NULL);
    LLVMValueRef callee = LLVMGetNamedFunction(e->module, symbol);
    LLVMValueRef result = LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee,
                                         operands, LLVMCountParams(callee), "");
    LLVMValueRef address = LLVMBuildAlloca(e->builder, LLVMTypeOf(result), "");
    LLVMBuildStore(e->builder, result, address);
    return address;
}

static LLVMValueRef call_on(const WideEncloser *e, const char *name, LLVMValueRef a,
                            LLVMValueRef b) {
    return call(e, name, (LLVMValueRef[]){a, b});
}

static LLVMValueRef real(const WideEncloser *e, double value) {
    return LLVMConstReal(LLVMDoubleTypeInContext(LLVMGetModuleContext(e->module)), value);
}

static LLVMValueRef number(const WideEncloser *e, double value) {
    return call_on(e, "argument", real(e, value), NULL);
}

static bool is_call(const WideEncloser *e, int index, const char *name) {
    const Node *node = &e->formula->nodes[index];
    return node->kind == NODE_CALL && g_str_equal(function_name(node), name);
}

static int operand(const WideEncloser *e, int index, int which) {
    return e->formula->nodes[index].operands[which];
}

static bool is_regular_constant(const WideEncloser *e, int index) {
    return e->constants[index].kind != CONSTANT_NONE && mpfr_regular_p(e->constants[index].value);
}

// The value of a constant that is a whole number from 1 to LARGEST_DIVISOR; else 0.
static double small_whole_number(const WideEncloser *e, int index) {
    const Constant *constant = &e->constants[index];
    if (constant->kind != CONSTANT_EXACT || !mpfr_integer_p(constant->value))
        return 0;
    double value = mpfr_get_d(constant->value, MPFR_RNDN);
    return value >= 1 && value <= LARGEST_DIVISOR ? value : 0;
}

static LLVMValueRef value_of(const WideEncloser *e, int index);

static LLVMValueRef times(const WideEncloser *e, LLVMValueRef product, int index) {
    return product ? call_on(e, "mul", product, value_of(e, index)) : value_of(e, index);
}

// A node as constant * top / bottom. NULL stands for 1.
typedef struct Factors {
    mpfr_ptr constant;
    LLVMValueRef top, bottom;
    int count, last; // of the nodes in top and bottom
} Factors;

static void gather(const WideEncloser *e, int index, bool divides, int depth, Factors *factors) {
    if (is_regular_constant(e, index)) {
        (divides ? mpfr_div : mpfr_mul)(factors->constant, factors->constant,
                                        e->constants[index].value, MPFR_RNDN);
    } else if (depth > 0 && is_call(e, index, "neg")) {
        mpfr_neg(factors->constant, factors->constant, MPFR_RNDN);
        gather(e, operand(e, index, 0), divides, depth - 1, factors);
    } else if (depth > 0 && (is_call(e, index, "mul") || is_call(e, index, "div"))) {
        gather(e, operand(e, index, 0), divides, depth - 1, factors);
        gather(e, operand(e, index, 1), divides != is_call(e, index, "div"), depth - 1, factors);
    } else {
        LLVMValueRef *side = divides ? &factors->bottom : &factors->top;
        *side = times(e, *side, index);
        factors->count++;
        factors->last = index;
    }
}

// The phase of `scale` times a node, in turns. Sums are reduced term by term, and the constant
// factors of a term are folded into the digits that it is reduced with.
static LLVMValueRef phase_of(const WideEncloser *e, int index, mpfr_srcptr scale, int depth) {
    MPFR_DECL_INIT(constant, CONSTANT_BITS);
    mpfr_set(constant, scale, MPFR_RNDN);
    Factors factors = {.constant = constant};
    gather(e, index, false, PRODUCT_DEPTH, &factors);
    int sum = factors.last;
    if (depth > 0 && factors.count == 1 && factors.top &&
        (is_call(e, sum, "add") || is_call(e, sum, "sub")))
        return call(e, "phase_add",
                    (LLVMValueRef[]){phase_of(e, operand(e, sum, 0), constant, depth - 1),
                                     phase_of(e, operand(e, sum, 1), constant, depth - 1),
                                     real(e, is_call(e, sum, "add") ? 1 : -1)});
    LongConstant digits = wide_constants_digits(constant);
    return call(e, "phase",
                (LLVMValueRef[]){enclose_constant(e->module, &digits, sizeof digits),
                                 factors.top ? factors.top : number(e, 1),
                                 factors.bottom ? factors.bottom : number(e, 1)});
}

// Whether a node is made from arguments and exact constants by steps that tend to stay exact.
static bool is_polynomial(const WideEncloser *e, int index, int depth) {
    const Node *node = &e->formula->nodes[index];
    if (node->kind == NODE_ARGUMENT || e->constants[index].kind != CONSTANT_NONE)
        return e->constants[index].kind != CONSTANT_INEXACT;
    bool suits = depth > 0 && (is_call(e, index, "add") || is_call(e, index, "sub") ||
                               is_call(e, index, "mul") || is_call(e, index, "neg"));
    for (int k = 0; suits && k < node->operand_count; k++)
        suits = is_polynomial(e, node->operands[k], depth - 1);
    return suits;
}

// Whether a node is pi times *top over *divisor, as 2*pi*x and x*pi/180 are.
static bool is_multiple_of_pi(const WideEncloser *e, int index, int depth, LLVMValueRef *top,
                              double *divisor) {
    if (e->formula->nodes[index].kind == NODE_PI)
        return true;
    for (int k = 0; k < 2 && depth > 0 && is_call(e, index, "mul"); k++)
        if (is_polynomial(e, operand(e, index, !k), SUM_DEPTH) &&
            is_multiple_of_pi(e, operand(e, index, k), depth - 1, top, divisor)) {
            *top = times(e, *top, operand(e, index, !k));
            return true;
        }
    double whole = is_call(e, index, "div") ? small_whole_number(e, operand(e, index, 1)) : 0;
    if (depth == 0 || whole == 0 ||
        !is_multiple_of_pi(e, operand(e, index, 0), depth - 1, top, divisor))
        return false;
    *divisor *= whole;
    return true;
}

static LLVMValueRef phase_of_angle(const WideEncloser *e, int index) {
    LLVMValueRef top = NULL;
    double divisor = 1;
    if (is_multiple_of_pi(e, index, PI_DEPTH, &top, &divisor) && top && divisor < 0x1p52)
        return call_on(e, "phase_of_pi", top, real(e, divisor));
    MPFR_DECL_INIT(scale, CONSTANT_BITS);
    mpfr_const_pi(scale, MPFR_RNDN);
    mpfr_d_div(scale, 0.5, scale, MPFR_RNDN);
    return phase_of(e, index, scale, SUM_DEPTH);
}

// Whether a literal such as 0.1 is a quotient of two doubles, the second a power of ten. One this
// short that is so near to such a quotient is equal to it.
static bool is_decimal_fraction(const WideEncloser *e, int index, double *top, double *bottom) {
    enum { LONGEST_LITERAL = 40, MOST_PLACES = 22 };
    const Node *node = &e->formula->nodes[index];
    if (node->kind != NODE_LITERAL || strlen(node->literal) > LONGEST_LITERAL)
        return false;
    MPFR_DECL_INIT(scaled, CONSTANT_BITS / 2);
    *bottom = 1;
    for (int places = 1; places <= MOST_PLACES; places++) {
        *bottom *= 10;
        mpfr_mul_d(scaled, e->constants[index].value, *bottom, MPFR_RNDN);
        *top = mpfr_get_d(scaled, MPFR_RNDN);
        if (mpfr_cmp_d(scaled, *top) == 0)
            return true;
    }
    return false;
}

// fmod or remainder by a constant that no ball holds exactly.
static LLVMValueRef modulo_constant(const WideEncloser *e, const char *name, int a, int b) {
    double top = 0, bottom = 0;
    if (is_decimal_fraction(e, b, &top, &bottom)) {
        LLVMValueRef scaled = call_on(e, "mul", value_of(e, a), number(e, bottom));
        return call_on(e, "div", call_on(e, name, scaled, number(e, top)), number(e, bottom));
    }
    MPFR_DECL_INIT(scale, CONSTANT_BITS);
    mpfr_ui_div(scale, 1, e->constants[b].value, MPFR_RNDN);
    mpfr_abs(scale, scale, MPFR_RNDN);
    g_autofree char *by_phase = g_strconcat(name, "_by_phase", NULL);
    return call(e, by_phase,
                (LLVMValueRef[]){value_of(e, a), value_of(e, b), phase_of(e, a, scale, SUM_DEPTH)});
}

// exp(a) - 1, 1 - exp(a), log(1 + a) and log(1 - a) cancel by up to 1074 bits, so they become expm1
// and log1p. Subtracting from or adding to +0 gives a zero the sign that it had.
// tanh(a) - tanh(b) cancels by any amount, and has a function of its own. Otherwise NULL.
static LLVMValueRef without_cancelling(const WideEncloser *e, int index) {
    int inner = operand(e, index, 0);
    if (is_call(e, index, "sub") && is_call(e, inner, "tanh") &&
        is_call(e, operand(e, index, 1), "tanh"))
        return call_on(e, "tanh_difference", value_of(e, operand(e, inner, 0)),
                       value_of(e, operand(e, operand(e, index, 1), 0)));
    bool logs_sum = is_call(e, index, "log") && is_call(e, inner, "add");
    for (int k = 0; k < 2; k++) {
        if (is_call(e, index, "sub") && small_whole_number(e, operand(e, index, !k)) == 1 &&
            is_call(e, operand(e, index, k), "exp")) {
            LLVMValueRef a = value_of(e, operand(e, operand(e, index, k), 0));
            return call_on(e, k == 0 ? "add" : "sub", number(e, 0), call_on(e, "expm1", a, NULL));
        }
        bool logs_difference = k == 1 && is_call(e, index, "log") && is_call(e, inner, "sub");
        if ((logs_sum || logs_difference) && small_whole_number(e, operand(e, inner, !k)) == 1) {
            LLVMValueRef a = value_of(e, operand(e, inner, k));
            return call_on(e, "log1p", call_on(e, logs_sum ? "add" : "sub", number(e, 0), a), NULL);
        }
    }
    return NULL;
}

static LLVMValueRef lower_node(const WideEncloser *e, int index) {
    const Node *node = &e->formula->nodes[index];
    const Constant *constant = &e->constants[index];
    if (node->kind == NODE_ARGUMENT) {
        LLVMTypeRef type = LLVMTypeOf(real(e, 0));
        LLVMValueRef offset =
            LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), node->index, false);
        LLVMValueRef address = LLVMBuildGEP2(e->builder, type, e->arguments, &offset, 1, "");
        return call_on(e, "argument", LLVMBuildLoad2(e->builder, type, address, ""), NULL);
    }
    if (constant->kind != CONSTANT_NONE || node->operand_count == 0) {
        Wide wide = constant->kind == CONSTANT_NONE
                        ? WIDE_UNKNOWN
                        : wide_constants_enclose(constant->value, constant->kind);
        return enclose_constant(e->module, &wide, sizeof wide);
    }
    const char *name = function_name(node);
    if ((is_call(e, index, "fmod") || is_call(e, index, "remainder")) &&
        e->constants[node->operands[1]].kind == CONSTANT_INEXACT)
        return modulo_constant(e, name, node->operands[0], node->operands[1]);
    LLVMValueRef rewritten = without_cancelling(e, index), operands[MAX_OPERANDS] = {0};
    if (rewritten)
        return rewritten;
    for (int k = 0; k < node->operand_count; k++)
        operands[k] = value_of(e, node->operands[k]);
    if (node->kind == NODE_CAST)
        operands[1] = enclose_constant(e->module, node->format, sizeof *node->format);
    else if (g_strv_contains(phase_functions, name))
        operands[1] = phase_of_angle(e, node->operands[0]);
    return call(e, name, operands);
}

static LLVMValueRef value_of(const WideEncloser *e, int index) {
    if (!e->values[index])
        e->values[index] = lower_node(e, index);
    return e->values[index];
}

bool enclose_wide_define(LLVMModuleRef module, const Formula *formula, GError **error) {
    for (int i = 0; i < formula->count; i++)
        if (formula->nodes[i].operand_count > 0 && !function_name(&formula->nodes[i]))
            return error_set(error, ERROR_INPUT, "%s has no wide stand-in", formula->text);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef function = LLVMGetNamedFunction(module, "wide_stand_in");
    g_autofree Constant *constants = g_new0(Constant, formula->count);
    g_autofree LLVMValueRef *values = g_new0(LLVMValueRef, formula->count);
    for (int i = 0; i < formula->count; i++) {
        mpfr_init2(constants[i].value, CONSTANT_BITS);
        constants[i].kind = wide_constants_evaluate(formula, i, constants[i].value);
    }
    WideEncloser e = {.module = module,
                      .builder = LLVMCreateBuilderInContext(context),
                      .arguments = LLVMGetParam(function, 1),
                      .formula = formula,
                      .constants = constants,
                      .values = values};
    LLVMPositionBuilderAtEnd(e.builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMValueRef size = LLVMConstInt(LLVMInt64TypeInContext(context), sizeof(Wide), false);
    LLVMBuildMemCpy(e.builder, LLVMGetParam(function, 0), _Alignof(Wide),
                    value_of(&e, formula->count - 1), _Alignof(Wide), size);
    LLVMBuildRetVoid(e.builder);
    LLVMDisposeBuilder(e.builder);
    for (int i = 0; i < formula->count; i++)
        mpfr_clear(constants[i].value);
    wide_constants_define(module);
    calls_arrange(function);
    return true;
}
