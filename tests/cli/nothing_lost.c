// No command drops measurements, or overwrites a file that it did not write, unless it is told to.
#include "tests/support/bench.h"

#define QUICK " --device cpu --dtype f16 --range 1:2 --no-charts --quiet "
#define OPS " && cut -d , -f 1 kept/accuracy.csv | xargs"

static int measure_two(void **state G_GNUC_UNUSED) {
    assert_script("bench accuracy" QUICK "--op exp,log --out two && "
                  "bench accuracy" QUICK "--op sin --out other",
                  0, "");
    return 0;
}

TEST(every_command_that_saves_results_keeps_the_others_or_is_told_not_to) {
    static const char *const commands[] = {
        "accuracy" QUICK "--op sin",
        "search" QUICK "--op sin --samples 100",
        "--sizes 64 --blocks 64 --widths 1" QUICK "--op sin",
        "check --op sin --dtype f16 --no-charts --quiet got.csv",
        "gate other other --no-charts",
        "gate other --device cpu --no-charts",
        "plot other",
    };
    g_free(scratch_file("got.csv", "x,got\n0,0\n"));
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *script = g_strdup_printf(
            "rm -rf kept; cp -r two kept; run() { bench %s --out kept \"$@\" >/dev/null; }; "
            "run 2>&1; test $? = 2 && diff -r two kept && run --add" OPS " && run --replace" OPS,
            commands[i]);
        assert_script(script, 0,
                      "exp f16 and 1 more case; give --add to keep them, or --replace to drop "
                      "them\nop exp log sin\nop sin\n");
    }
}

TEST(timings_do_not_displace_accuracy_nor_a_shard_another) {
    assert_script("cp -r two timed && bench speed" QUICK "--op exp,log --out timed", 2,
                  "the accuracy of exp f16");
    assert_script("bench accuracy" QUICK "--op exp,log --shard 1/2 --out parts && "
                  "bench accuracy" QUICK "--op exp,log --shard 2/2 --out parts",
                  2, "--add");
    assert_script("bench gate parts --device cpu", 2, "only some of a run's shards (1/2)");
    assert_script("bench gate parts --device cpu --shard 1/2", 0, "1 identical");
    assert_script("bench accuracy" QUICK "--op exp,log --shard 2/2 --out parts --add && "
                  "bench gate parts two",
                  0, "2 identical");
}

TEST(another_measurement_under_the_same_name_displaces_nothing) {
    static const char *const cases[][3] = {
        {"accuracy --op exp", "accuracy --op exp --samples 50", "at every input"},
        {"accuracy --op exp", "search --op exp --samples 50", "at every input"},
        {"search --op exp --samples 50", "accuracy --op exp --samples 50", "from a search"},
        {"accuracy --op exp", "accuracy --op exp --range x=1:3", "over another range"},
        {"accuracy --op exp", "accuracy --op exp --out-dtype f32", "with other types"},
        {"accuracy --expr a+x --scalar a=2", "accuracy --expr a+x --scalar a=3", "other scalars"},
        {"accuracy --expr m:=x --ref x", "accuracy --expr m:=x --ref x+1", "another reference"},
        {"accuracy --expr m:=x", "speed --expr m:=x+1 --sizes 64 --blocks 64 --widths 1",
         "of another formula"},
        {"accuracy --impl v1/f.ll --ref x", "accuracy --impl v2/f.ll --ref x", "of another file"},
    };
    assert_script("mkdir v1 v2 && echo 'define float @f(float %x) { ret float %x }' | "
                  "tee v1/f.ll >v2/f.ll",
                  0, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *script = g_strdup_printf(
            "rm -rf one copy; first() { bench %s" QUICK "--out one; }; "
            "second() { bench %s" QUICK "--out one \"$@\" 2>&1; }; "
            "first && first && cp -r one copy && ! second && ! second --add && diff -r one copy && "
            "second --replace",
            cases[i][0], cases[i][1]);
        assert_script(script, 0, cases[i][2]);
    }
}

TEST(a_sweep_follows_a_sample_and_an_edit_its_formula) {
    assert_script("bench accuracy" QUICK "--expr m:=x --samples 50 --out again && "
                  "bench accuracy" QUICK "--expr m:=x+1 --out again && cat again/accuracy.csv",
                  0, "exhaustive");
}

TEST(the_default_folder_is_scratch) {
    assert_script("bench accuracy" QUICK "--op exp && bench accuracy" QUICK "--op log && "
                  "cut -d , -f 1 results/latest/accuracy.csv | xargs",
                  0, "op log\n");
}

TEST(a_file_that_the_user_did_not_name_is_replaced_only_if_it_is_ours) {
    static const char *const cases[][2] = {
        {"eval --device cpu --op exp --at 1 --out own", "own/eval.csv"},
        {"diff --device cpu --op exp --dtype f16 --against-expr 'exp(x)' --out own",
         "own/diff.csv"},
        {"inputs --op pow --samples 10 --out own/x.npy", "own/x_y.npy"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *script =
            g_strdup_printf("mkdir -p own; run() { bench %s; }; run && run && echo mine >%s && "
                            "! run && grep -qx mine %s",
                            cases[i][0], cases[i][1], cases[i][1]);
        assert_script(script, 0, "is in the way, and bench did not write it");
    }
}

TEST(a_gate_displaces_only_what_a_gate_wrote) {
    assert_script("bench accuracy" QUICK
                  "--op exp,log --range x=1:3 --out wider && cp -r wider same &&"
                  "! bench gate two two --out wider && ! bench gate two --out wider --add && "
                  "diff -r wider same",
                  0, "over another range");
    assert_script("cp -r two swept && bench gate two --force --samples 9 --out swept", 2,
                  "at every input");
    assert_script("run() { bench gate two --device cpu --force --no-charts --out gated \"$@\"; }; "
                  "run && run --samples 9 && grep -q sampled gated/accuracy.csv",
                  0, "");
}

TEST(a_brief_folder_plots_and_never_passes_a_change_that_it_cannot_see) {
    assert_script("run() { bench accuracy" QUICK "--ref x --expr \"$@\"; }; "
                  "run 'm:=x==1 ? 1.01 : x' --brief --out brief && "
                  "run 'm:=x==2 ? 2.008 : x' --out moved && ls brief | xargs",
                  0, "accuracy.csv cases.csv faults.csv run.csv\n");
    assert_script("bench gate brief --device cpu --force && bench plot brief", 0, "1 identical");
    assert_script("bench gate brief moved", 1, "the baseline has no rows in binades.csv");
    assert_script("bench gate brief moved --allow-binade inf", 0, "no binades to compare");
    assert_script("bench gate brief moved --update && ! ls brief/binades.csv && "
                  "bench gate brief moved",
                  0, "1 identical");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_that_saves_results_keeps_the_others_or_is_told_not_to),
        cmocka_unit_test(timings_do_not_displace_accuracy_nor_a_shard_another),
        cmocka_unit_test(another_measurement_under_the_same_name_displaces_nothing),
        cmocka_unit_test(a_sweep_follows_a_sample_and_an_edit_its_formula),
        cmocka_unit_test(the_default_folder_is_scratch),
        cmocka_unit_test(a_file_that_the_user_did_not_name_is_replaced_only_if_it_is_ours),
        cmocka_unit_test(a_gate_displaces_only_what_a_gate_wrote),
        cmocka_unit_test(a_brief_folder_plots_and_never_passes_a_change_that_it_cannot_see),
    };
    return cmocka_run_group_tests(tests, measure_two, NULL);
}
