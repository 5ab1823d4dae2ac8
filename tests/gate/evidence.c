// What the gate makes of samples and searches, which give only lower bounds.
#include "tests/support/gate_runs.h"

// Two samples of other code. The first has the hard input 0x1.8p+0 added if `hunted`.
static Runs sampled(bool hunted, const char *after) {
    Runs runs = runs_changed("coverage=sampled", "coverage=sampled");
    test_set(runs.now, RECORD_ACCURACY, 0, after);
    test_set(runs.then, RECORD_CASE, 0, "samples=1000 seed=1 ptx_sha256=aa");
    test_set(runs.now, RECORD_CASE, 0, "samples=1000 seed=1 ptx_sha256=bb");
    runs.then->record.extra_inputs = runs.now->record.extra_inputs = hunted ? "0x1.8p+0" : "";
    return runs;
}

TEST(two_samples_prove_neither_better_nor_identical) {
    g_auto(Runs) better = sampled(false, "max_ulp=1 misrounded=3");
    assert_gate(&better, "1 changed", "");
    g_auto(Runs) same = sampled(false, "digest=00000000000000aa");
    assert_gate(&same, "1 no worse", "the same results on the sample");
    same.settings.exact = true;
    assert_gate(&same, "1 no worse", "");
    same.now->record.ptx_sha256 = "aa";
    assert_gate(&same, "1 identical", "");
}

TEST(a_larger_error_on_the_same_sample_is_worse) {
    g_auto(Runs) runs = sampled(false, "max_ulp=3.01");
    assert_gate(&runs, "1 worse", "max_ulp grew from 3 to 3.01");
}

TEST(a_count_over_a_sample_must_grow_by_more_than_chance) {
    g_auto(Runs) runs = sampled(false, "misrounded=1100");
    assert_gate(&runs, "1 changed", "");
    test_set(runs.now, RECORD_ACCURACY, 0, "misrounded=1200");
    assert_gate(&runs, "1 worse", "misrounded grew from 1000 to 1200");
}

TEST(a_hard_input_of_the_new_code_does_not_tilt_the_verdict) {
    g_auto(Runs) runs = sampled(false, "max_ulp=4.4 worst_x=0x1.4p+1");
    runs.then->record.extra_inputs = runs.now->record.extra_inputs = "0x1.4p+1";
    test_set(runs.now, RECORD_BINADE, 1, "max_ulp=4.4");
    assert_gate(&runs, "1 changed", "only a lower bound");
    test_set(runs.now, RECORD_ACCURACY, 0, "max_ulp=4.6");
    assert_gate(&runs, "1 worse", "max_ulp is 4.6, well above the 3");
}

TEST(a_sweep_is_compared_with_a_sampled_baseline) {
    static const struct {
        bool hunted;
        const char *after, *summary, *part;
    } cases[] = {
        {false, "max_ulp=2.9", "1 improved", "max_ulp 3 -&gt; 2.9"},
        {false, "misrounded=900000", "1 no worse", ""},
        {false, "max_ulp=3.5", "1 changed", "only a lower bound"},
        {true, "max_ulp=3.5", "1 worse", "hardest inputs"},
        {false, "wrong_nan=1", "1 worse", "the baseline tried fewer inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = sampled(cases[i].hunted, "coverage=exhaustive inputs=4294967296");
        test_set(runs.now, RECORD_ACCURACY, 0, cases[i].after);
        assert_gate(&runs, cases[i].summary, cases[i].part);
    }
}

TEST(added_hard_inputs_leave_two_samples_comparable) {
    g_auto(Runs) runs = sampled(false, "inputs=16777217 input_digest=00000000000000dd");
    assert_gate_refuses(&runs, "different numbers of inputs");
    runs.now->record.extra_inputs = "0x1.2p+1";
    runs.settings.exact = true;
    test_set(runs.now, RECORD_BINADE, 1, "digest=0000000000000001");
    assert_gate(&runs, "1 no worse", "");
    test_set(runs.now, RECORD_BINADE, 0, "digest=0000000000000001");
    assert_gate(&runs, "1 worse", "the digest changed");
    runs.now->record.seed.value = 2;
    assert_gate_refuses(&runs, "different seeds");
}

TEST(a_part_of_a_sweep_can_only_show_a_larger_error) {
    g_auto(Runs) runs = runs_changed(
        "wrong_zero_sign=2", "inputs=99 coverage=sampled max_ulp=2 misrounded=5 wrong_zero_sign=1");
    assert_gate_refuses(&runs, "different kinds of inputs");
    runs.settings.repeated = true;
    assert_gate(&runs, "1 no worse", "only 99 inputs");
    test_set(runs.now, RECORD_ACCURACY, 0, "max_ulp=3.01");
    assert_gate(&runs, "1 worse", "3.01");
}

TEST(inputs_with_no_true_value_leave_a_lower_bound) {
    g_auto(Runs) runs = runs_changed("", "max_ulp=2 unsettled=5 status=skipped note=why");
    assert_gate(&runs, "1 changed", "");
    test_set(runs.now, RECORD_BINADE, 1, "unsettled=5 digest=0000000000000001");
    assert_gate(&runs, "1 worse", "cannot be judged: why");
}

TEST(references_are_compared_by_what_they_mean) {
    static const char *const cases[][3] = {
        {"formula=sin(x)", "formula=x reference=sin(~(x)~)", "1 changed"},
        {"formula=sin(x)", "formula=fast_sin(f16(x))", "1 changed"},
        {"formula=a*x scalars=a=2", "formula=t=a*x;t scalars=a=2", "1 changed"},
        {"formula=x-x*x*x/6 reference=sin(x)", "formula=x", NULL},
        {"formula=x-x*x*x/6", "formula=x-x*x*x/5", NULL},
        {"formula=popcount(bits(x))", "formula=clz(bits(x))", NULL},
        {"formula=f16(x)", "formula=f16(x) reference=f16(x)", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = runs_changed("", "");
        test_set(runs.then, RECORD_CASE, 0, cases[i][0]);
        test_set(runs.now, RECORD_CASE, 0, cases[i][1]);
        if (cases[i][2])
            assert_gate(&runs, cases[i][2], "");
        else
            assert_gate_refuses(&runs, "different references");
    }
}

TEST(a_part_of_a_baseline_does_not_pass_as_whole) {
    g_auto(Runs) runs = runs_of("asin", "asin,exp");
    runs.before->run.shard = "1/3 3/3";
    assert_gate_refuses(&runs, "only some of a run's shards");
    runs.before->run.shard = "1/2 2/3";
    assert_gate_refuses(&runs, "only some of a run's shards");
    runs.before->run.shard = runs.after->run.shard = "2/3";
    assert_gate(&runs, "1 new, 1 identical", "");
    runs.before->run.incomplete = "interrupted";
    assert_gate_refuses(&runs, "stopped early (interrupted)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_samples_prove_neither_better_nor_identical),
        cmocka_unit_test(a_larger_error_on_the_same_sample_is_worse),
        cmocka_unit_test(a_count_over_a_sample_must_grow_by_more_than_chance),
        cmocka_unit_test(a_hard_input_of_the_new_code_does_not_tilt_the_verdict),
        cmocka_unit_test(a_sweep_is_compared_with_a_sampled_baseline),
        cmocka_unit_test(added_hard_inputs_leave_two_samples_comparable),
        cmocka_unit_test(a_part_of_a_sweep_can_only_show_a_larger_error),
        cmocka_unit_test(inputs_with_no_true_value_leave_a_lower_bound),
        cmocka_unit_test(references_are_compared_by_what_they_mean),
        cmocka_unit_test(a_part_of_a_baseline_does_not_pass_as_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
