#include "harness/engine/tasks/digests.h"

#include "harness/engine/context_parts.h"
#include "harness/engine/run.h"
#include "kernels/ops.h"
#include "support/parallel.h"

enum { BINADE_BITS = 23, BINADES = 512 };

static void digest_row_free(void *data) {
    DigestRow *row = data;
    g_free(row->name);
    planned_case_free(row->planned);
    g_free(row);
}

GPtrArray *digest_rows_new(void) {
    return g_ptr_array_new_with_free_func(digest_row_free);
}

static void add_case(GPtrArray *rows, PlannedCase *planned) {
    DigestRow *row = g_new(DigestRow, 1);
    *row = (DigestRow){
        .name = planned_case_key(planned), .planned = planned, .inputs = run_input_count(planned)};
    g_ptr_array_add(rows, row);
}

void digest_rows_add_plan(GPtrArray *rows, Plan *plan) {
    while (plan->cases->len > 0)
        add_case(rows, g_ptr_array_steal_index(plan->cases, 0));
}

static bool covers_all(uint64_t count, int bits) {
    return bits < 64 && count == UINT64_C(1) << bits;
}

bool digest_rows_add_op(GPtrArray *rows, const Context *context, const char *op, const char *dtype,
                        Mode mode, uint64_t inputs, GError **error) {
    bool all = op_find(op) && format_find(dtype) &&
               covers_all(inputs, format_find(dtype)->width * op_find(op)->function.arity);
    Spec spec = {.ops = {&op, 1},
                 .dtypes = {&dtype, 1},
                 .mode = mode,
                 .exhaustive = all,
                 .samples = {!all, all ? 0 : inputs}};
    PlannedCase *planned = plan_single_case(context, &spec, PURPOSE_OUTPUTS, error);
    if (planned)
        add_case(rows, planned);
    return planned != NULL;
}

bool digest_rows_add_instruction(GPtrArray *rows, const char *text, Count binade, uint64_t inputs,
                                 GError **error) {
    DigestRow *row = g_new(DigestRow, 1);
    *row = (DigestRow){.name = g_strdup(text), .binade = binade, .inputs = inputs};
    g_ptr_array_add(rows, row);
    if (!instruction_shape(row->name, &row->shape, NULL))
        return error_set(error, ERROR_INPUT,
                         "instruction is '%.40s', not one such as rcp.approx.f32", text);
    int width = row->shape.operand->width;
    bool unary = row->shape.arity == 1;
    row->first_input = binade.known                         ? binade.value << BINADE_BITS
                       : unary && covers_all(inputs, width) ? 0
                                                            : INSTRUCTION_DRAWN;
    return !binade.known ||
           (unary && width == 32 && binade.value < BINADES && covers_all(inputs, BINADE_BITS)) ||
           error_set(error, ERROR_INPUT,
                     "binade must be below 512, with one 32-bit operand and 8388608 inputs");
}

typedef struct Computation {
    Lab lab;                  // reports no progress
    const Observer *observer; // does
    GPtrArray *rows;
    pthread_mutex_t device_lock; // also of `finished`
    size_t finished;
} Computation;

static bool have_same_code(const GPtrArray *rows, size_t a, size_t b) {
    return b < rows->len && g_str_equal(((const DigestRow *)rows->pdata[a])->name,
                                        ((const DigestRow *)rows->pdata[b])->name);
}

// Computes row `first` and those after it that have the same code.
static bool compute_group(Computation *work, size_t first, GError **error) {
    const Lab *lab = &work->lab;
    const DigestRow *leader = work->rows->pdata[first];
    Runner *runner = leader->planned ? runner_new(lab, &leader->planned->c, error) : NULL;
    Module *module = leader->planned ? NULL : instruction_load(lab->device, &leader->shape, error);
    bool done = runner || module;
    pthread_mutex_lock(&work->device_lock);
    for (size_t i = first; done && have_same_code(work->rows, first, i); i++) {
        DigestRow *row = work->rows->pdata[i];
        row->digest.known =
            runner ? accuracy_digest(lab, &row->planned->c, runner, &row->digest.value, error)
                   : instruction_digest(lab->device, module, row->first_input, row->inputs,
                                        &lab->observer, &row->digest.value, error);
        done = row->digest.known &&
               observer_progress(work->observer, "digests",
                                 (double)++work->finished / work->rows->len, error);
    }
    g_clear_pointer(&runner, runner_free);
    device_unload(lab->device, module);
    pthread_mutex_unlock(&work->device_lock);
    return done;
}

static bool compute_row(void *data, size_t index, GError **error) {
    Computation *work = data;
    if ((index > 0 && have_same_code(work->rows, index - 1, index)) ||
        compute_group(work, index, error))
        return true;
    if ((*error)->code != ERROR_INTERRUPTED)
        g_prefix_error(error, "%.80s: ", ((const DigestRow *)work->rows->pdata[index])->name);
    return false;
}

bool digests_compute(const Context *context, GPtrArray *rows, GError **error) {
    if (context->opencl)
        return error_set(error, ERROR_INPUT,
                         "digests are of CUDA's results, and do not apply to OpenCL");
    Computation work = {.lab = context->lab,
                        .observer = context_observer(context),
                        .rows = rows,
                        .device_lock = PTHREAD_MUTEX_INITIALIZER};
    work.lab.observer.progress = NULL;
    return parallel_steps(work.lab.jobs, rows->len, compute_row, &work, error);
}
