// The folders in tests/data/results-0.1.0, which that release wrote.
#include "harness/results/result_folder.h"

#include "tests/support/test.h"

#define RELEASED "tests/data/results-0.1.0"

static ResultSet *read_released(const char *name) {
    g_autofree char *folder = g_build_filename(RELEASED, name, NULL);
    g_autoptr(GError) error = NULL;
    ResultSet *set = result_folder_read((const char *[]){folder, NULL}, &error);
    assert_succeeds(set, error);
    return set;
}

// Each column is in the same place, and each cell has the same text.
static void assert_file_survives(const char *path, const Table *again) {
    g_autoptr(Table) file = table_read(path, "dtype", NULL);
    assert_int_equal(table_count(again), file ? table_count(file) : 0);
    for (size_t c = 0; file && c < table_column_count(file); c++) {
        const char *column = table_column(file, c);
        if (!g_str_has_suffix(path, "cases.csv"))
            assert_string_equal(table_column(again, c), column);
        for (size_t i = 0; i < table_count(file); i++)
            assert_string_equal(row_get(table_row(again, i), column),
                                row_get(table_row(file, i), column));
    }
}

TEST(every_cell_survives_being_read) {
    static const char *const folders[] = {"swept", "sampled", "searched", "timed"};
    static const struct {
        RecordKind kind;
        const char *name;
    } files[] = {{RECORD_CASE, "cases.csv"},     {RECORD_ACCURACY, "accuracy.csv"},
                 {RECORD_BINADE, "binades.csv"}, {RECORD_HISTOGRAM, "histogram.csv"},
                 {RECORD_FAULT, "faults.csv"},   {RECORD_SPEED, "speed.csv"}};
    for (size_t f = 0; f < G_N_ELEMENTS(folders); f++) {
        g_autoptr(ResultSet) set = read_released(folders[f]);
        for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
            g_autofree char *path = g_build_filename(RELEASED, folders[f], files[i].name, NULL);
            g_autoptr(Table) again = result_set_table(set, files[i].kind);
            assert_file_survives(path, again);
        }
    }
}

TEST(cells_become_typed_members_and_can_be_had_by_name) {
    g_autoptr(ResultSet) set = read_released("timed");
    const CaseResult *result = result_set_find(set, "clipped f16 ftz");
    assert_string_equal(set->run.version, "0.1.0");
    assert_true(result->record.mode.ftz && result->record.measure == MEASURE_BOTH);
    assert_int_equal(result->accuracy->faults[FAULT_WRONG_NAN].value, 512);
    assert_int_equal(result->speed->len, 4);
    g_autofree char *status = case_result_cell(result, RECORD_ACCURACY, 0, "status");
    assert_string_equal(status, "fail");
    assert_null(case_result_cell(result, RECORD_ACCURACY, 0, "size"));
    assert_null(case_result_cell(result, RECORD_SPEED, 4, "size"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_survives_being_read),
        cmocka_unit_test(cells_become_typed_members_and_can_be_had_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
