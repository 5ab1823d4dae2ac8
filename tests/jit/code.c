// What the generated PTX holds, and how the JIT takes failure.
#include "harness/jit/arithmetic.h"
#include "harness/jit/summary.h"
#include "harness/measure/subject/runner.h"
#include "kernels/abi/elementwise.h"
#include "kernels/ops.h"
#include "support/parallel.h"
#include "tests/support/lab.h"

#include <signal.h>
#include <stdlib.h>

static Subject *subject_of(Lab *lab, const char *formula, const Format *format, const char *mode) {
    Subject *subject = &test_case(lab, formula, NULL, format)->subject;
    assert_true(mode_parse(mode, &subject->mode, NULL));
    return subject;
}

static char *code_of(Lab *lab, const Subject *subject) {
    g_autoptr(GError) error = NULL;
    char *ptx = runner_code(lab->jit, subject, false, &error);
    assert_succeeds(ptx, error);
    return ptx;
}

static bool has(const char *text, const char *pattern) {
    return g_regex_match_simple(pattern, text, 0, 0);
}

TEST(every_op_compiles_to_code_that_the_driver_cannot_fuse) {
    for (size_t i = 0; i < op_count; i++) {
        const Format *const *format = format_all + i % 4;
        while (!*format || !op_takes(&ops[i], *format))
            format = *format ? format + 1 : format_all;
        g_autofree char *formula = op_formula(&ops[i]);
        Subject *subject = subject_of(*state, formula, *format, i % 3 ? "fmad" : "fast-math");
        subject->output = op_output(&ops[i], *format);
        g_autofree char *ptx = code_of(*state, subject);
        require(!has(ptx, "\\s(add|sub|mul)(\\.ftz)?\\.f(32|64)|\\.extern|libdevice"), "%s", ptx);
    }
}

TEST(an_atomic_sum_gets_no_rounding_mode) {
    g_autofree char *ptx = arithmetic_pin_rounding(
        "add.f32 a, b, c; atom.global.add.f32 a, [p], b; @q mul.f64 d, e, e;");
    assert_string_equal(
        ptx, "add.rn.f32 a, b, c; atom.global.add.f32 a, [p], b; @q mul.rn.f64 d, e, e;");
}

TEST(modes_choose_their_instructions) {
    static const struct {
        const char *formula, *mode, *approximate;
    } examples[] = {
        {"sqrt(x)/y", "default", ""},
        {"sqrt(x)/y", "approx-sqrt", "1 sqrt.approx.f32"},
        {"sqrt(x)/y", "approx-div", "1 div.full.f32"},
        {"1/x", "ftz+approx-div", "1 rcp.approx.ftz.f32"},
        {"tanh(x)/y", "fast-math", "1 div.approx.ftz.f32, 1 tanh.approx.f32"},
        {"exp(x)", "approx-div", "1 ex2.approx.ftz.f32"},
        {"x+fast_sin(1)", "default", "1 sin.approx.f32"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *ptx =
            code_of(*state, subject_of(*state, examples[i].formula, &format_f32, examples[i].mode));
        g_autoptr(PtxSummary) summary = ptx_summary_new(ptx, NULL);
        assert_string_equal(summary->approximate_names, examples[i].approximate);
        assert_int_equal(has(ptx, "ctaid\\.z"), has(examples[i].formula, "\\(1\\)"));
    }
}

TEST(a_subject_that_flushes_stays_a_call_in_a_template_that_computes) {
    Lab *lab = *state;
    Elementwise shape = {.arity = 1, .outputs = 1, .bytes = {4, [ARRAY_OUTPUTS] = 4}};
    JitRequest request = {.templates = (const char *[]){"elementwise_scalar", NULL},
                          .kernels = (const char *[]){"apply", NULL},
                          .specialization = &shape,
                          .specialization_size = sizeof shape,
                          .subject = subject_of(lab, "x*x", &format_f32, "ftz")};
    for (int computes = 0; computes < 2; computes++) {
        request.template_computes = computes;
        g_autofree char *ptx = jit_compile(lab->jit, &request, NULL);
        assert_contains(ptx, "mul.rn.ftz.f32");
        assert_int_equal(has(ptx, "\\bcall"), computes);
        assert_false(has(ptx, "\\.local"));
    }
}

TEST(f16_needs_no_reduction_of_huge_arguments) {
    g_autofree char *narrow = code_of(*state, subject_of(*state, "sin(x)", &format_f16, "default"));
    g_autofree char *wide = code_of(*state, subject_of(*state, "sin(x)", &format_bf16, "default"));
    assert_false(has(narrow, "i2opi"));
    assert_true(has(wide, "i2opi"));
}

TEST(guards_for_nan_and_infinity_are_cheaper_in_f16) {
    const char *const guards[][2] = {{"asin(x)", "setp\\.(num|nan)"}, {"cos(x)", "0f7F800000"}};
    for (size_t i = 0; i < G_N_ELEMENTS(guards); i++) {
        const char *formula = guards[i][0];
        g_autofree char *half =
            code_of(*state, subject_of(*state, formula, &format_f16, "default"));
        g_autofree char *full =
            code_of(*state, subject_of(*state, formula, &format_f32, "default"));
        assert_false(has(half, guards[i][1]));
        assert_true(has(full, guards[i][1]));
    }
}

TEST(the_version_is_the_oldest_that_serves) {
    Subject *subject = subject_of(*state, "tanh(x)", &format_f32, "default");
    subject->arch = 75;
    g_autofree char *plain = code_of(*state, subject);
    assert_contains(plain, ".version 6.3\n.target sm_75");
    subject->formula = "fast_tanh(x)";
    g_autofree char *fast = code_of(*state, subject);
    assert_contains(fast, ".version 7.0\n.target sm_75");
    subject->arch = 990;
    g_autofree char *future = code_of(*state, subject);
    g_autofree char *target = g_strdup_printf(".target sm_%d\n", jit_target_arch(990));
    assert_contains(future, target);
    assert_in_range(jit_target_arch(990), 90, 989);
}

typedef struct Repeat {
    Lab *lab;
    const Subject *subject;
    char *texts[4];
} Repeat;

static void compile_some(WorkQueue *queue, void *context) {
    Repeat *repeat = context;
    for (size_t i, end; parallel_take(queue, &i, &end);)
        repeat->texts[i] = runner_code(repeat->lab->jit, repeat->subject, false, NULL);
}

TEST(threads_get_the_same_text) {
    Repeat repeat = {*state, subject_of(*state, "sin(x)", &format_f64, "default"), {0}};
    parallel_run(4, 4, 1, compile_some, &repeat);
    g_autofree char *first = code_of(*state, repeat.subject);
    for (int i = 0; i < 4; i++) {
        assert_string_equal(repeat.texts[i], first);
        g_free(repeat.texts[i]);
    }
}

TEST(a_library_lists_its_functions) {
    Lab *lab = *state;
    g_auto(GStrv) symbols = jit_library_symbols(lab->jit, lab->yardstick, NULL);
    assert_string_equal(symbols[0], "__nv_abs");
    assert_true(g_strv_contains((const char *const *)symbols, "__nv_asinf"));
}

TEST(mode_names_read_back) {
    Mode mode;
    assert_true(mode_parse("round-each+fmad+fast-math", &mode, NULL));
    assert_true(mode.ftz && mode.approx_div && mode.approx_sqrt);
    g_autofree char *name = mode_name(mode);
    g_autofree char *flags = mode_flags(mode);
    assert_string_equal(name, "fast-math+round-each");
    assert_string_equal(flags, " --fast-math --round-each");
    assert_false(mode_parse("", &mode, NULL) || mode_parse("ftz+", &mode, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mode_names_read_back),
        cmocka_unit_test(every_op_compiles_to_code_that_the_driver_cannot_fuse),
        cmocka_unit_test(an_atomic_sum_gets_no_rounding_mode),
        cmocka_unit_test(modes_choose_their_instructions),
        cmocka_unit_test(a_subject_that_flushes_stays_a_call_in_a_template_that_computes),
        cmocka_unit_test(f16_needs_no_reduction_of_huge_arguments),
        cmocka_unit_test(guards_for_nan_and_infinity_are_cheaper_in_f16),
        cmocka_unit_test(the_version_is_the_oldest_that_serves),
        cmocka_unit_test(threads_get_the_same_text),
        cmocka_unit_test(a_library_lists_its_functions),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
