#include "kernels/lower/wide_constants.h"

#include "kernels/lower/enclose.h"
#include "reference/exact/exact.h"

#include <math.h>

enum { SERIES_BITS = 192, MOST_TERMS = 64, MOST_EXPONENT = 4000 };

// Sets coefficient k of a series. `order` tells the two of a pair apart.
typedef void Coefficient(mpfr_ptr value, unsigned long k, unsigned long order);

static void divide_by_factorial(mpfr_ptr value, unsigned long n) {
    MPFR_DECL_INIT(factorial, SERIES_BITS);
    mpfr_fac_ui(factorial, n, MPFR_RNDN);
    mpfr_div(value, value, factorial, MPFR_RNDN);
}

// Each of the next five is (f(t) - 1) / t, for a series f that starts with 1.

// f is (e^t - 1) / t.
static void exp_term(mpfr_ptr value, unsigned long k, G_GNUC_UNUSED unsigned long order) {
    mpfr_set_ui(value, 1, MPFR_RNDN);
    divide_by_factorial(value, k + 2);
}

// f is atanh(s) / s, where t is s^2.
static void atanh_term(mpfr_ptr value, unsigned long k, G_GNUC_UNUSED unsigned long order) {
    mpfr_set_ui(value, 1, MPFR_RNDN);
    mpfr_div_ui(value, value, 2 * k + 3, MPFR_RNDN);
}

// f is cos(a), or for order 1 sin(a) / a, where t is a^2.
static void wave_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    mpfr_set_si(value, k % 2 ? 1 : -1, MPFR_RNDN);
    divide_by_factorial(value, 2 * k + 2 + order);
}

// f is erf(x) sqrt(pi) / (2 x), where t is x^2.
static void erf_term(mpfr_ptr value, unsigned long k, G_GNUC_UNUSED unsigned long order) {
    mpfr_set_si(value, k % 2 ? 1 : -1, MPFR_RNDN);
    mpfr_div_ui(value, value, 2 * k + 3, MPFR_RNDN);
    divide_by_factorial(value, k + 1);
}

// f is I(x) / (x/2)^order, where t is x^2 / 4.
static void bessel_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    mpfr_set_ui(value, 1, MPFR_RNDN);
    divide_by_factorial(value, k + 1);
    divide_by_factorial(value, k + 1 + order);
}

// H(k) / k!^2, or for order 1 (H(k) + H(k + 1)) / (k! (k + 1)!), where H(k) is 1 + 1/2 + ... + 1/k.
static void neumann_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    MPFR_DECL_INIT(part, SERIES_BITS);
    mpfr_set_ui(value, 0, MPFR_RNDN);
    for (unsigned long i = 1; i <= k + order; i++) {
        mpfr_set_ui(part, i <= k ? 1 + order : 1, MPFR_RNDN);
        mpfr_div_ui(part, part, i, MPFR_RNDN);
        mpfr_add(value, value, part, MPFR_RNDN);
    }
    divide_by_factorial(value, k);
    divide_by_factorial(value, k + order);
}

// Hankel's a(k) is the product of (4 order^2 - (2j - 1)^2) / (8 j) for j from 1 to k.
static void hankel_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    mpfr_set_ui(value, 1, MPFR_RNDN);
    for (long j = 1; j <= (long)k; j++) {
        mpfr_mul_si(value, value, 4 * (long)order - (2 * j - 1) * (2 * j - 1), MPFR_RNDN);
        mpfr_div_si(value, value, 8 * j, MPFR_RNDN);
    }
}

static void hankel_even_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    hankel_term(value, 2 * k, order);
}

static void hankel_odd_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    hankel_term(value, 2 * k + 1, order);
}

// B(2n) / (2n (2n - 1)), or for order 1 B(2n) / 2n, where n is k + 1. The Bernoulli number is +-2
// (2n)! zeta(2n) / (2 pi)^(2n).
static void stirling_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    MPFR_DECL_INIT(part, SERIES_BITS);
    mpfr_zeta_ui(value, 2 * k + 2, MPFR_RNDN);
    mpfr_fac_ui(part, 2 * k + order, MPFR_RNDN);
    mpfr_mul(value, value, part, MPFR_RNDN);
    mpfr_const_pi(part, MPFR_RNDN);
    mpfr_mul_2ui(part, part, 1, MPFR_RNDN);
    mpfr_pow_ui(part, part, 2 * k + 2, MPFR_RNDN);
    mpfr_div(value, value, part, MPFR_RNDN);
    mpfr_mul_si(value, value, k % 2 ? -2 : 2, MPFR_RNDN);
}

// 1 / (1 + (u/2) / (1 + (2u/2) / (1 + (3u/2) / ...))), cut off after as many steps as leave the
// last coefficient 0. Its numerator (order 0) and its denominator both follow p(n) = p(n - 1) + (n
// u / 2) p(n - 2), from p(0) = 1 and p(-1) = order. This follows one power of u after the other.
static void erfc_term(mpfr_ptr value, unsigned long k, unsigned long order) {
    enum { STEPS = 2 * (ERFC_TERMS - 2) };
    mpz_t column[STEPS + 2]; // column[n + 1] is 2^power times the coefficient in p(n)
    for (int i = 0; i < STEPS + 2; i++)
        mpz_init_set_ui(column[i], i == 0 ? order : 1);
    for (unsigned long power = 1; power <= k; power++) {
        for (int n = STEPS; n >= 1; n--)
            mpz_mul_ui(column[n + 1], column[n - 1], n);
        mpz_set_ui(column[0], 0);
        mpz_set_ui(column[1], 0);
        for (int n = 1; n <= STEPS; n++)
            mpz_add(column[n + 1], column[n + 1], column[n]);
    }
    mpfr_set_z_2exp(value, column[STEPS + 1], -(long)k, MPFR_RNDN);
    for (int i = 0; i < STEPS + 2; i++)
        mpz_clear(column[i]);
}

typedef struct SeriesTable {
    const char *name;
    Coefficient *coefficient;
    int terms, orders;
} SeriesTable;

static const SeriesTable series_tables[] = {
    {"wide_exp_series", exp_term, EXP_TERMS, 1},
    {"wide_atanh_series", atanh_term, ATANH_TERMS, 1},
    {"wide_wave_series", wave_term, SINE_TERMS, 2},
    {"wide_erf_series", erf_term, ERF_TERMS, 1},
    {"wide_erfc_fraction", erfc_term, ERFC_TERMS, 2},
    {"wide_stirling_series", stirling_term, STIRLING_TERMS, 2},
    {"wide_bessel_series", bessel_term, BESSEL_TERMS, 2},
    {"wide_neumann_series", neumann_term, BESSEL_TERMS, 2},
    {"wide_hankel_even", hankel_even_term, HANKEL_PAIRS, 2},
    {"wide_hankel_odd", hankel_odd_term, HANKEL_PAIRS, 2},
};

// Leaves what the two doubles miss in `value`.
static DoubleDouble take_two_doubles(mpfr_ptr value) {
    DoubleDouble pair = {.high = mpfr_get_d(value, MPFR_RNDN)};
    mpfr_sub_d(value, value, pair.high, MPFR_RNDN);
    pair.low = mpfr_get_d(value, MPFR_RNDN);
    mpfr_sub_d(value, value, pair.low, MPFR_RNDN);
    return pair;
}

static DoubleDouble number_of(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), mpfr_srcptr x) {
    MPFR_DECL_INIT(value, SERIES_BITS);
    function(value, x, MPFR_RNDN);
    return take_two_doubles(value);
}

static DoubleDouble number_at(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), double x) {
    MPFR_DECL_INIT(argument, 53);
    mpfr_set_d(argument, x, MPFR_RNDN);
    return number_of(function, argument);
}

static WideNumbers compute_numbers(void) {
    WideNumbers numbers = {.pi = number_at(mpfr_acos, -1),
                           .log_2 = number_at(mpfr_log, 2),
                           .log_10 = number_at(mpfr_log, 10),
                           .third = number_at(mpfr_rec_sqrt, 9),
                           .root_half = number_at(mpfr_sqrt, 0.5),
                           .root_2 = number_at(mpfr_sqrt, 2)};
    for (int step = 0; step <= ATAN_STEPS; step++)
        numbers.arctangents[step] = number_at(mpfr_atan, (double)step / ATAN_STEPS);
    MPFR_DECL_INIT(x, SERIES_BITS);
    mpfr_const_euler(x, MPFR_RNDN);
    numbers.euler = take_two_doubles(x);
    mpfr_set_ui(x, 1, MPFR_RNDN);
    mpfr_exp(x, x, MPFR_RNDN);
    numbers.log2_e = number_of(mpfr_log2, x);
    numbers.log10_e = number_of(mpfr_log10, x);
    mpfr_const_pi(x, MPFR_RNDN);
    mpfr_div_2ui(x, x, 2, MPFR_RNDN);
    numbers.two_over_root_pi = number_of(mpfr_rec_sqrt, x);
    mpfr_mul_2ui(x, x, 3, MPFR_RNDN);
    mpfr_sqrt(x, x, MPFR_RNDN);
    numbers.log_root_2_pi = number_of(mpfr_log, x);
    mpfr_const_pi(x, MPFR_RNDN);
    mpfr_ui_div(x, 2, x, MPFR_RNDN);
    numbers.two_over_pi = take_two_doubles(x);
    return numbers;
}

static void define(LLVMModuleRef module, const char *name, const void *bytes, size_t size) {
    LLVMValueRef declared = LLVMGetNamedGlobal(module, name);
    LLVMReplaceAllUsesWith(declared, enclose_constant(module, bytes, size));
    LLVMDeleteGlobal(declared);
}

void wide_constants_define(LLVMModuleRef module) {
    WideNumbers numbers = compute_numbers();
    define(module, "wide_numbers", &numbers, sizeof numbers);
    MPFR_DECL_INIT(value, SERIES_BITS);
    for (size_t i = 0; i < G_N_ELEMENTS(series_tables); i++) {
        const SeriesTable *table = &series_tables[i];
        DoubleDouble coefficients[2 * MOST_TERMS];
        int count = table->orders * table->terms;
        for (int k = 0; k < count; k++) {
            table->coefficient(value, k % table->terms, k / table->terms);
            coefficients[k] = take_two_doubles(value);
        }
        define(module, table->name, coefficients, count * sizeof *coefficients);
    }
}

static bool depends_on_argument(const Formula *formula, int index) {
    g_autofree bool *depends = g_new0(bool, index + 1);
    for (int i = 0; i <= index; i++) {
        const Node *node = &formula->nodes[i];
        depends[i] = node->kind == NODE_ARGUMENT;
        for (int k = 0; k < node->operand_count; k++)
            depends[i] |= depends[node->operands[k]];
    }
    return depends[index];
}

ConstantKind wide_constants_evaluate(const Formula *formula, int index, mpfr_ptr value) {
    if (depends_on_argument(formula, index))
        return CONSTANT_NONE;
    Formula part = *formula;
    part.count = index + 1;
    part.arity = 0;
    g_autoptr(Evaluator) evaluator =
        evaluator_new(&(Reference){.formula = &part, .input = &format_f64, .output = &format_f64});
    Enclosure enclosure;
    if (!evaluator_enclose(evaluator, NULL, CONSTANT_BITS, -2 * MOST_EXPONENT, &enclosure))
        return CONSTANT_NONE;
    bool exact = mpfr_set(value, enclosure.low, MPFR_RNDN) == 0 && enclosure.low == enclosure.high;
    // Far from 1 an enclosure need not be narrow.
    if (mpfr_regular_p(value) ? labs(mpfr_get_exp(value)) > MOST_EXPONENT : !exact)
        return CONSTANT_NONE;
    return exact ? CONSTANT_EXACT : CONSTANT_INEXACT;
}

Wide wide_constants_enclose(mpfr_srcptr value, ConstantKind kind) {
    if (!mpfr_regular_p(value))
        return (Wide){.ball = {.high = mpfr_get_d(value, MPFR_RNDN)}};
    MPFR_DECL_INIT(rest, CONSTANT_BITS);
    mpfr_set(rest, value, MPFR_RNDN);
    // The exponent is that of the value rounded to a double, which may be the next one up.
    long exponent = 0;
    mpfr_get_d_2exp(&exponent, value, MPFR_RNDN);
    mpfr_mul_2si(rest, rest, 1 - exponent, MPFR_RNDN);
    DoubleDouble pair = take_two_doubles(rest);
    // No member of a ball is so small that a product of two underflows.
    const double least = 0x1p-400;
    bool drops_low = pair.low != 0 && fabs(pair.low) < least;
    bool exact = kind == CONSTANT_EXACT && mpfr_zero_p(rest) && !drops_low;
    double radius = exact ? 0 : 2 * (fabs(mpfr_get_d(rest, MPFR_RNDA)) + least);
    return (Wide){
        {pair.high, drops_low ? 0 : pair.low, radius}, (double)exponent - 1, (double)exponent - 1};
}

LongConstant wide_constants_digits(mpfr_srcptr value) {
    LongConstant constant = {.sign = mpfr_sgn(value), .exponent = (double)mpfr_get_exp(value)};
    MPFR_DECL_INIT(rest, CONSTANT_BITS);
    mpfr_abs(rest, value, MPFR_RNDN);
    mpfr_set_exp(rest, 0);
    for (int i = 0; i < LONG_DIGITS; i++) {
        mpfr_mul_2ui(rest, rest, LONG_DIGIT_BITS, MPFR_RNDN);
        constant.digits[i] = floor(mpfr_get_d(rest, MPFR_RNDZ));
        mpfr_sub_d(rest, rest, constant.digits[i], MPFR_RNDN);
    }
    return constant;
}
