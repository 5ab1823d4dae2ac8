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
        {NULL, "\n\nbar.arrive 0, 64;",
         "PTX line 6: bar.arrive: the CPU device does not support this instruction"},
        {".func f() { bar.sync 0; }", "call f;",
         "line 2: bar.sync: the CPU device supports this only in a kernel's own body"},
        {NULL, "add.rz.f16 %h0, %h1, %h2;", "add.rz.f16: the CPU device does not support"},
        {NULL, "mov.u32 %r0, %smid;", "'%smid' is neither declared nor a special register"},
        {".shared .b32 s[20000];", "mov.u32 %r0, s;", "more than 48 KiB of shared memory"},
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
        {NULL, "shfl.sync.up.b32 %r0, %r1, 1, 0;", "too few operands"},
        {NULL, "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0}, [%r1];", "it gives 2 values"},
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

static void what_ptxas_refuses_is_refused(void **state) {
    static const Refusal refusals[] = {
        {NULL, "add.rn.ftz.f64 %d0, %d1, %d1;",
         "line 4: add.rn.ftz.f64 is not valid PTX: .ftz does not"},
        {NULL, "mul.rz.rp.f32 %r0, %r1, %r2;", "it cannot have both .rz and .rp"},
        {NULL, "cvt.f16.f32 %h0, %r1;", "it needs a rounding modifier"},
        {NULL, "cvt.rn.f32.f16 %r0, %h1;", "it is exact"},
        {NULL, "cvt.sat.s32.u16 %r0, %h1;", "every value fits"},
        {NULL, "min.abs.f32 %r0, %r1, %r2;", ".abs needs .xorsign"},
        {NULL, "shfl.up.b32 %r0, %r1, 1, 0;", "it needs .sync"},
        // ptxas refuses the whole file, whichever kernel is asked for.
        {".entry other() { .reg .b16 h; add.sat.bf16 h, h, h; }", "",
         "line 2: add.sat.bf16 is not valid"},
    };
    check(*state, refusals, G_N_ELEMENTS(refusals));
    static const struct {
        const char *header, *body, *message;
    } headers[] = {
        {".version 99.0 .target sm_90", "", ".version 99.0, which is unknown"},
        {".version 7.9 .target sm_80", "", ".version 7.9, which is unknown"},
        {".version 8.0 .target sm_91", "", "line 1: the target 'sm_91' is unknown"},
        {".version 7.0 .target sm_90", "", "sm_90 needs .version 7.8"},
        {".version 6.0 .target sm_70", "tanh.approx.f32 %r0, %r1;",
         "needs .target sm_75 and .version 7.0"},
        {".version 8.7 .target sm_120", "cvt.rn.f16x2.e2m3x2 %r0, %h1;", "needs .target sm_100a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        ptx_kernel_fails(*state, &(PtxKernel){.header = headers[i].header, .body = headers[i].body},
                         ERROR_INPUT, headers[i].message);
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
        cmocka_unit_test(what_ptxas_refuses_is_refused),
        cmocka_unit_test(a_launch_must_suit_the_kernel),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
