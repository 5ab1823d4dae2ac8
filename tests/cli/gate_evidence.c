// Verdicts that need proof, on real runs of the CPU device.
#include "tests/support/bench.h"

#define MEASURE "bench accuracy --device cpu --no-charts --quiet "

// Writes f.ll, whose function is `call` of x, but `wrong` for x from `low` to `high`.
#define PLANT                                                                                      \
    "plant() { t=$1; echo \"declare $t @$2($t) define $t @f($t %x) { %y = call $t @$2($t %x) "     \
    "%a = fcmp oge $t %x, $3  %b = fcmp ole $t %x, $4  %c = and i1 %a, %b  %w = $5 "               \
    "%r = select i1 %c, $t %w, $t %y  ret $t %r }\" >f.ll; }; "

// The two releases differ in acosh, whose worst inputs are both in this range.
static int find_libraries(void **state G_GNUC_UNUSED) {
    assert_script("ln -s \"$(\"$ROOT\"/scripts/libdevice 12.9.86)\" old.bc && "
                  "ln -s \"$(\"$ROOT\"/scripts/libdevice 13.0.88)\" new.bc",
                  0, "");
    return 0;
}
#define ACOSH MEASURE "--op acosh --range 1:1.03125 "

TEST(a_real_regression_is_worse_and_its_undoing_better) {
    assert_script(ACOSH "--libdevice new.bc --out new && "
                        "bench gate new --device cpu --libdevice old.bc",
                  1, "max_ulp grew from 2.096832 to 2.178247");
    assert_script(ACOSH "--libdevice old.bc --out old && "
                        "bench gate old --device cpu --libdevice new.bc",
                  0, "improved  2.178247 -> 2.096832");
}

TEST(a_sampled_baseline_gives_the_same_verdicts) {
    assert_script(ACOSH "--samples 500 --libdevice new.bc --out few-new && "
                        "bench gate few-new --device cpu --libdevice old.bc",
                  1, "max_ulp grew from 2.096832 to 2.178247");
    assert_script(ACOSH "--samples 500 --libdevice old.bc --out few-old && "
                        "bench gate few-old --device cpu --libdevice new.bc",
                  0, "improved  2.178247 -> 2.096832");
}

TEST(a_nan_that_the_sample_misses_is_found_by_a_sweep) {
    assert_script(PLANT "plant float __nv_sinf 9.0 9.0 'fadd float %y, 1.0' && " MEASURE
                        "--impl f.ll --ref 'sin(x)' --range 0.7:0.8 --samples 1000 --out nan && "
                        "plant float __nv_sinf 0.75 0.75 'fadd float %y, 0x7FF8000000000000' && "
                        "bench gate nan --device cpu --exact",
                  1, "at x = 0x1.800000p-1 (0.75): got nan");
    assert_script("bench gate nan --device cpu --samples 1000", 0, "1 no worse");
}

TEST(a_stretch_that_the_sample_misses_is_found_by_a_search) {
    assert_script(PLANT
                  "plant double __nv_exp 9.0 9.0 'fadd double %y, 1.0' && " MEASURE
                  "--impl f.ll --ref 'exp(x)' --dtype f64 --range 4:8 --samples 100 --out wide "
                  "&& plant double __nv_exp 5.43 5.431 'fmul double %y, 1.00000000001' && "
                  "bench gate wide --device cpu --out hunted --no-charts",
                  1, "the new code was searched");
    assert_script("bench gate wide hunted", 1, "at x = 0x1.5b9");
}

TEST(a_loose_limit_switches_no_check_off) {
    assert_script(MEASURE "--expr 'm:=exp(x)' --ref 'exp(x)' --range 0.99:1.02 --rtol 1e-3 "
                          "--atol 1e-5 --out loose && " MEASURE
                          "--expr 'm:=x>1 && x<1.01 ? exp(x)*1.0009 : exp(x)' --ref 'exp(x)' "
                          "--range 0.99:1.02 --rtol 1e-3 --atol 1e-5 --out scaled && "
                          "bench gate loose scaled",
                  1, " to 10365.75");
}

TEST(another_reference_is_refused_though_nobody_named_it) {
    assert_script(MEASURE "--expr 'm:=x-x*x*x/6' --ref 'sin(x)' --dtype f16 --out cubic; " MEASURE
                          "--expr 'm:=x' --dtype f16 --out itself; bench gate cubic itself",
                  2, "different references (sin(x) in the baseline, x now)");
}

TEST(numbers_in_place_of_nans_are_an_improvement) {
    assert_script(MEASURE
                  "--expr 'm:=abs(x)>100?nan:sin(x)' --ref 'sin(x)' --dtype f16 --out cut; " MEASURE
                  "--expr 'm:=sin(x)' --ref 'sin(x)' --dtype f16 --out full; "
                  "bench gate cut full",
                  0, "1 improved");
    assert_script("bench gate full cut", 1, "wrong_nan went from 0 to");
    assert_script("bench gate full cut 2>&1 | grep -E 'got (.*), want \\1$'", 1, "");
}

TEST(a_loss_that_a_threshold_lets_off_is_no_improvement) {
    assert_script(MEASURE "--expr 'm:=x>100 ? nan : x' --ref x --dtype f16 --out gap && " MEASURE
                          "--expr 'm:=x==1 ? 1.002 : x' --ref x --dtype f16 --out bump && "
                          "bench gate gap bump --allow-ulp 3 --allow-binade 3",
                  0, "1 changed");
}

TEST(a_copy_of_a_checkout_gates_its_own_code) {
    assert_script(PLANT
                  "mkdir one && cd one && plant float __nv_sinf 9.0 9.0 'fneg float %y' && " MEASURE
                  "--impl \"$PWD/f.ll\" --ref 'sin(x)' --range 1:1.001 --out ci/base && "
                  "cp -r ../one ../two && cd ../two && "
                  "plant float __nv_sinf 1.0 1.0 'fneg float %y' && "
                  "bench gate ci/base --device cpu",
                  1, "bench eval --impl f.ll");
    assert_script("cd one && bench gate ../two/ci/base --device cpu", 1, "two/f.ll");
    assert_script("cd two && bench gate ../one/ci/base --device cpu", 0, "1 identical");
}

TEST(a_file_that_a_copy_lacks_is_not_taken_from_the_original) {
    assert_script(PLANT
                  "mkdir -p whole/.git && cd whole && "
                  "plant float __nv_sinf 9.0 9.0 'fneg float %y' && mv f.ll own.ll && " MEASURE
                  "--impl own.ll --ref 'sin(x)' --range 1:1.001 --out ci/base && "
                  "cp -r ../whole ../beside && rm ../beside/own.ll && cp -r ../beside inside && "
                  "bench gate ../beside/ci/base --device cpu",
                  2, "beside/own.ll");
    assert_script("cd whole/inside && bench gate ci/base --device cpu", 2, "inside/own.ll");
}

TEST(folders_of_the_first_release_are_gated_and_drawn) {
    assert_script("cp -r \"$ROOT\"/tests/data/results-0.1.0 released && "
                  "bench gate released --device cpu --libdevice new.bc --force --exact --csv "
                  "--op asin,exp,atan2,clipped | cut -d , -f 1,4,11 | xargs -d '\\n'",
                  0, "asin,identical, exp,identical,");
    assert_script("bench gate released --device cpu --libdevice new.bc --op erf --samples 1", 0,
                  "Gate passed");
    assert_script("bench plot released --baseline released --out drawn && ls drawn", 0,
                  "bandwidth-clipped-f16-ftz.png");
}

TEST(a_plot_follows_the_rules_of_its_baseline) {
    assert_script(MEASURE "--expr m:=x --ref x --dtype f16 --out exact && " MEASURE
                          "--expr 'm:=x==1 ? 1.002 : x' --ref x --dtype f16 --out off; "
                          "bench gate exact off --accept m --reason fine && "
                          "bench plot off --baseline exact && grep '<title>' off/report.html",
                  0, "Passed against the baseline: 1 accepted");
}

TEST(the_shards_of_a_gate_need_no_timings_that_it_could_not_repeat) {
    assert_script("bench speed --op exp --device cpu --sizes 1K --widths 1 --blocks 32 --no-charts "
                  "--out timed && bench gate timed --device cpu --shard 1/1 --no-charts --quiet "
                  "--out parts/1 && bench gate timed parts",
                  0, "1 no worse");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_regression_is_worse_and_its_undoing_better),
        cmocka_unit_test(a_sampled_baseline_gives_the_same_verdicts),
        cmocka_unit_test(a_nan_that_the_sample_misses_is_found_by_a_sweep),
        cmocka_unit_test(a_stretch_that_the_sample_misses_is_found_by_a_search),
        cmocka_unit_test(a_loose_limit_switches_no_check_off),
        cmocka_unit_test(another_reference_is_refused_though_nobody_named_it),
        cmocka_unit_test(numbers_in_place_of_nans_are_an_improvement),
        cmocka_unit_test(a_copy_of_a_checkout_gates_its_own_code),
        cmocka_unit_test(a_loss_that_a_threshold_lets_off_is_no_improvement),
        cmocka_unit_test(a_file_that_a_copy_lacks_is_not_taken_from_the_original),
        cmocka_unit_test(folders_of_the_first_release_are_gated_and_drawn),
        cmocka_unit_test(a_plot_follows_the_rules_of_its_baseline),
        cmocka_unit_test(the_shards_of_a_gate_need_no_timings_that_it_could_not_repeat),
    };
    return cmocka_run_group_tests(tests, find_libraries, NULL);
}
