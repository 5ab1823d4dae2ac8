// Narrow formats and integers in a sweep. The kernel, the stand-in and MPFR each compute them in a
// way of their own, and all three must agree.
#include "kernels/ops.h"
#include "tests/support/screen.h"

static Case *typed_case(Lab *lab, const char *formula, const char *reference, const Format *input,
                        const Format *output) {
    Case *c = test_case(lab, formula, reference, input);
    c->subject.output = format_plain(output);
    c->reference.output = output;
    c->inputs = (InputPlan){.samples = 20000, .seed = 1, .ties = true};
    return c;
}

static Figures compared(Lab *lab, const Case *c) {
    g_autoptr(Accuracy) screened = screen_compare(lab, c);
    require(!screened->note, "%s", screened->note);
    return tally_total(screened->tally);
}

static void assert_faultless(Figures total) {
    assert_true(total.scored > total.inputs / 4);
    assert_int_equal(total.misrounded, 0);
    for (int kind = 0; kind <= FAULT_OVER_LIMIT; kind++)
        assert_int_equal(total.faults[kind].count, 0);
}

static void conversions_are_scored_by_their_own_rules(void **state) {
    const Format *const outputs[] = {&format_e4m3, &format_e5m2fnuz, &format_e2m1,
                                     &format_e8m0, &format_tf32,     &format_i8};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        Overflow overflow = i % 2 ? OVERFLOW_IEEE : OVERFLOW_DEFAULT;
        Case *c =
            typed_case(*state, "x", NULL, &format_f32, format_with_overflow(outputs[i], overflow));
        c->subject.mode.overflow = overflow;
        Figures total = compared(*state, c);
        assert_faultless(total);
        assert_true(total.worst.score.ulp == 0.5);
    }
}

static void wrong_conversions_are_counted_alike(void **state) {
    const Format *to_nan = format_with_overflow(&format_e4m3, OVERFLOW_IEEE);
    Figures total = compared(*state, typed_case(*state, "e4m3_rz(x)", "x", &format_f32, to_nan));
    assert_true(total.misrounded > 0 && total.faults[FAULT_WRONG_NAN].count > 0);
    Case *c = typed_case(*state, "exp(x)", NULL, &format_f32, &format_e5m2);
    c->subject.mode.overflow = OVERFLOW_IEEE;
    assert_true(compared(*state, c).faults[FAULT_OVERFLOWED].count > 0);
    total = compared(*state, typed_case(*state, "e8m0_ru(x)", "x", &format_f32, &format_e8m0));
    assert_true(total.worst.score.ulp > 0.99 && total.max_steps == 1);
    total = compared(*state, typed_case(*state, "i32(x*100)", "x*100", &format_f32, &format_i32));
    assert_true(total.misrounded > 0);
}

static void integer_formulas_agree(void **state) {
    static const char *const formulas[] = {
        "x/y + x%y*3 - (x << y) + (x >> y) + (x >> (y & 31)) + (x & ~y | 5 ^ x)",
        "(x < y ? -x : abs(y)) + min(x, y)*max(x, 7) + (x <= 0) + !y + popcount(x) + brev(y)",
        "clz(x) - ctz(y) + i32(u64(x)*u32(y) >> 29) + i32(i64(x)*y/1000) + u8(x)*i16(y)",
        // Where y is 0 the quotient has no value, and so has a test of it.
        "(x/y < 127 ? 1 : 2) + !(x%y) + (x > 3 && x/y > 3) + (y == 0 || x/y == 1)",
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(formulas); i++) {
        const Format *format = i % 2 ? &format_u32 : &format_i32;
        g_autofree char *formula = g_strdup_printf("%s(%s)", format->name, formulas[i / 2]);
        assert_faultless(compared(*state, typed_case(*state, formula, NULL, format, format)));
    }
}

static void formulas_on_bits_agree(void **state) {
    static const char *const formulas[] = {
        "from_bits(bits(x) & 0xffff0000)",
        "f32_from_bits(bits(bf16(x)) << 16)",
        "abs(x) < 1e9 ? f32_rz(i64_rd(x) + u32_ru(x) + i32_rn(x)) : 0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++) {
        Figures total =
            compared(*state, typed_case(*state, formulas[i], NULL, &format_f32, &format_f32));
        assert_faultless(total);
    }
}

// Each in one of its formats, which take turns.
static void exact_ops_are_exact(void **state) {
    int turn = 0;
    for (const Op *op = ops; op < ops + op_count; op++) {
        if (op->lowering < LOWER_RETURNED || op->lowering > LOWER_CAST)
            continue;
        const Format *const formats[] = {&format_f32, &format_i64, &format_u32, &format_f64,
                                         &format_u64};
        while (!op_takes(op, formats[turn++ % G_N_ELEMENTS(formats)]))
            ;
        const Format *input = formats[(turn - 1) % G_N_ELEMENTS(formats)];
        g_autofree char *formula = op_formula(op);
        Case *c = typed_case(*state, formula, NULL, input, op_output(op, input));
        c->inputs.samples = 3000;
        g_autoptr(Accuracy) accuracy = test_sweep(*state, c, false);
        Figures total = tally_total(accuracy->tally);
        require(total.misrounded + total.unsettled == 0, "%s in %s", formula, input->name);
        assert_faultless(total);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_are_scored_by_their_own_rules),
        cmocka_unit_test(wrong_conversions_are_counted_alike),
        cmocka_unit_test(integer_formulas_agree),
        cmocka_unit_test(formulas_on_bits_agree),
        cmocka_unit_test(exact_ops_are_exact),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
