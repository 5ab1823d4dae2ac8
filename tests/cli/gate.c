// `bench gate` and `bench plot` on real runs of the CPU device.
#include "harness/results/result_folder.h"
#include "tests/support/bench.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>

// Changes the coefficient of x^3, which is near 1/6, by 4 parts in a million.
static bool change_coefficient(LLVMValueRef function) {
    bool found = false;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef call = LLVMGetFirstInstruction(block); call;
             call = LLVMGetNextInstruction(call)) {
            LLVMValueRef addend = LLVMIsACallInst(call) && LLVMGetNumArgOperands(call) == 3
                                      ? LLVMGetOperand(call, 2)
                                      : NULL;
            LLVMBool inexact;
            double value =
                addend && LLVMIsAConstantFP(addend) ? LLVMConstRealGetDouble(addend, &inexact) : 0;
            if (value > 0.16 && value < 0.17) {
                LLVMSetOperand(call, 2, LLVMConstReal(LLVMTypeOf(addend), value * (1 + 0x1p-18)));
                found = true;
            }
        }
    return found;
}

static void patch_library(const char *from, const char *to) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef bytes;
    LLVMModuleRef module;
    char *message = NULL;
    assert_false(LLVMCreateMemoryBufferWithContentsOfFile(from, &bytes, &message));
    assert_false(LLVMParseBitcodeInContext2(context, bytes, &module));
    assert_true(change_coefficient(LLVMGetNamedFunction(module, "__nv_asinf")));
    assert_int_equal(LLVMWriteBitcodeToFile(module, to), 0);
    LLVMDisposeModule(module);
    LLVMDisposeMemoryBuffer(bytes);
    LLVMContextDispose(context);
}

// `base` is a baseline of asin and exp, exhaustive on a narrow range. Also makes patched.bc: the
// installed libdevice with one coefficient of asinf changed.
static int make_baseline(void **state G_GNUC_UNUSED) {
    assert_script("bench accuracy --device cpu --op asin,exp --range 0.49:0.51 --exhaustive "
                  "--no-charts --out base",
                  0, "");
    g_autofree char *folder = scratch_path("base"), *patched = scratch_path("patched.bc");
    g_autoptr(ResultSet) results = result_folder_read((const char *[]){folder, NULL}, NULL);
    patch_library(results->run.libdevice, patched);
    return 0;
}

TEST(unchanged_ptx_is_not_swept_unless_forced) {
    assert_script("bench gate base --device cpu --csv", 0, "PTX unchanged");
    assert_script("bench gate base --device cpu --op exp --force --exact --csv >forced.csv && "
                  "! grep -e PTX -e asin forced.csv && cat forced.csv",
                  0, "exp,f32,default,identical");
}

TEST(a_changed_coefficient_is_caught_and_can_be_reproduced) {
    assert_script("bench gate base --device cpu --libdevice patched.bc --markdown gate.md "
                  "--junit gate.xml --out patched",
                  1, "Gate failed: 1 worse, 1 identical");
    assert_script("grep -c '<failure' gate.xml && grep -q 'Failed against the baseline' "
                  "patched/report.html && cat gate.md",
                  0, "1\n## ulpbench gate failed");
    assert_script(
        "line=$(grep -m 1 'bench eval' gate.md) && eval \"$line --device cpu --csv\" >eval.csv; "
        "ulp=$(grep ^asin patched/accuracy.csv | cut -d , -f 9) && test -n \"$ulp\" && "
        "grep -F \",$ulp,\" eval.csv",
        0, "asin,f32");
    assert_script("bench gate base patched", 1, "asin f32: max_ulp grew");
    assert_script("bench gate base patched --allow-ulp 9 --allow-binade 9 --allow-misrounded 2000%",
                  0, "1 changed");
    assert_script("bench gate patched base", 0, "1 improved, 1 identical");
}

TEST(a_sampled_baseline_is_repeated_with_its_own_inputs) {
    assert_script(
        "bench accuracy --device cpu --op asin --range 0.25:1 --samples 20000 --seed 7 --no-charts "
        "--out sampled && bench gate sampled --device cpu --force --exact",
        0, "1 identical");
    assert_script("bench gate sampled --device cpu --libdevice patched.bc", 1, "1 worse");
    assert_script("bench gate base sampled", 2, "asin f32 is not comparable");
    assert_script("bench plot sampled --baseline base && grep h1 sampled/report.html", 0,
                  "<h1>Not comparable with the baseline</h1>");
}

TEST(a_few_samples_and_the_worst_inputs_stand_in_for_a_sweep) {
    assert_script("bench gate base --device cpu --op asin --force --samples 100", 0, "1 no worse");
    assert_script("bench gate base --device cpu --samples 1000 --libdevice patched.bc", 1,
                  "max_ulp grew");
}

TEST(empty_truncated_and_disjoint_baselines_are_never_green) {
    assert_script("mkdir empty && bench gate empty --junit empty.xml", 2, "holds no results");
    assert_script("cat empty.xml", 0, "<error message=");
    assert_script("cp -r base cut && sed -i '$d' cut/accuracy.csv && bench gate cut base", 2,
                  "cut short");
    assert_script("bench gate base cut", 1, "exp f32: it is missing");
    assert_script("cp -r base other && sed -i 's/asin/acos/g; s/exp/log/g' other/*.csv && "
                  "bench gate other base",
                  1, "no case in common");
    assert_script("bench gate base --op asin,tan", 2, "no case of 'tan'");
}

TEST(a_baseline_from_a_spreadsheet_gives_the_same_verdict) {
    assert_script("cp -r base saved && sed -i '1s/.*/\\xef\\xbb\\xbf\\U&/; s/,/;/g; s/$/\\r/' "
                  "saved/{accuracy,binades,cases}.csv && bench gate saved --device cpu",
                  0, "2 identical");
}

TEST(shards_are_gated_and_drawn_together) {
    assert_script("for k in 1 2; do bench gate base --device cpu --shard $k/2 --no-charts "
                  "--out shards/$k; done && bench gate base shards/1 shards/2",
                  0, "passed: 2 identical");
    assert_script("bench gate base shards/1", 1, "1 missing");
    assert_script("bench gate --baseline shards/1 --baseline shards/2 base", 0, "2 identical");
    assert_script("bench gate shards/1 base", 2, "only some of a run's shards");
    assert_script("bench plot shards --baseline base --out joined && ls joined && "
                  "bench gate base joined",
                  0, "overview.png");
}

TEST(the_example_workflows_pass_though_a_shard_is_empty) {
    assert_script(
        "mkdir -p job/ulpbench/build job/lib && cp -r base job/baseline && cd job && "
        "ln -s \"$program\" ulpbench/build/bench && "
        "cp \"$(sed -n 's/^libdevice,//p' baseline/run.csv)\" lib/libdevice.10.bc && "
        "export CI_NODE_TOTAL=4 && for example in \"$ROOT\"/docs/examples/git*.yml; do "
        "  line=$(grep -A 1 'bench gate' \"$example\" | tr -d '\\n' | "
        "         sed 's/${{ matrix.shard }}/$CI_NODE_INDEX/') && "
        "  for CI_NODE_INDEX in 1 2 3 4; do "
        "    eval \"$line --device cpu\" && test -s gate.xml && test -s report/report.html && "
        "    rm -rf shard-$CI_NODE_INDEX && mv report shard-$CI_NODE_INDEX || exit 9; "
        "  done; "
        "done && bench gate baseline shard-*",
        0, "Gate passed: this shard has nothing to do");
}

TEST(a_change_is_accepted_by_one_command) {
    assert_script("cp -r base ruled && bench gate ruled --device cpu --libdevice patched.bc "
                  "--accept asin --reason 'it is, well, faster'",
                  0, "1 rule was added to ruled/rules.csv");
    assert_script("bench gate ruled --device cpu --libdevice patched.bc", 0,
                  "accepted: it is, well, faster");
    assert_script("bench gate ruled --device cpu --libdevice patched.bc --op asin --out asin-only "
                  "--no-charts && bench gate base asin-only --rules own.csv --accept asin,exp "
                  "--reason dropped && cat own.csv",
                  0, "exp,f32,default,missing,dropped");
    assert_script("bench gate base base --accept asin", 2, "go together");
    assert_script("bench gate base base --accept tan --reason why", 2, "does not have");
}

TEST(an_update_touches_only_what_changed) {
    assert_script("PATH=/nowhere bench gate base base --out still && cp -a still copy && "
                  "bench gate still copy --update && diff -r still copy && "
                  "test -z \"$(find still -type f -newer copy/report.html)\"",
                  0, "is updated");
    assert_script(
        "bench gate still --device cpu --libdevice patched.bc --update && ls still | xargs", 0,
        "accuracy.csv binades.csv cases.csv envelope.csv histogram.csv report.html run.csv\n");
}

TEST(only_update_changes_the_baseline) {
    assert_script("bench gate base --device cpu --out base/.", 2, "only --update");
    assert_script("bench gate base nowhere --junit base/accuracy.csv", 2, "is a table");
    assert_script("bench gate base base --markdown base", 2, "a file of its own");
    assert_script("bench gate base --libdevice patched.bc --junit ./patched.bc", 2, "same file");
    assert_script("cp -r base moving && cd moving && bench gate . --device cpu --op asin "
                  "--libdevice ../patched.bc --update",
                  0, "is updated");
    assert_script("bench gate moving --device cpu --libdevice patched.bc", 0, "2 identical");
}

TEST(a_repeat_that_stops_early_keeps_what_it_finished_and_updates_nothing) {
    assert_script("echo 'define float @f(float %x) { ret float %x }' >own.ll && bench accuracy "
                  "--device cpu --expr x --impl own.ll --ref x --samples 100 --no-charts --out own",
                  0, "");
    assert_script("echo 'define float @f(float %x) { br label %a  a: store volatile i8 0, ptr null "
                  " br label %a }' >own.ll && cp own/run.csv kept.csv && bench gate own --device "
                  "cpu --force --timeout 1 --update --no-charts --out early --markdown early.md",
                  3, "Gate failed: 1 missing, 1 identical");
    assert_script("cmp own/run.csv kept.csv && grep -q 'gate failed' early.md && "
                  "bench gate own early",
                  1, "the current run stopped early: 1 of 2 cases did not finish");
}

TEST(without_gnuplot_a_run_succeeds_and_plot_says_what_it_lacks) {
    assert_script("PATH=/nowhere bench gate base base --out plain && test -f plain/report.html", 0,
                  "`bench plot plain` draws them later");
    assert_script("PATH=/nowhere bench plot plain", 3, "gnuplot is not installed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchanged_ptx_is_not_swept_unless_forced),
        cmocka_unit_test(a_changed_coefficient_is_caught_and_can_be_reproduced),
        cmocka_unit_test(a_sampled_baseline_is_repeated_with_its_own_inputs),
        cmocka_unit_test(a_few_samples_and_the_worst_inputs_stand_in_for_a_sweep),
        cmocka_unit_test(empty_truncated_and_disjoint_baselines_are_never_green),
        cmocka_unit_test(a_baseline_from_a_spreadsheet_gives_the_same_verdict),
        cmocka_unit_test(shards_are_gated_and_drawn_together),
        cmocka_unit_test(the_example_workflows_pass_though_a_shard_is_empty),
        cmocka_unit_test(a_change_is_accepted_by_one_command),
        cmocka_unit_test(an_update_touches_only_what_changed),
        cmocka_unit_test(only_update_changes_the_baseline),
        cmocka_unit_test(a_repeat_that_stops_early_keeps_what_it_finished_and_updates_nothing),
        cmocka_unit_test(without_gnuplot_a_run_succeeds_and_plot_says_what_it_lacks),
    };
    return cmocka_run_group_tests(tests, make_baseline, NULL);
}
