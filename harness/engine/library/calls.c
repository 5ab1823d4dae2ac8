// Contexts, and the calls that work on one: ulp_measure and ulp_check.
#include "harness/engine/library/library.h"

#include "harness/engine/run.h"
#include "harness/engine/tasks/check.h"
#include "harness/measure/subject/callback.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { PROGRESS_MICROSECONDS = 100000 };

G_STATIC_ASSERT((int)ULP_MAX_ARRAYS == MAX_ARGUMENTS && (int)ULP_MAX_ARRAYS == MAX_OUTPUTS);

// Any thread may report progress or a notice. It is kept here until the caller's own thread next
// asks whether to stop, and only then are the caller's callbacks told.
struct ulp_context {
    Context *engine;
    ulp_progress *progress;
    ulp_notice *notice;
    void *user;
    atomic_bool cancelled, busy;

    // Of the call that is running:
    pthread_t caller;
    CallerState caller_state;
    gint64 next_progress;

    pthread_mutex_t lock; // of the rest
    double fraction;
    char activity[256];
    GPtrArray *notices;
};

// Around a callback, the caller's thread is in the caller's state. Ours may be in the middle of an
// evaluation, with its own range of exponents.
static CallerState enter_callback(ulp_context *context) {
    CallerState ours = {.emin = mpfr_get_emin(), .emax = mpfr_get_emax()};
    caller_return(&context->caller_state);
    return ours;
}

static void leave_callback(ulp_context *context, const CallerState *ours) {
    context->caller_state = caller_leave();
    mpfr_set_emin(ours->emin);
    mpfr_set_emax(ours->emax);
}

static void keep_progress(void *data, const char *activity, double fraction) {
    ulp_context *context = data;
    pthread_mutex_lock(&context->lock);
    context->fraction = fraction;
    g_strlcpy(context->activity, activity, sizeof context->activity);
    pthread_mutex_unlock(&context->lock);
}

static void keep_notice(void *data, const char *line) {
    ulp_context *context = data;
    pthread_mutex_lock(&context->lock);
    if (!g_ptr_array_find_with_equal_func(context->notices, line, g_str_equal, NULL))
        g_ptr_array_add(context->notices, g_strdup(line));
    pthread_mutex_unlock(&context->lock);
}

static void tell_caller(ulp_context *context, bool of_progress) {
    pthread_mutex_lock(&context->lock);
    g_autoptr(GPtrArray) notices = context->notices;
    context->notices = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *activity = g_utf8_make_valid(context->activity, -1);
    double fraction = context->fraction;
    pthread_mutex_unlock(&context->lock);

    CallerState ours = enter_callback(context);
    for (guint i = 0; context->notice && i < notices->len; i++) {
        g_autofree char *line = g_utf8_make_valid(notices->pdata[i], -1);
        context->notice(context->user, line);
    }
    if (of_progress && context->progress && context->progress(context->user, fraction, activity))
        context->cancelled = true;
    leave_callback(context, &ours);
}

static bool should_stop(void *data) {
    ulp_context *context = data;
    if (context->busy && !context->cancelled && pthread_equal(pthread_self(), context->caller) &&
        g_get_monotonic_time() >= context->next_progress) {
        tell_caller(context, true);
        context->next_progress = g_get_monotonic_time() + PROGRESS_MICROSECONDS;
    }
    return context->cancelled;
}

ulp_context *ulp_context_new(void) {
    ulp_context *context = g_new0(ulp_context, 1);
    pthread_mutex_init(&context->lock, NULL);
    context->notices = g_ptr_array_new_with_free_func(g_free);
    context->engine = context_new(&(Observer){keep_progress, keep_notice, should_stop, context});
    return context;
}

void ulp_context_free(ulp_context *context) {
    if (!context)
        return;
    context_free(context->engine);
    g_ptr_array_unref(context->notices);
    pthread_mutex_destroy(&context->lock);
    g_free(context);
}

void ulp_context_observe(ulp_context *context, ulp_progress *progress, ulp_notice *notice,
                         void *user) {
    context->progress = progress;
    context->notice = notice;
    context->user = user;
}

void ulp_cancel(ulp_context *context) {
    context->cancelled = true;
}

static bool begin_call(ulp_context *context, const ulp_spec *spec, GError **error) {
    if (!library_require(context, "the context", error) ||
        !library_require(spec, "the spec", error))
        return false;
    if (atomic_exchange(&context->busy, true))
        return error_set(error, ERROR_INPUT, "the context is in use; make another for this call");
    context->cancelled = false;
    context->caller = pthread_self();
    context->caller_state = caller_leave();
    context->next_progress = g_get_monotonic_time() + PROGRESS_MICROSECONDS;
    keep_progress(context, "starting", 0);
    return true;
}

// Takes the results and the failure over.
static ulp_result *end_call(ulp_context *context, ResultSet *results, GError *failure,
                            ulp_error *error) {
    tell_caller(context, false);
    caller_return(&context->caller_state);
    context->busy = false;
    if (failure)
        g_clear_pointer(&results, result_set_free);
    library_report(failure, error);
    return library_result(results);
}

// One of the spec's own functions during a call.
typedef struct BoundFunction {
    Callback callback;
    ulp_context *context;
    const OwnFunction *function;
} BoundFunction;

static bool call_function(void *data, CallbackBatch *ours, GError **error) {
    const BoundFunction *bound = data;
    const Subject *subject = ours->subject;
    ulp_batch batch = {.count = ours->count,
                       .input_count = subject->arity,
                       .output_count = subject_output_count(subject),
                       .cuda_device = ours->cuda_ordinal};
    for (int i = 0; i < batch.input_count; i++) {
        batch.inputs[i] = ours->inputs[i];
        batch.input_dtypes[i] = subject_argument(subject, i)->name;
    }
    for (int k = 0; k < batch.output_count; k++) {
        batch.outputs[k] = ours->outputs[k];
        batch.output_dtypes[k] = subject_output(subject, k)->name;
    }
    CallerState state = enter_callback(bound->context);
    int status = bound->function->compute(bound->function->user, &batch);
    leave_callback(bound->context, &state);
    memcpy(ours->outputs, batch.outputs, sizeof batch.outputs);
    if (status != 0)
        bound->context->cancelled = true;
    return status == 0 || error_set(error, ERROR_INTERRUPTED, "cancelled");
}

static bool choose_purpose(ulp_task task, const ulp_spec *spec, Purpose *purpose, GError **error) {
    static const Purpose purposes[] = {[ULP_ACCURACY] = PURPOSE_ACCURACY,
                                       [ULP_SPEED] = PURPOSE_SPEED,
                                       [ULP_ACCURACY_AND_SPEED] = PURPOSE_BOTH,
                                       [ULP_SEARCH] = PURPOSE_SEARCH};
    if (task < ULP_ACCURACY || task > ULP_SEARCH)
        return error_set(error, ERROR_INPUT, "%d is no ulp_task", (int)task);
    *purpose = purposes[task];
    return spec->functions->len == 0 || task == ULP_ACCURACY || task == ULP_SEARCH ||
           error_set(error, ERROR_INPUT, "a ulp_function cannot be timed");
}

// Gives what results there are, even after an error.
static ResultSet *measure(ulp_context *context, const ulp_spec *spec, Purpose purpose,
                          GError **error) {
    guint count = spec->functions->len;
    g_autofree BoundFunction *bound = g_new(BoundFunction, count);
    g_autofree NamedCallback *callbacks = g_new(NamedCallback, count);
    Spec keys = *spec->keys;
    keys.callbacks = callbacks;
    keys.callback_count = count;
    for (guint i = 0; i < count; i++) {
        const OwnFunction *function = &g_array_index(spec->functions, OwnFunction, i);
        bound[i] = (BoundFunction){.callback = {.compute = call_function,
                                                .context = &bound[i],
                                                .wants_cuda = function->memory == ULP_CUDA},
                                   .context = context,
                                   .function = function};
        callbacks[i] = (NamedCallback){function->name, &bound[i].callback};
        if (function->memory == ULP_CUDA && (!keys.device || g_str_equal(keys.device, "auto")))
            keys.device = "cuda";
    }
    g_autoptr(Plan) plan = context_begin(context->engine, &keys, NEEDS_BOTH, error)
                               ? plan_from_spec(context->engine, &keys, purpose, error)
                               : NULL;
    ResultSet *results = plan ? run_empty_results(context->engine, plan) : NULL;
    if (results)
        run_plan(context->engine, plan, results, error);
    return results;
}

ulp_result *ulp_measure(ulp_context *context, const ulp_spec *spec, ulp_task task,
                        ulp_error *error) {
    GError *failure = NULL;
    Purpose purpose;
    if (!begin_call(context, spec, &failure)) {
        library_report(failure, error);
        return NULL;
    }
    ResultSet *results = choose_purpose(task, spec, &purpose, &failure)
                             ? measure(context, spec, purpose, &failure)
                             : NULL;
    return end_call(context, results, failure, error);
}

static ResultSet *check(Context *engine, const Spec *keys, const ulp_array *arrays,
                        size_t array_count, size_t count, GError **error) {
    g_autoptr(CheckSource) source = check_arrays_open(arrays, array_count, count, keys, error);
    g_autoptr(Plan) plan = source ? check_plan(engine, keys, source, error) : NULL;
    ResultSet *results = plan ? run_empty_results(engine, plan) : NULL;
    if (results)
        check_score(engine, plan, source, "external", results, NULL, error);
    return results;
}

ulp_result *ulp_check(ulp_context *context, const ulp_spec *spec, const ulp_array *arrays,
                      size_t array_count, size_t count, ulp_error *error) {
    GError *failure = NULL;
    if (!begin_call(context, spec, &failure)) {
        library_report(failure, error);
        return NULL;
    }
    ResultSet *results = check(context->engine, spec->keys, arrays, array_count, count, &failure);
    return end_call(context, results, failure, error);
}
