// Branches, loops and calls on the CPU device, where threads of one vector go different ways.
#include "tests/support/ptx_kernel.h"

#include <stdatomic.h>

enum { PROGRAMS = 40, STEPS = 14, REGISTERS = 4, JUMPS = 30 };

typedef enum StepKind {
    STEP_SET,    // to = constant
    STEP_MIX,    // to = to * constant + from
    STEP_BRANCH, // to `target`, while jumps are left
    STEP_SWITCH, // to `target` or the next step by a bit of `from`, likewise
    STEP_LEAVE,
} StepKind;

// It is skipped unless the `guard` bits of register `tested` are all 0.
typedef struct Step {
    StepKind kind;
    int to, from, target, tested;
    uint32_t constant, guard;
} Step;

static Step random_step(GRand *random) {
    static const StepKind kinds[] = {STEP_SET,    STEP_MIX,    STEP_MIX,    STEP_MIX,
                                     STEP_MIX,    STEP_BRANCH, STEP_BRANCH, STEP_BRANCH,
                                     STEP_SWITCH, STEP_LEAVE};
    Step step = {.kind = kinds[g_rand_int_range(random, 0, G_N_ELEMENTS(kinds))]};
    step.to = g_rand_int_range(random, 0, REGISTERS);
    step.from = g_rand_int_range(random, 0, REGISTERS);
    step.tested = g_rand_int_range(random, 0, REGISTERS);
    step.target = g_rand_int_range(random, 0, STEPS);
    step.constant = g_rand_int(random) | 1;
    if (step.kind == STEP_LEAVE)
        step.guard = 7;
    else if (step.kind == STEP_BRANCH || g_rand_boolean(random))
        step.guard = 1U << g_rand_int_range(random, 0, 6);
    return step;
}

static uint64_t interpret(const Step *steps, uint32_t thread) {
    uint32_t r[REGISTERS] = {thread, 1, 2, 3};
    for (int at = 0, jumps = JUMPS; at < STEPS;) {
        const Step *step = &steps[at++];
        bool may_jump = (step->kind == STEP_BRANCH || step->kind == STEP_SWITCH) && --jumps > 0;
        if (r[step->tested] & step->guard)
            continue;
        if (step->kind == STEP_SET)
            r[step->to] = step->constant;
        else if (step->kind == STEP_MIX)
            r[step->to] = r[step->to] * step->constant + r[step->from];
        else if (step->kind == STEP_LEAVE)
            break;
        else if (may_jump && (step->kind == STEP_BRANCH || r[step->from] & 1))
            at = step->target;
    }
    return (uint64_t)(r[2] ^ r[3]) << 32 | (r[0] + r[1]);
}

static void write_step(GString *text, const Step *step, int at) {
    g_string_append_printf(text, "L%d: and.b32 %%r4, %%r%d, %u; setp.eq.u32 %%p0, %%r4, 0; ", at,
                           step->tested, step->guard);
    if (step->kind == STEP_BRANCH || step->kind == STEP_SWITCH)
        g_string_append(text, "sub.s32 %r5, %r5, 1; setp.gt.and.s32 %p0, %r5, 0, %p0; ");
    const char *guard = step->guard ? "@%p0" : "";
    if (step->kind == STEP_SET)
        g_string_append_printf(text, "%s mov.u32 %%r%d, %u;\n", guard, step->to, step->constant);
    else if (step->kind == STEP_MIX)
        g_string_append_printf(text, "%s mad.lo.u32 %%r%d, %%r%d, %u, %%r%d;\n", guard, step->to,
                               step->to, step->constant, step->from);
    else if (step->kind == STEP_SWITCH)
        g_string_append_printf(text,
                               "T%d: .branchtargets L%d, L%d; and.b32 %%r4, %%r%d, 1;"
                               " @%%p0 brx.idx %%r4, T%d;\n",
                               at, at + 1, step->target, step->from, at);
    else
        g_string_append_printf(text, "@%%p0 bra L%d;\n",
                               step->kind == STEP_LEAVE ? STEPS : step->target);
}

// Jumps go anywhere, so loops overlap and have several entries. Some registers are the same in all
// threads until these part.
static void random_programs_run_as_each_thread_would_alone(void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int program = 0; program < PROGRAMS; program++) {
        Step steps[STEPS];
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text,
                        "mov.u32 %%r0, %%i; mov.u32 %%r1, 1; mov.u32 %%r2, 2; mov.u32 %%r3, 3;"
                        "mov.u32 %%r5, %d;\n",
                        JUMPS);
        for (int i = 0; i < STEPS; i++) {
            steps[i] = random_step(random);
            write_step(text, &steps[i], i);
        }
        g_string_append_printf(text,
                               "L%d: add.u32 %%r0, %%r0, %%r1; xor.b32 %%r2, %%r2, %%r3;"
                               "st.v2.b32 [%%own], {%%r0, %%r2};",
                               STEPS);
        uint64_t words[PTX_WORDS];
        ptx_kernel_run(*state, &(PtxKernel){.body = text->str, .groups = 3}, words);
        for (uint32_t i = 0; i < 3 * PTX_THREADS; i++)
            require(words[i] == interpret(steps, i), "thread %u went wrong in:\n%s", i, text->str);
    }
}

// Each thread but every third calls a function that sums 1 to n, and writes through a pointer to
// the caller's local memory.
static void calls_pass_values_and_pointers(void **state) {
    static const char function[] =
        ".func (.param .b32 sum) add_up(.param .b32 n, .param .b64 out) {"
        " .reg .b32 k, total; .reg .b64 place; .reg .pred done; ld.param.b32 k, [n];"
        " ld.param.b64 place, [out]; st.b32 [place], k; mov.b32 total, 0;"
        " next: st.param.b32 [sum], total; setp.eq.u32 done, k, 0; @done ret;"
        " add.u32 total, total, k; sub.u32 k, k, 1; bra next; }";
    static const char body[] =
        ".local .b32 kept; st.local.b32 [kept], 500; cvta.local.u64 %d0, kept; mov.b32 %r1, 600;"
        "rem.u32 %r0, %i, 3; setp.eq.u32 %p0, %r0, 0; @%p0 bra end;"
        "{ .param .b32 a; .param .b64 b; .param .b32 c; st.param.b32 [a], %i;"
        "st.param.b64 [b], %d0; call (c), add_up, (a, b); ld.param.b32 %r1, [c]; }"
        "end: ld.local.b32 %r2, [kept]; st.v2.b32 [%own], {%r1, %r2};";
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(*state, &(PtxKernel){.declarations = function, .body = body}, words);
    for (uint64_t i = 0; i < PTX_THREADS; i++)
        assert_int_equal(words[i], i % 3 ? i << 32 | i * (i + 1) / 2 : UINT64_C(500) << 32 | 600);
}

static void an_index_may_lose_its_thread_and_get_it_back(void **state) {
    static const char body[] = "mov.u32 %r0, %tid.x; add.u32 %r1, %r0, 7; sub.u32 %r2, %r1, %r0;"
                               "add.u32 %r3, %r2, %r0; st.v2.b32 [%own], {%r2, %r3};";
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(*state, &(PtxKernel){.body = body}, words);
    for (uint64_t i = 0; i < PTX_THREADS; i++)
        assert_int_equal(words[i], (i + 7) << 32 | 7);
}

static void a_failed_assertion_names_its_thread(void **state) {
    const PtxKernel kernel = {.declarations = ".extern .func __assertfail();",
                              .body = "setp.eq.u32 %p0, %i, 40; @%p0 call __assertfail;"};
    ptx_kernel_fails(*state, &kernel, ERROR_ENVIRONMENT,
                     "thread 40: call on PTX line 4 reports a failed check");
}

static void a_kernel_may_print(void **state) {
    const PtxKernel kernel = {
        .declarations = ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);",
        .body = "{ .param .b64 a; .param .b64 b; .param .b32 r; call (r), vprintf, (a, b);"
                "ld.param.b32 %r1, [r]; } st.v2.b32 [%own], {%i, %r1};"};
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(*state, &kernel, words);
    for (uint64_t i = 0; i < PTX_THREADS; i++)
        assert_int_equal(words[i], i);
}

// Large enough to be compiled without optimisation.
static void a_very_long_kernel_runs(void **state) {
    enum { LINKS = 1200 };
    g_autoptr(GString) body = g_string_new("mov.u32 %r0, 0;");
    for (int link = 0; link < LINKS; link++)
        g_string_append_printf(body, "setp.lt.u32 %%p0, %%i, %d; @%%p0 add.u32 %%r0, %%r0, %d;\n",
                               link % 100, link);
    g_string_append(body, "cvt.rz.f32.u32 %r1, %i; st.v2.b32 [%own], {%r0, %r1};");
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(*state, &(PtxKernel){.body = body->str}, words);
    for (int i = 0; i < PTX_THREADS; i++) {
        uint32_t sum = 0;
        for (int link = 0; link < LINKS; link++)
            sum += i < link % 100 ? link : 0;
        assert_int_equal((uint32_t)words[i], sum);
    }
    assert_int_equal(words[2] >> 32, 0x40000000);
}

static bool interrupts_late(void *context) {
    return ++*(atomic_int *)context > 2;
}

static void a_kernel_that_never_ends_is_stopped(void **state G_GNUC_UNUSED) {
    const PtxKernel endless = {.body = "setp.eq.u32 %p0, %i, 69; again: @%p0 bra again;"};
    g_autoptr(Device) timed =
        device_open("cpu", &(DeviceOptions){.jobs = 2, .timeout_seconds = 0.05}, NULL);
    ptx_kernel_fails(timed, &endless, ERROR_ENVIRONMENT, "kernel test did not end within 0.05");
    assert_true(device_recover(timed));

    atomic_int asked = 0;
    g_autoptr(Device) watched = device_open(
        "cpu", &(DeviceOptions){.observer = {.interrupted = interrupts_late, .context = &asked}},
        NULL);
    ptx_kernel_fails(watched, &endless, ERROR_INTERRUPTED, "interrupted");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_run_as_each_thread_would_alone),
        cmocka_unit_test(calls_pass_values_and_pointers),
        cmocka_unit_test(an_index_may_lose_its_thread_and_get_it_back),
        cmocka_unit_test(a_failed_assertion_names_its_thread),
        cmocka_unit_test(a_kernel_may_print),
        cmocka_unit_test(a_very_long_kernel_runs),
        cmocka_unit_test(a_kernel_that_never_ends_is_stopped),
    };
    return cmocka_run_group_tests(tests, ptx_device_open, ptx_device_close);
}
