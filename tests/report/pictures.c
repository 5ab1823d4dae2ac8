// The charts and report.html, from made-up results.
#include "tests/support/bench.h"
#include "tests/support/results.h"

TEST(names_stay_text_in_charts_and_the_page) {
    const char *name = "'`touch ran` ]]> '.system('touch ran').' <i>&#x0;\\";
    g_autoptr(ResultSet) results = test_results(name);
    test_add_timing(test_result(results, 0), "device=cpu");
    g_autofree char *folder = scratch_path("odd");
    test_save(folder, results, &(Report){.in_full = true});
    shell_in(folder, "test ! -e ran; grep -qF '`touch ran`' error-*.svg; "
                     "test $(cat *.svg report.html | grep -ac -e '<i>' -e '&#x0' -e ']]>') = 0; "
                     "grep -q 'about a GPU' bandwidth-*.svg; grep -q 'CPU GB/s' report.html");
}

TEST(a_bound_that_holds_in_a_range_is_drawn_there) {
    g_autoptr(ResultSet) results = test_results("asin,exp,sin");
    static const char *const bounds[] = {"4 ulp", "2 steps for x in [1, 2]; else any", "1e-6 abs"};
    for (guint i = 0; i < G_N_ELEMENTS(bounds); i++) {
        test_result(results, i)->accuracy->bound = bounds[i];
        test_result(results, i)->accuracy->bound_ulp.known = i == 0;
    }
    g_autofree char *folder = scratch_path("bounds");
    test_save(folder, results, &(Report){0});
    shell_in(folder, "grep -q 'bound: 4 ULP' error-asin-f32.svg; "
                     "test $(grep -l 'where it is in ULP' error-*.svg) = error-exp-f32.svg; "
                     "grep -q '>non-ULP' overview.svg; ! grep -q 'fails bound' overview.svg");
}

TEST(a_gate_draws_each_case_that_got_worse) {
    g_autoptr(ResultSet) before = test_results("asin,b,c,d,e,f,g");
    g_autoptr(ResultSet) after = test_results("asin,b,c,d,e,f,g");
    for (guint i = 3; i < 7; i++)
        test_set(test_result(after, i), RECORD_ACCURACY, 0, "max_ulp=3.5");
    GateSettings settings = gate_settings();
    g_autoptr(Comparison) comparison = gate_compare(before, after, &settings, NULL);
    g_autofree char *folder = scratch_path("worse");
    test_save(folder, after, &(Report){.baseline = before, .comparison = comparison});
    shell_in(folder,
             "cd charts; test \"$(echo error-*.svg)\" = \"$(echo error-{d,e,f,g}-f32.svg)\"");
}

TEST(a_large_run_draws_its_failing_cases_first) {
    g_autoptr(ResultSet) results = test_results("asin,b,c,d,e,f,g,h");
    test_set(test_result(results, 7), RECORD_ACCURACY, 0, "status=fail");
    test_add_timing(test_result(results, 0), "");
    test_add_timing(test_result(results, 0), "block=256");
    test_add_timing(test_result(results, 1), "");
    g_autofree char *folder = scratch_path("large");
    test_save(folder, results, &(Report){0});
    shell_in(folder, "ls overview.svg cost.svg; grep -q '<h1>Failed</h1>' report.html; cd charts; "
                     "test \"$(echo error-*.png)\" = \"$(echo error-{asin,b,h}-f32.png)\"; "
                     "ls shapes-asin-f32.svg");
    test_save(folder, results, NULL);
    shell_in(folder, "test ! -e charts");
}

TEST(the_page_opens_with_an_overview_and_has_one_entry_for_a_failing_case) {
    g_autoptr(ResultSet) results = test_results("asin,b,c,d,e,f,g,h");
    CaseResult *failing = test_result(results, 7);
    test_set(failing, RECORD_ACCURACY, 0, "status=fail max_ulp=20 bound=4~ulp");
    test_add(failing, RECORD_FAULT, "kind=over_limit low_x=-3 high_x=-2 count=5");
    test_add(failing, RECORD_FAULT, "kind=over_limit low_x=2 high_x=3 count=6");
    g_autofree char *folder = scratch_path("page");
    test_save(folder, results, &(Report){0});
    shell_in(folder, "grep -e 'id=.overview' -e '<h2>' report.html | head -n 1 | grep -q overview; "
                     "grep -q 'class=.e5 fails. href=.#case-0' report.html; "
                     "test $(grep -c '^<li>' report.html) = 1; "
                     "grep -qF 'above 4 ulp at 11 inputs with x in [-3, 3]' report.html; "
                     "test $(grep -o ' src=\"[^\"]*' report.html | grep -vc data:) = 0");
}

TEST(the_table_and_the_case_show_a_wrong_nan_that_no_error_in_ulp_does) {
    g_autoptr(ResultSet) results = test_results("asin,b");
    CaseResult *failing = test_result(results, 0);
    failing->record.formula = "asin(x)";
    test_set(failing, RECORD_ACCURACY, 0, "status=fail wrong_nan=85 bound=4~ulp");
    test_add(failing, RECORD_FAULT,
             "kind=wrong_nan low_x=0x1p6 high_x=0x1p7 count=85 x=0x1p6 got=nan want=1");
    g_autofree char *folder = scratch_path("nan");
    test_save(folder, results, &(Report){0});
    shell_in(folder, "grep -q '<button>wrong NaN or inf' report.html; "
                     "grep '^<tr class=.bad' report.html | grep -q '>85<'; "
                     "grep -q '<dt>reproduce</dt><dd>bench eval .* --at 0x1p6<' report.html");
}

TEST(a_run_with_a_bound_that_could_not_be_checked_has_not_passed) {
    g_autoptr(ResultSet) results = test_results("asin,b");
    test_set(test_result(results, 0), RECORD_ACCURACY, 0, "status=pass bound=4~ulp");
    test_set(test_result(results, 1), RECORD_ACCURACY, 0, "status=skipped bound=4~ulp");
    g_autofree char *folder = scratch_path("unchecked");
    test_save(folder, results, &(Report){0});
    shell_in(folder, "grep -q '<h1>Not checked at every input</h1>' report.html; "
                     "grep -q '<header class=.plain' report.html");
}

TEST(libraries_are_columns_of_the_overview) {
    g_autoptr(ResultSet) results = test_results("exp@musl,exp@glibc,sin@musl");
    for (guint i = 0; i < results->cases->len; i++)
        test_result(results, i)->record.library = i == 1 ? "glibc" : "musl";
    g_autofree char *folder = scratch_path("libraries");
    test_save(folder, results, &(Report){0});
    shell_in(folder,
             "test \"$(grep -o '<th scope[^/]*' report.html | sed 's/.*>//' | xargs)\" = "
             "'glibc f32< musl f32< exp< sin<'; grep -q 'sin</th><td></td><td><a' report.html");
}

TEST(rivals_share_a_chart_of_signed_error) {
    g_autoptr(ResultSet) results = test_results("asin,cubic,exp");
    static const char *const references[] = {"asin(x)", "asin( x )", "exp(x)"};
    for (guint i = 0; i < G_N_ELEMENTS(references); i++) {
        test_result(results, i)->record.reference = references[i];
        test_add(test_result(results, i), RECORD_ENVELOPE,
                 "low_x=1 high_x=1.5 least_ulp=-300 greatest_ulp=-200");
        test_add(test_result(results, i), RECORD_ENVELOPE,
                 "low_x=1.5 high_x=2 least_ulp=100 greatest_ulp=400");
    }
    g_autofree char *folder = scratch_path("signed");
    test_save(folder, results, &(Report){0});
    shell_in(folder,
             "ls signed-{asin,cubic,exp}-f32.svg; chart=$(echo candidates-*.svg); "
             "test $chart = candidates-asin-f32.svg; grep -q '>cubic f32<' $chart; "
             "grep -q '>1.4<' $chart; grep -q '>-300<' $chart; ! grep -q '>exp f32' $chart");
}

TEST(a_link_in_place_of_the_charts_folder_is_not_written_through) {
    g_autoptr(ResultSet) results = test_results("asin,b,c,d,e,f,g");
    g_autofree char *folder = scratch_path("linked");
    test_save(folder, results, NULL);
    shell_in(folder, "mkdir mine; ln -s mine charts");
    test_save(folder, results, &(Report){0});
    shell_in(folder, "rmdir mine; test -L charts; test -f report.html");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_stay_text_in_charts_and_the_page),
        cmocka_unit_test(a_bound_that_holds_in_a_range_is_drawn_there),
        cmocka_unit_test(a_gate_draws_each_case_that_got_worse),
        cmocka_unit_test(a_large_run_draws_its_failing_cases_first),
        cmocka_unit_test(the_page_opens_with_an_overview_and_has_one_entry_for_a_failing_case),
        cmocka_unit_test(the_table_and_the_case_show_a_wrong_nan_that_no_error_in_ulp_does),
        cmocka_unit_test(a_run_with_a_bound_that_could_not_be_checked_has_not_passed),
        cmocka_unit_test(libraries_are_columns_of_the_overview),
        cmocka_unit_test(rivals_share_a_chart_of_signed_error),
        cmocka_unit_test(a_link_in_place_of_the_charts_folder_is_not_written_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
