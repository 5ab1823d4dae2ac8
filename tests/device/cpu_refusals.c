// PTX that is malformed, or beyond the CPU device, is refused with its line.
#include "tests/support/ptx_kernel.h"

typedef struct Refusal {
    const char *declarations, *body, *message;
} Refusal;

static void check(Device *device, const Refusal *refusals, size_t count) {
    for (const Refusal *at = refusals; at < refusals + count; at++)
        ptx_kernel_fails(device, &(PtxKernel){.declarations = at->declarations, .body = at->body},
                         ERROR_INPUT, at->message);
}

static void what_is_unsupported_is_named(void **state) {
    static const Refusal refusals[] = {
        {NULL, "\n\nbar.sync 0;",
         "PTX line 6: bar.sync: the CPU device does not support this instruction"},
        {NULL, "shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;", "line 4: shfl.sync.bfly.b32: the CPU"},
        {NULL, "cvt.rn.satfinite.e4m3x2.f32 %h0, %r0, %r1;",
         "cvt.rn.satfinite.e4m3x2.f32: the CPU"},
        {NULL, "add.rz.f16 %h0, %h1, %h2;", "add.rz.f16: the CPU device does not support"},
        {NULL, "mov.u32 %r0, %smid;", "'%smid' is neither declared nor a special register"},
        {".shared .b32 s;", "mov.u32 %r0, s;", "'s', which is in shared memory"},
        {".global .b32 a; .global .u64 p = generic(a);", "ld.global.u64 %d0, [p];",
         "'p', which starts out holding addresses"},
        {".extern .func f();", "call f;", "line 4: call: 'f' is not defined"},
        {".func f() { call f; }", "call f;", "line 2: 'f' is recursive"},
        {NULL, ".local .b8 big[600000];", "more than 512 KiB of local memory"},
        {".global .b8 big[65536][65536];", "", "line 2: the variables take more than 256 MiB"},
    };
    check(*state, refusals, G_N_ELEMENTS(refusals));
}

static void what_is_malformed_is_explained(void **state) {
    static const Refusal refusals[] = {
        {NULL, "add.u32 %r0, %r1;", "line 4: add.u32: too few operands"},
        {NULL, "neg.s32 %r0, %r1, %r2;", "too many operands"},
        {NULL, "add.u32 %r0, %d1, 1;", "'%d1' is not a value of type .u32"},
        {NULL, "add.u32 %r8, %r1, 1;", "'%r8' is not a declared register of 32 bits"},
        {NULL, "fma.f32 %r0, %r1, %r2, %r3;", "it needs a rounding modifier"},
        {NULL, "ld.v2.b32 %r0, [%own];", "it moves 2 values"},
        {NULL, "@%r0 ret;", "'%r0' is not a predicate register"},
        {NULL, "bra nowhere;", "line 4: 'nowhere' is not declared"},
        {NULL, "a: a: ret;", "'a' is declared twice"},
        {NULL, "mov.b32 %r0, 1\nret;", "line 5: expected ';', not 'ret'"},
        {NULL, "mov.b32 %r0, 0f3F80;", "expected a number, not '0f3F80'"},
        {NULL, "/* ret;", "line 4: a comment is never closed"},
        {NULL, "ret\xc2\xa0;", "the byte 0xc2 has no place in PTX"},
        {NULL, "{", "expected '}', but the text ends"},
    };
    check(*state, refusals, G_N_ELEMENTS(refusals));
}

static void a_launch_must_suit_the_kernel(void **state) {
    ptx_kernel_fails(*state, &(PtxKernel){.body = "", .block = 1025}, ERROR_INPUT,
                     "a block takes 1 to 1024");
    g_autoptr(GError) error = NULL;
    Module *module = device_load(*state,
                                 "\xef\xbb\xbf.version 7.0\r\n.target sm_80\r\n.address_size 64\r\n"
                                 ".entry a() .reqntid 64 {\r\n}\r\n.entry b() {}\r\n",
                                 &error);
    assert_succeeds(module, error);
    assert_null(device_kernel(*state, module, "c", &error));
    assert_contains(error->message, "no kernel 'c'; it has: a, b");
    g_clear_error(&error);
    Launch launch = {.kernel = device_kernel(*state, module, "a", NULL), .groups = 1, .block = 32};
    assert_false(device_launch(*state, &launch, &error));
    assert_contains(error->message, "needs blocks of 64 threads, not 32");
    device_unload(*state, module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_unsupported_is_named),
        cmocka_unit_test(what_is_malformed_is_explained),
        cmocka_unit_test(a_launch_must_suit_the_kernel),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
