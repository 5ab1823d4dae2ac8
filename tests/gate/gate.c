// Each check of the gate, on made-up results.
#include "tests/support/bench.h"
#include "tests/support/gate_runs.h"

static Runs timed(const char *before, const char *after) {
    Runs runs = runs_of("asin", "asin");
    test_add_timing(runs.then, before);
    test_add_timing(runs.now, after);
    return runs;
}

TEST(figures_are_held_to_their_thresholds) {
    static const char *const cases[][4] = {
        {"", "digest=00000000000000aa", "1 identical", ""},
        {"", "max_ulp=3.000001", "1 changed", ""},
        {"", "max_ulp=3.000003", "1 worse", "max_ulp grew from 3 to 3.000003"},
        {"max_ulp=2", "digest=00000000000000aa", "1 worse", "x = 0x1.8p+0 (1.5): got 0x1p+0,"},
        {"", "max_ulp=2.9", "1 improved", "max_ulp 3 -&gt; 2.9"},
        {"", "misrounded=1010", "1 changed", ""},
        {"", "misrounded=1011 max_ulp=2", "1 worse", "misrounded grew from 1000 to 1011"},
        {"misrounded=0", "misrounded=1", "1 worse", "from 0 to 1"},
        {"", "misrounded=900", "1 improved", ""},
        {"", "wrong_nan=1", "1 worse", "wrong_nan went from 0 to 1"},
        {"", "wrong_inf=1", "1 worse", "wrong_inf"},
        {"", "wrong_zero_sign=1", "1 worse", "wrong_zero_sign"},
        {"overflowed=2", "overflowed=3", "1 worse", "overflowed went from 2 to 3"},
        {"wrong_nan=2", "wrong_nan=1", "1 improved", ""},
        {"max_ulp=1e+07 overflowed=1", "max_ulp=1e+07 overflowed=1 max_finite_ulp=4", "1 worse",
         "max_finite_ulp grew from 3 to 4"},
        {"", "status=fail", "1 worse", "newly broken"},
        {"", "status=fail note=overrun", "1 worse", "it now fails: overrun"},
        {"status=fail", "status=fail", "1 changed", "still fails"},
        {"", "max_abs=1", "1 changed", ""},
        {"", "max_ulp= wrong_nan= misrounded= status=skipped note=why", "1 worse", "judged: why"},
        {"", "inputs= digest= status=fail note=overrun", "1 worse", "swept: overrun"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = runs_changed(cases[i][0], cases[i][1]);
        assert_gate(&runs, cases[i][2], cases[i][3]);
    }
}

TEST(an_absolute_limit_forgives_the_inputs_that_it_covers_and_no_others) {
    const char *tiny = "max_ulp=900 worst_x=0x1.8p+0 got=0x1p-40 want=0x1.0008p-40";
    g_auto(Runs) runs = runs_changed("bound=0.001~rel~or~1e-6~abs", tiny);
    test_set(runs.then, RECORD_BINADE, 0, "max_abs=1e-7");
    test_set(runs.now, RECORD_BINADE, 0, tiny);
    assert_gate(&runs, "1 changed", "");
    test_set(runs.now, RECORD_BINADE, 1, "max_ulp=100 got=1 want=1.00001");
    assert_gate(&runs, "1 worse", "max_ulp grew from 3 to 100\n  at x = 0x1.4p+1");
    test_set(runs.now, RECORD_BINADE, 1, "max_ulp=0.6");
    test_set(runs.now, RECORD_BINADE, 0, "max_abs=2e-6");
    assert_gate(&runs, "1 worse", "for x in [1, 2] max_abs grew from 1e-07 to 2e-06");
    test_set(runs.now, RECORD_ACCURACY, 0, "max_abs=4e-06");
    assert_gate(&runs, "1 worse", "max_abs grew from 3e-07 to 4e-06");
}

TEST(results_that_were_nan_may_have_any_error) {
    g_auto(Runs) runs = runs_changed("wrong_nan=90", "max_ulp=7 worst_x=3.5 misrounded=1090");
    test_add(runs.then, RECORD_FAULT, "kind=wrong_nan low_x=3 high_x=4 count=90");
    test_set(runs.then, RECORD_BINADE, 1, "wrong=90");
    test_set(runs.now, RECORD_BINADE, 1,
             "max_ulp=7 worst_x=3.5 misrounded=90 digest=0000000000000001");
    assert_gate(&runs, "1 improved", "wrong_nan 90 -&gt; 0");
    test_set(runs.now, RECORD_BINADE, 1, "worst_x=2.5");
    assert_gate(&runs, "1 worse", "max_ulp grew from 3 to 7");
    test_set(runs.now, RECORD_BINADE, 1, "worst_x=3.5 misrounded=10");
    assert_gate(&runs, "1 worse", "misrounded grew");
}

TEST(a_binade_cannot_hide_under_the_maximum) {
    g_auto(Runs) runs = runs_changed("", "");
    test_set(runs.now, RECORD_BINADE, 1, "max_ulp=1.6");
    assert_gate(&runs, "1 changed", "");
    test_set(runs.now, RECORD_BINADE, 1, "max_ulp=1.61");
    assert_gate(&runs, "1 worse",
                "for x in [2, 4] the maximum grew from 0.6 to 1.61 ULP\n  at x = 0x1.4p+1");
    test_set(runs.then, RECORD_BINADE, 1, "high_x=0x1p+9");
    test_set(runs.now, RECORD_BINADE, 1, "low_x=0x1p+4 high_x=0x1p+5");
    assert_gate(&runs, "1 worse", "for x in [16, 32]");
}

TEST(a_fault_in_a_new_place_fails_even_if_there_are_fewer) {
    g_auto(Runs) runs = runs_changed("wrong_nan=9", "wrong_nan=2");
    test_add(runs.then, RECORD_FAULT, "kind=wrong_nan low_x=40 high_x=inf count=9");
    test_add(runs.now, RECORD_FAULT, "kind=wrong_nan low_x=50 high_x=60 count=2 x=50");
    assert_gate(&runs, "1 improved", "");
    test_set(runs.now, RECORD_FAULT, 0, "low_x=-3 high_x=-2 x=-3");
    assert_gate(&runs, "1 worse", "now for x in [-3, -2]\n  at x = -3");
    test_add(runs.now, RECORD_FAULT, "kind=wrong_nan low_x=2 high_x=3 count=1 x=2");
    assert_gate(&runs, "1 worse", "now for x in [-3, -2] and elsewhere");
}

TEST(exact_fails_on_better_outputs_too) {
    g_auto(Runs) runs = runs_changed("", "max_ulp=1");
    runs.settings.exact = true;
    assert_gate(&runs, "1 worse", "from 00000000000000aa to 00000000000000cc");
}

TEST(what_cannot_be_compared_is_refused) {
    static const char *const cases[][3] = {
        {"", "inputs=5", "not comparable"},
        {"", "input_digest=00000000000000dd", "different inputs"},
        {"input_digest= range=all", "range=x=1:2", "different ranges"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = runs_changed(cases[i][0], cases[i][1]);
        assert_gate_refuses(&runs, cases[i][2]);
    }
}

TEST(a_range_of_an_argument_with_a_capital_compares_after_it_was_saved) {
    g_auto(Runs) runs = timed("range=Up=1:2", "range=Up=1:2 gb_per_s=500");
    runs.then->accuracy->range = runs.now->accuracy->range = "Up=1:2";
    g_autofree char *folder = scratch_path("capital");
    test_save(folder, runs.before, NULL);
    result_set_free(runs.before);
    runs.before = result_folder_read((const char *[]){folder, NULL}, NULL);
    assert_string_equal(test_result(runs.before, 0)->accuracy->range, "Up=1:2");
    assert_gate(&runs, "1 worse", "gb_per_s 1000");
}

TEST(a_summary_marks_lower_bounds_and_names_both_sides) {
    g_auto(Runs) runs =
        runs_changed("coverage=sampled misrounded=1000.0", "coverage=sampled max_ulp=4");
    runs.before->run.device = "GPU";
    runs.after->run.llvm = "19.1.7";
    g_autoptr(Comparison) comparison = gate_compare(runs.before, runs.after, &runs.settings, NULL);
    g_autofree char *markdown = comparison_markdown(comparison);
    assert_contains(markdown, "| worse | >=3 -> >=4 | 1000 |");
    assert_contains(markdown, "Baseline: GPU\n\nCurrent: LLVM 19.1.7\n");
}

TEST(nothing_compared_is_never_green) {
    g_auto(Runs) empty = runs_of("", "asin");
    assert_gate_refuses(&empty, "no case");
    g_auto(Runs) retyped = runs_of("ASIN", "asin");
    assert_gate_refuses(&retyped,
                        "ASIN f32 differs from the current run's asin f32 only in letter");
    g_auto(Runs) disjoint = runs_of("asin", "exp");
    assert_gate(&disjoint, "1 missing, 1 new", "no case in common");
    runs_use_rules(&disjoint, "op,accept,reason\nasin,missing,dropped\n");
    assert_gate_refuses(&disjoint, "nothing to go by");
    g_auto(Runs) on_cpu = timed("device=cpu", "device=cpu");
    g_clear_pointer(&on_cpu.then->accuracy, g_free);
    g_clear_pointer(&on_cpu.now->accuracy, g_free);
    assert_gate_refuses(&on_cpu, "CPU device");
}

TEST(a_slowdown_must_pass_both_the_threshold_and_the_noise) {
    static const char *const cases[][4] = {
        {"", "gb_per_s=960", "1 identical", "time +4.2%"},
        {"", "gb_per_s=909", "1 worse", "gb_per_s 1000 -&gt; 909 at size 67108864, block 128"},
        {"noise=0.06", "gb_per_s=909 noise=0.06", "1 identical", ""},
        {"", "ps_per_eval=2.2", "1 worse", "ps_per_eval 2 -&gt; 2.2"},
        {"", "ps_per_eval=2.2 ps_noise=0.2", "1 identical", ""},
        {"", "gb_per_s=1200", "1 improved", ""},
        {"", "gb_per_s=1 device=other", "1 identical", "different devices, GPU and other"},
        {"device=cpu", "gb_per_s=1 device=cpu", "1 identical", "CPU device"},
        {"", "gb_per_s=1 block=64", "1 identical", "1 of the baseline&apos;s 1 timed"},
        {"device=cpu", "device=cpu verified=no max_diff=1", "1 worse", "newly wrong"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = timed(cases[i][0], cases[i][1]);
        assert_gate(&runs, cases[i][2], cases[i][3]);
    }
}

TEST(a_kernel_that_was_only_timed_may_not_start_to_crash) {
    g_auto(Runs) runs = runs_changed("", "coverage= inputs= status=fail note=overrun");
    g_clear_pointer(&runs.then->accuracy, g_free);
    test_add_timing(runs.then, "");
    assert_gate(&runs, "1 worse", "could not be timed: overrun");
}

TEST(short_launches_count_only_together_and_for_want_of_long_ones) {
    g_auto(Runs) runs = timed("size=1 median_us=5", "size=1 median_us=6 gb_per_s=800");
    assert_gate(&runs, "1 worse", "size 1,");
    test_add_timing(runs.then, "size=2 median_us=5");
    test_add_timing(runs.now, "size=2 median_us=5");
    assert_gate(&runs, "1 identical", "");
    test_set(runs.now, RECORD_SPEED, 1, "gb_per_s=800");
    test_add_timing(runs.then, "");
    test_add_timing(runs.now, "");
    assert_gate(&runs, "1 identical", "");
}

TEST(the_instruction_count_is_a_hint_without_timings) {
    g_auto(Runs) runs = runs_changed("", "");
    test_set(runs.now, RECORD_CASE, 0, "ptx_instructions=55");
    assert_gate(&runs, "1 changed", "PTX instructions 40 -&gt; 55");
}

TEST(rules_loosen_one_case_and_accept_one_state) {
    g_auto(Runs) runs = runs_changed("", "max_ulp=3.4");
    runs_use_rules(&runs, "op,dtype,allow_ulp\nasin,f64,1\n");
    assert_gate(&runs, "1 worse", "rules.csv, line 2: this rule applied to no case");
    runs_use_rules(&runs, "op;allow_ulp;allow_misrounded\n*;0,1;\nasin;0,5;5%\n");
    assert_gate(&runs, "1 changed", "");
    runs_use_rules(&runs, "op,accept,reason\nasin,00000000000000cc,it is faster\n");
    assert_gate(&runs, "1 accepted", "accepted: it is faster");
    test_add_timing(runs.then, "");
    test_add_timing(runs.now, "gb_per_s=500");
    assert_gate(&runs, "1 worse", "");
    test_set(runs.now, RECORD_SPEED, 0, "gb_per_s=1000");
    test_set(runs.now, RECORD_ACCURACY, 0, "digest=00000000000000ee");
    assert_gate(&runs, "1 worse", "applied to no case");
}

TEST(an_acceptance_is_added_to_a_file_as_its_owner_keeps_it) {
    g_auto(Runs) runs = runs_changed("", "max_ulp=4");
    g_autofree char *path = scratch_file("own.csv", "# ours\r\nOp;allow_ulp\r\ntan;0,5");
    g_autofree char *text = NULL;
    assert_true(rules_add_acceptance(path, &runs.now->record, runs.now, "=a; b", NULL));
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, "# ours\r\nOp;allow_ulp;dtype;mode;accept;reason\r\ntan;0,5\r\n"
                              "asin;;f32;default;00000000000000cc;\"'=a; b\"\r\n");
    runs_use_rules(&runs, text);
    assert_gate(&runs, "1 accepted", "accepted: =a; b");
}

TEST(a_bad_rule_is_refused) {
    static const char *const cases[][2] = {
        {"op,accept\nasin,missing\n", "line 2: an accepted change needs a reason"},
        {"op,accept,reason\nasin,yes,r\n", "line 2: accept is 'yes'"},
        {"op,alow_ulp\nasin,1\n", "line 2: the rule sets neither"},
        {"op,mode,allow_ulp\nasin,fastmath,0\n",
         "line 2: unknown mode 'fastmath': use default, or"},
        {"op,dtype,allow_ulp\nasin,fp32,0\n", "line 2: dtype is 'fp32', not one of *, "},
        {"op,allow_ulp\nasin,-1\n", "line 2: allow_ulp is '-1'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = scratch_file("rules.csv", cases[i][0]);
        g_autoptr(GError) error = NULL;
        assert_null(rules_read(path, &error));
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(an_update_keeps_gpu_timings_and_loses_no_case) {
    g_auto(Runs) runs = runs_changed("", "max_ulp=5");
    test_add_timing(runs.then, "");
    test_add_timing(runs.now, "device=cpu");
    g_autoptr(Comparison) comparison = gate_compare(runs.before, runs.after, &runs.settings, NULL);
    g_autoptr(ResultSet) updated = gate_updated_baseline(runs.before, comparison, NULL);
    assert_string_equal(case_result_fastest(test_result(updated, 0))->device, "GPU");
    assert_int_equal(test_result(updated, 0)->speed->len, 1);
    assert_true(test_result(updated, 0)->accuracy->max_ulp.value == 5);

    g_auto(Runs) fewer = runs_of("asin,exp", "asin");
    g_autoptr(Comparison) lacking = gate_compare(fewer.before, fewer.after, &fewer.settings, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(gate_updated_baseline(fewer.before, lacking, &error));
    assert_contains(error->message, "would lose exp f32");
}

TEST(names_stay_text_in_markdown_and_xml) {
    g_auto(Runs) runs = runs_of("asin,x<y|`a`*\"b\"\x01\xff", "asin");
    g_autoptr(Comparison) comparison = gate_compare(runs.before, runs.after, &runs.settings, NULL);
    g_autofree char *markdown = comparison_markdown(comparison),
                    *xml = comparison_junit(comparison);
    assert_contains(markdown, "| x&lt;y\\|\\`a\\`\\*\"b\" \xef\xbf\xbd f32 | missing |");
    assert_contains(xml, "name=\"x&lt;y|`a`*&quot;b&quot; \xef\xbf\xbd f32\"");
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    assert_true(g_markup_parse_context_parse(parser, xml, -1, NULL) &&
                g_markup_parse_context_end_parse(parser, NULL));
}

TEST(a_rule_may_spell_its_mode_in_any_order) {
    g_auto(Runs) runs = runs_changed("", "max_ulp=3.4");
    runs.then->record.mode = runs.now->record.mode = (Mode){.ftz = true, .fmad = true};
    runs_use_rules(&runs, "op,dtype,mode,allow_ulp\nasin,F32,FMAD+ftz,1\n");
    assert_gate(&runs, "1 changed", "");
}

TEST(a_change_in_cost_is_never_identical_and_shows_both_figures) {
    static const char *const cases[][3] = {
        {"estimated_ps=1", "1 identical", ""},
        {"estimated_ps=1.02", "1 changed", "estimated_ps 1 -> 1.02: 2.0% more time"},
        {"estimated_ps=0.5", "1 improved", "estimated_ps 1 -> 0.5: 50.0% less time"},
        {"estimated_ps=2 ranges=x=1:2", "1 identical", "cost not compared: it was estimated for"},
        {"estimated_ps=", "1 identical", "cost not compared: there is no new estimate"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = runs_of("asin", "asin");
        test_set(runs.then, RECORD_CASE, 0, "estimated_ps=1");
        test_set(runs.now, RECORD_CASE, 0, cases[i][0]);
        assert_gate(&runs, cases[i][1], "");
        g_autoptr(Comparison) comparison =
            gate_compare(runs.before, runs.after, &runs.settings, NULL);
        g_autofree char *detail = case_change_detail(comparison->cases->pdata[0]);
        assert_contains(detail, cases[i][2]);
    }
    g_auto(Runs) slower = timed("", "gb_per_s=800");
    slower.settings.slack[SLACK_SLOWDOWN] = 50;
    assert_gate(&slower, "1 changed", "time +25.0%");
}

TEST(changed_code_whose_cost_nothing_can_judge_gets_a_note) {
    g_auto(Runs) runs = timed("device=cpu", "device=cpu");
    for (guint changed = 0; changed <= 1; changed++) {
        test_set(runs.then, RECORD_CASE, 0, "ptx_sha256=aa");
        test_set(runs.now, RECORD_CASE, 0, changed ? "ptx_sha256=bb" : "ptx_sha256=aa");
        g_autoptr(Comparison) comparison =
            gate_compare(runs.before, runs.after, &runs.settings, NULL);
        assert_int_equal(comparison->notes->len, 1 + changed);
        if (changed)
            assert_contains((char *)comparison->notes->pdata[1],
                            "asin f32: its code changed and may be");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_are_held_to_their_thresholds),
        cmocka_unit_test(an_absolute_limit_forgives_the_inputs_that_it_covers_and_no_others),
        cmocka_unit_test(results_that_were_nan_may_have_any_error),
        cmocka_unit_test(a_binade_cannot_hide_under_the_maximum),
        cmocka_unit_test(a_fault_in_a_new_place_fails_even_if_there_are_fewer),
        cmocka_unit_test(exact_fails_on_better_outputs_too),
        cmocka_unit_test(what_cannot_be_compared_is_refused),
        cmocka_unit_test(a_range_of_an_argument_with_a_capital_compares_after_it_was_saved),
        cmocka_unit_test(a_summary_marks_lower_bounds_and_names_both_sides),
        cmocka_unit_test(nothing_compared_is_never_green),
        cmocka_unit_test(a_slowdown_must_pass_both_the_threshold_and_the_noise),
        cmocka_unit_test(a_kernel_that_was_only_timed_may_not_start_to_crash),
        cmocka_unit_test(short_launches_count_only_together_and_for_want_of_long_ones),
        cmocka_unit_test(the_instruction_count_is_a_hint_without_timings),
        cmocka_unit_test(rules_loosen_one_case_and_accept_one_state),
        cmocka_unit_test(an_acceptance_is_added_to_a_file_as_its_owner_keeps_it),
        cmocka_unit_test(a_bad_rule_is_refused),
        cmocka_unit_test(an_update_keeps_gpu_timings_and_loses_no_case),
        cmocka_unit_test(names_stay_text_in_markdown_and_xml),
        cmocka_unit_test(a_rule_may_spell_its_mode_in_any_order),
        cmocka_unit_test(a_change_in_cost_is_never_identical_and_shows_both_figures),
        cmocka_unit_test(changed_code_whose_cost_nothing_can_judge_gets_a_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
