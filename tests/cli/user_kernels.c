// Whole PTX kernels as the function under test.
#include "tests/support/bench.h"

// out = a*x + y as Triton would write it: a fixed block, two elements a thread, a scratch pointer.
static const char right[] = ".version 7.0\n"
                            ".target sm_60\n"
                            ".address_size 64\n"
                            ".visible .entry axpy(.param .u64 .ptr .global .align 1 x,\n"
                            "    .param .u64 y, .param .u64 out, .param .u32 n, .param .f32 a,\n"
                            "    .param .u64 scratch) .reqntid 32 {\n"
                            "    .reg .b32 %i, %thread, %n, %end;\n"
                            "    .reg .f32 %a, %x, %y;\n"
                            "    .reg .b64 %base, %address;\n"
                            "    .reg .pred %past, %again;\n"
                            "    ld.param.u32 %n, [n];\n"
                            "    ld.param.f32 %a, [a];\n"
                            "    mov.u32 %i, %ctaid.x;\n"
                            "    mov.u32 %thread, %tid.x;\n"
                            "    mad.lo.u32 %i, %i, 64, %thread;\n"
                            "    add.u32 %end, %i, 64;\n"
                            "next:\n"
                            "    setp.ge.u32 %past, %i, %n;\n"
                            "    @%past ret;\n"
                            "    ld.param.u64 %base, [x];\n"
                            "    mad.wide.u32 %address, %i, 4, %base;\n"
                            "    ld.global.f32 %x, [%address];\n"
                            "    ld.param.u64 %base, [y];\n"
                            "    mad.wide.u32 %address, %i, 4, %base;\n"
                            "    ld.global.f32 %y, [%address];\n"
                            "    fma.rn.f32 %y, %a, %x, %y;\n"
                            "    ld.param.u64 %base, [out];\n"
                            "    mad.wide.u32 %address, %i, 4, %base;\n"
                            "    st.global.f32 [%address], %y;\n"
                            "    add.u32 %i, %i, 32;\n"
                            "    setp.lt.u32 %again, %i, %end;\n"
                            "    @%again bra next;\n"
                            "    ret;\n"
                            "}\n";

static const char usual[] = " --args x,y,out,n,a --per-block 64";

// Runs a command on the kernel with `from` replaced by `to`. `flags` follow the file's name.
static BenchRun *run_changed(const char *command, const char *from, const char *to,
                             const char *flags) {
    g_autoptr(GString) text = g_string_new(right);
    assert_true(g_string_replace(text, from, to, 0) > 0);
    g_autofree char *path = scratch_file("kernel.ptx", text->str), *out = scratch_path("out");
    const char *scoring = g_str_has_prefix(command, "speed") ? "" : "--samples 1001";
    return bench_run(
        "%s %s --ref 'a*x + y' --scalar a=2.5 --range -4:4 --csv --replace --out %s --impl %s%s",
        command, scoring, out, path, flags);
}

TEST(a_kernel_gives_the_bits_of_its_formula) {
    g_autofree char *out = scratch_path("formula");
    g_autoptr(BenchRun) formula = bench_run(
        "accuracy --expr 'fma(a, x, y)' --ref 'a*x + y' --scalar a=2.5 --range -4:4 --samples 1001 "
        "--csv --replace --out %s",
        out);
    g_autoptr(BenchRun) kernel = run_changed("accuracy", "\n", "\r\n", usual);
    assert_status(formula, 0);
    assert_status(kernel, 0);
    assert_string_equal(bench_cell(kernel, 0, "digest"), bench_cell(formula, 0, "digest"));
    assert_null(strstr(kernel->err, "fuse"));
}

TEST(a_mangled_kernel_is_found_by_its_source_name) {
    g_autoptr(BenchRun) run = run_changed("accuracy", ".entry axpy(",
                                          ".entry _Z5axpy2v() { ret; } .entry _Z4axpyPfS_S_ifPv(",
                                          ":axpy --args x,y,out,n,a --per-block 64");
    assert_status(run, 0);
}

TEST(a_kernel_is_timed_in_its_own_shape) {
    g_autoptr(BenchRun) run =
        run_changed("speed --sizes 1001 --in-place", ".version", "\ufeff.version", usual);
    assert_status(run, 0);
    assert_string_equal(bench_cell(run, 0, "block"), "32");
    assert_string_equal(bench_cell(run, 0, "verified"), "yes");
    assert_string_equal(bench_cell(run, 0, "ps_per_eval"), "");
}

TEST(a_bad_tail_fails) {
    const struct {
        const char *from, *to, *flags, *fault;
    } faults[] = {
        {"@%past ret;", "", usual, "with 1 element it writes 63 past the end"},
        {"setp.ge", "setp.gt", usual, "with 1 element it writes 1 past the end"},
        {"next:", "and.b32 %n, %n, -2; next:", usual, "leaves element 0 unwritten"},
        {"next", "again", " --args x,y,out,n,a --per-block 128", "check --args, --per-block"},
        {"next", "again", " --args x,out,y,n,a --per-block 64", "writes to its inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(BenchRun) run = run_changed(i % 2 ? "speed" : "accuracy", faults[i].from,
                                              faults[i].to, faults[i].flags);
        assert_status(run, 1);
        assert_contains(run->err, faults[i].fault);
    }
}

TEST(a_wrong_signature_is_named) {
    const char *const refusals[][2] = {
        {"", "axpy(pointer, u64, u64, u32, f32, u64) does not fit --args x,y,out,n: parameter 5"},
        {":saxpy", "no kernel 'saxpy', only: axpy"},
        {" --args x,y,n,out,a", "out needs a pointer"},
        {" --args x,y,out,a,n", "n needs a 32-bit or 64-bit integer"},
        {" --args x,y,out,n,b", "'b' is none of x, y, out, n"},
        {" --args x,y,_,n,a", "out is missing"},
        {" --args x,y,out,2.5,a", "2.5 is no integer of 32 bits"},
        {" --args x,x,out,n,a", "y is not passed"},
        {" --args 'x,y,out,{n,a}'", "do not make up a struct of 4 bytes"},
        {" --args x,y,out,n,a,0,0", "it has only 6 parameters"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(BenchRun) run = run_changed("accuracy", "next", "again", refusals[i][0]);
        assert_status(run, 2);
        assert_contains(run->err, refusals[i][1]);
    }
    g_autoptr(BenchRun) two =
        run_changed("accuracy", ".visible", ".visible .entry other() { ret; } .visible", usual);
    assert_status(two, 2);
    assert_contains(two->err, "FILE:SYMBOL: other, axpy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_gives_the_bits_of_its_formula),
        cmocka_unit_test(a_mangled_kernel_is_found_by_its_source_name),
        cmocka_unit_test(a_kernel_is_timed_in_its_own_shape),
        cmocka_unit_test(a_bad_tail_fails),
        cmocka_unit_test(a_wrong_signature_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
