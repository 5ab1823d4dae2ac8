// Result folders: what is written, what is left alone, and what is refused as damaged.
#include "harness/report/report.h"

#include "tests/support/bench.h"
#include "tests/support/results.h"

#include <signal.h>
#include <sys/resource.h>

static const Observer silent = {0};

// Runs a script in a folder, and fails unless it succeeds.
static void shell_in(const char *folder, const char *script) {
    g_autoptr(BenchRun) run = bench_shell("set -e; cd '%s'; %s", folder, script);
    assert_status(run, 0);
}

static void write_to(const char *folder, const Results *results, const Report *report) {
    g_autoptr(GError) error = NULL;
    assert_succeeds(results_write(results, folder, report, &silent, &error), error);
}

static char *write_cases(const char *name, const char *cases, const Report *report) {
    g_autoptr(Results) results = test_results(cases);
    char *folder = scratch_path(name);
    write_to(folder, results, report);
    return folder;
}

static size_t count_cases(const char *folder) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Results) results = results_read((const char *[]){folder, NULL}, &error);
    assert_succeeds(results, error);
    return table_count(results->accuracy);
}

TEST(the_fixed_columns_come_first_and_in_order) {
    g_autofree char *folder = write_cases("columns", "asin", NULL);
    shell_in(folder, "grep -q '^op,dtype,mode,device,coverage,range,inputs,scored,max_ulp,"
                     "max_finite_ulp,worst_x,worst_y,worst_z,got,want,max_steps,misrounded,"
                     "wrong_nan,wrong_inf,wrong_zero_sign,overflowed,flushed,max_abs,max_rel,"
                     "digest,bound,status' accuracy.csv; grep -qx format,1 run.csv");
}

TEST(damage_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {"sed -i s/format,1/format,2/ run.csv", "line 2: the results are in format 2"},
        {"sed -i '$d' run.csv", "run.csv is cut short"},
        {"rm run.csv", "holds no results"},
        {": > accuracy.csv", "accuracy.csv is empty"},
        {"sed -i '2,$d' accuracy.csv", "accuracy.csv is cut short: it has 0 of the 3"},
        {"sed -i '$d' accuracy.csv", "accuracy.csv is cut short"},
        {"truncate -s -40 accuracy.csv", "accuracy.csv, line 4: only"},
        {"sed -i '$d' cases.csv", "cases.csv is cut short"},
        {"sed -i '$d' binades.csv", "binades.csv is cut short"},
        {"rm binades.csv", "binades.csv is missing"},
        {"sed -i 2p accuracy.csv", "line 3: asin f32 appears twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *folder = write_cases("damaged", "asin,exp,log", NULL);
        shell_in(folder, cases[i][0]);
        g_autoptr(GError) error = NULL;
        g_autoptr(Results) results = results_read((const char *[]){folder, NULL}, &error);
        require(!results, "accepted after: %s", cases[i][0]);
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(a_case_may_be_deleted_on_purpose) {
    g_autofree char *folder = write_cases("edited", "asin,exp,log", NULL);
    shell_in(folder, "sed -i /^asin/d accuracy.csv");
    assert_int_equal(count_cases(folder), 2);
    shell_in(folder, "sed -i /^log/d accuracy.csv cases.csv");
    assert_int_equal(count_cases(folder), 1);
}

TEST(letter_case_and_decimal_commas_are_restored) {
    g_autofree char *folder = write_cases("saved", "asin", NULL);
    shell_in(folder, "sed -i 's/,/;/g; s/0[.]6/0,6/; s/.*/\\U&/' binades.csv");
    g_autoptr(Results) results = results_read((const char *[]){folder, NULL}, NULL);
    g_autofree char *key = results_case_key(table_row(results->binades, 1));
    assert_string_equal(key, "asin f32");
    assert_string_equal(row_get(table_row(results->binades, 1), "max_ulp"), "0.6");
}

TEST(a_folder_of_shards_reads_as_one) {
    g_autofree char *first = write_cases("shards/1", "asin", NULL);
    g_autofree char *second = write_cases("shards/2", "exp,log", NULL);
    g_autofree char *parent = scratch_path("shards");
    assert_int_equal(count_cases(parent), 3);
    g_autoptr(GError) error = NULL;
    assert_null(results_read((const char *[]){first, second, first, NULL}, &error));
    assert_contains(error->message, "appears twice");
}

TEST(a_new_run_removes_its_own_old_files_and_no_others) {
    g_autoptr(Results) timed = test_results("asin");
    test_add_timing(timed, "");
    g_autofree char *folder = scratch_path("reused"), *link = scratch_path("link");
    write_to(folder, timed, &(Report){.in_full = true});
    shell_in(folder, "cp error-asin-f32.png error-copy.png; echo mine > error-exp-f32.svg; "
                     "mkdir kept; ln -s reused ../link");
    g_autoptr(Results) other = test_results("exp");
    write_to(link, other, &(Report){0});
    g_autoptr(BenchRun) listing =
        bench_shell("cd '%s'; cat error-exp-f32.svg; LC_ALL=C ls -A | xargs", folder);
    assert_string_equal(listing->out,
                        "mine\naccuracy.csv binades.csv cases.csv error-copy.png error-exp-f32.png "
                        "error-exp-f32.svg histogram-exp-f32.png histogram-exp-f32.svg "
                        "histogram.csv kept report.html run.csv\n");
    assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
}

TEST(a_users_file_under_one_of_our_names_is_not_overwritten) {
    g_autofree char *folder = write_cases("foreign", "asin", NULL);
    shell_in(folder, "printf 'car,km/h\\nmine,90\\n' > speed.csv");
    g_autoptr(GError) error = NULL;
    assert_false(results_check_writable(folder, &error));
    assert_contains(error->message, "speed.csv is in the way");
}

TEST(a_full_disk_leaves_the_earlier_folder) {
    g_autofree char *folder = write_cases("full", "asin", NULL);
    g_autoptr(Results) larger = test_results("a,b,c,d,e,f,g,h,i,j");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 1000, .rlim_max = usual.rlim_max});
    g_autoptr(GError) error = NULL;
    bool written = results_write(larger, folder, NULL, &silent, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(written);
    assert_int_equal(error->code, ERROR_ENVIRONMENT);
    assert_int_equal(count_cases(folder), 1);
    shell_in(folder, "test $(ls -A | wc -l) = 5");
}

// The states that a kill can leave: a draft, and a complete draft that is partly moved.
TEST(a_kill_leaves_one_whole_run) {
    g_autofree char *folder = write_cases("killed", "asin", NULL);
    g_free(write_cases("next", "exp,log", NULL));
    shell_in(folder, "cp -r ../next .ulpbench-draft");
    assert_int_equal(count_cases(folder), 1);
    shell_in(folder, "mv .ulpbench-draft .ulpbench-complete; mv .ulpbench-complete/cases.csv .");
    assert_int_equal(count_cases(folder), 2);
    g_free(write_cases("killed", "a,b,c", NULL));
    assert_int_equal(count_cases(folder), 3);
    shell_in(folder, "test $(ls -A | wc -l) = 5");
}

TEST(names_stay_text_in_charts_and_the_page) {
    const char *name = "'`touch ran` ]]> '.system('touch ran').' <i>&#x0;\\";
    g_autoptr(Results) results = test_results(name);
    row_set(test_add_timing(results, "device=cpu"), "op", name);
    g_autofree char *folder = scratch_path("odd");
    write_to(folder, results, &(Report){.in_full = true});
    shell_in(folder, "test ! -e ran; grep -qF '`touch ran`' error-*.svg; "
                     "test $(cat *.svg report.html | grep -ac -e '<i>' -e '&#x0' -e ']]>') = 0; "
                     "grep -q 'about a GPU' bandwidth-*.svg; grep -q 'CPU GB/s' report.html");
}

TEST(a_bound_that_holds_in_a_range_is_drawn_there) {
    g_autoptr(Results) results = test_results("asin,exp,sin");
    static const char *const bounds[] = {"4 ulp", "2 steps for x in [1, 2]; else any", "1e-6 abs"};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        row_set(test_set(table_row(results->accuracy, i), i ? "bound_ulp=" : ""), "bound",
                bounds[i]);
    g_autofree char *folder = scratch_path("bounds");
    write_to(folder, results, &(Report){0});
    shell_in(folder, "grep -q 'bound: 4 ULP' error-asin-f32.svg; "
                     "test $(grep -l 'where it is in ULP' error-*.svg) = error-exp-f32.svg; "
                     "grep -q '>non-ULP' overview.svg; ! grep -q 'fails bound' overview.svg");
}

TEST(a_gate_draws_each_case_that_got_worse) {
    g_autoptr(Results) before = test_results("asin,b,c,d,e,f,g");
    g_autoptr(Results) after = test_results("asin,b,c,d,e,f,g");
    for (size_t i = 3; i < 7; i++)
        test_set(table_row(after->accuracy, i), "max_ulp=3.5");
    GateSettings settings = gate_settings();
    g_autoptr(Comparison) comparison = gate_compare(before, after, &settings, NULL);
    g_autofree char *folder = scratch_path("worse");
    write_to(folder, after, &(Report){.baseline = before, .comparison = comparison});
    shell_in(folder, "test \"$(echo error-*.svg)\" = \"$(echo error-{d,e,f,g}-f32.svg)\"");
}

TEST(a_large_run_draws_its_failing_cases_first) {
    g_autoptr(Results) results = test_results("asin,b,c,d,e,f,g,h");
    test_set(table_row(results->accuracy, 7), "status=fail");
    test_add_timing(results, "");
    test_add_timing(results, "block=256");
    test_add_timing(results, "op=b");
    g_autofree char *folder = scratch_path("large");
    write_to(folder, results, &(Report){0});
    shell_in(folder, "test \"$(echo error-*.png)\" = 'error-asin-f32.png error-b-f32.png "
                     "error-h-f32.png'; ls overview.svg cost.svg shapes-asin-f32.svg; "
                     "grep -q '<h1>Failed</h1>' report.html");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixed_columns_come_first_and_in_order),
        cmocka_unit_test(damage_is_refused_with_its_cause),
        cmocka_unit_test(a_case_may_be_deleted_on_purpose),
        cmocka_unit_test(letter_case_and_decimal_commas_are_restored),
        cmocka_unit_test(a_folder_of_shards_reads_as_one),
        cmocka_unit_test(a_new_run_removes_its_own_old_files_and_no_others),
        cmocka_unit_test(a_users_file_under_one_of_our_names_is_not_overwritten),
        cmocka_unit_test(a_full_disk_leaves_the_earlier_folder),
        cmocka_unit_test(a_kill_leaves_one_whole_run),
        cmocka_unit_test(names_stay_text_in_charts_and_the_page),
        cmocka_unit_test(a_bound_that_holds_in_a_range_is_drawn_there),
        cmocka_unit_test(a_gate_draws_each_case_that_got_worse),
        cmocka_unit_test(a_large_run_draws_its_failing_cases_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
