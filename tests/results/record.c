// From a tally to rows.
#include "harness/results/record.h"
#include "tests/support/screen.h"

#include "tests/support/test.h"

static void add(Tally *tally, double x, double ulp) {
    Sample sample = {.arguments = {format_from_double(tally->input, x)}};
    Score score = {.settled = true,
                   .scored = ulp >= 0,
                   .wrong_nan = ulp < 0,
                   .ulp = ulp,
                   .misrounded = ulp > 0.5,
                   .absolute = -1,
                   .relative = -1};
    tally_add_input(tally, &sample);
    tally_add_score(tally, &sample, &score);
}

static ResultSet *record(Tally *tally, Coverage coverage) {
    ResultSet *results = result_set_new(NULL);
    Case c = {.subject = {.input = tally->input, .output = tally->output, .arity = 1}};
    record_accuracy(result_set_add(results, &(CaseRecord){.name = "f", .dtype = tally->input}), &c,
                    "cpu", &(Accuracy){.coverage = coverage, .tally = tally});
    return results;
}

// The cells of some columns, as "a b, c d".
static void assert_cells(const ResultSet *results, RecordKind kind, const char *columns,
                         const char *expected) {
    g_autoptr(Table) table = result_set_table(results, kind);
    g_autoptr(GString) text = g_string_new("");
    g_auto(GStrv) names = g_strsplit(columns, ",", -1);
    for (size_t i = 0; i < table_count(table); i++)
        for (char **name = names; *name; name++)
            g_string_append_printf(text, "%s%s",
                                   name > names ? " "
                                   : i          ? ", "
                                                : "",
                                   row_get(table_row(table, i), *name));
    assert_string_equal(text->str, expected);
}

TEST(only_flawless_neighbours_with_like_maxima_share_a_row) {
    g_autoptr(Tally) tally = test_tally(&format_f32, &(Limit){0});
    static const double results[][2] = {{-1.5, 0.25},    {1, 0.5},   {2, 0.47}, {4, 0.42},
                                        {8, 1.23456789}, {16, 1.25}, {3e38, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        add(tally, results[i][0], results[i][1]);
    g_autoptr(ResultSet) recorded = record(tally, COVERAGE_SAMPLED);
    assert_cells(recorded, RECORD_BINADE, "low_x,high_x,max_ulp",
                 "-0x1p+1 -0x1p+0 0.25, 0x1p+0 0x1p+2 0.5, 0x1p+2 0x1p+3 0.42, "
                 "0x1p+3 0x1p+4 1.234568, 0x1p+4 0x1p+5 1.25, 0x1p+127 0x1p+128 0");
    assert_cells(recorded, RECORD_ACCURACY, "inputs,max_ulp,worst_x,misrounded,status",
                 "7 1.25 0x1.000000p+4 2 unbounded");
}

TEST(far_binades_of_f64_are_grouped) {
    g_autoptr(Tally) tally = test_tally(&format_f64, &(Limit){0});
    for (int exponent = -1023; exponent <= 1023; exponent++)
        add(tally, exponent < -1022 ? 0 : power_of_two(exponent), exponent == 70 ? 2 : 1);
    g_autoptr(ResultSet) recorded = record(tally, COVERAGE_SAMPLED);
    const GPtrArray *binades = ((const CaseResult *)recorded->cases->pdata[0])->binades;
    assert_int_equal(binades->len, 64 + 2 * 31 + 2);
    for (guint i = 0; i < binades->len; i++) {
        const BinadeRecord *binade = binades->pdata[i];
        assert_int_equal(binade->max_ulp.value == 2, binade->low_x == 0x1p+64 &&
                                                         binade->high_x == 0x1p+96 &&
                                                         binade->inputs.value == 32);
    }
}

TEST(faults_are_ranges_and_have_no_error) {
    g_autoptr(Tally) tally = test_tally(&format_f32, &(Limit){0});
    add(tally, 48, -1);
    add(tally, 96, -1);
    g_autoptr(ResultSet) recorded = record(tally, COVERAGE_EXHAUSTIVE);
    assert_cells(recorded, RECORD_FAULT, "kind,low_x,high_x,count,x",
                 "wrong_nan 0x1.800000p+5 0x1.800000p+6 2 0x1.800000p+5");
    assert_cells(recorded, RECORD_ACCURACY, "scored,max_ulp,wrong_nan", "0  2");
}

TEST(what_was_not_counted_is_empty_and_what_was_not_settled_is_counted) {
    g_autoptr(Tally) tally = test_tally(&format_f32, &(Limit){0});
    add(tally, 1, 2);
    g_autoptr(ResultSet) searched = record(tally, COVERAGE_SEARCHED);
    assert_cells(searched, RECORD_ACCURACY, "max_ulp,misrounded,digest,coverage", "2   searched");
    assert_cells(searched, RECORD_HISTOGRAM, "count", "");
    tally_add_score(tally, &(Sample){0}, &(Score){.settled = false});
    g_autoptr(ResultSet) unsettled = record(tally, COVERAGE_SAMPLED);
    assert_cells(unsettled, RECORD_ACCURACY, "inputs,max_ulp,unsettled", "1 2 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_flawless_neighbours_with_like_maxima_share_a_row),
        cmocka_unit_test(far_binades_of_f64_are_grouped),
        cmocka_unit_test(faults_are_ranges_and_have_no_error),
        cmocka_unit_test(what_was_not_counted_is_empty_and_what_was_not_settled_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
