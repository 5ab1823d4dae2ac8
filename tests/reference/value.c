// Values as text, and the rounding of every format, held against MPFR's own.
#include "reference/number/value.h"
#include "reference/number/real.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

#include <math.h>

static const Format *const floats[] = {&format_f16, &format_bf16, &format_f32, &format_f64};

// MPFR's way to emulate a format: its exponent range, and then mpfr_subnormalize.
static double rounded_by_mpfr(const Format *format, mpfr_srcptr number) {
    mpfr_t rounded;
    mpfr_init2(rounded, format->precision);
    int ternary = mpfr_set(rounded, number, MPFR_RNDN);
    mpfr_set_emin(format->emin - format->precision + 2);
    mpfr_set_emax(format->emax + 1);
    mpfr_subnormalize(rounded, mpfr_check_range(rounded, ternary, MPFR_RNDN), MPFR_RNDN);
    double value = mpfr_get_d(rounded, MPFR_RNDN);
    real_widen_range();
    mpfr_clear(rounded);
    return value;
}

static void assert_rounds(const Format *format, uint64_t bits, mpfr_srcptr number) {
    assert_int_equal(double_bits(format_to_double(format, bits)),
                     double_bits(rounded_by_mpfr(format, number)));
}

TEST(every_format_rounds_as_mpfr_does) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    MPFR_DECL_INIT(number, 100);
    MPFR_DECL_INIT(beside, 200);
    for (int i = 0; i < 200000; i++) {
        const Format *format = floats[i % 4];
        int least = format->emin - format->precision - 3;
        int exponent = g_rand_int_range(random, least, i & 4 ? format->emin + 2 : format->emax + 3);
        mpfr_set_ui_2exp(number, random_bits(random, &format_u64) | (uint64_t)1 << 63,
                         exponent - 63, MPFR_RNDN);
        mpfr_setsign(number, number, g_rand_boolean(random), MPFR_RNDN);
        for (int side = -1; side <= 1; side++) {
            mpfr_set(beside, number, MPFR_RNDN);
            if (side != 0)
                (side > 0 ? mpfr_nextabove : mpfr_nextbelow)(beside);
            assert_rounds(format, real_round(format, number, side), beside);
            assert_rounds(format, real_round(format, beside, 0), beside);
            assert_int_equal(real_binade(number, side), mpfr_get_exp(beside) - 1);
        }
        double value = mpfr_get_d(number, MPFR_RNDZ);
        mpfr_set_d(number, value, MPFR_RNDN);
        assert_rounds(format, format_from_double(format, value), number);
    }
}

TEST(ranks_and_steps_follow_the_values) {
    for (size_t f = 0; f < 2; f++) {
        const Format *format = floats[f];
        uint64_t last = format_rank(format, format_infinity(format));
        for (uint64_t rank = format_mask(format) - last; rank < last; rank++) {
            uint64_t low = format_from_rank(format, rank),
                     high = format_from_rank(format, rank + 1);
            double a = format_to_double(format, low), b = format_to_double(format, high);
            assert_true(a < b || (a == 0 && signbit(a) && b == 0));
            assert_int_equal(format_steps(format, low, high), a < b);
            assert_int_equal(format_from_double(format, a), low);
        }
    }
}

static uint64_t parsed(const Format *format, const char *text) {
    g_autoptr(GError) error = NULL;
    uint64_t bits = 0;
    assert_succeeds(value_parse(format, text, &bits, &error), error);
    return bits;
}

TEST(text_reads_back_to_the_same_bits) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (const Format *const *format = format_all; *format; format++)
        for (int i = 0; i < 1000; i++) {
            uint64_t bits = random_bits(random, *format);
            if (format_is_nan(*format, bits))
                continue;
            assert_int_equal(parsed(*format, value_text(*format, bits).text), bits);
            assert_int_equal(parsed(*format, value_decimal(*format, bits).text), bits);
        }
}

TEST(values_are_written_as_documented) {
    assert_string_equal(value_text(&format_f32, 0x3f80e918).text, "0x1.01d230p+0");
    assert_string_equal(value_text(&format_f64, 1).text, "0x1.0000000000000p-1074");
    assert_string_equal(value_text(&format_f16, 0xfbff).text, "-0x1.ffcp+15");
    assert_string_equal(value_text(&format_i32, 0x80000000).text, "-2147483648");
    assert_string_equal(value_decimal(&format_f32, 0x3f666666).text, "0.9");
    assert_string_equal(value_decimal(&format_f32, 0x42c80000).text, "100");
    assert_string_equal(value_decimal(&format_f32, 0x80000000).text, "-0");
    assert_string_equal(value_bits_text(&format_f32, 1).text, "0x00000001");
}

TEST(a_decimal_is_rounded_once) {
    // Through a double, each of these would land on a tie and go the other way.
    assert_int_equal(parsed(&format_f32, "1.00000005960464477539062500000000000000000000000000001"),
                     0x3f800001);
    assert_int_equal(parsed(&format_f16, "65519.999999999999999999"), 0x7bff);
    assert_int_equal(parsed(&format_f64, "2.4703282292062328e-324"), 1);
    assert_int_equal(parsed(&format_f32, " -1e-99999999999999999999 "), 0x80000000);
    assert_int_equal(parsed(&format_f32, "Infinity"), 0x7f800000);
    assert_int_equal(parsed(&format_f32, "-nan"), 0xffc00000);
    assert_int_equal(parsed(&format_f32, "bits:0x7f800001"), 0x7f800001);
    assert_int_equal(parsed(&format_u64, "18446744073709551615"), UINT64_MAX);
}

TEST(what_is_no_value_is_refused) {
    static const char *const texts[] = {"",   "-",   "1,5",   "1.0x",    "1@2",
                                        "0x", "1 2", "bits:", "bits:-1", "bits:100000000"};
    static const char *const integers[] = {"1.5", "2147483648", "-2147483649", "nan", "inf"};
    uint64_t bits;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        require(!value_parse(&format_f32, texts[i], &bits, NULL), "'%s' was read", texts[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        require(!value_parse(&format_i32, integers[i], &bits, NULL), "'%s' was read", integers[i]);
}

TEST(ranges_are_rounded_inward) {
    static const struct {
        const Format *format;
        const char *text;
        uint64_t low, high;
    } ranges[] = {
        {&format_f32, "1:0x1.fffffep0", 0x3f800000, 0x3fffffff},
        {&format_f32, "0.9:1.1", 0x3f666667, 0x3f8ccccc},
        {&format_f32, "0:-0", 0x80000000, 0},
        {&format_f32, "1e-60:1e60", 1, 0x7f7fffff},
        {&format_f32, "-inf:-1e-60", 0xff800000, 0x80000001},
        {&format_f32, "-1e-45:1e-45", 0x80000000, 0},
        {&format_f16, "bits:3c00:bits:4000", 0x3c00, 0x4000},
        {&format_u32, "-5:1e30", 0, 0xffffffff},
        {&format_i32, "-2.5:2.5", 0xfffffffe, 2},
    };
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        assert_true(value_parse_range(ranges[i].format, ranges[i].text, &low, &high, NULL));
        assert_int_equal(format_from_rank(ranges[i].format, low), ranges[i].low);
        assert_int_equal(format_from_rank(ranges[i].format, high), ranges[i].high);
    }
    static const char *const empty[] = {"0.1:0.1", "2:1", "nan:1", "1", "1e-60:1e-59", "1e50:1e60"};
    for (size_t i = 0; i < G_N_ELEMENTS(empty); i++)
        require(!value_parse_range(&format_f32, empty[i], &low, &high, NULL), "%s", empty[i]);
    assert_false(value_parse_range(&format_u32, "-5:-1", &low, &high, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_rounds_as_mpfr_does),
        cmocka_unit_test(ranks_and_steps_follow_the_values),
        cmocka_unit_test(text_reads_back_to_the_same_bits),
        cmocka_unit_test(values_are_written_as_documented),
        cmocka_unit_test(a_decimal_is_rounded_once),
        cmocka_unit_test(what_is_no_value_is_refused),
        cmocka_unit_test(ranges_are_rounded_inward),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
