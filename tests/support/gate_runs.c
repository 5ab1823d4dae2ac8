#include "tests/support/gate_runs.h"

#include "tests/support/bench.h"

Runs runs_of(const char *before, const char *after) {
    Runs runs = {
        .before = test_results(before), .after = test_results(after), .settings = gate_settings()};
    runs.then = *before ? test_result(runs.before, 0) : NULL;
    runs.now = *after ? test_result(runs.after, 0) : NULL;
    return runs;
}

Runs runs_changed(const char *before, const char *after) {
    Runs runs = runs_of("asin", "asin");
    test_set(runs.then, RECORD_ACCURACY, 0, before);
    test_set(runs.now, RECORD_ACCURACY, 0, "digest=00000000000000cc");
    test_set(runs.now, RECORD_ACCURACY, 0, after);
    return runs;
}

void runs_clear(Runs *runs) {
    result_set_free(runs->before);
    result_set_free(runs->after);
    g_clear_pointer(&runs->rules, g_ptr_array_unref);
}

void runs_use_rules(Runs *runs, const char *text) {
    g_autofree char *path = scratch_file("rules.csv", text);
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&runs->rules, g_ptr_array_unref);
    runs->settings.rules = runs->rules = rules_read(path, &error);
    assert_succeeds(runs->rules, error);
}

void assert_gate(const Runs *runs, const char *summary, const char *part) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison =
        gate_compare(runs->before, runs->after, &runs->settings, &error);
    assert_succeeds(comparison, error);
    g_autofree char *found = comparison_summary(comparison), *report = comparison_junit(comparison);
    require(g_str_equal(found, summary), "not %s with '%s':\n%s", summary, part, report);
    assert_contains(report, part);
    assert_int_equal(comparison_fails(comparison), strstr(report, "<failure") != NULL);
}

void assert_gate_refuses(const Runs *runs, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison =
        gate_compare(runs->before, runs->after, &runs->settings, &error);
    require(!comparison, "no refusal for: %s", cause);
    assert_int_equal(error->code, ERROR_INPUT);
    assert_contains(error->message, cause);
}
