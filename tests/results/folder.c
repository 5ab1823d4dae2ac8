// Result folders: what is written, what is left alone, and what is refused as damaged.
#include "harness/report/report.h"

#include "tests/support/bench.h"
#include "tests/support/results.h"

#include <signal.h>
#include <sys/resource.h>

static char *write_cases(const char *name, const char *cases, const Report *report) {
    g_autoptr(ResultSet) results = test_results(cases);
    char *folder = scratch_path(name);
    test_save(folder, results, report);
    return folder;
}

static size_t count_scored(const ResultSet *results) {
    size_t count = 0;
    for (guint i = 0; i < results->cases->len; i++)
        count += test_result(results, i)->accuracy != NULL;
    return count;
}

static size_t count_cases(const char *folder) {
    g_autoptr(GError) error = NULL;
    g_autoptr(ResultSet) results = result_folder_read((const char *[]){folder, NULL}, &error);
    assert_succeeds(results, error);
    return count_scored(results);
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
        {"sed -i 2s/,3,3,/,,3,/ accuracy.csv", "line 2: max_ulp is empty"},
        {"sed -i 2s/,3,3,/,nan,3,/ accuracy.csv", "max_ulp is 'nan', but it must be 0 or more"},
        {"sed -i 2s/,1000,/,,/ accuracy.csv", "misrounded is empty"},
        {"sed -i 2s/00000000000000aa/170/ accuracy.csv", "digest is '170', not 16 hex digits"},
        {"sed -i 2s/pass/pas/ accuracy.csv", "status is 'pas', not one of 'pass' 'fail'"},
        {"sed -i 3s/f32/f33/ binades.csv", "line 3: dtype is 'f33'"},
        {"sed -i 2p accuracy.csv", "line 3: asin f32 appears twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *folder = write_cases("damaged", "asin,exp,log", NULL);
        shell_in(folder, cases[i][0]);
        g_autoptr(GError) error = NULL;
        g_autoptr(ResultSet) results = result_folder_read((const char *[]){folder, NULL}, &error);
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
    g_autoptr(ResultSet) results = result_folder_read((const char *[]){folder, NULL}, NULL);
    const BinadeRecord *binade = result_set_find(results, "asin f32")->binades->pdata[1];
    assert_true(binade->max_ulp.value == 0.6);
}

TEST(a_lone_stride_is_the_same_with_a_point) {
    g_autoptr(ResultSet) timed = test_results("asin");
    test_add_timing(test_result(timed, 0), "stride=2.0 offset=0.0");
    const SpeedRecord *speed = test_result(timed, 0)->speed->pdata[0];
    assert_string_equal(speed->stride, "2");
    assert_string_equal(speed->offset, "0");
}

TEST(a_folder_of_shards_reads_as_one) {
    g_autofree char *first = write_cases("shards/1", "asin", NULL);
    g_autofree char *second = write_cases("shards/2", "exp,log", NULL);
    g_autofree char *parent = scratch_path("shards");
    assert_int_equal(count_cases(parent), 3);
    g_autoptr(GError) error = NULL;
    assert_null(result_folder_read((const char *[]){first, second, first, NULL}, &error));
    assert_contains(error->message, "appears twice");
}

TEST(a_new_run_removes_its_own_old_files_and_no_others) {
    g_autoptr(ResultSet) timed = test_results("asin");
    test_add_timing(test_result(timed, 0), "");
    g_autofree char *folder = scratch_path("reused"), *link = scratch_path("link");
    test_save(folder, timed, &(Report){.in_full = true});
    shell_in(folder, "cp error-asin-f32.png error-copy.png; echo mine > error-exp-f32.svg; "
                     "mkdir kept; ln -s reused ../link");
    g_autoptr(ResultSet) other = test_results("exp");
    test_save(link, other, &(Report){0});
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
    assert_false(result_folder_check(folder, NULL, SAVE_REPLACE, &error));
    assert_contains(error->message, "speed.csv is in the way");
}

TEST(a_full_disk_leaves_the_earlier_folder) {
    g_autofree char *folder = write_cases("full", "asin", NULL);
    g_autoptr(ResultSet) larger = test_results("a,b,c,d,e,f,g,h,i,j");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 1000, .rlim_max = usual.rlim_max});
    g_autoptr(GError) error = NULL;
    g_autofree char *written =
        report_save(larger, folder, SAVE_REPLACE, NULL, &(Observer){0}, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_null(written);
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

static void assert_guarded(const char *folder, const ResultSet *planned, const char *cause) {
    g_autoptr(GError) error = NULL;
    assert_false(result_folder_check(folder, planned, SAVE_GUARDED, &error));
    assert_contains(error->message, cause);
    assert_contains(error->message, "--replace");
}

static char *save_as(const char *folder, const ResultSet *results, SaveMode mode) {
    return report_save(results, folder, mode, NULL, &(Observer){0}, NULL);
}

TEST(a_run_that_would_drop_measurements_is_refused_or_added) {
    g_autofree char *folder = write_cases("guarded", "asin,exp,log", NULL);
    g_autoptr(ResultSet) more = test_results("asin,exp,log,tan");
    assert_true(result_folder_check(folder, more, SAVE_GUARDED, NULL));
    g_autoptr(ResultSet) fewer = test_results("asin");
    assert_guarded(folder, fewer, "exp f32 and 1 more case; give --add");
    g_clear_pointer(&test_result(more, 1)->accuracy, g_free);
    test_add_timing(test_result(more, 1), "");
    assert_guarded(folder, more, "the accuracy of exp f32;");
    g_free(save_as(folder, more, SAVE_ADD));
    assert_int_equal(count_cases(folder), 4);
    shell_in(folder,
             "grep -q '^exp,f32,default,accuracy+speed,' cases.csv; grep -q ^exp speed.csv");
    g_autoptr(ResultSet) untimed = test_results("asin,exp,log,tan");
    assert_guarded(folder, untimed, "the timings of exp f32;");
    shell_in(folder, "rm binades.csv");
    assert_guarded(folder, more, "binades.csv is missing");
}

TEST(shards_that_are_added_make_a_whole) {
    g_autofree char *folder = scratch_path("added");
    g_autoptr(ResultSet) first = test_results("asin");
    g_autoptr(ResultSet) second = test_results("");
    first->run.shard = "1/2";
    second->run.shard = "2/2";
    const ResultSet *runs[] = {second, first, second};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        g_free(save_as(folder, runs[i], SAVE_ADD));
    shell_in(folder, "grep -qx 'shard,2/2 1/2' run.csv");
    assert_int_equal(count_cases(folder), 1);
}

TEST(an_unfinished_run_does_not_replace_a_whole_one) {
    g_autofree char *folder = write_cases("whole", "asin,exp", NULL);
    g_autoptr(ResultSet) part = test_results("asin");
    result_set_mark_incomplete(part, "interrupted");
    for (SaveMode mode = SAVE_GUARDED; mode <= SAVE_REPLACE; mode++) {
        g_autofree char *written = save_as(folder, part, mode);
        assert_true(g_str_has_suffix(written, "whole/incomplete"));
        assert_int_equal(count_cases(written), 1);
        assert_int_equal(count_cases(folder), 2);
    }
    g_free(save_as(folder, part, SAVE_SCRATCH));
    assert_int_equal(count_cases(folder), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixed_columns_come_first_and_in_order),
        cmocka_unit_test(damage_is_refused_with_its_cause),
        cmocka_unit_test(a_case_may_be_deleted_on_purpose),
        cmocka_unit_test(letter_case_and_decimal_commas_are_restored),
        cmocka_unit_test(a_lone_stride_is_the_same_with_a_point),
        cmocka_unit_test(a_folder_of_shards_reads_as_one),
        cmocka_unit_test(a_new_run_removes_its_own_old_files_and_no_others),
        cmocka_unit_test(a_users_file_under_one_of_our_names_is_not_overwritten),
        cmocka_unit_test(a_full_disk_leaves_the_earlier_folder),
        cmocka_unit_test(a_kill_leaves_one_whole_run),
        cmocka_unit_test(a_run_that_would_drop_measurements_is_refused_or_added),
        cmocka_unit_test(shards_that_are_added_make_a_whole),
        cmocka_unit_test(an_unfinished_run_does_not_replace_a_whole_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
