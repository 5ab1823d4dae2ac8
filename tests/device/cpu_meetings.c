// Shared memory, and threads that wait for each other. An H200 gave the same results.
#include "tests/support/ptx_kernel.h"

enum { BLOCK = 96, GROUPS = 2 };

#define TABLE ".shared .align 16 .b32 table[256];"
// Leaves the thread's number in its block in %r7, and the address of its word of `table` in %r6.
#define PLACE "mov.u32 %r7, %tid.x; mov.u32 %r6, table; mad.lo.u32 %r6, %r7, 4, %r6;\n"

typedef uint32_t Expectation(uint32_t thread);

// The body leaves its result in %r0.
static void check(Device *device, const char *body, Expectation *expect) {
    g_autofree char *whole = g_strconcat(PLACE, body, "; st.global.b32 [%own], %r0;", NULL);
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(
        device,
        &(PtxKernel){.declarations = TABLE, .body = whole, .groups = GROUPS, .block = BLOCK},
        words);
    for (uint32_t i = 0; i < GROUPS * BLOCK; i++)
        require((uint32_t)words[i] == expect(i), "thread %u has %#x, not %#x: %s", i,
                (uint32_t)words[i], expect(i), body);
}

static uint32_t mirrored(uint32_t i) {
    return i / BLOCK * BLOCK + BLOCK - 1 - i % BLOCK;
}

static uint32_t sum_up_to(uint32_t i) {
    return i % BLOCK * (i % BLOCK + 1) / 2;
}

static uint32_t third_of_block(uint32_t i G_GNUC_UNUSED) {
    return BLOCK / 3;
}

static uint32_t last_of_first_warp_or_unchanged(uint32_t i) {
    return i % BLOCK < 40 ? i / BLOCK * BLOCK + 31 : 2 * i;
}

static void barriers_order_shared_memory(void **state) {
    check(*state,
          "st.shared.b32 [%r6], %i; bar.sync 0; mov.u32 %r1, table; mad.lo.s32 %r1, %r7, -4, %r1;"
          "ld.shared.b32 %r0, [%r1 + 380]",
          mirrored);
    // A barrier in a loop, with guarded work between, and registers of each width alive across it.
    check(*state,
          "cvt.u64.u32 %d0, %r7; cvt.u16.u32 %h0, 1;"
          "round: st.shared.b32 [%r6], %d0; barrier.sync.aligned 0; cvt.u32.u16 %r1, %h0;"
          "setp.ge.u32 %p0, %r7, %r1; mad.lo.s32 %r2, %r1, -4, %r6; mov.b32 %r3, 0;"
          "@%p0 ld.shared.b32 %r3, [%r2]; bar.sync 0; @%p0 mad.wide.u32 %d0, %r3, 1, %d0;"
          "shl.b16 %h0, %h0, 1; setp.lt.u16 %p1, %h0, 96; @%p1 bra round; cvt.u32.u64 %r0, %d0",
          sum_up_to);
    check(*state, "rem.u32 %r1, %i, 3; setp.eq.u32 %p0, %r1, 0; bar.red.popc.u32 %r0, 1, %p0",
          third_of_block);
    check(*state,
          "st.shared.b32 [%r6], 0; bar.sync 0; mov.u32 %r1, table; rem.u32 %r2, %i, 3; mad.lo.u32 "
          "%r1, %r2, 4, %r1;"
          "red.shared.add.u32 [%r1], 1; bar.sync 2, 96; ld.shared.b32 %r0, [%r1]",
          third_of_block);
    // Threads that have ended are not waited for. The address is generic, and the same in all
    // threads.
    check(*state,
          "setp.ge.u32 %p0, %r7, 40; @%p0 ret; st.shared.b32 [%r6], %i; bar.sync 0;"
          "cvta.shared.u64 %d0, table; ld.b32 %r0, [%d0 + 124]",
          last_of_first_warp_or_unchanged);
}

static uint32_t across_halves(uint32_t i) {
    return i ^ 17;
}

static uint32_t three_down_in_eights(uint32_t i) {
    return i % 8 < 5 ? i + 3 : 0;
}

static uint32_t twenty_up(uint32_t i) {
    return i % 32 >= 20 ? i - 20 : i;
}

static uint32_t last_of_same_parity(uint32_t i) {
    return i | 30;
}

static uint32_t odd_lanes_below(uint32_t i) {
    return 0xaaaaaaaa & ((UINT32_C(1) << i % 32) - 1);
}

static uint32_t sum_of_warp(uint32_t i) {
    return i / 32 * 32 * 32 + 31 * 32 / 2;
}

static uint32_t votes_on_below_40(uint32_t i) {
    return i < 32 ? 7 : i < 64 ? 2 : 4;
}

static void warps_have_32_threads(void **state) {
    check(*state, "shfl.sync.bfly.b32 %r0, %i, 17, 31, -1", across_halves);
    check(*state, "shfl.sync.down.b32 %r0|%p0, %i, 3, 0x181f, -1; selp.b32 %r0, %r0, 0, %p0",
          three_down_in_eights);
    check(*state, "shfl.sync.up.b32 %r0, %i, 20, 0, -1", twenty_up);
    check(*state,
          "and.b32 %r1, %i, 1; setp.eq.u32 %p0, %r1, 0; @%p0 shfl.sync.idx.b32 %r0, %i, 30, 31, "
          "0x55555555;"
          "@!%p0 shfl.sync.idx.b32 %r0, %i, 31, 31, 0xaaaaaaaa; bar.warp.sync -1",
          last_of_same_parity);
    check(*state,
          "and.b32 %r1, %i, 1; setp.eq.u32 %p0, %r1, 0; activemask.b32 %r2;"
          "vote.sync.ballot.b32 %r0, !%p0, %r2; mov.u32 %r1, %lanemask_lt; and.b32 %r0, %r0, %r1",
          odd_lanes_below);
    check(*state, "redux.sync.add.u32 %r0, %i, -1", sum_of_warp);
    check(
        *state,
        "setp.lt.u32 %p0, %i, 40; vote.sync.all.pred %p1, %p0, -1; vote.sync.any.pred %p2, %p0, -1;"
        "vote.sync.uni.pred %p3, %p0, -1; selp.b32 %r0, 1, 0, %p1; @%p2 or.b32 %r0, %r0, 2; @%p3 "
        "or.b32 %r0, %r0, 4",
        votes_on_below_40);
}

// Each warp has a matrix of 8 by 8 of its own, whose element k starts as 64 * warp + k.
#define ROWS                                                                                       \
    "mad.lo.u32 %r1, %r7, 0x20002, 0x10000; and.b32 %r2, %r7, 7; shl.b32 %r2, %r2, 4;"             \
    "and.b32 %r3, %r7, 96; mad.lo.u32 %r2, %r3, 4, %r2; mov.u32 %r3, table; add.u32 %r2, %r2, "    \
    "%r3;"

static uint32_t in_order(uint32_t i) {
    return i % BLOCK * 0x20002 + 0x10000;
}

static uint32_t transposed(uint32_t i) {
    uint32_t first = i % BLOCK / 32 * 64 + i % 4 * 16 + i % 32 / 4;
    return (first + 8) << 16 | first;
}

static void matrices_move_between_registers_and_shared_memory(void **state) {
    check(*state,
          ROWS "st.shared.b32 [%r6], %r1; bar.sync 0;"
               "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r3, %r4, %r5, %r0}, [%r2]",
          in_order);
    check(*state,
          ROWS "st.shared.b32 [%r6], %r1; bar.sync 0;"
               "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r0}, [%r2]",
          transposed);
    check(*state,
          ROWS "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r2], {%r1}; bar.sync 0;"
               "ld.shared.b32 %r0, [%r6]",
          transposed);
}

static void the_launch_sizes_an_extern_array(void **state) {
    PtxKernel kernel = {
        .declarations = ".shared .b32 fixed; .extern .shared .align 16 .b8 table[];",
        .body = PLACE "st.shared.b32 [fixed], 7; st.shared.b32 [%r6], %i; griddepcontrol.wait;"
                      "bar.sync 0; ld.shared.b32 %r0, [fixed]; ld.shared.b32 %r1, [table + 276];"
                      "st.global.v2.b32 [%own], {%r0, %r1};",
        .shared_bytes = 4 * PTX_THREADS};
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(*state, &kernel, words);
    assert_int_equal(words[3], (uint64_t)69 << 32 | 7);
    kernel.shared_bytes -= 4;
    if (!((Device *)*state)->info.is_cuda)
        ptx_kernel_fails(*state, &kernel, ERROR_ENVIRONMENT,
                         "thread 69: st.shared.b32 on PTX line 5 is out of bounds");
}

static void a_wait_that_cannot_end_is_an_error(void **state) {
    if (((Device *)*state)->info.is_cuda)
        skip();
    static const struct {
        const char *body, *message;
    } cases[] = {
        {"setp.lt.u32 %p0, %i, 32; @%p0 bar.sync 0; @!%p0 bar.sync 1;",
         "thread 0: bar.sync on PTX line 4 waits for threads that will never come"},
        {"bar.sync 0, 128;", "will never come"},
        {"setp.lt.u32 %p0, %i, 5; @%p0 bar.warp.sync -1; bar.sync 0;",
         "bar.warp.sync on PTX line 4 waits"},
        {"shfl.sync.idx.b32 %r0, %i, 0, 31, 0xffff;",
         "thread 16: shfl.sync.idx.b32 on PTX line 4 has a mask that leaves this thread out"},
        {"ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [16];",
         "offset 16 in 0 bytes of shared memory"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ptx_kernel_fails(*state, &(PtxKernel){.body = cases[i].body}, ERROR_ENVIRONMENT,
                         cases[i].message);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(barriers_order_shared_memory),
        cmocka_unit_test(warps_have_32_threads),
        cmocka_unit_test(matrices_move_between_registers_and_shared_memory),
        cmocka_unit_test(the_launch_sizes_an_extern_array),
        cmocka_unit_test(a_wait_that_cannot_end_is_an_error),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
