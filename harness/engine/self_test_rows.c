#include "harness/engine/self_test_rows.h"

#include "harness/cli/options.h"
#include "harness/engine/plan.h"
#include "harness/engine/self_test_instruction.h"
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/sweep/accuracy.h"
#include "kernels/ops.h"
#include "support/parallel.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#define MOST_INPUTS (UINT64_C(1) << 40)

enum { BINADE_BITS = 23, BINADES = 512 };

static bool is_instruction(const Row *row) {
    return !row_is_empty(row, "instruction");
}

static bool covers_all(uint64_t count, int bits) {
    return bits < 64 && count == UINT64_C(1) << bits;
}

static bool read_inputs(const Row *row, uint64_t *count, GError **error) {
    return row_count(row, "inputs", count, error) &&
           ((*count >= 1 && *count <= MOST_INPUTS) ||
            row_refuse(row, "inputs", "not from 1 to 2^40", error));
}

typedef struct InstructionRow {
    InstructionShape shape;
    uint64_t first, count;
} InstructionRow;

static bool read_instruction(const Row *row, InstructionRow *read, GError **error) {
    if (!instruction_shape(row_get(row, "instruction"), &read->shape, NULL))
        return row_refuse(row, "instruction", "not one such as rcp.approx.f32", error);
    if (!read_inputs(row, &read->count, error))
        return false;
    int width = read->shape.operand->width;
    bool unary = read->shape.arity == 1;
    read->first = unary && covers_all(read->count, width) ? 0 : INSTRUCTION_DRAWN;
    if (row_is_empty(row, "binade"))
        return true;
    uint64_t binade = 0;
    if (!row_count(row, "binade", &binade, error))
        return false;
    read->first = binade << BINADE_BITS;
    return (unary && width == 32 && binade < BINADES && covers_all(read->count, BINADE_BITS)) ||
           row_refuse(row, "binade",
                      "but it must be below 512, with one 32-bit operand and 8388608 inputs",
                      error);
}

// Plans the case as the flags that name it would.
static bool plan_function(const Workbench *workbench, const Row *row, Table *plans,
                          GError **error) {
    static const Command planning = {
        .name = "digest", .groups = FLAGS_WHAT | FLAGS_INPUTS, .traits = PLAN_OTHER_SYSTEM};
    Mode mode;
    uint64_t count = 0;
    if (!mode_parse(row_get(row, "mode"), &mode, NULL))
        return row_refuse(row, "mode", "not one such as default or ftz+fmad", error);
    if (!read_inputs(row, &count, error))
        return false;
    const Op *op = op_find(row_get(row, "op"));
    const Format *format = format_find(row_get(row, "dtype"));
    g_autofree char *inputs = op && format && covers_all(count, format->width * op->function.arity)
                                  ? g_strdup("--exhaustive")
                                  : g_strdup_printf("--samples %" PRIu64, count);
    g_autofree char *flags = mode_flags(mode);
    g_autofree char *name = g_shell_quote(row_get(row, "op"));
    g_autofree char *dtype = g_shell_quote(row_get(row, "dtype"));
    g_autofree char *line =
        g_strconcat("--op ", name, " --dtype ", dtype, " ", inputs, flags, NULL);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(line, NULL, &words, NULL);
    g_autoptr(Options) options = options_parse(&planning, (const char *const *)words, error);
    Workbench flagged = *workbench;
    flagged.options = options;
    size_t before = table_count(plans);
    if (options && plan_cases(&flagged, plans, error))
        return table_count(plans) == before + 1 ||
               row_refuse(row, "op", "but a row is one op in one dtype", error);
    g_prefix_error(error, "%s: ", row_origin(row));
    return false;
}

bool digests_plan(const Workbench *workbench, const Table *rows, Table *plans, GError **error) {
    for (size_t i = 0; i < table_count(rows); i++) {
        const Row *row = table_row(rows, i);
        InstructionRow read;
        if (is_instruction(row) ? !read_instruction(row, &read, error)
                                : !plan_function(workbench, row, plans, error))
            return false;
        if (is_instruction(row))
            table_add_copy(plans, row);
    }
    return true;
}

static bool list_row(const Workbench *workbench, const Row *plan, Row *row, GError **error) {
    if (is_instruction(plan)) {
        row_set(row, "instruction", row_get(plan, "instruction"));
        row_set(row, "binade", row_get(plan, "binade"));
        row_set(row, "inputs", row_get(plan, "inputs"));
        return true;
    }
    g_autoptr(PlannedCase) planned = planned_case_new(workbench, plan, error);
    uint64_t count = 0;
    if (!planned || !inputs_count(&planned->c, &count, error))
        return false;
    row_set(row, "op", row_get(plan, "name"));
    row_set(row, "dtype", row_get(plan, "dtype"));
    row_set(row, "mode", row_get(plan, "mode"));
    row_printf(row, "inputs", "%" PRIu64, count);
    return true;
}

Table *digests_list(const Workbench *workbench, const Table *plans, GError **error) {
    bool instructions = table_count(plans) > 0 && is_instruction(table_row(plans, 0));
    g_autoptr(Table) list =
        table_new(instructions ? "instruction,binade,inputs,digest" : DIGEST_COLUMNS);
    for (size_t i = 0; i < table_count(plans); i++)
        if (!list_row(workbench, table_row(plans, i), table_add_row(list), error))
            return NULL;
    return g_steal_pointer(&list);
}

// What a row of either kind of table is about, for people. The caller frees it.
static char *code_name(const Row *row) {
    return is_instruction(row) ? g_strdup(row_get(row, "instruction")) : results_case_key(row);
}

static bool same_code(const Row *a, const Row *b) {
    g_autofree char *name_a = code_name(a);
    g_autofree char *name_b = code_name(b);
    return g_str_equal(name_a, name_b);
}

typedef struct Computation {
    const Workbench *workbench;
    Lab lab;           // reports no progress
    Observer observer; // does
    const Table *plans;
    pthread_mutex_t device_lock; // also of `digests` and `finished`
    uint64_t *digests;
    size_t finished;
    _Atomic(GError *) error;
} Computation;

// One of the two, as the row is an instruction or a function.
typedef struct Code {
    Module *module;
    Runner *runner;
    PlannedCase *planned; // the runner's
} Code;

static bool compile(const Computation *work, const Row *plan, Code *code, GError **error) {
    InstructionRow read;
    if (is_instruction(plan)) {
        code->module = read_instruction(plan, &read, error)
                           ? instruction_load(work->lab.device, &read.shape, error)
                           : NULL;
        return code->module;
    }
    code->planned = planned_case_new(work->workbench, plan, error);
    code->runner = code->planned ? runner_new(&work->lab, &code->planned->c, error) : NULL;
    return code->runner;
}

static bool run(const Computation *work, const Row *plan, const Code *code, uint64_t *digest,
                GError **error) {
    InstructionRow read;
    if (code->module)
        return read_instruction(plan, &read, error) &&
               instruction_digest(work->lab.device, code->module, read.first, read.count,
                                  &work->lab.observer, digest, error);
    g_autoptr(PlannedCase) planned = planned_case_new(work->workbench, plan, error);
    return planned && accuracy_digest(&work->lab, &planned->c, code->runner, digest, error);
}

// Computes row `first` and those after it that have the same code.
static bool compute_group(Computation *work, size_t first, GError **error) {
    const Row *plan = table_row(work->plans, first);
    size_t count = table_count(work->plans);
    Code code = {0};
    bool done = compile(work, plan, &code, error);
    pthread_mutex_lock(&work->device_lock);
    for (size_t i = first; done && i < count && same_code(plan, table_row(work->plans, i)); i++)
        done = run(work, table_row(work->plans, i), &code, &work->digests[i], error) &&
               observer_progress(&work->observer, "digests",
                                 (double)++work->finished / (double)count, error);
    g_clear_pointer(&code.runner, runner_free);
    device_unload(work->lab.device, code.module);
    pthread_mutex_unlock(&work->device_lock);
    g_clear_pointer(&code.planned, planned_case_free);
    return done;
}

static void compute_groups(WorkQueue *queue, void *context) {
    Computation *work = context;
    size_t index, end;
    while (!work->error && parallel_take(queue, &index, &end)) {
        const Row *plan = table_row(work->plans, index);
        GError *error = NULL, *none = NULL;
        if ((index > 0 && same_code(plan, table_row(work->plans, index - 1))) ||
            compute_group(work, index, &error))
            continue;
        g_autofree char *name = code_name(plan);
        if (error->code != ERROR_INTERRUPTED)
            g_prefix_error(&error, "%.80s: ", name);
        if (!atomic_compare_exchange_strong(&work->error, &none, error))
            g_error_free(error);
    }
}

Table *digests_compute(const Workbench *workbench, const Lab *lab, const Table *plans,
                       GError **error) {
    g_autoptr(Table) list = digests_list(workbench, plans, error);
    if (!list)
        return NULL;
    g_autofree uint64_t *digests = g_new0(uint64_t, table_count(plans));
    Computation work = {.workbench = workbench,
                        .lab = *lab,
                        .observer = lab->observer,
                        .plans = plans,
                        .device_lock = PTHREAD_MUTEX_INITIALIZER,
                        .digests = digests};
    work.lab.observer.progress = NULL;
    parallel_run(lab->jobs, table_count(plans), 1, compute_groups, &work);
    if (work.error) {
        g_propagate_error(error, work.error);
        return NULL;
    }
    for (size_t i = 0; i < table_count(list); i++)
        row_printf(table_row(list, i), "digest", "%016" PRIx64, digests[i]);
    return g_steal_pointer(&list);
}

size_t digests_compare(Terminal *terminal, const Table *found, const char *found_by,
                       const Table *expected, const char *expected_by) {
    size_t differing = 0;
    for (size_t i = 0; i < table_count(found); i++) {
        const Row *row = table_row(found, i);
        uint64_t got = 0, want = 0;
        if (!row_digest(table_row(expected, i), "digest", &want, NULL) ||
            (row_digest(row, "digest", &got, NULL) && got == want))
            continue;
        g_autofree char *name = code_name(row);
        terminal_failure(terminal,
                         "%s%s%s, %s inputs: %016" PRIx64 " from %s, %016" PRIx64 " from %s", name,
                         row_is_empty(row, "binade") ? "" : ", binade ", row_get(row, "binade"),
                         row_get(row, "inputs"), got, found_by, want, expected_by);
        differing++;
    }
    return differing;
}
