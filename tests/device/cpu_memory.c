// Loads, stores and atomics on the CPU device, in each pattern of addresses, and their faults.
#include "tests/support/ptx_kernel.h"

// Requires each thread's word to be `want` of its number `i`, and the next word to be untouched.
#define assert_own_words(state, declarations, body, want)                                          \
    do {                                                                                           \
        uint64_t words[PTX_WORDS];                                                                 \
        ptx_kernel_run(*(state), &(PtxKernel){declarations, body, 0, 0, 0, NULL}, words);          \
        for (uint64_t i = 0; i <= PTX_THREADS; i++)                                                \
            assert_int_equal(words[i], i < PTX_THREADS ? (want) : word_at(i));                     \
    } while (0)

static uint64_t pair(uint64_t low, uint64_t high) {
    return high << 32 | low;
}

static uint64_t word_at(uint64_t i) {
    return pair(2 * i, 2 * i + 1);
}

static void vectors_keep_their_order(void **state) {
    assert_own_words(state, NULL,
                     "ld.global.v2.b32 {%r0, %r1}, [%own]; st.v2.b32 [%own], {%r1, %r0};",
                     pair(2 * i + 1, 2 * i));
    assert_own_words(state, NULL,
                     "ld.global.nc.L1::evict_last.v4.b16 {%h0, %h1, %h2, _}, [%own];"
                     "st.global.v4.b16 [%own], {%h1, %h2, 7, %h0};",
                     pair((2 * i + 1) << 16, 2 * i << 16 | 7));
}

static void narrow_loads_extend_by_their_type(void **state) {
    assert_own_words(state, NULL,
                     "ld.s8 %r0, [%own]; ld.u8 %r1, [%own]; st.v2.b32 [%own], {%r0, %r1};",
                     pair((uint32_t)(int8_t)(2 * i), 2 * i));
}

static void loads_may_be_shared_scattered_or_reversed(void **state) {
    assert_own_words(state, NULL, "ld.b64 %d0, [%memory + 800]; st.b64 [%own], %d0;", word_at(100));
    assert_own_words(state, NULL,
                     "rem.u32 %r0, %i, 3; mad.wide.u32 %d0, %r0, 8, %memory;"
                     "ld.b64 %d0, [%d0 + 800]; st.b64 [%own], %d0;",
                     word_at(100 + i % 3));
    assert_own_words(state, NULL,
                     "mad.wide.s32 %d0, %i, -8, %memory; ld.b64 %d0, [%d0 + 1600];"
                     "st.b64 [%own], %d0;",
                     word_at(200 - i));
}

// Thread 3's index is 2^32 - 1 as a number, and thread 4's is 0.
static void an_index_that_wraps_round_is_not_consecutive(void **state) {
    ptx_kernel_fails(*state,
                     &(PtxKernel){.body = "add.u32 %r0, %i, -4; mad.wide.u32 %d0, %r0, 8, %memory;"
                                          "ld.b64 %d0, [%d0 - 0x7ffffffe0];"},
                     ERROR_ENVIRONMENT, "thread 4: ld.b64 on PTX line 4 is out of bounds");
    ptx_kernel_fails(*state,
                     &(PtxKernel){.body = "add.u32 %r0, %i, 0x7ffffffc; cvt.s64.s32 %d0, %r0;"
                                          "shl.b64 %d0, %d0, 3; add.s64 %d0, %memory, %d0;"
                                          "ld.b64 %d0, [%d0 - 0x3ffffffe0];"},
                     ERROR_ENVIRONMENT, "thread 4: ld.b64 on PTX line 4 is out of bounds");
}

static void a_guard_spares_memory_and_registers(void **state) {
    assert_own_words(state, NULL,
                     "and.b32 %r0, %i, 1; setp.eq.u32 %p0, %r0, 1; @%p0 st.b64 [%own], 9;",
                     i % 2 ? 9 : word_at(i));
    // The threads that do not load have addresses past the buffer.
    assert_own_words(state, NULL,
                     "setp.lt.u32 %p0, %i, 6; mov.b64 %d0, 5; @%p0 ld.b64 {%d0}, [%own + 2000];"
                     "st.b64 [%own], %d0;",
                     i < 6 ? word_at(250 + i) : 5);
}

static void each_thread_has_its_own_local_array(void **state) {
    assert_own_words(state, NULL,
                     ".local .align 8 .b8 a[16]; st.local.v2.b32 [a], {%i, 11};"
                     "st.local.b64 [a + 8], 0x0000000d0000000c; st.local.b8 [a + 9], 1;"
                     "and.b32 %r0, %i, 3; mov.u64 %d0, a; mad.wide.u32 %d0, %r0, 4, %d0;"
                     "ld.local.b32 %r1, [%d0]; cvta.local.u64 %d1, a; ld.b32 %r2, [%d1];"
                     "st.v2.b32 [%own], {%r1, %r2};",
                     pair(((const uint64_t[]){i, 11, 0x10c, 13})[i % 4], i));
}

static void tables_start_with_their_initial_values(void **state) {
    assert_own_words(state,
                     ".const .b8 first; .const .u32 c[2][2] = {{5}, {7, 8}};"
                     ".global .f32 g[3] = {1.0, 0f40000000};",
                     "and.b32 %r0, %i, 3; mov.u64 %d0, c; mad.wide.u32 %d0, %r0, 4, %d0;"
                     "ld.const.u32 %r1, [%d0]; rem.u32 %r0, %i, 3; mov.u64 %d0, g;"
                     "mad.wide.u32 %d0, %r0, 4, %d0; ld.global.b32 %r2, [%d0];"
                     "st.v2.b32 [%own], {%r1, %r2};",
                     pair(((const uint64_t[]){5, 0, 7, 8})[i % 4],
                          ((const uint64_t[]){0x3f800000, 0x40000000, 0})[i % 3]));
}

static void atomics_lose_no_update(void **state) {
    enum { GROUPS = 300, THREADS = GROUPS * PTX_THREADS };
    static const char body[] =
        "atom.global.add.u32 %r0, [%memory], 1; cvt.u64.u32 %d0, %r0;"
        "red.add.u64 [%memory + 8], %d0;"
        "neg.s32 %r0, %i; red.min.s32 [%memory + 16], %r0; red.max.u32 [%memory + 20], %r0;"
        "red.inc.u32 [%memory + 24], 999; red.add.f32 [%memory + 32], 0f3F800000;"
        "again: ld.volatile.b64 %d0, [%memory + 40]; add.u64 %d1, %d0, 2;"
        "atom.cas.b64 %d1, [%memory + 40], %d0, %d1; setp.ne.b64 %p0, %d0, %d1; @%p0 bra again;";
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(*state, &(PtxKernel){.body = body, .groups = GROUPS}, words);
    assert_int_equal(words[0], word_at(0) + THREADS);
    assert_int_equal(words[1], word_at(1) + (uint64_t)THREADS * (THREADS - 1) / 2);
    assert_int_equal(words[2], pair((uint32_t)(1 - THREADS), UINT32_MAX));
    assert_int_equal(words[3], pair((6 + THREADS) % 1000, 7));
    assert_int_equal(words[4], pair(0x46a41000, 9)); // 21000, and the subnormal start is flushed
    assert_int_equal(words[5], word_at(5) + UINT64_C(2) * THREADS);
}

static void a_fault_names_the_thread_and_the_address(void **state) {
    static const char *const faults[][3] = {
        {"ld.global.b64 %d0, [%own + 1600];",
         "block 0, thread 56: ld.global.b64 on PTX line 4 is out of bounds at address 0x",
         "0800 (offset 2048 in a buffer of 2048 bytes)"},
        {"st.b64 [%own - 8], 0;", "thread 0: st.b64", "(offset -8 in a buffer of 2048 bytes)"},
        {"\nld.v4.b32 {%r0, %r1, %r2, %r3}, [%own];",
         "thread 1: ld.v4.b32 on PTX line 5 is misaligned", "(offset 8 in"},
        {"ld.b32 %r0, [%memory + 2];", "thread 0: ld.b32 on PTX line 4 is misaligned",
         "(offset 2 in"},
        {"mov.b64 %d0, 0; ld.b32 %r0, [%d0];", "out of bounds", "address 0x0 (in no allocation)"},
        {"mov.b64 %d0, -8; st.b64 [%d0], 0;", "out of bounds", "(in no allocation)"},
        {"red.add.u32 [%memory + 2048], 1;", "red.add.u32", "(offset 2048 in"},
        {".local .b32 a[4]; mov.u64 %d0, a; mad.wide.u32 %d0, %i, 4, %d0; st.local.b32 [%d0], 0;",
         "thread 4: st.local.b32", "(offset 16 in 16 bytes of local memory)"},
        {"ld.param.b64 %d0, [memory + 8];", "ld.param.b64", "(offset 8 in parameters of 8 bytes)"},
        {"setp.eq.u32 %p0, %i, 37; @%p0 trap;", "thread 37: trap", "on PTX line 4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        for (size_t part = 1; part <= 2; part++)
            ptx_kernel_fails(*state, &(PtxKernel){.body = faults[i][0], .block = 64},
                             ERROR_ENVIRONMENT, faults[i][part]);
}

static void the_host_cannot_overreach_either(void **state) {
    g_autoptr(GError) error = NULL;
    DeviceAddress address = 0;
    assert_false(device_allocate(*state, device_free_bytes(*state) + 1, &address, &error));
    assert_contains(error->message, "out of memory");
    assert_true(device_allocate(*state, 16, &address, NULL));
    assert_true(device_fill(*state, address + 8, 0, 8, NULL));
    assert_false(device_fill(*state, address + 8, 0, 9, NULL));
    device_release(*state, address);
    assert_false(device_fill(*state, address, 0, 1, NULL));
}

// Such registers are held as their first lane's value.
static void an_index_that_steps_with_the_thread_is_exact_in_each(void **state) {
    assert_own_words(state, NULL,
                     "add.u32 %r0, %i, -5; setp.lt.u32 %p0, %r0, 20; selp.b64 %d0, 1, 0, %p0; "
                     "st.b64 [%own], %d0;",
                     i >= 5 && i < 25);
    assert_own_words(state, NULL,
                     "add.u32 %r0, %i, 0x7ffffffb; setp.gt.s32 %p0, %r0, -9; selp.b64 %d0, 1, 0, "
                     "%p0; st.b64 [%own], %d0;",
                     i < 5);
    assert_own_words(state, NULL, "add.u32 %r0, %i, -5; cvt.u64.u32 %d0, %r0; st.b64 [%own], %d0;",
                     (uint32_t)(i - 5));
    assert_own_words(
        state, NULL,
        "mov.u32 %r0, %tid.x; mul.wide.u32 %d0, %r0, 3; sub.u64 %d0, 7, %d0; st.b64 [%own], %d0;",
        7 - 3 * i);
    // The threads leave the loop in different rounds, and the index outlives it.
    assert_own_words(
        state, NULL,
        "mov.u32 %r0, %i; more: add.u32 %r0, %r0, 8; setp.lt.u32 %p0, %r0, 100; @%p0 bra more;"
        "cvt.u64.u32 %d0, %r0; st.b64 [%own], %d0;",
        100 + (i + 4) % 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vectors_keep_their_order),
        cmocka_unit_test(narrow_loads_extend_by_their_type),
        cmocka_unit_test(loads_may_be_shared_scattered_or_reversed),
        cmocka_unit_test(an_index_that_wraps_round_is_not_consecutive),
        cmocka_unit_test(an_index_that_steps_with_the_thread_is_exact_in_each),
        cmocka_unit_test(a_guard_spares_memory_and_registers),
        cmocka_unit_test(each_thread_has_its_own_local_array),
        cmocka_unit_test(tables_start_with_their_initial_values),
        cmocka_unit_test(atomics_lose_no_update),
        cmocka_unit_test(a_fault_names_the_thread_and_the_address),
        cmocka_unit_test(the_host_cannot_overreach_either),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
