// A function of the caller's as the subject, and subjects with many arrays.
#include "harness/measure/subject/callback.h"
#include "harness/device/cuda/cuda.h"
#include "harness/measure/search/search.h"
#include "kernels/ops.h"
#include "tests/support/lab.h"

typedef struct Caller {
    GThread *thread;
    float *own;
} Caller;

// Squares x in place, and hands that array back.
static bool square_in_place(void *context, CallbackBatch *batch, GError **error G_GNUC_UNUSED) {
    assert_ptr_equal(((Caller *)context)->thread, g_thread_self());
    assert_int_equal(batch->cuda_ordinal, -1);
    float *x = batch->outputs[0] = batch->inputs[0];
    for (size_t i = 0; i < batch->count; i++)
        x[i] *= x[i];
    return true;
}

// x + 1 in our array, except at 1.5; and x - 1 in its own.
static bool two_outputs(void *context, CallbackBatch *batch, GError **error G_GNUC_UNUSED) {
    Caller *caller = context;
    const float *x = batch->inputs[0];
    batch->outputs[1] = caller->own = g_renew(float, caller->own, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        if (x[i] != 1.5F)
            ((float *)batch->outputs[0])[i] = x[i] + 1;
        caller->own[i] = x[i] - 1;
    }
    return true;
}

static bool refuse(void *context G_GNUC_UNUSED, CallbackBatch *batch G_GNUC_UNUSED,
                   GError **error) {
    return error_set(error, ERROR_INTERRUPTED, "not today");
}

static Case *callback_case(Lab *lab, const char *reference, const Callback *callback) {
    Case *c = test_case(lab, reference, NULL, &format_f32);
    c->subject.kind = SUBJECT_CALLBACK;
    c->subject.callback = callback;
    test_case_range(c, 0, "1.49:1.51");
    return c;
}

static Figures sweep(Lab *lab, const Case *c) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Runner) runner = runner_new(lab, c, &error);
    g_autoptr(Sweep) planned = runner ? sweep_new(lab, c, runner, true, &error) : NULL;
    g_autoptr(Accuracy) accuracy = planned ? sweep_run(planned, &error) : NULL;
    assert_succeeds(accuracy, error);
    return tally_total(accuracy->tally);
}

TEST(a_callback_may_work_in_place) {
    Callback callback = {.compute = square_in_place,
                         .context = &(Caller){.thread = g_thread_self()}};
    Case *c = callback_case(*state, "x*x", &callback);
    Figures called = sweep(*state, c);
    assert_int_equal(called.misrounded, 0);

    g_autoptr(GError) error = NULL;
    g_autoptr(Runner) runner = runner_new(*state, c, &error);
    g_autoptr(Search) search = search_new(*state, c, runner, &error);
    g_autoptr(Accuracy) found = NULL;
    SearchOptions options = {.samples = 1 << 16, .screen = true};
    assert_succeeds(search && search_run(search, &options, &found, &error), error);
    double worst = tally_total(found->tally).worst.score.ulp;
    assert_true(worst > 0.49 && worst <= 0.5);

    c->subject.kind = SUBJECT_FORMULA;
    assert_int_equal(called.digest, sweep(*state, c).digest);
}

TEST(each_output_is_a_case_and_none_is_stale) {
    Caller caller = {0};
    Callback callback = {.compute = two_outputs, .context = &caller};
    for (int chosen = 0; chosen < 2; chosen++) {
        Case *c = callback_case(*state, chosen ? "x-1" : "x+1", &callback);
        c->subject.outputs =
            (SubjectOutputs){.count = 2, .chosen = chosen, .formats = {&format_f32, &format_f32}};
        Figures total = sweep(*state, c);
        assert_int_equal(total.faults[FAULT_WRONG_NAN].count, !chosen);
        assert_true(total.worst.score.ulp <= 0.5);
    }
    g_free(caller.own);
}

TEST(its_error_comes_back_unchanged) {
    Callback callback = {.compute = refuse};
    g_autoptr(GError) error = NULL;
    g_autoptr(Runner) runner = runner_new(*state, callback_case(*state, "x", &callback), &error);
    assert_false(runner_evaluate(runner, &(Sample){0}, 1, &error));
    assert_string_equal(error->message, "not today");
}

static bool identity(void *context G_GNUC_UNUSED, CallbackBatch *batch,
                     GError **error G_GNUC_UNUSED) {
    assert_int_equal(batch->cuda_ordinal, 0);
    batch->outputs[0] = batch->inputs[0];
    return true;
}

TEST(the_cpu_device_can_judge_batches_from_a_gpu) {
    if (cuda_count(NULL) == 0)
        skip();
    Callback callback = {.compute = identity, .wants_cuda = true};
    Figures total = sweep(*state, callback_case(*state, "x", &callback));
    assert_true(total.scored == total.inputs && total.worst.score.ulp == 0);
}

TEST(eight_arguments_each_have_their_own_format) {
    static const char *const names[] = {"a", "b", "c", "d", "p", "q", "r", "s", NULL};
    Case *c = test_case(*state, "x", NULL, &format_f32);
    c->subject.formula = "max(max(max(a, b), max(c, d)), max(max(p, q), max(r, s)))";
    c->subject.argument_names = names;
    c->subject.arity = MAX_ARGUMENTS;
    c->subject.own = c->reference.own =
        (OwnFormats){.arguments = {[1] = &format_bf16, [7] = &format_f16}};
    formula_free((Formula *)c->reference.formula);
    c->reference.formula =
        ops_parse(c->subject.formula, &(Scope){.arguments = names, .input = &format_f32}, NULL);
    c->inputs = (InputPlan){.samples = 10000};
    Figures total = sweep(*state, c);
    assert_true(total.scored > 9000 && total.worst.score.ulp == 0);
    c->subject.formula = "max(max(max(a, b), max(c, d)), max(max(p, q), r))";
    assert_true(sweep(*state, c).misrounded > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_may_work_in_place),
        cmocka_unit_test(each_output_is_a_case_and_none_is_stale),
        cmocka_unit_test(its_error_comes_back_unchanged),
        cmocka_unit_test(the_cpu_device_can_judge_batches_from_a_gpu),
        cmocka_unit_test(eight_arguments_each_have_their_own_format),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
