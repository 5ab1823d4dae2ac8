// The functions that MPFR lacks: against mpmath's values, and against MPFR's contract.
#include "reference/functions/recipes.h"
#include "harness/files/table.h"
#include "kernels/named.h"
#include "kernels/ops.h"
#include "reference/exact/exact.h"
#include "reference/number/real.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

#include <math.h>

// NULL unless the name's true function is a single recipe.
static const Function *function_of(const char *name) {
    if (op_find(name))
        return &op_find(name)->function;
    g_autoptr(Formula) formula = ops_parse(named_find(name)->reference, NULL, NULL);
    return formula_single_call(formula);
}

static int call(const char *name, mpfr_ptr result, double x, double y, mpfr_rnd_t rounding) {
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    real_from_bits(first, &format_f64, double_bits(x));
    real_from_bits(second, &format_f64, double_bits(y));
    const Function *function = function_of(name);
    return function->unary ? function->unary(result, first, rounding)
                           : function->binary(result, first, second, rounding);
}

// Rounds a named formula's true function, from an enclosure that is far more precise.
static void evaluate_named(const char *name, mpfr_ptr result, double x, double y) {
    g_autoptr(Formula) formula = ops_parse(named_find(name)->reference, NULL, NULL);
    g_autoptr(Evaluator) evaluator =
        evaluator_new(&(Reference){formula, .input = &format_f64, .output = &format_f64});
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    mpfr_set_d(first, x, MPFR_RNDN);
    mpfr_set_d(second, y, MPFR_RNDN);
    Enclosure enclosure;
    require(
        evaluator_enclose(evaluator, (mpfr_srcptr[]){first, second}, 260, -(1 << 30), &enclosure),
        "%s(%g) is not settled", name, x);
    mpfr_set(result, enclosure.low, MPFR_RNDN);
}

TEST(values_agree_with_mpmath) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = table_read("tests/data/recipe-values.csv", "op,x,value", &error);
    assert_succeeds(table, error);
    assert_true(table_count(table) > 100);
    static const mpfr_prec_t precisions[] = {11, 24, 53, 115, 200};
    mpfr_t got, want;
    mpfr_inits2(2, got, want, NULL);
    for (size_t i = 0; i < table_count(table); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(precisions); k++) {
            const Row *row = table_row(table, i);
            mpfr_set_prec(got, precisions[k]);
            mpfr_set_prec(want, precisions[k]);
            const char *name = row_get(row, "op");
            if (function_of(name))
                call(name, got, g_ascii_strtod(row_get(row, "x"), NULL), 4, MPFR_RNDN);
            else
                evaluate_named(name, got, g_ascii_strtod(row_get(row, "x"), NULL), 4);
            mpfr_set_str(want, row_get(row, "value"), 10, MPFR_RNDN);
            require(mpfr_equal_p(got, want), "%s at %ld bits", row_origin(row), precisions[k]);
        }
    mpfr_clears(got, want, NULL);
}

// An error bound that is too small would show as a result that a more precise one contradicts.
TEST(every_rounding_is_that_of_a_more_precise_result) {
    static const char *const names[] = {
        "cyl_bessel_i0", "cyl_bessel_i1", "erfcx",  "normcdf", "erfinv",
        "erfcinv",       "normcdfinv",    "rhypot", "i0e",     "i1e"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    MPFR_DECL_INIT(precise, 300);
    mpfr_t got, want;
    mpfr_inits2(2, got, want, NULL);
    for (int i = 0; i < 6400; i++) {
        const char *name = names[i / 32 % 10];
        double x = i & 8 ? ldexp(g_rand_double_range(random, -1, 2), i & 16 ? 0 : i % 7)
                         : double_from_bits(random_bits(random, &format_f64));
        // Rounding to odd keeps all that a coarser rounding needs.
        int inexact = call(name, precise, x, 0.5, MPFR_RNDZ);
        if (!mpfr_regular_p(precise) || mpfr_get_exp(precise) == mpfr_get_emax())
            continue;
        if (inexact && mpfr_min_prec(precise) < 300)
            (inexact < 0 ? mpfr_nextabove : mpfr_nextbelow)(precise);
        mpfr_set_prec(got, g_rand_int_range(random, 2, 200));
        mpfr_set_prec(want, mpfr_get_prec(got));
        mpfr_rnd_t rounding = (mpfr_rnd_t)g_rand_int_range(random, MPFR_RNDN, MPFR_RNDA + 1);
        int ternary = call(name, got, x, 0.5, rounding), side = mpfr_set(want, precise, rounding);
        require(mpfr_equal_p(got, want) && (ternary > 0) == (side > 0) && !ternary == !side,
                "%s(%a) at %ld bits", name, x, mpfr_get_prec(got));
    }
    mpfr_clears(got, want, NULL);
}

TEST(special_values_are_those_of_c_and_cuda) {
    static const struct {
        const char *name;
        double x, y, value;
    } cases[] = {
        {"rsqrt", -0.0, 0, -INFINITY},
        {"rcbrt", -0.0, 0, -INFINITY},
        {"rcbrt", -8, 0, -0.5},
        {"rcbrt", -INFINITY, 0, -0.0},
        {"logb", -0.0, 0, -INFINITY},
        {"logb", -INFINITY, 0, INFINITY},
        {"logb", 5e-324, 0, -1074},
        {"rint", -2.5, 0, -2},
        {"rint", -0.5, 0, -0.0},
        {"lgamma", 1, 0, 0},
        {"lgamma", -2, 0, INFINITY},
        {"lgamma", -INFINITY, 0, INFINITY},
        {"j1", -INFINITY, 0, -0.0},
        {"cyl_bessel_i0", -INFINITY, 0, INFINITY},
        {"cyl_bessel_i1", -0.0, 0, -0.0},
        {"erfcx", 0, 0, 1},
        {"erfcx", INFINITY, 0, 0},
        {"erfcx", -INFINITY, 0, INFINITY},
        {"normcdf", -0.0, 0, 0.5},
        {"normcdf", -INFINITY, 0, 0},
        {"normcdf", NAN, 0, NAN},
        {"erfinv", -0.0, 0, -0.0},
        {"erfinv", -1, 0, -INFINITY},
        {"erfinv", 1.5, 0, NAN},
        {"erfinv", NAN, 0, NAN},
        {"erfcinv", -0.0, 0, INFINITY},
        {"erfcinv", 1, 0, 0},
        {"erfcinv", 2, 0, -INFINITY},
        {"erfcinv", -1e-300, 0, NAN},
        {"erfcinv", 2.5, 0, NAN},
        {"normcdfinv", 0, 0, -INFINITY},
        {"normcdfinv", 0.5, 0, 0},
        {"normcdfinv", 1, 0, INFINITY},
        {"normcdfinv", INFINITY, 0, NAN},
        {"rhypot", NAN, -INFINITY, 0},
        {"rhypot", -0.0, 0, INFINITY},
        {"rhypot", 0, -4, 0.25},
        {"ldexp", 3, -1.9, 1.5},
        {"ldexp", 3, NAN, 3},
        {"ldexp", -0.0, INFINITY, -0.0},
        {"copysign", 2, -NAN, -2},
        {"fmin", 0, -0.0, -0.0},
        {"fmax", -0.0, 0, 0},
        {"fmax", NAN, -1, -1},
    };
    MPFR_DECL_INIT(got, 53);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int ternary = call(cases[i].name, got, cases[i].x, cases[i].y, MPFR_RNDN);
        double value = mpfr_get_d(got, MPFR_RNDN);
        require(ternary == 0 &&
                    (isnan(cases[i].value) ? isnan(value)
                                           : double_bits(value) == double_bits(cases[i].value)),
                "%s(%g, %g) is %g", cases[i].name, cases[i].x, cases[i].y, value);
    }
}

TEST(beyond_the_widest_range_is_inexact) {
    MPFR_DECL_INIT(got, 53);
    assert_true(call("cyl_bessel_i1", got, -1e308, 0, MPFR_RNDN) < 0 && mpfr_inf_p(got));
    assert_true(call("erfcx", got, -1e30, 0, MPFR_RNDZ) < 0 && mpfr_regular_p(got));
    assert_true(call("normcdf", got, -1e30, 0, MPFR_RNDN) < 0 && mpfr_zero_p(got));
    assert_true(call("normcdf", got, 1e308, 0, MPFR_RNDN) > 0 && mpfr_cmp_ui(got, 1) == 0);
}

TEST(functions_on_bits_match_plain_loops) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int i = 0; i < 20000; i++) {
        const Format *format = i & 1 ? &format_i32 : &format_u64;
        uint64_t bits = i < 2 ? 0 : random_bits(random, format) >> i % 32, ones = 0, reversed = 0;
        int leading = format->width, trailing = format->width;
        for (int k = 0; k < format->width; k++)
            if (bits >> k & 1) {
                ones++;
                reversed |= (uint64_t)1 << (format->width - 1 - k);
                leading = format->width - 1 - k;
                trailing = MIN(trailing, k);
            }
        assert_int_equal(integer_apply(INTEGER_POPCOUNT, format, bits, 0), ones);
        assert_int_equal(integer_apply(INTEGER_BREV, format, bits, 0), reversed);
        assert_int_equal(integer_apply(INTEGER_CLZ, format, bits, 0), leading);
        assert_int_equal(integer_apply(INTEGER_CTZ, format, bits, 0), trailing);

        uint64_t pair[] = {random_bits(random, &format_f64), random_bits(random, &format_f64)};
        double next = nextafter(double_from_bits(pair[0]), double_from_bits(pair[1]));
        assert_int_equal(recipe_nextafter(&format_f64, pair),
                         isnan(next) ? format_nan(&format_f64) : double_bits(next));
    }
    assert_int_equal(integer_apply(INTEGER_ABS, &format_i32, 0xfffffffb, 0), 5);
    assert_int_equal(integer_apply(INTEGER_ABS, &format_i32, 0x80000000, 0), 0x80000000);
    assert_int_equal(integer_apply(INTEGER_ABS, &format_u32, 0xfffffffb, 0), 0xfffffffb);
}

int main(void) {
    real_widen_range();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_agree_with_mpmath),
        cmocka_unit_test(every_rounding_is_that_of_a_more_precise_result),
        cmocka_unit_test(special_values_are_those_of_c_and_cuda),
        cmocka_unit_test(beyond_the_widest_range_is_inexact),
        cmocka_unit_test(functions_on_bits_match_plain_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
