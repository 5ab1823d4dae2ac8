// Counting a run at a time must give the figures that the screen gives on its own, and must not
// miss a wrong result.
#include "kernels/abi/skim.h"
#include "harness/measure/inputs/batch.h"
#include "harness/measure/subject/callback.h"
#include "tests/support/screen.h"

#include <math.h>

static Accuracy *sweep_with(Lab *lab, const Case *c, bool skimming) {
    lab->least_skimmed = skimming ? 1 : UINT64_MAX;
    return test_sweep(lab, c, true);
}

// Gives the figures, of which at least this share must have been skimmed.
static Figures compare(Lab *lab, const Case *c, double share) {
    print_message("%s\n", c->name);
    g_autoptr(Accuracy) skimmed = sweep_with(lab, c, true);
    g_autoptr(Accuracy) screened = sweep_with(lab, c, false);
    assert_same_tallies(skimmed->tally, screened->tally);
    Figures total = tally_total(skimmed->tally);
    require(!skimmed->note, "%s", skimmed->note);
    require((double)skimmed->skimmed >= share * (double)total.inputs, "only %.3f were skimmed",
            (double)skimmed->skimmed / (double)total.inputs);
    return total;
}

// A function of the host, rounded once, and changed by some steps at one input.
typedef struct Planted {
    Callback callback;
    double (*function)(double);
    float x;
    int32_t steps;
} Planted;

static bool compute_planted(void *context, CallbackBatch *batch, GError **error G_GNUC_UNUSED) {
    const Planted *planted = context;
    const float *inputs = batch->inputs[0];
    uint32_t *results = batch->outputs[0];
    for (size_t i = 0; i < batch->count; i++)
        results[i] = (uint32_t)format_from_double(&format_f32, planted->function(inputs[i])) +
                     (inputs[i] == planted->x ? planted->steps : 0);
    return true;
}

static Case *planted_case(Lab *lab, Planted *planted, const char *reference, const char *range) {
    Case *c = test_stretch(lab, reference, NULL, range);
    planted->callback = (Callback){.compute = compute_planted, .context = planted};
    c->subject.kind = SUBJECT_CALLBACK;
    c->subject.callback = &planted->callback;
    return c;
}

static void every_kind_of_run_agrees(void **state) {
    // Ordinary, close to 1, equal to 1, overflowing, subnormal, and vanishing.
    const char *const ranges[] = {"0.6:0.78", "1e-7:1.1e-7", "1e-20:1.1e-20", "84:92",
                                  "-106:-86", "-1e6:-9e5",   "3.3e38:inf"};
    Case *c = test_case(*state, "exp(x)", NULL, &format_f32);
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        test_case_range(c, 0, ranges[i]);
        compare(*state, c, 0.75);
    }
    // Both signs in one batch, with NaNs for one of them.
    compare(*state, test_stretch(*state, "log(x)", NULL, "-2e-39:2e-39"), 0.75);
    Figures asin = compare(*state, test_stretch(*state, "asin(x)", NULL, "0.74:0.8"), 0.9);
    assert_int_equal(asin.worst.sample.arguments[0], 0x3f451a59);
}

static void large_errors_limits_and_flushing_agree(void **state) {
    Case *c = test_stretch(*state, "x - x*x*x/6", "sin(x)", "0.05:0.3");
    assert_true(compare(*state, c, 0.9).worst.score.ulp > 500);
    c->limit = (Limit){.given = true, .low = 0.1, .high = 0.2, .inside = ALLOWANCE_NONE};
    c->limit.outside = c->limit.inside;
    c->limit.inside.relative = 1e-5;
    c->limit.outside.ulp = 600;
    assert_true(compare(*state, c, 0.7).faults[FAULT_OVER_LIMIT].count > 0);

    c = test_stretch(*state, "exp(x)", NULL, "-125:-80");
    c->subject.mode.ftz = c->reference.flush = true;
    assert_true(compare(*state, c, 0.2).flushed > 0);
}

static void whole_runs_of_faults_agree(void **state) {
    Case *c = test_stretch(*state, "x < 21 ? nan : x < 22 ? 1.0000001 : 1", "tanh(x)", "20.5:22.5");
    c->limit = (Limit){.given = true, .low = 21.3, .high = 21.6, .inside = ALLOWANCE_NONE};
    c->limit.outside = c->limit.inside;
    c->limit.outside.ulp = 3;
    c->limit.inside.ulp = 1;
    Figures total = compare(*state, c, 0.85);
    assert_int_equal(total.faults[FAULT_WRONG_NAN].count, 1 << 18);
    assert_int_equal(total.faults[FAULT_OUT_OF_RANGE].count, 1 << 19);
    assert_true(total.faults[FAULT_OVER_LIMIT].count > 0);
}

static void a_narrower_result_agrees(void **state) {
    Case *eight = test_stretch(*state, "x", NULL, "-500:-200");
    eight->subject.output = eight->reference.output = &format_e4m3;
    compare(*state, eight, 0.3);
    Case *c = test_stretch(*state, "tanh(x)", NULL, "1:1.2");
    c->subject.output = c->reference.output = &format_f16;
    compare(*state, c, 0.9);
}

static void one_wrong_result_is_caught(void **state) {
    const struct {
        double (*function)(double);
        const char *reference, *range;
        float x;
    } runs[] = {
        {sin, "sin(x)", "1:1.02", 1.01234F},    // a polynomial
        {tanh, "tanh(x)", "20:20.3", 20.1234F}, // flat, just below a power of two
        {exp, "exp(x)", "200:203", 201.234F},   // infinite
    };
    // Also into the next binade, to the other sign, and by a multiple of the counters' period.
    const int32_t steps[] = {-1, -3, 64, -(1 << 23), INT32_MIN};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        Planted planted = {.function = runs[i].function, .x = runs[i].x};
        Case *c = planted_case(*state, &planted, runs[i].reference, runs[i].range);
        assert_int_equal(compare(*state, c, 0.7).misrounded, 0);
        for (size_t k = 0; k < G_N_ELEMENTS(steps); k++) {
            planted.steps = steps[k];
            assert_int_equal(compare(*state, c, 0.7).misrounded, 1);
        }
    }
    Planted above = {.function = tanh, .x = 8.81234F, .steps = 2};
    Figures total = compare(*state, planted_case(*state, &above, "tanh(x)", "8.7:8.9"), 0.7);
    assert_int_equal(total.faults[FAULT_OUT_OF_RANGE].count, 1);
}

// Neighbours may be in one run, in two runs, or in two batches. The sine has no known direction.
static void one_reversal_is_caught_wherever_it_is(void **state) {
    Lab *lab = *state;
    Planted planted = {0};
    Case *cases[] = {planted_case(lab, &planted, "sqrt(x)", "1:1.13"),
                     planted_case(lab, &planted, "sin(x)", "1:1.13")};
    uint32_t batch = batch_capacity(lab->device, &cases[0]->subject, UINT32_MAX, 0);
    const uint32_t places[] = {9 * RUN_LENGTH + 77, 9 * RUN_LENGTH, 9 * RUN_LENGTH - 1, batch};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(places); i++) {
        planted.function = i % 2 ? sin : sqrt;
        planted.steps = -3;
        size_t place = i / 2;
        planted.x = 1 + (float)places[place] * 0x1p-23F;
        Fault reversals = compare(lab, cases[i % 2], 0.9).faults[FAULT_NON_MONOTONIC];
        assert_int_equal(reversals.count, 1);
        assert_int_equal(reversals.example.sample.arguments[0], 0x3f800000 + places[i / 2]);
    }
}

static void many_reversals_agree(void **state) {
    const char *const references[] = {"exp(x)", "cos(x)"};
    const char *const formulas[] = {"(exp(x) + 9*x) - 9*x", "(cos(x) + 9*x) - 9*x"};
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++) {
        Case *c = test_stretch(*state, formulas[i], references[i], "-0.55:-0.45");
        assert_true(compare(*state, c, 0.3).faults[FAULT_NON_MONOTONIC].count > 1000);
    }
}

static double not_a_number(double x) {
    return x * NAN;
}

static void a_number_among_nans_is_caught(void **state) {
    Planted planted = {.function = not_a_number, .x = -1.01234F, .steps = -(1 << 30)};
    Figures total = compare(*state, planted_case(*state, &planted, "sqrt(x)", "-1.02:-1"), 0.9);
    assert_int_equal(total.faults[FAULT_WRONG_NAN].count, 1);
}

// The result is right at every node, and the reference does something else between two of them.
static void a_narrow_feature_of_the_reference_is_caught(void **state) {
    const char *const references[] = {
        "x == 0x1.032a46p0 ? 3 : sqrt(x)",
        "sqrt(x) + exp(-1e13 * (x - 0x1.032a46p0) * (x - 0x1.032a46p0))",
        "sqrt(x) + fmax(0, 1e-6 - abs(x - 0x1.032a46p0))",
        "sqrt(x) + 1e-40 / (x - 0x1.032a46p0)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        Planted planted = {.function = sqrt};
        Case *c = planted_case(*state, &planted, references[i], "1:1.1");
        assert_true(compare(*state, c, 0.25).misrounded > 0);
    }
}

// The device gets the formula's text and MPFR its tree. This stand-in is wrong only at the
// nodes of one run, where the judge does not look.
static void the_audit_catches_a_wrong_model(void **state) {
    Planted planted = {.function = sqrt};
    Case *c = planted_case(*state, &planted, "sqrt(x)", "1.24:1.3");
    g_autoptr(Accuracy) right = sweep_with(*state, c, true);
    GString *text = g_string_new(NULL);
    int run_start = AUDITED_RUNS / 2 * RUN_LENGTH;
    for (int k = 0; k < RUN_NODES; k++)
        g_string_append_printf(text, "x == %a || ", 1 + (run_start + NODE_PLACES[k]) * 0x1p-23);
    Formula *formula = (Formula *)c->reference.formula;
    g_free(formula->text);
    formula->text =
        g_string_free(g_string_append(text, "0 ? sqrt(x) * (1 + 0x1p-44) : sqrt(x)"), false);
    g_autoptr(Accuracy) audited = sweep_with(*state, c, true);
    assert_contains(audited->note, "failed its audit in 1 binade");
    assert_int_equal(audited->skimmed, 0);
    assert_same_tallies(audited->tally, right->tally);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_run_agrees),
        cmocka_unit_test(large_errors_limits_and_flushing_agree),
        cmocka_unit_test(whole_runs_of_faults_agree),
        cmocka_unit_test(a_narrower_result_agrees),
        cmocka_unit_test(one_wrong_result_is_caught),
        cmocka_unit_test(one_reversal_is_caught_wherever_it_is),
        cmocka_unit_test(many_reversals_agree),
        cmocka_unit_test(a_number_among_nans_is_caught),
        cmocka_unit_test(a_narrow_feature_of_the_reference_is_caught),
        cmocka_unit_test(the_audit_catches_a_wrong_model),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
