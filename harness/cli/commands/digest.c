// `bench digest`: the digests of outputs alone, to compare one device with another.
#include "harness/engine/plan.h"
#include "harness/engine/self_test_rows.h"

#include <stdlib.h>

// The flags that a file's rows take the place of.
static const char *const case_flags[] = {
    "op",         "expr",  "impl", "ref",        "scalar",      "dtype",
    "out-dtype",  "ftz",   "fmad", "approx-div", "approx-sqrt", "fast-math",
    "round-each", "arch",  "args", "per-block",  "exhaustive",  "samples",
    "seed",       "range", "dist", "shard"};

static Table *read_rows(const Options *options, const char *path, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(case_flags); i++)
        if (options_has(options, case_flags[i])) {
            error_format(error, ERROR_INPUT, "--repeat takes its cases from the file, so not --%s",
                         case_flags[i]);
            return NULL;
        }
    g_autoptr(Table) rows = table_read(path, "inputs,digest", error);
    if (rows && table_count(rows) == 0) {
        error_format(error, ERROR_INPUT, "%s has no rows", path);
        return NULL;
    }
    for (size_t i = 0; rows && i < table_count(rows); i++) {
        uint64_t digest;
        const Row *row = table_row(rows, i);
        if (!row_is_empty(row, "digest") && !row_digest(row, "digest", &digest, error))
            return NULL;
    }
    return g_steal_pointer(&rows);
}

static size_t count_digests(const Table *rows) {
    size_t count = 0;
    for (size_t i = 0; i < table_count(rows); i++)
        count += !row_is_empty(table_row(rows, i), "digest");
    return count;
}

// A saved row says less than the flags can, so it must lead back to the same case.
static bool check_repeatable(const Workbench *workbench, const Table *plans, GError **error) {
    g_autoptr(Table) list = digests_list(workbench, plans, error);
    if (!list)
        return false;
    g_autoptr(Table) again = table_new("name");
    bool same = digests_plan(workbench, list, again, NULL);
    for (size_t i = 0; same && i < table_count(plans); i++)
        for (size_t c = 0; same && c < table_column_count(plans); c++) {
            const char *column = table_column(plans, c);
            same = row_is(table_row(again, i), column, row_get(table_row(plans, i), column));
        }
    return same ||
           error_set(error, ERROR_INPUT,
                     "--repeat could not repeat these cases: --save goes with --op, --dtype, "
                     "a mode, and --exhaustive or --samples (other than the number of all inputs)");
}

// Writes the table under comment lines that say where the digests come from.
static bool save(const Workbench *workbench, const Table *digests, const char *path,
                 GError **error) {
    static const char *const keys[] = {"device", "driver", "llvm", "libdevice_sha256"};
    g_autoptr(Results) results = workbench_results(workbench);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return error_set(error, ERROR_ENVIRONMENT, "out of memory");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (*results_run(results, keys[i]))
            (void)fprintf(stream, "# %s %s\n", keys[i], results_run(results, keys[i]));
    bool saved = table_write(digests, stream, error);
    (void)fclose(stream);
    g_autoptr(GError) failure = NULL;
    saved = saved && (g_file_set_contents(path, text, (gssize)size, &failure) ||
                      error_set(error, ERROR_INPUT, "%s", failure->message));
    free(text);
    return saved;
}

static Outcome compare(const Workbench *workbench, const Table *digests, const Table *rows) {
    const char *device = workbench->lab.device->info.name;
    size_t differing = digests_compare(workbench->terminal, digests, device, rows, "the file");
    if (differing)
        terminal_failure(workbench->terminal, "%zu of %zu digests differ", differing,
                         count_digests(rows));
    else
        terminal_line(workbench->terminal, "%s gives all %zu digests", device, count_digests(rows));
    return differing ? OUTCOME_FAILED : OUTCOME_PASSED;
}

static bool run(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    const char *repeated = options_text(options, "repeat"), *path = options_text(options, "save");
    bool dry = options_has(options, "dry-run");
    if (dry && path)
        return error_set(error, ERROR_INPUT, "--dry-run leaves nothing for --save");
    g_autoptr(Table) rows = repeated ? read_rows(options, repeated, error) : NULL;
    if (repeated && !rows)
        return false;
    WorkbenchParts library = !rows || table_has_column(rows, "op") ? WORKBENCH_LIBRARY : 0;
    g_autoptr(Workbench) workbench =
        workbench_open_parts(options, jit, library | WORKBENCH_DEVICE, error);
    g_autoptr(Table) plans = table_new("name");
    if (!workbench ||
        !(rows ? digests_plan(workbench, rows, plans, error)
               : plan_cases(workbench, plans, error)) ||
        (path && !rows && !check_repeatable(workbench, plans, error)))
        return false;
    g_autoptr(Table) digests = dry ? digests_list(workbench, plans, error)
                                   : digests_compute(workbench, &workbench->lab, plans, error);
    if (!digests)
        return false;
    *outcome = OUTCOME_PASSED;
    if (!dry && rows && count_digests(rows) > 0)
        *outcome = compare(workbench, digests, rows);
    else
        terminal_table(workbench->terminal, digests, "instruction,binade," DIGEST_COLUMNS);
    return terminal_csv(workbench->terminal, digests, error) &&
           (!path || save(workbench, digests, path, error));
}

const Command command_digest = {
    .name = "digest",
    .summary = "digests of the outputs alone, to compare one device with another",
    .examples = "bench digest --op sin,cos --dtype f32,f64 --samples 1M\n"
                "bench digest --op all --samples 1M --device cuda --save gpu.csv\n"
                "bench digest --repeat gpu.csv --device cpu\n",
    .groups = FLAGS_WHAT | FLAGS_WHERE | FLAGS_INPUTS | FLAGS_OUTPUT,
    .traits = PLAN_OTHER_SYSTEM,
    .flags =
        (const Flag[]){
            {"repeat", FLAG_VALUE, "FILE",
             "compute the rows of this table, and fail where it has another digest"},
            {"save", FLAG_VALUE, "FILE", "write the table, and the device and library it is from"},
            {"dry-run", FLAG_SWITCH, NULL, "list the rows with empty digests, and run nothing"},
            {0},
        },
    .without = "out,no-charts",
    .run = run,
};
