// The liberties that ptxas takes, one by one. With PTX_DEVICE=cuda a GPU confirms the values.
#include "tests/support/ptx_kernel.h"

// The square of ABOVE_ONE is SQUARE + 2^-46, so their difference tells whether it was rounded.
enum {
    ONE = 0x3f800000,
    ABOVE_ONE = ONE + 1,
    SQUARE = ONE + 2,
    FUSED = 0x28800000,
    THREE = 0x40400000,
    LARGEST = 0x7f7fffff,
    INFINITE = 0x7f800000,
    QUIET_NAN = 0x7fc00000,
};

#define SQUARING {ABOVE_ONE, SQUARE}
#define PRODUCT "mul.f32 %r4, %r1, %r1; "
#define DIFFERENCE "sub.f32 %r0, %r4, %r2"
#define BRANCH(label)                                                                              \
    "setp.ne.u32 %p1, %i, 0; @%p1 bra " label "; st.global.b32 [%memory + 2040], %i; " label ": "

static void products_are_fused_with_sums(void **state) {
    static const PtxExample examples[] = {
        {PRODUCT DIFFERENCE, SQUARING, FUSED},
        {PRODUCT "neg.f32 %r5, %r4; add.f32 %r0, %r2, %r5", SQUARING, 0x80000000 | FUSED},
        {PRODUCT "mov.b32 %r1, 0; mul.f32 %r4, %r4, 0f3F800000; " DIFFERENCE, SQUARING, FUSED},
        // Through the abs of a square, unless that is subtracted.
        {PRODUCT "abs.f32 %r5, %r4; sub.f32 %r0, %r5, %r2", SQUARING, FUSED},
        {PRODUCT "abs.f32 %r5, %r4; sub.f32 %r0, %r2, %r5", SQUARING, 0},
        {PRODUCT "sub.rn.f32 %r0, %r4, %r2", SQUARING, 0},
        {"mul.rn.f32 %r4, %r1, %r1; " DIFFERENCE, SQUARING, 0},
        {"mul.ftz.f32 %r4, %r1, %r1; " DIFFERENCE, SQUARING, 0},
        // Only if nothing else needs the product.
        {PRODUCT "st.global.b32 [%memory + 2032], %r4; " DIFFERENCE, SQUARING, 0},
        {PRODUCT DIFFERENCE "; sub.f32 %r5, %r4, %r3; add.f32 %r0, %r0, %r5",
         {ABOVE_ONE, SQUARE, SQUARE},
         FUSED + (1 << 23)},
        // Of two products the first, unless it has more users.
        {PRODUCT "mul.f32 %r5, %r2, %r3; sub.f32 %r0, %r4, %r5", {ABOVE_ONE, SQUARE, ONE}, FUSED},
        {PRODUCT "mul.f32 %r5, %r2, %r3; sub.f32 %r0, %r5, %r4", {ABOVE_ONE, SQUARE, ONE}, 0},
        {PRODUCT "mul.f32 %r5, %r2, %r3; sub.f32 %r6, %r4, %r5; sub.f32 %r0, %r4, %r2; add.f32 "
                 "%r0, %r0, %r6",
         {ABOVE_ONE, SQUARE, ONE},
         0},
        // In pairs, a sum that comes before such a choice is fused all the same.
        {"mul.f16x2 %r4, %r1, %r1; sub.f16x2 %r0, %r4, %r2; mul.f16x2 %r5, %r2, %r3; sub.f16x2 "
         "%r6, %r5, %r4; st.global.b32 [%memory + 2016], %r6",
         {0x3c01, 0x3c02},
         0x0010},
        // A flush hands its product on to a sum, even if it has other users.
        {"mul.ftz.f32 %r4, %r1, %r1; neg.ftz.f32 %r5, %r4; st.global.b32 [%memory + 2024], %r5; "
         "add.ftz.f32 %r0, %r5, %r2",
         SQUARING, 0x80000000 | FUSED},
        {"mul.bf16x2 %r4, %r1, %r1; neg.bf16x2 %r5, %r4; add.bf16x2 %r0, %r5, %r2",
         {0x3f81, 0x3f82},
         0},
        // Past a branch, even one inside div.rn, only if a factor is a constant.
        {PRODUCT BRANCH("a") DIFFERENCE, SQUARING, 0},
        {PRODUCT "div.rn.f32 %r2, %r2, %r3; " DIFFERENCE, {ABOVE_ONE, SQUARE, ONE}, 0},
        {"mul.f32 %r4, %r1, 0f3F800001; " BRANCH("b") DIFFERENCE, SQUARING, FUSED},
        {"mul.f64 %d4, %d1, %d1; sub.f64 %d0, %d4, %d2",
         {0x3ff0000000000001, 0x3ff0000000000002},
         0x3970000000000000},
        {"mul.f16 %h3, %h1, %h1; sub.f16 %h0, %h3, %h2", {0x3c01, 0x3c02}, 0x0010},
        // 2x - x is x, and a product is scaled before it is rounded.
        {"mul.f32 %r4, %r1, 0f40000000; sub.f32 %r0, %r4, %r1", {INFINITE}, INFINITE},
        {"mul.f32 %r4, %r1, %r2; mul.f32 %r0, %r4, 0f3F000000", {LARGEST, 0x40000000}, LARGEST},
        {"mul.f32 %r4, %r1, %r2; mul.f32 %r0, %r4, 0fBF000000", {LARGEST, 0x40000000}, 0xff800000},
    };
    ptx_examples_check(*state, examples, G_N_ELEMENTS(examples), false);
}

static void divisions_are_products_with_reciprocals(void **state) {
    static const PtxExample examples[] = {
        {"div.full.f32 %r0, %r1, 0f437F0000", {0x437f0000}, ONE},
        {"div.full.f32 %r0, %r1, %r2", {0x437f0000, 0x437f0000}, ONE - 1},
        {"mov.f32 %r4, 0f437F0000; div.approx.ftz.f32 %r0, %r1, %r4", {0x437f0000}, ONE},
        {"div.full.f32 %r4, %r1, %r2; sub.f32 %r0, %r4, 0f3F800000", {THREE, THREE}, 0x33000000},
        {"div.full.f32 %r4, %r1, %r2; sub.rn.f32 %r0, %r4, 0f3F800000", {THREE, THREE}, 0},
        {"rcp.approx.ftz.f32 %r4, %r1; rcp.approx.ftz.f32 %r0, %r4", {LARGEST}, LARGEST},
        {"rcp.approx.ftz.f32 %r4, %r1; rsqrt.approx.ftz.f32 %r4, %r4; rcp.approx.ftz.f32 %r0, %r4",
         {0x7f000000},
         0x1fb504f2},
        // 1 / 2^x is 2^-x, although 2^-127 would be flushed.
        {"ex2.approx.ftz.f32 %r4, %r1; rcp.approx.ftz.f32 %r0, %r4", {0xc2fe0000}, 0x7f000000},
    };
    ptx_examples_check(*state, examples, G_N_ELEMENTS(examples), false);
}

static void approximations_of_constants_are_correctly_rounded(void **state) {
    static const PtxExample examples[] = {
        {"sin.approx.f32 %r0, 0f40533333", {0}, 0xbe218813},
        {"lg2.approx.ftz.f32 %r0, 0f40533333", {0}, 0x3fdc79c4},
        {"mov.f32 %r4, 0f40533333; add.f32 %r4, %r4, 0f3F800000; ex2.approx.ftz.f32 %r0, %r4",
         {0},
         0x419d9625},
        {"rcp.approx.f32 %r0, 0f7E967699", {0}, 0x006ce3ee},
    };
    ptx_examples_check(*state, examples, G_N_ELEMENTS(examples), false);
}

static void nans_and_subnormals_fare_as_on_a_gpu(void **state) {
    static const PtxExample examples[] = {
        {"neg.f32 %r4, %r1; copysign.f32 %r0, %r4, %r2", {QUIET_NAN, ONE}, ONE},
        {"abs.f32 %r0, %r1", {0xffc00001}, 0x7fffffff},
        {"neg.f16 %h0, %h1", {0x7e01}, 0x7fff},
        {"neg.f64 %d0, %d1", {0x7ff0000000000001}, 0x7ff8000000000001},
        {"abs.f64 %d0, %d1", {0xfff8000000000001}, 0xfff8000000000001},
        {"mul.f32 %r0, %r1, 0f3F800000", {0xffc00001}, 0xffc00001},
        {"cvt.f32.bf16 %r0, %h1", {0xffc1}, 0xffc10000},
        {"cvt.rn.f32.f64 %r0, %d1", {0xfff8000000000000}, 0xffc00000},
        {"cvt.f64.f16 %d4, %h1; copysign.f64 %d0, %d4, %d2", {0xfe00, 1}, 0x8000000000000001},
        {"min.f32 %r4, %r1, 0f3F800000; max.f32 %r0, %r4, 0f00000000", {QUIET_NAN}, 0},
        {"min.f64 %d4, %d1, 1.0; max.f64 %d0, %d4, 0.0", {0x7ff8000000000000}, 0},
        {"setp.gt.ftz.f32 %p1, %r1, 0f00000000; selp.f32 %r0, %r1, 0f00000000, %p1", {1}, 1},
    };
    ptx_examples_check(*state, examples, G_N_ELEMENTS(examples), false);
}

// The body has f32 registers x, y and t, and f64 registers u and v, all loaded, and stores t and u.
static void check_note(Device *device, const char *body, const char *part) {
    g_autofree char *text = g_strdup_printf(
        ".version 8.0 .target sm_90 .address_size 64 .entry k(.param .u64 at) {"
        " .reg .b64 a, u, v; .reg .b32 x, y, t, r; .reg .pred p; ld.param.u64 a, [at];"
        " ld.v2.b32 {x, y}, [a]; ld.b32 t, [a + 8]; ld.v2.b64 {u, v}, [a + 16];\n"
        "%s; st.b32 [a], t; st.b64 [a + 8], u; st.b32 [a + 16], x; }",
        body);
    g_autoptr(GError) error = NULL;
    Module *module = device_load(device, text, &error);
    Kernel *kernel = module ? device_kernel(device, module, "k", &error) : NULL;
    assert_succeeds(kernel, error);
    const char *note = device_kernel_note(device, kernel);
    require(part ? note && strstr(note, part) : !note, "%s has the note: %s", body,
            note ? note : "none");
    device_unload(device, module);
}

static void what_the_model_cannot_know_gets_a_note(void **state) {
    if (((Device *)*state)->info.is_cuda)
        skip();
    check_note(*state, "mul.f32 t, x, y; add.f32 t, t, x", NULL);
    check_note(*state, "l: add.f32 x, t, x; mul.f32 t, x, y; setp.lt.f32 p, x, y; @p bra l",
               "mul.f32 on PTX line 2 may be fused with a sum in a loop's next round");
    check_note(*state, "neg.f64 u, u; copysign.f64 u, u, v", NULL);
    check_note(*state, "add.f64 u, u, v; copysign.f64 u, u, v", "either of two NaNs");
    check_note(*state, "shl.b32 r, 129, 23; ex2.approx.f32 t, r",
               "a constant that ptxas works out");
    check_note(*state,
               "setp.eq.b32 p, t, 0; @p bra l; setp.lt.ftz.f32 p, x, y; @p add.f32 t, t, x; l: "
               "neg.f32 x, x",
               "may not flush");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_fused_with_sums),
        cmocka_unit_test(divisions_are_products_with_reciprocals),
        cmocka_unit_test(approximations_of_constants_are_correctly_rounded),
        cmocka_unit_test(nans_and_subnormals_fare_as_on_a_gpu),
        cmocka_unit_test(what_the_model_cannot_know_gets_a_note),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
