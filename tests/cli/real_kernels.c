// Kernels as nvcc and Triton compile them, right and wrong ones: tests/data/kernels has them all.
#include "harness/device/cuda/cuda.h"
#include "harness/jit/source/toolkit.h"
#include "tests/support/bench.h"

// The scratch folder gets the files, and the PTX of each CUDA source that holds kernels.
static int compile_kernels(void **state G_GNUC_UNUSED) {
    g_autofree char *nvcc = nvcc_find();
    g_autofree char *script = g_strdup_printf(
        "cp $ROOT/tests/data/kernels/* . && for file in $(grep -l __global__ *.cu); do\n"
        "  '%s' -ptx -arch=sm_90 $file || exit; done",
        nvcc ? nvcc : "true");
    assert_script(script, 0, "");
    return 0;
}

// `kernel` is a file there, with its symbol and flags.
static BenchRun *measure(const char *command, const char *kernel) {
    char *nvcc = nvcc_find();
    bool is_missing = !nvcc && !g_str_has_prefix(kernel, "t_");
    g_free(nvcc);
    if (is_missing)
        skip();
    g_autofree char *folder = scratch_path("");
    return bench_shell(
        "program=$(realpath \"$BENCH\"); cd '%s' && \"$program\" %s --csv %s --impl %s", folder,
        command, g_str_has_prefix(command, "eval") ? "" : "--out out --replace", kernel);
}

#define SAMPLE "accuracy --samples 3000"

typedef struct Outcome {
    const char *command, *kernel;
    int status;
    const char *words;
} Outcome;

static void assert_outcomes(const Outcome *outcomes, size_t count) {
    for (const Outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        g_autoptr(BenchRun) run = measure(outcome->command, outcome->kernel);
        g_autofree char *output = g_strconcat(run->out, run->err, NULL);
        assert_status(run, outcome->status);
        assert_contains(output, outcome->words);
    }
}

TEST(each_signature_gives_the_bits_of_its_formula) {
    const struct {
        const char *kernel, *formula, *flags;
    } kernels[] = {
        {"t_add.ptx --multiple 16", "x+y", ""},
        {"t_nomask.ptx --multiple 1024", "3*x", ""},
        {"t_static.ptx --count 98432", "x*x", "--dtype bf16"},
        {"t_mixed.ptx", "x*y", "--arg x:bf16"},
        {"t_bf16_to_f32.ptx", "3*x", "--dtype bf16 --out-dtype f32"},
        {"whole_blocks.ptx:no_count --args out,x", "exp(x)", ""},
        {"whole_blocks.ptx:unused_count --multiple 256", "exp(x)", ""},
        {"whole_blocks.ptx:fixed_block", "exp(x)", ""},
        {"whole_blocks.ptx:fixed_count --count 300001", "exp(x)", ""},
        {"whole_blocks.ptx:in_place --args y=out,x,n", "y*exp(x)", ""},
        {"signatures.ptx:gs_tanh --args n,x,out", "tanh(x)", ""},
        {"signatures.ptx:f4_exp --args x,out,n/4", "exp(x)", ""},
        {"signatures.ptx:st_exp --args '{x,out,n,a}'", "exp(a*x)", "--scalar a=0.3"},
        {"signatures.ptx:st_exp --args '{x,out,n,-0.5}'", "exp(-0.5*x)", ""},
        {"signatures.ptx:inplace_exp --args x=out,n", "exp(x)", ""},
        {"signatures.ptx:two_out --args x,_,out,n", "sincos_cos(x)", ""},
        {"'signatures.ptx:silu_k<float>' --args out,x,n", "x/(1+exp(-x))", "--fmad"},
        {"dependent_launch.ptx", "2*x", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        g_autofree char *flags =
            g_strdup_printf("%s %s --expr '%s' --ref '%s'", kernels[i].kernel, kernels[i].flags,
                            kernels[i].formula, kernels[i].formula);
        g_autoptr(BenchRun) run = measure(SAMPLE, flags);
        assert_status(run, 0);
        require(g_str_equal(bench_cell(run, 0, "digest"), bench_cell(run, 1, "digest")),
                "%s differs", kernels[i].kernel);
    }
}

TEST(kernels_of_16_bits_are_measured) {
    const Outcome outcomes[] = {
        {SAMPLE, "signatures.ptx:h2_exp --dtype f16 --args x,out,n/2 --ref exp --max-ulp 0.51", 0,
         "pass"},
        {SAMPLE,
         "t_swiglu.ptx --dtype bf16 --args x,y,out,1024 --ref 'silu(x)*y' --range -8:8 --max-ulp "
         "0.51",
         0, "pass"},
        {"eval --at 60000",
         "signatures.ptx:half_scale --dtype f16 --args x,out,a,n --scalar a=1e-8 --ref 'a*x'", 0,
         "0x10ea"},
    };
    assert_outcomes(outcomes, G_N_ELEMENTS(outcomes));
}

TEST(an_overrun_names_the_promise_that_is_missing) {
    const Outcome outcomes[] = {
        {SAMPLE, "t_add.ptx --ref x+y", 1,
         "right under --multiple 4, and so under Triton's --multiple 16"},
        {SAMPLE, "t_nomask.ptx --ref 3*x", 1,
         "is a multiple of 1024, it is right under --multiple 1024"},
        {SAMPLE, "signatures.ptx:f4_exp --ref exp", 1,
         "if it counts vectors, give it n/4 in --args"},
        {SAMPLE, "signatures.ptx:f4_exp --ref exp --args x,out,n/2", 1, "give it n/4 in --args"},
        {SAMPLE, "signatures.ptx:gs_f4 --ref x", 1,
         "4 times as many elements as out has; if it counts vectors, give it n/4"},
        {SAMPLE, "'signatures.ptx:silu_k<float>' --ref silu --args x,out,2.5", 2,
         "silu_k<float>(u64, u64, u64) does not fit"},
        {SAMPLE, "t_static.ptx --dtype bf16 --ref x*x", 1, "right under --count 98432"},
        {SAMPLE, "whole_blocks.ptx:fixed_count --ref exp", 1, "right under --count 300001"},
        {SAMPLE, "whole_blocks.ptx:fixed_count --ref exp --count 400000", 1,
         "the first at element 300001"},
        {SAMPLE, "over_read.ptx --ref 2*x", 1, "with 1 element it reads 3 past the end of x"},
    };
    assert_outcomes(outcomes, G_N_ELEMENTS(outcomes));
}

TEST(a_faulty_kernel_fails) {
    const Outcome outcomes[] = {
        {"accuracy --range 256:512", "faulty.ptx:unwritten --ref tanh --max-ulp 2", 1,
         "32767 outputs unwritten"},
        {"eval --at 1 --at 500.5", "faulty.ptx:unwritten --ref tanh", 1,
         "1 output unwritten, at x=0x1.f48000p+8"},
        {"speed --sizes 2^23", "faulty.ptx:large --ref asin", 1,
         cuda_count(NULL) ? "(75%)" : "(50%)"},
        {"eval --at 0.75", "faulty.ptx:scribbles --ref x", 1, "writes to its input x"},
        {"eval --at 0.75", "faulty.ptx:crashes --ref x", 1, "crashes"},
        {"eval --at 1", "whole_blocks.ptx:in_place --args out,x,n --ref exp", 1,
         "what the array held before"},
        {SAMPLE, "sincos.ptx --ref 's:=sin(x)' --ref 'c:=cos(x)' --max-ulp 3", 1,
         "2 of 2 cases failed"},
    };
    assert_outcomes(outcomes, G_N_ELEMENTS(outcomes));
}

TEST(an_index_that_wraps_is_found_on_a_gpu) {
    if (cuda_count(NULL) == 0)
        skip();
    g_autoptr(BenchRun) run = measure(SAMPLE, "index_wrap.ptx --ref x*y");
    if (strstr(run->err, "is not tried with"))
        skip();
    assert_status(run, 1);
    assert_contains(run->err, "the first at element 2147483648");
}

TEST(a_kernel_that_is_not_elementwise_is_sent_to_python) {
    const Outcome outcomes[] = {
        {SAMPLE, "faulty.ptx:broadcast --ref x+y", 2, "not elementwise"},
        {SAMPLE, "t_bcast.ptx --ref x+y", 2, "Python"},
        {"eval --at 1,2", "t_bias_inplace.ptx --args x=out,y,n --ref x+y", 2, "Python"},
        {SAMPLE, "whole_blocks.ptx:packed_rows --args out,x,n --ref exp", 2, "Python"},
        {SAMPLE, "signatures.ptx:silu_and_mul --args out,x,4096 --ref silu", 2, "Python"},
        {"eval --at 1,2", "whole_blocks.ptx:in_place --args out,x,n --ref 'exp(x)*y'", 2,
         "y is not passed"},
    };
    assert_outcomes(outcomes, G_N_ELEMENTS(outcomes));
}

// The line that a failure prints and the gate's repeat must both know all of the signature.
TEST(many_arrays_are_repeated_from_the_record) {
    assert_script(

        "bench accuracy --impl t_adam.ptx --arg p --arg g --arg m --arg v --scalar lr=1e-3 \\\n"
        "  --args p,g,m,v,q,r,lr,n --ref 'q:=p-lr*(0.9*m+0.1*g)/(sqrt(v)+1e-8)' \\\n"
        "  --ref 'r:=0.9*m+0.1*g' --range 1:2 --samples 3000 --max-ulp 0.6 --out adam >said 2>&1\n"
        "grep -q 't_adam.ptx.q .* pass' said && got=$(grep -o ': got [0-9.]*' said) &&\n"
        "eval \"$(grep 'bench eval' said)\" | grep \"t_adam.ptx.r .* ${got#: got } \" &&\n"
        "bench gate adam --force --exact &&\n"
        "sed -i 's/0f3F666666/0f3F666676/' t_adam.ptx && bench gate adam --samples 3000",
        1, "worse");
}

TEST(keys_after_a_kernel_are_its_own) {
    g_autoptr(BenchRun) run = measure(
        "speed --sizes 1001",
        "signatures.ptx:f4_exp --args x,out,n/4 --impl signatures.ptx:inplace_exp --args x=out,n "
        "--impl whole_blocks.ptx:no_count --args out,x");
    assert_status(run, 0);
    const char *const sizes[] = {"1004", "1001", "1024"};
    for (size_t row = 0; row < G_N_ELEMENTS(sizes); row++) {
        assert_string_equal(bench_cell(run, row, "size"), sizes[row]);
        assert_string_equal(bench_cell(run, row, "verified"), "yes");
    }
}

TEST(a_function_may_give_results_through_pointers) {
    g_autoptr(BenchRun) run = measure("eval --at 0x1p-149", "frexp.cu:my_frexp --ref frexp");
    assert_string_equal(bench_cell(run, 0, "want"), "0x1.000000p-1");
    assert_string_equal(bench_cell(run, 1, "got"), "-126");
    assert_string_equal(bench_cell(run, 1, "want"), "-148");
}

TEST(an_op_with_several_results_is_timed_once) {
    g_autofree char *out = scratch_path("sincos");
    g_autoptr(BenchRun) run =
        bench_run("--op sincos --dtype f16 --sizes 1000 --blocks 64 --widths 4 --out %s", out);
    assert_status(run, 0);
    assert_script("cut -d, -f1 sincos/accuracy.csv sincos/speed.csv | xargs", 0,
                  "op sincos.sin sincos.cos op sincos.sin\n");
    assert_script("bench eval --op modf --bounds cuda --at 1.5 --csv | grep -c ',pass'", 0, "2");
    assert_script("bench eval --op frexp,modf,remquo --at 11.5,3 --csv | cut -d, -f1,6 | xargs", 0,
                  "frexp.fraction,0x1.700000p-1 frexp.exponent,4 modf.fraction,0x1.000000p-1 "
                  "modf.integral,0x1.600000p+3 remquo.remainder,-0x1.000000p-1 remquo.quotient,4");
}

TEST(mistakes_in_names_are_refused) {
    const char *const refusals[][2] = {
        {"--expr 'x, -x' --ref x", "has 2 results, and --ref is given for 1"},
        {"--expr x --ref x --ref -x", "--ref is given twice"},
        {"--expr x --arg w", "no such input or output"},
        {"--expr 'x+y' --ref 'y:=x+y'", "y is an input"},
        {"--expr x --arg x:f17", "unknown dtype"},
        {"--expr x --arg x:f16 --dtype f32,f64", "give one --dtype"},
        {"--expr x --multiple 4", "are for a whole kernel"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(BenchRun) run = bench_run("eval --at 1 %s", refusals[i][0]);
        assert_status(run, 2);
        assert_contains(run->err, refusals[i][1]);
    }
}

TEST(a_missing_barrier_fails) {
    const Outcome outcomes[] = {
        {SAMPLE, "faulty.ptx:races --ref 2*x", 1, "__syncthreads() is missing"},
        {SAMPLE, "faulty.ptx:races_after_syncwarp --ref 2*x", 1, "another result for element 32"},
        {SAMPLE, "faulty.ptx:waits --ref 2*x --max-ulp 0.5", 0, "pass"},
    };
    assert_outcomes(outcomes, G_N_ELEMENTS(outcomes));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_signature_gives_the_bits_of_its_formula),
        cmocka_unit_test(kernels_of_16_bits_are_measured),
        cmocka_unit_test(an_overrun_names_the_promise_that_is_missing),
        cmocka_unit_test(a_faulty_kernel_fails),
        cmocka_unit_test(an_index_that_wraps_is_found_on_a_gpu),
        cmocka_unit_test(a_kernel_that_is_not_elementwise_is_sent_to_python),
        cmocka_unit_test(many_arrays_are_repeated_from_the_record),
        cmocka_unit_test(keys_after_a_kernel_are_its_own),
        cmocka_unit_test(a_function_may_give_results_through_pointers),
        cmocka_unit_test(an_op_with_several_results_is_timed_once),
        cmocka_unit_test(mistakes_in_names_are_refused),
        cmocka_unit_test(a_missing_barrier_fails),
    };
    return cmocka_run_group_tests(tests, compile_kernels, NULL);
}
