// The true functions of the named formulas: the screen must agree with MPFR, and decide nearly all.
#include "tests/support/screen.h"

#include <inttypes.h>

static Case *sampled(Lab *lab, const char *formula, uint64_t samples) {
    Case *c = test_case(lab, formula, NULL, &format_f32);
    c->inputs = (InputPlan){.samples = samples, .seed = 1};
    return c;
}

static void own_stand_ins_agree_with_mpfr(void **state) {
    static const char *const calls[] = {"digamma(x)", "i0e(x)", "i1e(x)"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        accuracy_free(screen_compare(*state, sampled(*state, calls[i], 8000)));
    screen_compare_quick(*state, test_stretch(*state, "digamma(x)", NULL, "1.461:1.4622"));
}

static void few_inputs_are_left_to_mpfr(void **state) {
    static const char *const calls[] = {
        "digamma(x)",    "i0e(x)",          "i1e(x)",      "log_ndtr(x)",   "logit(x)",
        "sinc(x)",       "mish(x)",         "elu(x)",      "selu(x)",       "hardswish(x)",
        "quick_gelu(x)", "logaddexp(x, y)", "xlogy(x, y)", "clamp(x, y, z)"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autoptr(Accuracy) accuracy = test_sweep(*state, sampled(*state, calls[i], 1 << 17), true);
        require(!accuracy->note && accuracy->settled_by_mpfr < 1 << 14, "%s: %" PRIu64 ", %s",
                calls[i], accuracy->settled_by_mpfr, accuracy->note ? accuracy->note : "no note");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_stand_ins_agree_with_mpfr),
        cmocka_unit_test(few_inputs_are_left_to_mpfr),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
