// From a spec to cases, and from cases to their records and back.
#include "harness/engine/plan/plan.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/engine/run.h"
#include "harness/results/words.h"
#include "kernels/records.h"
#include "tests/support/results.h"

typedef struct Planned {
    Context *context;
    Plan *plan;
    ResultSet *results;
} Planned;

static void planned_clear(Planned *planned) {
    result_set_free(planned->results);
    plan_free(planned->plan);
    context_free(planned->context);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planned, planned_clear)

// Plans the flags of `bench accuracy`, with no device and no library.
static Planned plan_of(const char *flags) {
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;
    assert_succeeds(g_shell_parse_argv(flags, NULL, &words, &error), error);
    g_autoptr(Options) options =
        options_parse(command_find("accuracy", NULL), (const char *const *)words, &error);
    assert_succeeds(options, error);
    Planned planned = {.context = context_new(&(Observer){0})};
    planned.plan = plan_from_spec(planned.context, options_spec(options), PURPOSE_ACCURACY, &error);
    assert_succeeds(planned.plan, error);
    planned.results = run_empty_results(planned.context, planned.plan);
    return planned;
}

static const Case *first_case(const Planned *planned) {
    return &plan_case(planned->plan, 0)->c;
}

static void assert_cell(const char *flags, const char *column, const char *expected) {
    g_auto(Planned) plan = plan_of(flags);
    g_autofree char *cell = case_result_cell(test_result(plan.results, 0), RECORD_CASE, 0, column);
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
    assert_cell("--op nextafter --bounds opencl", "bound", "0 steps");
    assert_cell("--op nextafter --bounds opencl --ftz", "bound", "");
    assert_cell("--op sinpi --bounds opencl", "limit_zero_sign", "yes");
    assert_cell("--op tgamma --bounds opencl", "limit_zero_sign", "");
    assert_cell("--op asin --ftz --max-ulp 4", "limit_zero_sign", "");
}

TEST(a_range_holds_for_its_argument_or_for_all) {
    assert_cell("--op pow --dtype f16 --range 1:2", "ranges",
                "x=0x1.000p+0:0x1.000p+1 y=0x1.000p+0:0x1.000p+1");
    assert_cell("--op pow --dtype f16 --range y=1:2", "ranges", "y=0x1.000p+0:0x1.000p+1");
    g_auto(Planned) plan = plan_of("--op sin --range 0:1");
    const Case *planned = first_case(&plan);
    assert_int_equal(planned->inputs.ranges[0].low_rank, format_rank(&format_f32, 0x80000000));
    assert_int_equal(planned->inputs.ranges[0].high_rank, format_rank(&format_f32, 0x3f800000));
}

TEST(default_inputs_follow_the_dtype_and_the_sizes) {
    assert_cell("--op sin", "samples", "exhaustive");
    assert_cell("--op sin --dtype bf16", "samples", "exhaustive");
    assert_cell("--op sin --dtype bf16 --samples 1K", "samples", "1024");
    assert_cell("--op sin --dist uniform --sizes 98432,1K", "samples", "98432");
}

TEST(every_op_of_one_f32_argument_is_swept_whole) {
    g_auto(Planned) plan = plan_of("--op all");
    for (guint i = 0; i < plan.plan->cases->len; i++) {
        const Case *c = &plan_case(plan.plan, i)->c;
        bool is_screened = !reference_on_bits(&c->reference) && c->subject.output->width <= 32;
        require(c->inputs.exhaustive == (c->subject.arity == 1 && is_screened), "%s", c->name);
    }
    assert_cell("--op exp --out-dtype f64", "samples", "exhaustive");
}

TEST(the_hardest_known_inputs_join_only_default_samples) {
    g_autoptr(GArray) records = records_find("erfc", &format_f64);
    g_auto(Planned) plan = plan_of("--op erfc --dtype f64");
    const Case *planned = first_case(&plan);
    assert_int_equal(planned->inputs.extra_count, records->len);
    assert_cell("--op erfc --dtype f64 --samples 1000", "extra_inputs", "");
    assert_cell("--op erfc --dtype f64 --range 1e300:inf", "extra_inputs", "");
}

static uint64_t samples_of(const char *flags) {
    g_auto(Planned) plan = plan_of(flags);
    return first_case(&plan)->inputs.samples;
}

TEST(an_f64_sample_is_large_unless_mpfr_must_score_it) {
    assert_int_equal(samples_of("--op exp --dtype f64"), 1 << 26);
    assert_int_equal(samples_of("--op gelu --dtype f64"), 1 << 26);
    assert_int_equal(samples_of("--op nextafter --dtype f64"), 1 << 18);
    assert_in_range(samples_of("--expr '(1-cos(x))/x' --dtype f64"), 1 << 18, 1 << 20);
    assert_int_equal(samples_of("--expr '(1-cos(x))/x' --dtype f64 --range 1:2"), 1 << 26);
    g_auto(Planned) narrow = plan_of("--op exp --dtype f64 --range 1:1.000000001");
    assert_true(first_case(&narrow)->inputs.exhaustive);
}

static bool rounds_in_reference(const char *flags) {
    g_auto(Planned) plan = plan_of(flags);
    const Case *planned = first_case(&plan);
    const Formula *reference = planned->reference.formula;
    return reference->nodes[reference->count - 1].kind == NODE_CAST;
}

TEST(casts_round_only_in_an_explicit_reference) {
    assert_false(rounds_in_reference("--expr 'f16(x*x)'"));
    assert_true(rounds_in_reference("--expr 'f16(x*x)' --ref 'f16(x*x)'"));
}

TEST(flushing_is_forgiven_except_in_f64) {
    g_auto(Planned) single = plan_of("--op exp --fast-math");
    g_auto(Planned) wide = plan_of("--op exp --fast-math --dtype f64");
    const Case *flushed = first_case(&single);
    const Case *kept = first_case(&wide);
    assert_true(flushed->reference.flush && !kept->reference.flush);
}

TEST(a_case_keeps_only_the_scalars_it_uses) {
    assert_cell("--expr 'b*x' --expr 'a*x' --scalar a=1 --scalar b=2.5", "scalars",
                "b=0x1.400000p+1");
    assert_cell("--op axpy --scalar a=-3 --dtype f16", "scalars", "a=-0x1.800p+1");
}

TEST(a_bare_name_is_a_reference) {
    assert_cell("--expr 'exp(y*log(x))' --ref pow", "reference", "pow(x, y)");
    assert_cell("--expr x --ref tanh --bounds cuda", "bound", "2 steps");
}

TEST(all_leaves_out_what_does_not_fit) {
    g_auto(Planned) plan = plan_of("--op all --dtype i32,f32 --exhaustive");
    assert_true(result_set_find(plan.results, "popcount i32") &&
                result_set_find(plan.results, "sin f32"));
    assert_false(result_set_find(plan.results, "sin i32") ||
                 result_set_find(plan.results, "pow f32"));
    assert_int_equal(plan.results->cases->len, plan.plan->cases->len);
}

TEST(shards_hold_every_case_once) {
    g_auto(Planned) whole = plan_of("--op all --dtype f32,f16");
    g_autoptr(ResultSet) joined = result_set_new(NULL);
    guint count = 0;
    for (int k = 1; k <= 3; k++) {
        g_autofree char *flags =
            g_strdup_printf("--op all --dtype f32,f16 --shard %d/3 --jobs %d", k, k * k);
        g_auto(Planned) shard = plan_of(flags);
        for (guint i = 0; i < shard.results->cases->len; i++, count++)
            result_set_put(joined, test_result(shard.results, i));
    }
    assert_int_equal(count, whole.plan->cases->len);
    assert_int_equal(joined->cases->len, count);
}

TEST(the_eval_line_names_all_that_decides_the_bits) {
    g_auto(Planned) plan = plan_of(
        "--expr 'p:=-a*x' --ref '-x' --scalar a=1 --dtype f16 --out-dtype f32 --ftz --arch 80");
    g_autofree char *line = case_eval_line(&test_result(plan.results, 0)->record,
                                           &(RunRecord){.libdevice = "my lib.bc"}, "-1");
    assert_string_equal(line, "bench eval --expr '-a*x' --ref -x --scalar a=0x1.000p+0 --dtype f16 "
                              "--out-dtype f32 --ftz --arch sm_80 --libdevice 'my lib.bc' --at -1");
}

static char *records_text(const ResultSet *results) {
    g_autoptr(Table) table = result_set_table(results, RECORD_CASE);
    return table_text(table);
}

TEST(a_record_leads_back_to_its_case) {
    g_auto(Planned) plan = plan_of("--op pow,axpy,gelu --dtype f64,f16 --range x=0.5:9 --ftz "
                                   "--max-ulp 3 --seed 4 --sizes 100,1K --arch 80");
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) again = plan_from_results(plan.context, &(Spec){0}, plan.results, &error);
    assert_succeeds(again, error);
    g_autoptr(ResultSet) results = run_empty_results(plan.context, again);
    g_autofree char *before = records_text(plan.results), *after = records_text(results);
    assert_string_equal(after, before);
}

TEST(a_damaged_cell_is_refused_by_its_column) {
    static const char *const damage[] = {
        "arity=9",
        "formula=sin(y)",
        "scalars=a",
        "samples=0",
        "ranges=y=0:1",
        "typical=x=1",
        "generator_version=999",
        "extra_inputs=1,2",
        "bound=2~furlongs",
        "arch=sm_1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        g_auto(Planned) plan = plan_of("--op sin --samples 100");
        g_autoptr(GError) error = NULL;
        test_set(test_result(plan.results, 0), RECORD_CASE, 0, damage[i]);
        g_autoptr(PlannedCase) planned =
            planned_case_from_record(test_result(plan.results, 0), NULL, &error);
        require(!planned, "took %s", damage[i]);
        assert_memory_equal(error->message, damage[i], strcspn(damage[i], "="));
        assert_int_equal(error->code, ERROR_INPUT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_bounds_are_assumed_only_for_plain_ops),
        cmocka_unit_test(a_range_holds_for_its_argument_or_for_all),
        cmocka_unit_test(default_inputs_follow_the_dtype_and_the_sizes),
        cmocka_unit_test(every_op_of_one_f32_argument_is_swept_whole),
        cmocka_unit_test(the_hardest_known_inputs_join_only_default_samples),
        cmocka_unit_test(an_f64_sample_is_large_unless_mpfr_must_score_it),
        cmocka_unit_test(casts_round_only_in_an_explicit_reference),
        cmocka_unit_test(flushing_is_forgiven_except_in_f64),
        cmocka_unit_test(a_case_keeps_only_the_scalars_it_uses),
        cmocka_unit_test(a_bare_name_is_a_reference),
        cmocka_unit_test(a_record_leads_back_to_its_case),
        cmocka_unit_test(all_leaves_out_what_does_not_fit),
        cmocka_unit_test(shards_hold_every_case_once),
        cmocka_unit_test(the_eval_line_names_all_that_decides_the_bits),
        cmocka_unit_test(a_damaged_cell_is_refused_by_its_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
