// Each check of the gate, on made-up results.
#include "harness/gate/gate.h"

#include "tests/support/bench.h"
#include "tests/support/results.h"

typedef struct Runs {
    Results *before, *after;
    GateSettings settings;
    Table *rules;
} Runs;

static Runs runs_of(const char *before, const char *after) {
    return (Runs){test_results(before), test_results(after), gate_settings(), NULL};
}

static void runs_end(Runs *runs) {
    results_free(runs->before);
    results_free(runs->after);
    table_free(runs->rules);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_end)

// One case whose outputs changed, and whose accuracy rows have these cells.
static Runs changed(const char *before, const char *after) {
    Runs runs = runs_of("asin", "asin");
    test_set(table_row(runs.before->accuracy, 0), before);
    test_set(test_set(table_row(runs.after->accuracy, 0), "digest=00000000000000cc"), after);
    return runs;
}

static Runs timed(const char *before, const char *after) {
    Runs runs = runs_of("asin", "asin");
    test_add_timing(runs.before, before);
    test_add_timing(runs.after, after);
    return runs;
}

static void use_rules(Runs *runs, const char *text) {
    g_autofree char *path = scratch_file("rules.csv", text);
    g_autoptr(GError) error = NULL;
    table_free(runs->rules);
    runs->settings.rules = runs->rules = gate_rules_read(path, &error);
    assert_succeeds(runs->rules, error);
}

// `part` is looked for in the JUnit report, which holds every finding and note.
static void assert_gate(const Runs *runs, const char *summary, const char *part) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison =
        gate_compare(runs->before, runs->after, &runs->settings, &error);
    assert_succeeds(comparison, error);
    g_autofree char *found = comparison_summary(comparison), *report = comparison_junit(comparison);
    require(g_str_equal(found, summary), "not %s:\n%s", summary, report);
    assert_contains(report, part);
    assert_int_equal(comparison_fails(comparison), strstr(report, "<failure") != NULL);
}

static void assert_refused(const Runs *runs, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison =
        gate_compare(runs->before, runs->after, &runs->settings, &error);
    require(!comparison, "no refusal for: %s", cause);
    assert_int_equal(error->code, ERROR_INPUT);
    assert_contains(error->message, cause);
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
        {"status=fail", "status=fail", "1 changed", "still fails"},
        {"", "max_abs=1", "1 changed", ""},
        {"", "max_ulp= wrong_nan= misrounded= status=skipped note=why", "1 worse", "judged: why"},
        {"", "inputs= digest= status=fail note=overrun", "1 worse", "swept: overrun"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = changed(cases[i][0], cases[i][1]);
        assert_gate(&runs, cases[i][2], cases[i][3]);
    }
}

TEST(an_absolute_bound_is_gated_on_the_absolute_error) {
    g_auto(Runs) runs = changed("", "max_ulp=900");
    row_set(table_row(runs.before->accuracy, 0), "bound", "4 ulp or 1e-6 abs");
    assert_gate(&runs, "1 changed", "");
    test_set(table_row(runs.after->accuracy, 0), "max_abs=4e-07");
    assert_gate(&runs, "1 worse", "max_abs grew from 3e-07 to 4e-07");
}

TEST(a_binade_cannot_hide_under_the_maximum) {
    g_auto(Runs) runs = changed("", "");
    Row *binade = test_set(table_row(runs.after->binades, 1), "max_ulp=1.6");
    assert_gate(&runs, "1 changed", "");
    test_set(binade, "max_ulp=1.61");
    assert_gate(&runs, "1 worse",
                "for x in [2, 4] the maximum grew from 0.6 to 1.61 ULP\n  at x = 0x1.4p+1");
    test_set(table_row(runs.before->binades, 1), "high_x=0x1p+9");
    test_set(binade, "low_x=0x1p+4 high_x=0x1p+5");
    assert_gate(&runs, "1 worse", "for x in [16, 32]");
}

TEST(a_fault_in_a_new_place_fails_even_if_there_are_fewer) {
    g_auto(Runs) runs = changed("wrong_nan=9", "wrong_nan=2");
    test_add(runs.before->faults, "kind=wrong_nan low_x=40 high_x=inf count=9");
    Row *fault = test_add(runs.after->faults, "kind=wrong_nan low_x=50 high_x=60 count=2 x=50");
    assert_gate(&runs, "1 improved", "");
    test_set(fault, "low_x=-3 high_x=-2 x=-3");
    assert_gate(&runs, "1 worse", "now for x in [-3, -2]\n  at x = -3");
}

TEST(exact_fails_on_better_outputs_too) {
    g_auto(Runs) runs = changed("", "max_ulp=1");
    runs.settings.exact = true;
    assert_gate(&runs, "1 worse", "from 00000000000000aa to 00000000000000cc");
}

TEST(retried_inputs_can_only_show_a_larger_error) {
    g_auto(Runs) runs = changed(
        "wrong_zero_sign=1", "inputs=99 coverage=sampled max_ulp=2 misrounded=5 wrong_zero_sign=2");
    g_autoptr(GHashTable) shortcuts = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(shortcuts, "asin f32", GINT_TO_POINTER(SHORTCUT_RETRIED));
    runs.settings.shortcuts = shortcuts;
    assert_gate(&runs, "1 no worse", "only 99 inputs");
    test_set(table_row(runs.after->accuracy, 0), "max_ulp=3.5");
    assert_gate(&runs, "1 worse", "3.5");
}

TEST(what_cannot_be_compared_is_refused) {
    static const char *const cases[][3] = {
        {"", "inputs=5", "not comparable"},
        {"", "input_digest=00000000000000dd", "different inputs"},
        {"input_digest= range=all", "range=x=1:2", "different ranges"},
        {"max_ulp=1.23E+07", "", "cut to three digits"},
        {"max_ulp=nan", "", "must be finite"},
        {"max_ulp=", "", "max_ulp is empty"},
        {"misrounded=", "", "misrounded is empty"},
        {"digest=170", "", "made a number"},
        {"status=pas", "", "status is 'pas'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = changed(cases[i][0], cases[i][1]);
        assert_refused(&runs, cases[i][2]);
    }
}

TEST(another_reference_is_named) {
    g_auto(Runs) runs = changed("", "");
    Row *before = test_set(table_row(runs.before->cases, 0), "formula=sin(x)");
    Row *after = test_set(table_row(runs.after->cases, 0), "formula=x reference=sin(x)");
    assert_gate(&runs, "1 changed", "<system-out></system-out>");
    test_set(after, "reference=");
    assert_gate(&runs, "1 changed", "measured against sin(x), and now against x");
    test_set(table_row(runs.after->accuracy, 0), "input_digest=00000000000000dd");
    assert_refused(&runs, "different references (sin(x) in the baseline, x now)");
    test_set(before, "seed=1");
    test_set(after, "seed=2");
    assert_refused(&runs, "different seeds");
}

TEST(a_damaged_configuration_cannot_hide_a_slowdown) {
    static const char *const cases[][2] = {{"size=67,108,864", "size is '67,108,864'"},
                                           {"block=1.024", "block is '1.024'"},
                                           {"device=", "device is empty"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Runs) runs = timed(cases[i][0], "gb_per_s=1");
        assert_refused(&runs, cases[i][1]);
    }
}

TEST(a_summary_marks_lower_bounds_and_names_both_sides) {
    g_auto(Runs) runs = changed("coverage=sampled misrounded=1000.0", "coverage=sampled max_ulp=4");
    results_set_run(runs.before, "device", "GPU");
    results_set_run(runs.after, "llvm", "19.1.7");
    g_autoptr(Comparison) comparison = gate_compare(runs.before, runs.after, &runs.settings, NULL);
    g_autofree char *markdown = comparison_markdown(comparison);
    assert_contains(markdown, "| worse | >=3 -> >=4 | 1000 |");
    assert_contains(markdown, "Baseline: GPU\n\nCurrent: LLVM 19.1.7\n");
}

TEST(nothing_compared_is_never_green) {
    g_auto(Runs) empty = runs_of("", "asin");
    assert_refused(&empty, "no case");
    g_auto(Runs) retyped = runs_of("ASIN", "asin");
    assert_refused(&retyped, "ASIN f32 differs from the current run's asin f32 only in letter");
    g_auto(Runs) disjoint = runs_of("asin", "exp");
    assert_gate(&disjoint, "1 missing, 1 new", "no case in common");
    use_rules(&disjoint, "op,accept,reason\nasin,missing,dropped\n");
    assert_refused(&disjoint, "nothing to go by");
    g_auto(Runs) on_cpu = runs_of("", "");
    test_add_timing(on_cpu.before, "device=cpu");
    test_add_timing(on_cpu.after, "device=cpu");
    assert_refused(&on_cpu, "CPU device");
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

TEST(short_launches_count_only_together_and_for_want_of_long_ones) {
    g_auto(Runs) runs = timed("size=1 median_us=5", "size=1 median_us=6 gb_per_s=800");
    assert_gate(&runs, "1 worse", "size 1,");
    test_add_timing(runs.before, "size=2 median_us=5");
    Row *second = test_add_timing(runs.after, "size=2 median_us=5");
    assert_gate(&runs, "1 identical", "");
    test_set(second, "gb_per_s=800");
    test_add_timing(runs.before, "");
    test_add_timing(runs.after, "");
    assert_gate(&runs, "1 identical", "");
}

TEST(the_instruction_count_is_a_hint_without_timings) {
    g_auto(Runs) runs = changed("", "");
    test_set(table_row(runs.after->cases, 0), "ptx_instructions=55");
    assert_gate(&runs, "1 changed", "PTX instructions 40 -&gt; 55");
}

TEST(rules_loosen_one_case_and_accept_one_state) {
    g_auto(Runs) runs = changed("", "max_ulp=3.4");
    use_rules(&runs, "op,dtype,allow_ulp\nasin,f64,1\n");
    assert_gate(&runs, "1 worse", "rules.csv, line 2: this rule applied to no case");
    use_rules(&runs, "op;allow_ulp;allow_misrounded\n*;0,1;\nasin;0,5;5%\n");
    assert_gate(&runs, "1 changed", "");
    use_rules(&runs, "op,accept,reason\nasin,00000000000000cc,it is faster\n");
    assert_gate(&runs, "1 accepted", "accepted: it is faster");
    test_add_timing(runs.before, "");
    Row *timing = test_add_timing(runs.after, "gb_per_s=500");
    assert_gate(&runs, "1 worse", "");
    test_set(timing, "gb_per_s=1000");
    test_set(table_row(runs.after->accuracy, 0), "digest=00000000000000ee");
    assert_gate(&runs, "1 worse", "applied to no case");
}

TEST(a_bad_rule_is_refused) {
    static const char *const cases[][2] = {
        {"op,accept\nasin,missing\n", "line 2: an accepted change needs a reason"},
        {"op,accept,reason\nasin,yes,r\n", "line 2: accept is 'yes'"},
        {"op,alow_ulp\nasin,1\n", "line 2: the rule sets none"},
        {"op,allow_ulp\nasin,-1\n", "line 2: allow_ulp is '-1'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = scratch_file("rules.csv", cases[i][0]);
        g_autoptr(GError) error = NULL;
        assert_null(gate_rules_read(path, &error));
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(an_update_keeps_gpu_timings_and_loses_no_case) {
    g_auto(Runs) runs = changed("", "max_ulp=5");
    test_add_timing(runs.before, "");
    test_add_timing(runs.after, "device=cpu");
    g_autoptr(Comparison) comparison = gate_compare(runs.before, runs.after, &runs.settings, NULL);
    g_autoptr(Results) updated = gate_updated_baseline(runs.before, comparison, NULL);
    assert_string_equal(row_get(table_row(updated->accuracy, 0), "max_ulp"), "5");
    assert_int_equal(table_count(updated->speed), 1);
    assert_string_equal(row_get(table_row(updated->speed, 0), "device"), "GPU");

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_are_held_to_their_thresholds),
        cmocka_unit_test(an_absolute_bound_is_gated_on_the_absolute_error),
        cmocka_unit_test(a_binade_cannot_hide_under_the_maximum),
        cmocka_unit_test(a_fault_in_a_new_place_fails_even_if_there_are_fewer),
        cmocka_unit_test(exact_fails_on_better_outputs_too),
        cmocka_unit_test(retried_inputs_can_only_show_a_larger_error),
        cmocka_unit_test(what_cannot_be_compared_is_refused),
        cmocka_unit_test(another_reference_is_named),
        cmocka_unit_test(a_damaged_configuration_cannot_hide_a_slowdown),
        cmocka_unit_test(a_summary_marks_lower_bounds_and_names_both_sides),
        cmocka_unit_test(nothing_compared_is_never_green),
        cmocka_unit_test(a_slowdown_must_pass_both_the_threshold_and_the_noise),
        cmocka_unit_test(short_launches_count_only_together_and_for_want_of_long_ones),
        cmocka_unit_test(the_instruction_count_is_a_hint_without_timings),
        cmocka_unit_test(rules_loosen_one_case_and_accept_one_state),
        cmocka_unit_test(a_bad_rule_is_refused),
        cmocka_unit_test(an_update_keeps_gpu_timings_and_loses_no_case),
        cmocka_unit_test(names_stay_text_in_markdown_and_xml),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
