// The one promise of interval arithmetic, for every function in the catalog and for random
// formulas: what it encloses is the value.
#include "reference/exact/bracket.h"
#include "kernels/ops.h"
#include "reference/exact/exact.h"
#include "reference/number/real.h"
#include "tests/support/test.h"

#include <math.h>

enum { COARSE = 64, FINE = 192, SEED = 5 };

static const double landmarks[] = {
    0, 0.25, 0.5, 1, M_PI_2, 1.4616321449683622, 2, 2.5, 3, M_PI, 10, 1e-30, 1e6, 1e30, INFINITY};

static double random_number(GRand *random) {
    double magnitude = g_rand_boolean(random)
                           ? landmarks[g_rand_int_range(random, 0, G_N_ELEMENTS(landmarks))]
                           : g_rand_double_range(random, 0, 4);
    return g_rand_boolean(random) ? magnitude : -magnitude;
}

// A bracket, and a number inside it.
static void random_operand(GRand *random, Bracket *bracket, mpfr_ptr inside) {
    double a = random_number(random), width = ldexp(1, -g_rand_int_range(random, 0, 40));
    double b = g_rand_int_range(random, 0, 4) ? a + width : random_number(random);
    int style = g_rand_int_range(random, 0, 40);
    a -= style % 3 ? 0 : width * (1 + style % 2) / 2;
    if (style < 10 || a == b) {
        bracket_set(bracket, style == 0 ? NAN : a);
        mpfr_set(inside, bracket->low, MPFR_RNDN);
        return;
    }
    double low = fmin(a, b), high = fmax(a, b);
    mpfr_set_d(bracket->low, low, MPFR_RNDN);
    mpfr_set_d(bracket->high, high, MPFR_RNDN);
    bracket_open(bracket);
    // Next to an end, on a whole number or anywhere.
    low = fmax(low, -1e40);
    high = fmin(high, 1e40);
    double whole = ceil(low / 2 + high / 2 - 0.5),
           part = style % 5 == 0 ? 0x1p-50 : g_rand_double(random);
    mpfr_set_d(inside, style & 1 ? high : low, MPFR_RNDN);
    mpfr_add_d(inside, inside, (style & 1 ? -part : part) * (high - low), MPFR_RNDN);
    if (style > 30 && whole > low && whole < high)
        mpfr_set_d(inside, whole, MPFR_RNDN);
}

// Whether two brackets can be of one value.
static bool agree(const Bracket *a, const Bracket *b) {
    if (a->kind == BRACKET_UNKNOWN || b->kind == BRACKET_UNKNOWN)
        return true;
    if (bracket_is_nan(a) || bracket_is_nan(b))
        return bracket_is_nan(a) && bracket_is_nan(b);
    if (a->kind == BRACKET_POINT && b->kind == BRACKET_POINT)
        return mpfr_equal_p(a->low, b->low) && !mpfr_signbit(a->low) == !mpfr_signbit(b->low);
    return mpfr_less_p(a->low, bracket_high(b)) && mpfr_less_p(b->low, bracket_high(a));
}

static bool encloses_at_random(GRand *random, const Function *function) {
    Bracket operands[MAX_OPERANDS], inside[MAX_OPERANDS];
    for (int k = 0; k < MAX_OPERANDS; k++) {
        operands[k] = bracket_new(COARSE);
        inside[k] = bracket_new(FINE);
        random_operand(random, &operands[k], inside[k].low);
    }
    int second = g_rand_int_range(random, 0, 10) != 0; // else the first operand twice
    g_auto(Bracket) result = bracket_new(COARSE);
    g_auto(Bracket) truth = bracket_new(FINE);
    bracket_apply(&result, function,
                  (const Bracket *[]){operands, operands + second, operands + 2});
    bracket_at(&truth, function, (mpfr_srcptr[]){inside[0].low, inside[second].low, inside[2].low});
    bool sound =
        agree(&result, &truth) && (result.kind != BRACKET_POINT || truth.kind == BRACKET_POINT);
    char text[400];
    if (!sound)
        mpfr_snprintf(text, sizeof text, "%Rg in (%Rg, %Rg), %Rg in (%Rg, %Rg): %Rg in (%Rg, %Rg)",
                      inside[0].low, operands[0].low, bracket_high(operands), inside[second].low,
                      operands[second].low, bracket_high(operands + second), truth.low, result.low,
                      bracket_high(&result));
    require(sound, "%s of %s", function->name, text);
    for (int k = 0; k < MAX_OPERANDS; k++) {
        bracket_clear(&operands[k]);
        bracket_clear(&inside[k]);
    }
    return result.kind != BRACKET_UNKNOWN;
}

TEST(every_function_encloses_its_values) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (const Op *op = ops; op < ops + op_count; op++) {
        if (!op->function.unary && !op->function.binary && !op->function.ternary)
            continue;
        int tries = op->function.arity == 1 ? 600 : 6000, known = 0;
        for (int i = 0; i < tries; i++)
            known += encloses_at_random(random, &op->function);
        require(known > tries / 2, "%s is mostly unknown", op->function.name);
    }
}

static void random_formula(GRand *random, GString *text, int depth) {
    static const char *const leaves[] = {"x", "x", "x", "y", "1", "2", "3", "0.1", "pi"};
    static const char *const forms[] = {"(@+@)",
                                        "(@-@)",
                                        "(@*@)",
                                        "(@/@)",
                                        "-@",
                                        "sqrt(@)",
                                        "exp(@)",
                                        "exp(@)",
                                        "log(@)",
                                        "log1p(@)",
                                        "cosh(@)",
                                        "sinh(@)",
                                        "expm1(@)",
                                        "exp2(@)",
                                        "log2(@)",
                                        "pow(@,@)",
                                        "cbrt(@)",
                                        "hypot(@,@)",
                                        "sin(pi*@)",
                                        "floor(@)",
                                        "rsqrt(@)",
                                        "abs(@)",
                                        "rcp(@)",
                                        "(@<@?@:@)",
                                        "fma(@,@,@)",
                                        "pow(@,2/3)",
                                        "(@/3*3)",
                                        "erfc(@)",
                                        "(1-tanh(@))",
                                        "(erf(@)*tanh(@)-1)",
                                        "(1+-pow(erf(@),2))",
                                        "normcdf(@)",
                                        "(1-normcdf(@))",
                                        "(1-1/(1+exp(@)))",
                                        "erfcx(@)",
                                        "tgamma(@)",
                                        "(0-@)",
                                        "cos(@*pi/3)",
                                        "tan(pi/4*@)",
                                        "asin(sin(@))",
                                        "acos(cos(@))",
                                        "atan(tan(@))",
                                        "acosh(cosh(@))",
                                        "sin(asin(@))",
                                        "tanh(atanh(@))",
                                        "erfinv(erf(@))"};
    const char *form = depth == 0 || g_rand_int_range(random, 0, 6) == 0
                           ? leaves[g_rand_int_range(random, 0, G_N_ELEMENTS(leaves))]
                           : forms[g_rand_int_range(random, 0, G_N_ELEMENTS(forms))];
    for (; *form; form++)
        if (*form == '@')
            random_formula(random, text, depth - 1);
        else
            g_string_append_c(text, *form);
}

static void keep(Bracket *bracket, const Enclosure *enclosure) {
    bracket_reset(bracket, mpfr_get_prec(enclosure->low));
    mpfr_set(bracket->low, enclosure->low, MPFR_RNDN);
    mpfr_set(bracket->high, enclosure->high, MPFR_RNDN);
    bracket->kind = enclosure->low == enclosure->high ? BRACKET_POINT : BRACKET_OPEN;
}

// A first pass proves nothing, so a very precise one checks what the later, coarser passes prove.
TEST(proofs_agree_with_plain_interval_arithmetic) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_auto(Bracket) plain = bracket_new(COARSE);
    g_auto(Bracket) proved = bracket_new(COARSE);
    int points_proved = 0;
    for (int i = 0; i < 2500; i++) {
        g_autoptr(GString) text = g_string_new("");
        random_formula(random, text, 3);
        g_autoptr(Formula) formula = ops_parse(text->str, NULL, NULL);
        g_autoptr(Evaluator) evaluator =
            evaluator_new(&(Reference){formula, .input = &format_f64, .output = &format_f64});
        double x = random_number(random), y = random_number(random);
        Sample sample = {.arguments = {double_bits(x), double_bits(y)}};
        Enclosure enclosure;
        evaluator_start(evaluator, &sample, 1000, 0);
        if (!evaluator_next(evaluator, &enclosure))
            continue;
        keep(&plain, &enclosure);
        evaluator_start(evaluator, &sample, 24, 0);
        for (int pass = 0; pass < 2 && evaluator_next(evaluator, &enclosure); pass++) {
            keep(&proved, &enclosure);
            require(agree(&plain, &proved), "%s at %a, %a", text->str, x, y);
            points_proved += plain.kind == BRACKET_OPEN && proved.kind == BRACKET_POINT;
        }
    }
    assert_true(points_proved > 10);
}

int main(void) {
    real_widen_range();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_encloses_its_values),
        cmocka_unit_test(proofs_agree_with_plain_interval_arithmetic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
