// The library in someone else's process: threads, cancelling, and the state that it must leave
// alone.
#include "tests/support/library.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>

typedef struct Sweeper {
    ulp_spec *spec;
    ulp_result *result;
} Sweeper;

static void *sweep_alone(void *data) {
    Sweeper *sweeper = data;
    g_autoptr(ulp_context) context = ulp_context_new();
    sweeper->result = ulp_measure(context, sweeper->spec, ULP_ACCURACY, NULL);
    return NULL;
}

static void assert_same_figures(const ulp_result *a, const ulp_result *b) {
    assert_true(a && b);
    assert_string_equal(ulp_result_summary(a), ulp_result_summary(b));
    assert_string_equal(accuracy_cell(a, "digest"), accuracy_cell(b, "digest"));
}

TEST(two_threads_get_the_figures_of_one) {
    g_autoptr(ulp_spec) spec = spec_of("op=tanh,log samples=40000 device=cpu");
    Sweeper sweepers[] = {{.spec = spec}, {.spec = spec}, {.spec = spec}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sweep_alone, &sweepers[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    sweep_alone(&sweepers[2]);
    for (int i = 0; i < 3; i++) {
        assert_same_figures(sweepers[i].result, sweepers[2].result);
        ulp_result_free(sweepers[i].result);
    }
}

typedef struct Watcher {
    ulp_context *context;
    pthread_t caller, canceller;
    int calls;
    bool by_return; // or else from another thread
} Watcher;

static void *cancel(void *context) {
    ulp_cancel(context);
    return NULL;
}

static int stop_at_third(void *user, double fraction, const char *activity) {
    Watcher *watcher = user;
    assert_true(pthread_equal(pthread_self(), watcher->caller));
    assert_true(fraction >= 0 && fraction < 1 && *activity);
    if (++watcher->calls == 3 && !watcher->by_return)
        assert_int_equal(pthread_create(&watcher->canceller, NULL, cancel, watcher->context), 0);
    return watcher->calls == 3 && watcher->by_return;
}

// The sweep would take hours.
TEST(a_call_can_be_cancelled_and_the_next_one_runs) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) endless = spec_of("op=sin,cos no-screen device=cpu");
    g_autoptr(ulp_spec) brief = spec_of("op=sin samples=10 device=cpu");
    for (int by_return = 0; by_return < 2; by_return++) {
        Watcher watcher = {.context = context, .caller = pthread_self(), .by_return = by_return};
        ulp_error error;
        ulp_context_observe(context, stop_at_third, NULL, &watcher);
        assert_refused(ulp_measure(context, endless, ULP_ACCURACY, &error), &error, ULP_CANCELLED,
                       "");
        if (!by_return)
            pthread_join(watcher.canceller, NULL);
        ulp_context_observe(context, NULL, NULL, NULL);
        ulp_result_free(measured(context, brief, ULP_ACCURACY));
    }
}

static int measure_within(void *context, ulp_batch *batch G_GNUC_UNUSED) {
    g_autoptr(ulp_spec) spec = spec_of("op=sin samples=10");
    ulp_error error;
    assert_refused(ulp_measure(context, spec, ULP_ACCURACY, &error), &error, ULP_BAD_INPUT,
                   "in use");
    return 1;
}

TEST(a_function_can_end_the_call_but_not_use_its_context) {
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) spec = spec_of("ref=x samples=10 device=cpu");
    ulp_error error;
    ulp_spec_add_function(spec, "f", ULP_HOST, measure_within, context, NULL);
    assert_refused(ulp_measure(context, spec, ULP_ACCURACY, &error), &error, ULP_CANCELLED, "");
}

static int thirds(void *user G_GNUC_UNUSED, ulp_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        ((float *)batch->outputs[0])[i] = ((const float *)batch->inputs[0])[i] / 3;
    return 0;
}

TEST(the_rounding_mode_of_the_program_reaches_its_function_and_nothing_else) {
    g_autoptr(ulp_context) usual = ulp_context_new();
    g_autoptr(ulp_context) upward = ulp_context_new();
    g_autoptr(ulp_spec) op = spec_of("op=exp samples=40000 device=cpu");
    g_autoptr(ulp_spec) own = spec_of("ref=x/3 range=1:1.0001 device=cpu");
    ulp_spec_add_function(own, "thirds", ULP_HOST, thirds, NULL, NULL);
    g_autoptr(ulp_result) expected = measured(usual, op, ULP_ACCURACY);
    fesetround(FE_UPWARD);
    g_autoptr(ulp_result) result = measured(upward, op, ULP_ACCURACY);
    g_autoptr(ulp_result) rounded_up = measured(upward, own, ULP_ACCURACY);
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(mode, FE_UPWARD);
    assert_same_figures(result, expected);
    assert_string_equal(accuracy_cell(rounded_up, "max_ulp"), "0.6666667");
}

TEST(no_signal_is_taken_over) {
    struct sigaction before[NSIG] = {0}, after;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    g_autoptr(ulp_context) context = ulp_context_new();
    g_autoptr(ulp_spec) spec = spec_of("expr=x*7+1 samples=10");
    ulp_result_free(measured(context, spec, ULP_ACCURACY));
    for (int number = 1; number < NSIG; number++)
        assert_true(sigaction(number, NULL, &after) != 0 ||
                    after.sa_handler == before[number].sa_handler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_signal_is_taken_over),
        cmocka_unit_test(two_threads_get_the_figures_of_one),
        cmocka_unit_test(a_call_can_be_cancelled_and_the_next_one_runs),
        cmocka_unit_test(a_function_can_end_the_call_but_not_use_its_context),
        cmocka_unit_test(the_rounding_mode_of_the_program_reaches_its_function_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
