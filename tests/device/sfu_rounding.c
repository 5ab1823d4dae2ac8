// The CPU device's rounding instructions against MPFR, on operands that favour the hard cases.
#include "harness/device/cpu/cpu.h"
#include "harness/engine/tasks/instruction.h"
#include "reference/number/real.h"
#include "tests/support/test.h"

#include <inttypes.h>

enum { BLOCK = 64, SAMPLES = 1 << 14 };

typedef struct Evaluation {
    uint64_t operands[3], got;
} Evaluation;

typedef struct Checked {
    InstructionShape shape;
    const Format *operand, *result;
    mpfr_rnd_t rounding;
    bool flushes;
} Checked;

static const Format *format_of(const InstructionType *type) {
    g_autofree char *name = g_strdelimit(g_strdup(type->name), "s", 'i');
    return format_find(name);
}

static uint64_t random_bits(GRand *random) {
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

// Random bits that often begin or end with a run of equal bits.
static uint64_t random_pattern(GRand *random, int width) {
    uint64_t bits = random_bits(random) >> (64 - width);
    if (g_rand_int_range(random, 0, 4) == 0)
        bits >>= g_rand_int_range(random, 0, width);
    uint64_t run = UINT64_MAX >> (64 - g_rand_int_range(random, 1, width + 1));
    int choice = g_rand_int_range(random, 0, 4);
    bits = choice == 0 ? bits | run : choice == 1 ? bits & ~run : bits;
    return g_rand_boolean(random) ? bits : bits ^ (UINT64_MAX >> (64 - width));
}

static uint64_t random_near(GRand *random, const Format *format, int exponent, int spread) {
    int biased = exponent + format->emax + g_rand_int_range(random, -spread, spread + 1);
    uint64_t field = (uint64_t)CLAMP(biased, 0, 2 * format->emax);
    return (g_rand_boolean(random) ? format_sign_bit(format) : 0) |
           field << (format->precision - 1) | random_pattern(random, format->precision - 1);
}

// Favours values whose sums, products and quotients are at the ends of the result's range.
static uint64_t random_operand(GRand *random, const Format *format, const Format *result) {
    if (!format->is_float)
        return random_pattern(random, format->width);
    uint64_t special[] = {0, format_infinity(format), format_nan(format)};
    int exponents[] = {result->emin, result->emin / 2, 0, 0, result->emax / 2, result->emax};
    int choice = g_rand_int_range(random, 0, 40);
    if (choice < 3)
        return special[choice] | (g_rand_boolean(random) ? format_sign_bit(format) : 0);
    if (choice < 10)
        return random_near(random, format, 0, format->emax);
    return random_near(random, format, exponents[choice % 6],
                       g_rand_boolean(random) ? 1 : result->precision + 2);
}

// An addend that cancels the product, or overlaps it in part.
static uint64_t random_addend(GRand *random, const Format *format, const uint64_t *operands) {
    double product = format_to_double(format, operands[0]) * format_to_double(format, operands[1]);
    uint64_t opposite = format_from_double(format, -product);
    if (g_rand_int_range(random, 0, 3) == 0)
        return (opposite + (uint64_t)g_rand_int_range(random, -2, 3)) & format_mask(format);
    int exponent = (int)format_binade(format, format_magnitude(format, opposite)) - format->emax;
    return random_near(random, format, exponent,
                       g_rand_boolean(random) ? 2 : 2 * format->precision + 4);
}

static void run_on_device(Device *device, const InstructionShape *shape, Evaluation *trials) {
    int width = shape->operand->width, result_width = shape->result->width;
    g_autofree char *ptx = g_strdup_printf(
        "%s.visible .entry apply(.param .u64 trials) {\n"
        ".reg .b32 group, thread; .reg .b64 at; .reg .b%d a, b, c; .reg .b%d got;\n"
        "mov.u32 group, %%ctaid.x; mov.u32 thread, %%tid.x; mad.lo.u32 thread, group, %d, thread;\n"
        "ld.param.u64 at, [trials]; mad.wide.u32 at, thread, 32, at;\n"
        "ld.global.b%d a, [at]; ld.global.b%d b, [at+8]; ld.global.b%d c, [at+16];\n"
        "%s got, %.*s; st.global.b%d [at+24], got; ret;\n}\n",
        instruction_preamble(device->info.arch), width, result_width, BLOCK, width, width, width,
        shape->text, 3 * shape->arity - 2, "a, b, c", result_width);
    g_autoptr(GError) error = NULL;
    Module *module = device_load(device, ptx, &error);
    assert_succeeds(module, error);
    DeviceAddress address = 0;
    size_t bytes = SAMPLES * sizeof *trials;
    Launch launch = {device_kernel(device, module, "apply", &error), SAMPLES / BLOCK, BLOCK,
                     (void *[]){&address}, 0};
    assert_succeeds(launch.kernel && device_allocate(device, bytes, &address, &error) &&
                        device_upload(device, address, trials, bytes, &error) &&
                        device_launch(device, &launch, &error) &&
                        device_download(device, trials, address, bytes, &error),
                    error);
    device_release(device, address);
    device_unload(device, module);
}

static int apply(const char *text, mpfr_ptr result, mpfr_t *x, mpfr_rnd_t rounding) {
    return g_str_has_prefix(text, "add")    ? mpfr_add(result, x[0], x[1], rounding)
           : g_str_has_prefix(text, "sub")  ? mpfr_sub(result, x[0], x[1], rounding)
           : g_str_has_prefix(text, "mul")  ? mpfr_mul(result, x[0], x[1], rounding)
           : g_str_has_prefix(text, "fma")  ? mpfr_fma(result, x[0], x[1], x[2], rounding)
           : g_str_has_prefix(text, "div")  ? mpfr_div(result, x[0], x[1], rounding)
           : g_str_has_prefix(text, "rcp")  ? mpfr_ui_div(result, 1, x[0], rounding)
           : g_str_has_prefix(text, "sqrt") ? mpfr_sqrt(result, x[0], rounding)
                                            : mpfr_set(result, x[0], rounding);
}

static uint64_t expected(const Checked *checked, const uint64_t *operands, mpfr_t *x,
                         mpfr_ptr result) {
    const Format *format = checked->result;
    for (int i = 0; i < checked->shape.arity; i++)
        real_from_bits(x[i], checked->operand,
                       checked->flushes ? format_flush(checked->operand, operands[i])
                                        : operands[i]);
    int side = apply(checked->shape.text, result, x, checked->rounding);
    if (checked->flushes && mpfr_regular_p(result) && mpfr_get_exp(result) <= format->emin)
        return mpfr_signbit(result) ? format_sign_bit(format) : 0;
    mpfr_set_emin(format->emin - format->precision + 2);
    mpfr_set_emax(format->emax + 1);
    mpfr_subnormalize(result, mpfr_check_range(result, side, checked->rounding), checked->rounding);
    real_widen_range();
    return format_from_double(format, mpfr_get_d(result, MPFR_RNDN));
}

static void check(Device *device, const char *text) {
    Checked checked = {.flushes = strstr(text, ".ftz") != NULL,
                       .rounding = strstr(text, ".rz")   ? MPFR_RNDZ
                                   : strstr(text, ".rm") ? MPFR_RNDD
                                   : strstr(text, ".rp") ? MPFR_RNDU
                                                         : MPFR_RNDN};
    require(instruction_shape(text, &checked.shape, NULL), "%s", text);
    checked.operand = format_of(checked.shape.operand);
    checked.result = format_of(checked.shape.result);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(text));
    g_autofree Evaluation *trials = g_new0(Evaluation, SAMPLES);
    for (Evaluation *trial = trials; trial < trials + SAMPLES; trial++) {
        for (int i = 0; i < checked.shape.arity; i++)
            trial->operands[i] = random_operand(random, checked.operand, checked.result);
        if (checked.shape.arity == 3 && g_rand_boolean(random))
            trial->operands[2] = random_addend(random, checked.operand, trial->operands);
    }
    run_on_device(device, &checked.shape, trials);

    mpfr_t x[3], result;
    real_widen_range();
    mpfr_inits2(64, x[0], x[1], x[2], NULL);
    mpfr_init2(result, checked.result->precision);
    for (const Evaluation *trial = trials; trial < trials + SAMPLES; trial++) {
        uint64_t want = expected(&checked, trial->operands, x, result);
        require(format_is_nan(checked.result, want) ? format_is_nan(checked.result, trial->got)
                                                    : trial->got == want,
                "%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64 ", not %" PRIx64, text,
                trial->operands[0], trial->operands[1], trial->operands[2], trial->got, want);
    }
    mpfr_clears(x[0], x[1], x[2], result, NULL);
}

// Checks every instruction that has one word from each list.
static void check_all(const char *opcodes, const char *modes, const char *endings) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Device) device = cpu_open(&(DeviceOptions){.jobs = 1, .timeout_seconds = 60}, &error);
    assert_succeeds(device, error);
    g_auto(GStrv) opcode_list = g_strsplit(opcodes, " ", 0);
    g_auto(GStrv) mode_list = g_strsplit(modes, " ", 0);
    g_auto(GStrv) ending_list = g_strsplit(endings, " ", 0);
    for (char **opcode = opcode_list; *opcode; opcode++)
        for (char **mode = mode_list; *mode; mode++)
            for (char **ending = ending_list; *ending; ending++) {
                g_autofree char *text = g_strjoin(".", *opcode, *mode, *ending, NULL);
                check(device, text);
            }
}

TEST(directed_arithmetic_is_exact) {
    check_all("add sub mul fma div rcp sqrt", "rz rm rp", "f32 f64");
}

TEST(flushing_follows_the_unbounded_result) {
    check_all("mul fma div", "rn rm", "ftz.f32");
    check_all("cvt", "rn rp", "ftz.f32.f64");
}

TEST(half_arithmetic_rounds_once) {
    check_all("add mul fma", "rn", "f16 bf16");
}

TEST(conversions_round_once) {
    check_all("cvt", "rn rz rm rp", "f16.f32 f16.f64 bf16.f32 bf16.f64 bf16.s64 f16.u32");
    check_all("cvt", "rz rm rp", "f32.f64 f32.s32 f32.u64 f64.s64 f64.u64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directed_arithmetic_is_exact),
        cmocka_unit_test(flushing_follows_the_unbounded_result),
        cmocka_unit_test(half_arithmetic_rounds_once),
        cmocka_unit_test(conversions_round_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
