// From flags to rows of cases.csv, and from rows back to cases.
#include "harness/engine/plan.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "kernels/records.h"
#include "tests/support/test.h"

typedef struct Plan {
    char **words;
    Options *options;
    Workbench *workbench;
    Table *cases;
} Plan;

static void plan_clear(Plan *plan) {
    table_free(plan->cases);
    workbench_close(plan->workbench);
    options_free(plan->options);
    g_strfreev(plan->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

// Plans the flags of `bench accuracy`, with no device and no library.
static Plan plan_of(const char *flags) {
    g_autoptr(GError) error = NULL;
    Plan plan = {.cases = table_new("name")};
    assert_succeeds(g_shell_parse_argv(flags, NULL, &plan.words, &error), error);
    plan.options =
        options_parse(command_find("accuracy", NULL), (const char *const *)plan.words, &error);
    assert_succeeds(plan.options, error);
    plan.workbench = workbench_open_parts(plan.options, NULL, 0, &error);
    assert_succeeds(plan.workbench && plan_cases(plan.workbench, plan.cases, &error), error);
    return plan;
}

static PlannedCase *first_case(const Plan *plan) {
    g_autoptr(GError) error = NULL;
    PlannedCase *planned = planned_case_new(plan->workbench, table_row(plan->cases, 0), &error);
    assert_succeeds(planned, error);
    return planned;
}

static void assert_cell(const char *flags, const char *column, const char *expected) {
    g_auto(Plan) plan = plan_of(flags);
    const char *cell = row_get(table_row(plan.cases, 0), column);
    require(g_str_equal(cell, expected), "%s: %s is '%s', not '%s'", flags, column, cell, expected);
}

TEST(cuda_bounds_are_assumed_only_for_plain_ops) {
    assert_cell("--op asin", "bound", "2 steps");
    assert_cell("--op asin --dtype f16", "bound", "1 step");
    assert_cell("--op asin --ftz", "bound", "");
    assert_cell("--op asin --ref 'asin(x)'", "bound", "");
    assert_cell("--op asin --bounds none", "bound", "");
    assert_cell("--op asin --max-ulp 1", "bound", "1 ulp");
    assert_cell("--expr 'asin(x)'", "bound", "");
    assert_cell("--expr 'x+x*x*x/6' --ref 'asin(x)' --bounds opencl", "bound", "4 ulp");
    assert_cell("--op asin", "limit_zero_sign", "yes");
    assert_cell("--op asin --ftz --max-ulp 4", "limit_zero_sign", "");
}

TEST(a_range_holds_for_its_argument_or_for_all) {
    assert_cell("--op pow --dtype f16 --range 1:2", "ranges",
                "x=0x1.000p+0:0x1.000p+1 y=0x1.000p+0:0x1.000p+1");
    assert_cell("--op pow --dtype f16 --range y=1:2", "ranges", "y=0x1.000p+0:0x1.000p+1");
    g_auto(Plan) plan = plan_of("--op sin --range 0:1");
    g_autoptr(PlannedCase) planned = first_case(&plan);
    assert_int_equal(planned->c.inputs.ranges[0].low_rank, format_rank(&format_f32, 0x80000000));
    assert_int_equal(planned->c.inputs.ranges[0].high_rank, format_rank(&format_f32, 0x3f800000));
}

TEST(default_inputs_follow_the_dtype_and_the_sizes) {
    assert_cell("--op sin --dtype bf16", "samples", "exhaustive");
    assert_cell("--op sin --dtype bf16 --samples 1K", "samples", "1024");
    assert_cell("--op sin --dist uniform --sizes 98432,1K", "samples", "98432");
}

TEST(the_hardest_known_inputs_join_only_default_samples) {
    g_autoptr(GArray) records = records_find("erfc", &format_f64);
    g_auto(Plan) plan = plan_of("--op erfc --dtype f64");
    g_autoptr(PlannedCase) planned = first_case(&plan);
    assert_int_equal(planned->c.inputs.extra_count, records->len);
    assert_cell("--op erfc --dtype f64 --samples 1000", "extra_inputs", "");
    assert_cell("--op erfc --dtype f64 --range 1e300:inf", "extra_inputs", "");
}

static bool rounds_in_reference(const char *flags) {
    g_auto(Plan) plan = plan_of(flags);
    g_autoptr(PlannedCase) planned = first_case(&plan);
    const Formula *reference = planned->c.reference.formula;
    return reference->nodes[reference->count - 1].kind == NODE_CAST;
}

TEST(casts_round_only_in_an_explicit_reference) {
    assert_false(rounds_in_reference("--expr 'f16(x*x)'"));
    assert_true(rounds_in_reference("--expr 'f16(x*x)' --ref 'f16(x*x)'"));
}

TEST(flushing_is_forgiven_except_in_f64) {
    g_auto(Plan) single = plan_of("--op exp --fast-math");
    g_auto(Plan) wide = plan_of("--op exp --fast-math --dtype f64");
    g_autoptr(PlannedCase) flushed = first_case(&single);
    g_autoptr(PlannedCase) kept = first_case(&wide);
    assert_true(flushed->c.reference.flush && !kept->c.reference.flush);
}

TEST(a_case_keeps_only_the_scalars_it_uses) {
    assert_cell("--expr 'b*x' --expr 'a*x' --scalar a=1 --scalar b=2.5", "scalars",
                "b=0x1.400000p+1");
    assert_cell("--op axpy --scalar a=-3 --dtype f16", "scalars", "a=-0x1.800p+1");
}

TEST(all_leaves_out_what_does_not_fit) {
    g_auto(Plan) plan = plan_of("--op all --dtype i32,f32 --exhaustive");
    g_autoptr(GHashTable) cases = results_index(plan.cases);
    assert_true(g_hash_table_contains(cases, "popcount i32") &&
                g_hash_table_contains(cases, "sin f32"));
    assert_false(g_hash_table_contains(cases, "sin i32") ||
                 g_hash_table_contains(cases, "pow f32"));
    assert_int_equal(g_hash_table_size(cases), table_count(plan.cases));
}

TEST(shards_hold_every_case_once) {
    g_auto(Plan) whole = plan_of("--op all --dtype f32,f16");
    g_autoptr(Table) joined = table_new("name");
    for (int k = 1; k <= 3; k++) {
        g_autofree char *flags =
            g_strdup_printf("--op all --dtype f32,f16 --shard %d/3 --jobs %d", k, k * k);
        g_auto(Plan) shard = plan_of(flags);
        for (size_t i = 0; i < table_count(shard.cases); i++)
            table_add_copy(joined, table_row(shard.cases, i));
    }
    g_autoptr(GHashTable) distinct = results_index(joined);
    assert_int_equal(table_count(joined), table_count(whole.cases));
    assert_int_equal(g_hash_table_size(distinct), table_count(whole.cases));
}

TEST(the_eval_line_names_all_that_decides_the_bits) {
    g_auto(Plan) plan = plan_of(
        "--expr 'p:=-a*x' --ref '-x' --scalar a=1 --dtype f16 --out-dtype f32 --ftz --arch 80");
    g_autofree char *line = plan_eval_line(table_row(plan.cases, 0), "my lib.bc", "-1");
    assert_string_equal(line, "bench eval --expr '-a*x' --ref -x --scalar a=0x1.000p+0 --dtype f16 "
                              "--out-dtype f32 --ftz --arch sm_80 --libdevice 'my lib.bc' --at -1");
}

TEST(a_damaged_cell_is_refused_by_its_column) {
    static const char *const damage[][2] = {
        {"dtype", "f31"},        {"mode", "quick"},       {"arity", "4"},
        {"formula", "sin(y)"},   {"scalars", "a"},        {"samples", "0"},
        {"ranges", "y=0:1"},     {"typical", "x=1"},      {"generator_version", "999"},
        {"extra_inputs", "1,2"}, {"bound", "2 furlongs"}, {"measure", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        g_auto(Plan) plan = plan_of("--op sin --samples 100");
        g_autoptr(GError) error = NULL;
        row_set(table_row(plan.cases, 0), damage[i][0], damage[i][1]);
        g_autoptr(PlannedCase) planned =
            planned_case_new(plan.workbench, table_row(plan.cases, 0), &error);
        require(!planned, "took %s as %s", damage[i][1], damage[i][0]);
        assert_true(g_str_has_prefix(error->message, damage[i][0]) && error->code == ERROR_INPUT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_bounds_are_assumed_only_for_plain_ops),
        cmocka_unit_test(a_range_holds_for_its_argument_or_for_all),
        cmocka_unit_test(default_inputs_follow_the_dtype_and_the_sizes),
        cmocka_unit_test(the_hardest_known_inputs_join_only_default_samples),
        cmocka_unit_test(casts_round_only_in_an_explicit_reference),
        cmocka_unit_test(flushing_is_forgiven_except_in_f64),
        cmocka_unit_test(a_case_keeps_only_the_scalars_it_uses),
        cmocka_unit_test(all_leaves_out_what_does_not_fit),
        cmocka_unit_test(shards_hold_every_case_once),
        cmocka_unit_test(the_eval_line_names_all_that_decides_the_bits),
        cmocka_unit_test(a_damaged_cell_is_refused_by_its_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
