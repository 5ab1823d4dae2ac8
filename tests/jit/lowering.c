// What formulas compute in each format and mode, on the CPU device.
#include "harness/measure/subject/runner.h"
#include "reference/number/value.h"
#include "tests/support/lab.h"

#include <inttypes.h>

typedef struct Example {
    const char *formula, *mode;
    const Format *input, *output;
    const char *at;
    uint64_t want;
} Example;

static void check_on(Lab *lab, const Example *example, int arch) {
    g_autoptr(GError) error = NULL;
    Case *c = test_case(lab, example->formula, NULL, example->input);
    c->subject.output = example->output;
    c->subject.arch = arch;
    assert_succeeds(mode_parse(example->mode, &c->subject.mode, &error), error);
    Sample sample = {0};
    g_auto(GStrv) values = g_strsplit(example->at, ",", -1);
    for (int i = 0; values[i]; i++)
        assert_succeeds(value_parse(example->input, values[i], &sample.arguments[i], &error),
                        error);
    g_autoptr(Runner) runner = runner_new(lab, c, &error);
    assert_succeeds(runner && runner_evaluate(runner, &sample, 1, &error), error);
    uint64_t got =
        format_is_nan(example->output, sample.got) ? format_nan(example->output) : sample.got;
    require(got == example->want, "%s (%s, %s) at %s is 0x%" PRIx64 ", not 0x%" PRIx64,
            example->formula, example->input->name, example->mode, example->at, got, example->want);
}

#define CHECK_ALL(examples)                                                                        \
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)                                            \
    check_on(*state, &(examples)[i], 90)

#define F16 &format_f16, &format_f16
#define BF16 &format_bf16, &format_bf16
#define F32 &format_f32, &format_f32
#define F64 &format_f64, &format_f64

TEST(each_mode_switches_one_thing) {
    static const Example examples[] = {
        {"x/y", "default", F32, "4.6875,0.9375", 0x40a00000},
        {"x/y", "approx-div", F32, "4.6875,0.9375", 0x40a00001},
        {"x/y", "ftz+fmad+approx-sqrt", F32, "4.6875,0.9375", 0x40a00000},
        {"x*x-1", "default", F32, "0x1.001p0", 0x3a000000},
        {"x*x-1", "fmad", F32, "0x1.001p0", 0x3a000400},
        {"x*x-1", "ftz+approx-div", F32, "0x1.001p0", 0x3a000000},
        {"x*0.5", "default", F32, "0x1p-126", 0x00400000},
        {"x*0.5", "ftz", F32, "0x1p-126", 0},
        {"x*0.5", "ftz", F64, "0x1p-1022", 0x0008000000000000},
        {"-log1p(exp(-x))", "ftz", F32, "88", 0x80000000},
        {"pow(x,y)", "default", F32, "-1,2", 0x3f800000},
        {"pow(x,y)", "fast-math", F32, "-1,2", 0x7fffffff},
    };
    CHECK_ALL(examples);
}

TEST(constants_are_computed_as_the_device_computes) {
    static const Example examples[] = {
        {"x+4.6875/0.9375", "approx-div", F32, "0", 0x40a00001},
        {"x*1", "ftz", F32, "0x1p-140", 0},
        {"x+fma(0x1p-140,0x1p100,0)", "ftz", F32, "0", 0},
        {"x+fma(0x1p-140,0x1p100,0)", "default", F32, "0", 0x2b800000},
        {"x+ldexp(1,1e30)", "default", F32, "0", 0x7f800000},
        {"x+rint(2.5)", "default", F32, "0", 0x40000000},
    };
    CHECK_ALL(examples);
}

// Each input lies just past a tie of the narrow format, by less than f32 can hold.
TEST(narrow_results_are_rounded_once) {
    static const Example examples[] = {
        {"x", "default", &format_f64, &format_f16, "0x1.0020000001p0", 0x3c01},
        {"x", "default", &format_f64, &format_bf16, "-0x1.0100000001p0", 0xbf81},
        {"x", "default", &format_f64, &format_bf16, "0x1.0000000001p-134", 0x0001},
        {"f16(x)", "default", F64, "0x1.0020000001p0", 0x3ff0040000000000},
        {"fma(x,y,z)", "default", F16, "0x1.004p10,1.5,-0x1p-24", 0x6601},
        {"fma(x,y,z)", "default", BF16, "0x1.02p0,1.5,-0x1p-100", 0x3fc1},
        {"fma(x,y,z)", "default", F16, "1,1,-1", 0},
    };
    CHECK_ALL(examples);
}

TEST(old_architectures_round_to_bf16_alike) {
    static const Example examples[] = {
        {"x", "default", &format_f32, &format_bf16, "0x1.01p0", 0x3f80},
        {"x", "default", &format_f32, &format_bf16, "0x1.03p0", 0x3f82},
        {"x", "default", &format_f32, &format_bf16, "0x1.ffp127", 0x7f80},
        {"x", "default", &format_f32, &format_bf16, "bits:7f800001", 0x7fff},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        check_on(*state, &examples[i], 70);
}

TEST(halves_round_at_the_end_or_after_each_operation) {
    static const Example examples[] = {
        {"(x+1)-1", "default", F16, "0x1p-12", 0x0c00},
        {"(x+1)-1", "round-each", F16, "0x1p-12", 0},
        {"x*x", "default", &format_f16, &format_f32, "0x1p15", 0x4e800000},
        {"sin(x)", "default", F16, "65504", 0x3bce},
        {"cos(x)", "default", F16, "-inf", 0x7fff},
        {"sin(x)", "default", F16, "inf", 0x7fff},
        {"sin(x)", "default", F16, "-0", 0x8000},
        {"asin(x)", "default", F16, "-2", 0x7fff},
    };
    CHECK_ALL(examples);
}

TEST(built_in_ops_take_their_edge_cases) {
    static const Example examples[] = {
        {"nextafter(x,y)", "default", F16, "0,-1", 0x8001},
        {"nextafter(x,y)", "default", F16, "-inf,0", 0xfbff},
        {"nextafter(x,y)", "default", BF16, "0,-0", 0x8000},
        {"nextafter(x,y)", "default", BF16, "1,nan", 0x7fff},
        {"ldexp(x,y)", "default", F32, "1,-2.9", 0x3e800000},
        {"ldexp(x,y)", "default", F64, "1,nan", 0x3ff0000000000000},
        {"copysign(x,y)", "ftz", F32, "0x1p-149,-1", 0x80000001},
        {"copysign(x,y)", "default", F16, "2,bits:fe00", 0xc000},
        {"copysign(x,y)", "default", F16, "-2,bits:7c01", 0x4000},
        {"copysign(x,y)", "default", BF16, "2,bits:ffc0", 0xc000},
        {"x<y||!x?x:-y", "default", F32, "nan,2", 0xc0000000},
        {"clz(x)", "default", &format_u64, &format_u64, "0", 64},
        {"ctz(x)", "default", &format_i32, &format_i32, "0", 32},
        {"abs(x)", "default", &format_i32, &format_i32, "-2147483648", 0x80000000},
        {"bitcast(x)", "default", &format_f16, &format_u16, "-2", 0xc000},
    };
    CHECK_ALL(examples);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mode_switches_one_thing),
        cmocka_unit_test(constants_are_computed_as_the_device_computes),
        cmocka_unit_test(narrow_results_are_rounded_once),
        cmocka_unit_test(old_architectures_round_to_bf16_alike),
        cmocka_unit_test(halves_round_at_the_end_or_after_each_operation),
        cmocka_unit_test(built_in_ops_take_their_edge_cases),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
