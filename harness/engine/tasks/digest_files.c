// Tables of digests, to and from their files.
#include "harness/engine/tasks/digests.h"

#include "harness/files/folder.h"
#include "harness/results/words.h"

static bool read_count(const Row *row, const char *column, Count *count,
                       bool (*read)(const Row *, const char *, uint64_t *, GError **),
                       GError **error) {
    count->known = !row_is_empty(row, column);
    return !count->known || read(row, column, &count->value, error);
}

static bool read_row(const Context *context, const Row *row, GPtrArray *rows, GError **error) {
    bool is_op = row_is_empty(row, "instruction");
    uint64_t inputs = 0;
    Count binade = {0}, expected = {0};
    Mode mode = {0};
    if (!read_count(row, "digest", &expected, row_digest, error) ||
        !read_count(row, "binade", &binade, row_count, error) ||
        !row_count(row, "inputs", &inputs, error))
        return false;
    if (inputs < 1 || inputs > SPEC_MOST_SAMPLES)
        return row_refuse(row, "inputs", "not from 1 to 2^40", error);
    if (is_op && row_is_empty(row, "op"))
        return row_refuse(row, "op", "", error);
    if (is_op && !mode_parse(row_get(row, "mode"), &mode, NULL))
        return row_refuse(row, "mode", "not one such as default or ftz+fmad", error);
    if (!(is_op ? digest_rows_add_op(rows, context, row_get(row, "op"), row_get(row, "dtype"), mode,
                                     inputs, error)
                : digest_rows_add_instruction(rows, row_get(row, "instruction"), binade, inputs,
                                              error))) {
        g_prefix_error(error, "%s: ", row_origin(row));
        return false;
    }
    ((DigestRow *)rows->pdata[rows->len - 1])->expected = expected;
    return true;
}

GPtrArray *digests_read(Context *context, const Spec *spec, const char *path, GError **error) {
    g_autoptr(Table) table = table_read(path, "inputs,digest", error);
    if (table && table_count(table) == 0)
        error_format(error, ERROR_INPUT, "%s has no rows", path);
    if (!table || table_count(table) == 0 ||
        !context_begin(context, spec, table_has_column(table, "op") ? NEEDS_BOTH : NEEDS_DEVICE,
                       error))
        return NULL;
    g_autoptr(GPtrArray) rows = digest_rows_new();
    for (size_t i = 0; i < table_count(table); i++)
        if (!read_row(context, table_row(table, i), rows, error))
            return NULL;
    return g_steal_pointer(&rows);
}

Table *digests_table(const GPtrArray *rows) {
    bool instructions = rows->len > 0 && !((const DigestRow *)rows->pdata[0])->planned;
    Table *table = table_new(instructions ? "instruction,binade,inputs,digest"
                                          : "op,dtype,mode,inputs,digest");
    for (guint i = 0; i < rows->len; i++) {
        const DigestRow *digest = rows->pdata[i];
        Row *row = table_add_row(table);
        if (digest->planned) {
            const Case *c = &digest->planned->c;
            g_autofree char *mode = mode_name(c->subject.mode);
            row_set(row, "op", c->name);
            row_set(row, "dtype", c->subject.input->name);
            row_set(row, "mode", mode);
        } else {
            row_set(row, "instruction", digest->name);
            row_set(row, "binade", count_text(digest->binade).text);
        }
        row_set(row, "inputs", count_text(count_of(digest->inputs)).text);
        row_set(row, "digest", digest_text(digest->digest).text);
    }
    return table;
}

// All that the cases of these rows record, as text.
static char *describe_cases(const GPtrArray *rows) {
    g_autoptr(ResultSet) set = result_set_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        CaseRecord record = planned_case_record(((const DigestRow *)rows->pdata[i])->planned);
        result_set_add(set, &record);
    }
    g_autoptr(Table) table = result_set_table(set, RECORD_CASE);
    return table_text(table);
}

bool digests_check_repeatable(const Context *context, const GPtrArray *rows, GError **error) {
    g_autoptr(Table) table = digests_table(rows);
    g_autoptr(GPtrArray) again = digest_rows_new();
    for (size_t i = 0; i < table_count(table); i++)
        read_row(context, table_row(table, i), again, NULL);
    g_autofree char *before = describe_cases(rows), *after = describe_cases(again);
    return g_strcmp0(before, after) == 0 ||
           error_set(error, ERROR_INPUT,
                     "--repeat could not repeat these cases: --save goes with --op, --dtype, "
                     "a mode, and --exhaustive or --samples (other than the number of all inputs)");
}

bool digests_save(const Context *context, const GPtrArray *rows, const char *path, GError **error) {
    RunRecord run = context_run_record(context);
    const char *const facts[][2] = {{"device", run.device},
                                    {"driver", run.driver},
                                    {"llvm", run.llvm},
                                    {"libdevice_sha256", run.libdevice_sha256}};
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i][1] && *facts[i][1])
            g_string_append_printf(text, "# %s %s\n", facts[i][0], facts[i][1]);
    g_autoptr(Table) table = digests_table(rows);
    g_autofree char *csv = table_text(table);
    return file_replace(path, g_string_append(text, csv)->str, error);
}
