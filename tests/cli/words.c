// Counts, numbers, flags and near names, as the command line reads them; shards and the progress
// bar.
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/cli/progress.h"
#include "harness/engine/plan/plan.h"
#include "support/nearest.h"
#include "support/numbers.h"
#include "tests/support/test.h"

#include <math.h>

TEST(counts_are_read_exactly) {
    static const struct {
        const char *text;
        uint64_t value;
    } counts[] = {
        {"98432", 98432},
        {"1M", 1 << 20},
        {"64k", 65536},
        {"3G", 3ULL << 30},
        {"1T", 1ULL << 40},
        {"2^28", 1 << 28},
        {"2^32+3", 4294967299},
        {"1M-1", 1048575},
        {"1e6", 1000000},
        {" 7 ", 7},
        {"010", 10},
        {"0e99", 0},
        {"1^999", 1},
        {"2^64-1", UINT64_MAX},
        {"18446744073709551615", UINT64_MAX},
        {"1.5M", 3 << 19},
        {"2.5e3", 2500},
        {"1e+09", 1000000000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GError) error = NULL;
        uint64_t value = 1234;
        assert_succeeds(count_parse(counts[i].text, "n", 0, UINT64_MAX, &value, &error), error);
        assert_int_equal(value, counts[i].value);
    }
}

TEST(counts_never_wrap_or_round) {
    static const char *const texts[] = {
        "",
        "-1",
        "1.5",
        "0.0001K",
        "1MM",
        "M",
        "2^",
        "1e",
        "1-2",
        "1+",
        "1+1+1",
        "0x10",
        "1,000",
        "1.",
        "1.5^2",
        "2^64",
        "2^65-1",
        "2^64+1",
        "18446744073709551616",
        "1e20",
        "17179869184G",
        "2^63+2^63",
        "2^99999999999999999999",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        uint64_t value = 0;
        require(!count_parse(texts[i], "--n", 0, UINT64_MAX, &value, &error), "took '%s'",
                texts[i]);
        assert_int_equal(error->code, ERROR_INPUT);
        assert_contains(error->message, "--n: ");
    }
}

TEST(numbers_keep_to_their_range) {
    double value = 0;
    assert_true(number_parse("0x1p-3", "n", 0, 1, &value, NULL) && value == 0.125);
    assert_true(number_parse("inf", "n", 0, INFINITY, &value, NULL) && isinf(value));
    for (const char *const *text = (const char *[]){"", "nan", "-1", "2", "1x", "0,5", NULL}; *text;
         text++)
        assert_false(number_parse(*text, "n", 0, 1, &value, NULL));
}

TEST(near_names_are_suggested_and_far_ones_are_not) {
    static const char *const names[] = {"sin", "asin", "asinh", "exhaustive", NULL};
    assert_string_equal(nearest_name("asinn", names), "asin");
    assert_string_equal(nearest_name("sni", names), "sin");
    assert_string_equal(nearest_name("ASINH", names), "asinh");
    assert_string_equal(nearest_name("exh", names), "exhaustive");
    assert_null(nearest_name("tan", names));
    assert_null(nearest_name("", names));
}

TEST(values_may_start_with_a_dash) {
    static const char *const words[] = {"--expr",  "-log1p(x)", "--at", "-1,2",
                                        "--at=--", "--ftz",     NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options = options_parse(command_find("eval", NULL), words, &error);
    assert_succeeds(options, error);
    assert_string_equal(options_text(options, "expr"), "-log1p(x)");
    assert_true(g_strv_equal(options_all(options, "at"), (const char *[]){"-1,2", "--", NULL}));
    assert_true(options_has(options, "ftz") && !options_has(options, "fmad"));
    assert_string_equal(options_command_line(options),
                        "bench eval --expr '-log1p(x)' --at -1,2 --at=-- --ftz");
}

TEST(an_optional_value_stops_at_the_next_flag) {
    g_autoptr(Options) bare =
        options_parse(commands[0], (const char *[]){"--sizes", "--csv", NULL}, NULL);
    g_autoptr(Options) listed =
        options_parse(commands[0], (const char *[]){"--sizes", "1,2", NULL}, NULL);
    assert_string_equal(options_text(bare, "sizes"), "");
    assert_true(options_has(bare, "csv"));
    assert_string_equal(options_text(listed, "sizes"), "1,2");
}

TEST(shards_are_even_in_cost) {
    static const double costs[] = {1, 1, 6, 1, 3, 1, 3, 1, 1};
    size_t parts[G_N_ELEMENTS(costs)];
    double loads[3] = {0};
    shard_assign(costs, G_N_ELEMENTS(costs), 3, parts);
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        loads[parts[i]] += costs[i];
    assert_true(loads[0] == 6 && loads[1] == 6 && loads[2] == 6);
}

static void advance_at_110(void *progress, const char *activity, double fraction) {
    progress_advance(progress, fraction, 110);
    g_autofree char *text = progress_text(progress, activity, 110);
    assert_string_equal(text, "[#####---------------]  25%  about 30 s left  cos f32: screening");
}

TEST(the_bar_estimates_the_whole_task_and_never_goes_back) {
    Progress progress = {0};
    g_autoptr(Context) context =
        context_new(&(Observer){.progress = advance_at_110, .context = &progress});
    progress_advance(&progress, 0, 100);
    context_stage(context, "cos f32", 0.2, 0.3);
    observer_progress(context_observer(context), "screening", 0.5, NULL);
    observer_progress(context_observer(context), "screening", 0.1, NULL);
    assert_true(progress.done == 0.25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_read_exactly),
        cmocka_unit_test(counts_never_wrap_or_round),
        cmocka_unit_test(numbers_keep_to_their_range),
        cmocka_unit_test(near_names_are_suggested_and_far_ones_are_not),
        cmocka_unit_test(values_may_start_with_a_dash),
        cmocka_unit_test(an_optional_value_stops_at_the_next_flag),
        cmocka_unit_test(shards_are_even_in_cost),
        cmocka_unit_test(the_bar_estimates_the_whole_task_and_never_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
