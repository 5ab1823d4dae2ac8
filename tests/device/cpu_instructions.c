// What single instructions and short chains compute, where no digest from a GPU covers them. The
// values are worked out from the PTX ISA.
#include "tests/support/ptx_kernel.h"

#define ALL UINT64_MAX
#define TOP (UINT64_C(1) << 63)

static void check(Device *device, const PtxExample *examples, size_t count) {
    ptx_examples_check(device, examples, count, true);
    ptx_examples_check(device, examples, count, false);
}

static void integer_arithmetic(void **state) {
    static const PtxExample examples[] = {
        {"add.sat.s32 %r0, %r1, %r2", {0x7fffffff, 5}, 0x7fffffff},
        {"sub.sat.s32 %r0, %r1, %r2", {0x80000002, 5}, 0x80000000},
        {"add.u16x2 %r0, %r1, %r2", {0x0001ffff, 0x00010001}, 0x00020000},
        {"mul.hi.u32 %r0, %r1, %r2", {ALL, ALL}, 0xfffffffe},
        {"mul.hi.s16 %h0, %h1, %h2", {0x8000, 4}, 0xfffe},
        {"mul.hi.u64 %d0, %d1, %d2", {ALL, ALL}, ALL - 1},
        {"mul.hi.s64 %d0, %d1, %d2", {TOP, TOP}, TOP / 2},
        {"mul.hi.s64 %d0, %d1, %d2", {ALL, 7}, ALL},
        {"mul.wide.s32 %d0, %r1, %r2", {ALL, 2}, ALL - 1},
        {"mad.wide.u16 %r0, %h1, %h2, %r3", {0xffff, 0xffff, 1}, 0xfffe0002},
        {"mad.hi.sat.s32 %r0, %r1, %r2, %r3", {1 << 30, 8, 0x7ffffffe}, 0x7fffffff},
        {"mul24.hi.u32 %r0, %r1, %r2", {ALL, 0x010000}, 0x00ffffff},
        {"mad24.lo.s32 %r0, %r1, %r2, %r3", {0xffffff, 3, 10}, 7},
        {"div.s32 %r0, %r1, %r2", {-7, 2}, 0xfffffffd},
        {"rem.s32 %r0, %r1, %r2", {-7, 2}, 0xffffffff},
        {"div.s64 %d0, %d1, %d2", {TOP, ALL}, TOP},
        {"rem.s64 %d0, %d1, %d2", {TOP, ALL}, 0},
        {"div.u32 %r0, %r1, %r2", {7, 0}, 0xffffffff},
        {"abs.s32 %r0, %r1", {0x80000000}, 0x80000000},
        {"neg.s16 %h0, %h1", {1}, 0xffff},
        {"min.u32 %r0, %r1, %r2", {ALL, 1}, 1},
        {"min.s32 %r0, %r1, %r2", {ALL, 1}, 0xffffffff},
        {"max.relu.s16x2 %r0, %r1, %r2", {0xfffe0003, 0xffff0002}, 3},
        {"sad.s32 %r0, %r1, %r2, %r3", {-3, 4, 100}, 107},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

static void carry_chains(void **state) {
    static const PtxExample examples[] = {
        {"add.cc.u32 %r4, %r1, %r2; addc.u32 %r0, 0, 0", {ALL, 1}, 1},
        {"add.cc.u32 %r4, %r1, %r2; addc.u32 %r0, 0, 0", {ALL, 0}, 0},
        {"add.cc.u64 %d4, %d1, 1; addc.cc.u64 %d4, %d2, 0; addc.u64 %d0, %d3, 0", {ALL, ALL, 5}, 6},
        {"add.cc.u32 %r4, %r1, 1; add.u32 %r4, 1, 1; addc.u32 %r0, 7, 0", {ALL}, 8},
        {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, 9, 0", {1, 2}, 8},
        {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, 9, 0", {2, 2}, 9},
        {"sub.cc.u64 %d4, %d1, 1; subc.cc.u64 %d4, %d2, 0; subc.u64 %d0, %d3, 0", {0, 0, 5}, 4},
        {"mad.lo.cc.u32 %r4, %r1, %r2, %r3; madc.hi.u32 %r5, %r1, %r2, 0; mov.b64 %d0, {%r4, %r5}",
         {ALL, ALL, ALL},
         0xffffffff00000000},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

static void bits_and_fields(void **state) {
    static const PtxExample examples[] = {
        {"shl.b32 %r0, %r1, %r2", {1, 32}, 0},
        {"shl.b16 %h0, %h1, %r2", {1, 0x10001}, 0},
        {"shr.u64 %d0, %d1, %r2", {ALL, 64}, 0},
        {"shr.s32 %r0, %r1, %r2", {0x80000000, 99}, 0xffffffff},
        {"shf.l.wrap.b32 %r0, %r1, %r2, %r3", {0xa0000000, 1, 36}, 0x1a},
        {"shf.r.clamp.b32 %r0, %r1, %r2, %r3", {1, 2, 36}, 2},
        {"bfe.u32 %r0, %r1, %r2, %r3", {0xabcd, 4, 8}, 0xbc},
        {"bfe.s32 %r0, %r1, %r2, %r3", {0xabcd, 4, 8}, 0xffffffbc},
        {"bfe.s32 %r0, %r1, %r2, %r3", {ALL, 4, 0}, 0},
        {"bfe.s64 %d0, %d1, %r2, %r3", {TOP, 62, 9}, ALL - 1},
        {"bfi.b32 %r0, %r1, %r2, %r3, 8", {0x123, 0x0fffffff, 28}, 0x3fffffff},
        {"szext.clamp.s32 %r0, %r1, %r2", {0x18, 4}, 0xfffffff8},
        {"szext.wrap.u32 %r0, %r1, %r2", {0xff, 36}, 0xf},
        {"bmsk.clamp.b32 %r0, %r1, %r2", {4, 40}, 0xfffffff0},
        {"clz.b64 %r0, %d1", {0}, 64},
        {"popc.b64 %r0, %d1", {ALL - 1}, 63},
        {"brev.b32 %r0, %r1", {6}, 0x60000000},
        {"bfind.u32 %r0, %r1", {0}, 0xffffffff},
        {"bfind.s64 %r0, %d1", {-9}, 3},
        {"bfind.shiftamt.u32 %r0, %r1", {0x10}, 27},
        {"lop3.b32 %r0, %r1, %r2, %r3, 0x1a", {0xf0, 0xcc, 0xaa}, 0x1a},
        {"cnot.b32 %r0, %r1", {0}, 1},
        {"prmt.b32 %r0, %r1, %r2, %r3", {0x33221100, 0x87665544, 0xf741}, 0xff874411},
        {"prmt.b32.b4e %r0, %r1, %r2, %r3", {0x33221100, 0x77665544, 1}, 0x66770011},
        {"mov.b64 %d0, {%h1, %h2, %h3, %h1}", {1, 2, 3}, 0x0001000300020001},
        {"mov.b64 {_, %r0}, %d1", {0x1234567800000000}, 0x12345678},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

static void integer_conversions(void **state) {
    static const PtxExample examples[] = {
        {"cvt.u64.s16 %d0, %h1", {0x8000}, ALL << 15},
        {"cvt.s32.s8 %r0, %r1", {0x180}, 0xffffff80},
        {"cvt.s8.u32 %r0, %r1", {0x180}, 0xffffff80},
        {"cvt.sat.s8.s32 %r0, %r1", {-500}, 0xffffff80},
        {"cvt.sat.u8.s32 %r0, %r1", {-500}, 0},
        {"cvt.sat.u16.s64 %h0, %d1", {70000}, 0xffff},
        {"cvt.sat.s32.u32 %r0, %r1", {ALL}, 0x7fffffff},
        {"cvt.rni.u8.f32 %r0, %r1", {0x43960000}, 255},        // 300
        {"cvt.rmi.s8.f32 %r0, %r1", {0xbfc00000}, 0xfffffffe}, // -1.5
        {"cvt.rn.f32.s8 %r0, %r1", {0xff}, 0xbf800000},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

enum { ONE = 0x3f800000, TWO = 0x40000000, NAN_32 = 0x7fc00000, HALF_ULP = 0x33800000 };

static void comparisons_and_selections(void **state) {
    static const PtxExample examples[] = {
        {"setp.lo.u32 %p0, %r1, %r2", {1, ALL}, 1},
        {"setp.lt.s32 %p0, %r1, %r2", {1, ALL}, 0},
        {"setp.ne.f32 %p0, %r1, %r2", {NAN_32, ONE}, 0},
        {"setp.geu.f32 %p0, %r1, %r2", {NAN_32, ONE}, 1},
        {"setp.gt.f32 %p0, %r1, %r2", {1, 0}, 1},
        {"setp.gt.ftz.f32 %p0, %r1, %r2", {1, 0}, 0},
        {"setp.eq.f16 %p0, %h1, %h2", {0x8000, 0}, 1},
        {"setp.eq.u32 %p1|%p0, %r1, %r2", {1, 2}, 1},
        {"setp.eq.u32 %p1, %r1, 1; setp.eq.or.u32 %p0, %r1, %r2, !%p1", {1, 2}, 0},
        {"setp.lt.f16x2 %p1|%p0, %r1, %r2", {0x3c004000, 0x40003c00}, 1},
        {"set.lt.f32.s32 %r0, %r1, %r2", {ALL, 0}, ONE},
        {"set.lt.u32.f32 %r0, %r1, %r2", {ONE, TWO}, 0xffffffff},
        {"set.lt.bf16x2.bf16x2 %r0, %r1, %r2", {0x3f804000, 0x40003f80}, 0x3f800000},
        {"slct.u32.f32 %r0, %r1, %r2, %r3", {1, 2, 0x80000000}, 1},
        {"slct.u32.f32 %r0, %r1, %r2, %r3", {1, 2, NAN_32}, 2},
        {"slct.u64.s32 %d0, %d1, %d2, %r3", {1, 2, ALL}, 2},
        {"testp.subnormal.f64 %p0, %d1", {TOP | 1}, 1},
        {"testp.normal.f32 %p0, %r1", {0}, 1},
        {"testp.finite.f32 %p0, %r1", {0xff800000}, 0},
        {"testp.notanumber.f32 %p0, %r1", {0xff800001}, 1},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

static void pairs_and_combined_modifiers(void **state) {
    static const PtxExample examples[] = {
        {"add.f16x2 %r0, %r1, %r2", {0x3c004000, 0x3c003c00}, 0x40004200},
        {"fma.rn.relu.bf16x2 %r0, %r1, %r2, %r3", {0x4000c000, 0x40004000, 0x3f803f80}, 0x40a00000},
        {"neg.f16x2 %r0, %r1", {0x3c00bc00}, 0xbc003c00},
        {"ex2.approx.f16x2 %r0, %r1", {0x4000bc00}, 0x44003800},
        {"cvt.rn.f16x2.f32 %r0, %r1, %r2", {ONE, TWO}, 0x3c004000},
        {"cvt.rz.relu.bf16x2.f32 %r0, %r1, %r2", {0x3f80ffff, 0xbf800000}, 0x3f800000},
        {"add.rp.f32x2 %d0, %d1, %d2",
         {0xbf8000003f800000, 0x0000000100000001},
         0xbf7fffff3f800001},
        {"mad.rp.f32 %r0, %r1, %r2, %r3", {ONE, ONE, HALF_ULP}, ONE + 1},
        {"add.rm.sat.f32 %r0, %r1, %r2", {ONE, 0x80000001}, ONE - 1},
        {"add.rm.ftz.sat.f32 %r0, %r1, %r2", {ONE, 0x80000001}, ONE},
        {"max.xorsign.abs.f32 %r0, %r1, %r2", {0xbf800000, TWO}, 0xc0000000},
        {"min.f32 %r0, %r1, %r2, %r3", {TWO, NAN_32, ONE}, ONE},
        {"add.f32 %r0, %r1, 1.5", {ONE}, 0x40200000},
        {"add.f64 %d0, %d1, 0fBF800000", {0}, 0xbff0000000000000},
        {"fma.rn.f32.bf16 %r0, %h1, %h2, %r3", {0x4000, 0x4040, ONE}, 0x40e00000},
        {"sub.rm.f32.f16 %r0, %h1, %r2", {0x3c00, 1}, ONE - 1},
        // A GPU's NaN is positive, whatever the host's is.
        {"sub.f32 %r4, %r1, %r1; copysign.f32 %r0, %r4, %r2", {0x7f800000, ONE}, ONE},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

// The values for fp6, fp4 and e8m0 follow the host code in CUDA's headers.
static void narrow_formats(void **state) {
    static const PtxExample examples[] = {
        {"cvt.rn.satfinite.e4m3x2.f32 %h0, %r1, %r2", {0x3f880001, 0xff800000}, 0x39fe},
        {"cvt.rn.satfinite.relu.e5m2x2.f16x2 %h0, %r1", {0xbc003c80}, 0x003c},
        {"cvt.rn.f16x2.e4m3x2 %r0, %h1", {0xff81}, 0x7fff9800},
        {"cvt.rn.f16x2.e5m2x2 %r0, %h1", {0xfc7d}, 0xfc007fff},
        {"cvt.rn.satfinite.e3m2x2.f32 %h0, %r1, %r2", {0xffc00000, 0xbdc00000}, 0x1f22},
        {"cvt.rn.satfinite.e2m3x2.f32 %h0, %r1, %r2", {0x41000000, 0x3f880000}, 0x1f08},
        {"cvt.rn.f16x2.e3m2x2 %r0, %h1", {0x3f01}, 0xcf002c00},
        {"cvt.rn.relu.f16x2.e2m3x2 %r0, %h1", {0x3f07}, 0x00003b00},
        {"{ .reg .b8 c; cvt.rn.satfinite.e2m1x2.f32 c, %r1, %r2; mov.b16 %h0, {c, 0}; }",
         {0xc0a00000, 0x3f400000},
         0xe2},
        {"{ .reg .b8 c, d; mov.b16 {c, d}, %h1; cvt.rn.f16x2.e2m1x2 %r0, c; }", {0xf1}, 0xc6003800},
        {"cvt.rp.ue8m0x2.f32 %h0, %r1, %r2", {0x7f000001, 0x00400000}, 0xff00},
        {"cvt.rp.satfinite.ue8m0x2.f32 %h0, %r1, %r2", {0x7f800000, 0xbf800001}, 0xfe80},
        {"cvt.rz.satfinite.ue8m0x2.bf16x2 %h0, %r1", {0x7fc03fff}, 0xff7f},
        {"cvt.rn.bf16x2.ue8m0x2 %r0, %h1", {0xff00}, 0x7fff0040},
        {"cvt.rna.tf32.f32 %r0, %r1", {0xbf801000}, 0xbf802000},
        {"cvt.rn.tf32.f32 %r0, %r1", {0xbf801000}, 0xbf800000},
        {"cvt.rn.satfinite.tf32.f32 %r0, %r1", {0xff7fffff}, 0xff7fe000},
    };
    check(*state, examples, G_N_ELEMENTS(examples));
}

static void the_oldest_processor_computes_the_same(void **state G_GNUC_UNUSED) {
    g_autoptr(GError) error = NULL;
    g_setenv("ULPBENCH_CPU", "oldest", true);
    assert_null(device_open("cpu", &(DeviceOptions){0}, &error));
    assert_contains(error->message, "ULPBENCH_CPU must be");
    g_setenv("ULPBENCH_CPU", "generic", true);
    g_autoptr(Device) device = device_open("cpu", &(DeviceOptions){0}, NULL);
    g_unsetenv("ULPBENCH_CPU");
    assert_contains(device->info.description, "generic");
    integer_conversions(&(void *){device});
    pairs_and_combined_modifiers(&(void *){device});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_arithmetic),
        cmocka_unit_test(carry_chains),
        cmocka_unit_test(bits_and_fields),
        cmocka_unit_test(integer_conversions),
        cmocka_unit_test(comparisons_and_selections),
        cmocka_unit_test(pairs_and_combined_modifiers),
        cmocka_unit_test(narrow_formats),
        cmocka_unit_test(the_oldest_processor_computes_the_same),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
