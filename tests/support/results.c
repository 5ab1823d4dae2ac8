#include "tests/support/results.h"

#include "harness/results/columns.h"
#include "tests/support/bench.h"

CaseResult *test_result(const ResultSet *results, guint index) {
    return results->cases->pdata[index];
}

static void change_record(CaseResult *result, RecordKind kind, void *record, const char *cells) {
    const RecordFile *file = &record_files[kind];
    g_autoptr(Table) table = table_new("");
    Row *row = table_add_row(table);
    for (const Column *column = file->columns; column->name; column++) {
        g_autofree char *text = cell_text(column, record);
        row_set(row, column->name, text);
    }
    g_auto(GStrv) words = g_strsplit(cells, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        require(!parts[0] || table_has_column(table, parts[0]), "no column %s", parts[0]);
        if (parts[0])
            row_set(row, parts[0], g_strdelimit(parts[1], "~", ' '));
    }
    size_t key_size = kind == RECORD_CASE ? offsetof(CaseRecord, measure) : 0;
    memset((char *)record + key_size, 0, file->size - key_size);
    g_autoptr(GError) error = NULL;
    assert_succeeds(cells_read(file->columns, row, record, result->strings, &error), error);
    cells_adopt(file->columns, record, result->strings);
}

void test_set(CaseResult *result, RecordKind kind, size_t index, const char *cells) {
    change_record(result, kind, (void *)case_result_record(result, kind, index), cells);
}

void test_add(CaseResult *result, RecordKind kind, const char *cells) {
    g_autofree void *record = g_malloc0(record_files[kind].size);
    change_record(result, kind, record, cells);
    case_result_add(result, kind, record);
}

void test_add_timing(CaseResult *result, const char *cells) {
    test_add(result, RECORD_SPEED,
             "device=GPU size=67108864 block=128 width=4 median_us=500 noise=0.01 gb_per_s=1000 "
             "copy_gb_per_s=1100 ps_per_eval=2 verified=yes");
    test_set(result, RECORD_SPEED, result->speed->len - 1, cells);
    result->record.measure = result->accuracy ? MEASURE_BOTH : MEASURE_SPEED;
}

ResultSet *test_results(const char *names) {
    ResultSet *results = result_set_new(NULL);
    g_auto(GStrv) list = g_strsplit(names, ",", -1);
    for (char **name = list; *name; name++) {
        CaseResult *result = result_set_add(results, &(CaseRecord){.name = *name,
                                                                   .dtype = &format_f32,
                                                                   .measure = MEASURE_ACCURACY,
                                                                   .ptx_instructions = {true, 40}});
        test_add(result, RECORD_ACCURACY,
                 "coverage=exhaustive inputs=16777216 scored=16777216 max_ulp=3 max_finite_ulp=3 "
                 "worst_x=0x1.8p+0 got=0x1p+0 want=0x1.000006p+0 misrounded=1000 wrong_nan=0 "
                 "wrong_inf=0 wrong_zero_sign=0 overflowed=0 max_abs=3e-07 status=pass "
                 "digest=00000000000000aa input_digest=00000000000000bb bound_ulp=4");
        test_add(result, RECORD_BINADE, "low_x=1 high_x=2 max_ulp=3 worst_x=0x1.8p+0");
        test_add(result, RECORD_BINADE, "low_x=2 high_x=4 max_ulp=0.6 worst_x=0x1.4p+1");
        test_add(result, RECORD_HISTOGRAM, "above_ulp=0 up_to_ulp=0.25 count=16776216");
        test_add(result, RECORD_HISTOGRAM, "above_ulp=2 up_to_ulp=3 count=1000");
    }
    return results;
}

void test_save(const char *folder, const ResultSet *results, const Report *report) {
    g_autoptr(GError) error = NULL;
    g_autofree char *written =
        report_save(results, folder, SAVE_REPLACE, report, &(Observer){0}, &error);
    assert_succeeds(written, error);
}

void shell_in(const char *folder, const char *script) {
    g_autoptr(BenchRun) run = bench_shell("set -e; cd '%s'; %s", folder, script);
    assert_status(run, 0);
}
