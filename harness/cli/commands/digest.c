// `bench digest`: the digests of outputs alone, to compare one device with another.
#include "harness/cli/measuring.h"
#include "harness/engine/tasks/digests.h"

// A file's rows take the place of the flags that choose cases.
static bool check_no_case_is_named(const Options *options, GError **error) {
    KeyGroup group = 0;
    const Key *key = NULL;
    for (size_t i = 0; (key = spec_key(i, &group)); i++) {
        bool chooses = group == KEYS_WHERE ? g_str_equal(key->name, "shard")
                                           : !g_str_equal(key->name, "libdevice");
        if (chooses && options_has(options, key->name))
            return error_set(error, ERROR_INPUT,
                             "--repeat takes its cases from the file, so not --%s", key->name);
    }
    return true;
}

static GPtrArray *choose_rows(const Invocation *call, GError **error) {
    const char *repeated = options_text(call->options, "repeat");
    if (repeated)
        return check_no_case_is_named(call->options, error)
                   ? digests_read(call->context, call->spec, repeated, error)
                   : NULL;
    g_autoptr(Plan) plan = begin_and_plan(call, NEEDS_BOTH, PURPOSE_OUTPUTS, error);
    if (!plan)
        return NULL;
    g_autoptr(GPtrArray) rows = digest_rows_new();
    digest_rows_add_plan(rows, plan);
    return !options_has(call->options, "save") ||
                   digests_check_repeatable(call->context, rows, error)
               ? g_steal_pointer(&rows)
               : NULL;
}

static bool run_digest(Invocation *call, GError **error) {
    const char *path = options_text(call->options, "save");
    bool dry = options_has(call->options, "dry-run");
    if (dry && path)
        return error_set(error, ERROR_INPUT, "--dry-run leaves nothing for --save");
    g_autoptr(GPtrArray) rows = choose_rows(call, error);
    if (!rows || (!dry && !digests_compute(call->context, rows, error)))
        return false;
    const char *device = context_run_record(call->context).device;
    g_autoptr(Table) table = digests_table(rows);
    size_t expected = 0;
    for (guint i = 0; i < rows->len && !dry; i++)
        expected += ((const DigestRow *)rows->pdata[i])->expected.known;
    size_t differing = expected ? show_differing_digests(call, rows, device, "the file") : 0;
    if (differing)
        printer_failure(call->printer, "%zu of %zu digests differ", differing, expected);
    else if (expected)
        printer_line(call->printer, "%s gives all %zu digests", device, expected);
    else
        printer_table(call->printer, table, "instruction,binade,op,dtype,mode,inputs,digest");
    return terminal_csv(call->terminal, table, error) &&
           (!path || digests_save(call->context, rows, path, error));
}

const Command command_digest = {
    .name = "digest",
    .summary = "digests of the outputs alone, to compare one device with another",
    .examples = "bench digest --op sin,cos --dtype f32,f64 --samples 1M\n"
                "bench digest --op all --samples 1M --device cuda --save gpu.csv\n"
                "bench digest --repeat gpu.csv --device cpu\n",
    .groups = KEYS_FUNCTION | KEYS_CODE | KEYS_WHERE | KEYS_INPUTS | KEYS_OUTPUT,
    .flags =
        (const Key[]){
            {"repeat", KEY_VALUE, "FILE",
             "compute the rows of this table, and fail where it has another digest"},
            {"save", KEY_VALUE, "FILE", "write the table, and the device and library it is from"},
            {"dry-run", KEY_SWITCH, NULL, "list the rows with empty digests, and run nothing"},
            {0},
        },
    .run = run_digest,
};
