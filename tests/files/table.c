// CSV as people save it: read rightly, or refused with its cause.
#include "harness/files/table.h"

#include "tests/support/bench.h"

#include <stdlib.h>

static double number_in(const Table *table, const char *column) {
    double value = 0;
    assert_true(row_number(table_row(table, 0), column, &value, NULL));
    return value;
}

static Table *read_text(const char *text, const char *required, GError **error) {
    g_autofree char *path = scratch_file("table.csv", text);
    return table_read(path, required, error);
}

static void assert_refused(const char *text, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = read_text(text, "x,got", &error);
    require(!table, "accepted:\n%s", text);
    assert_int_equal(error->code, ERROR_INPUT);
    assert_contains(error->message, "table.csv");
    assert_contains(error->message, cause);
}

TEST(every_way_of_saving_gives_the_same_cells) {
    static const char *const forms[] = {
        "x,max_ulp\n1.5,2\n-3,4\n",
        "x,max_ulp\n1.5,2\n-3,4",
        "\xef\xbb\xbfx,max_ulp\r\n1.5,2\r\n-3,4\r\n",
        "x,max_ulp\r1.5,2\r-3,4\r",
        "sep=;\nx;max_ulp\n1,5;2\n-3;4\n",
        "x\tmax_ulp\n1.5\t2\n-3\t4\n",
        " X , Max ULP \n 1.5 ,\" 2 \"\n-3\xc2\xa0,4\n",
        ",owner,max_ulp,x,,\n0,\"a, b\",2,1.5,,\n1,c,4,-3,,\n",
        "My \"best\" run; x, y\n\nx,max_ulp\n,\n1.5,2\n\n# a comment\n-3,4\n,\n",
        "x,max_ulp\n\"1,5\",2\nx,max_ulp\n-3,4\n",
        "x,max_ulp,note\n1.5,2\nx,max_ulp\n-3,4\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Table) table = read_text(forms[i], "x,max_ulp", &error);
        assert_succeeds(table, error);
        require(table_count(table) == 2, "%zu rows in:\n%s", table_count(table), forms[i]);
        assert_true(number_in(table, "x") == 1.5);
        assert_string_equal(row_get(table_row(table, 0), "max_ulp"), "2");
        assert_string_equal(row_get(table_row(table, 1), "x"), "-3");
    }
}

TEST(a_damaged_file_is_refused_with_its_line) {
    assert_refused("", "is empty");
    assert_refused("x,y\n1,2\n", "no column named got");
    assert_refused("x,got,X\n1,2,3\n", "line 1: two columns are named x");
    assert_refused("x,got\r\n\r\n1,5,2,5\r\n", "line 3: 4 cells under 2");
    assert_refused("x,got,note\n1,2,\"a\nb\"\n3\n5,6,\n", "line 4: only 1 of 3");
    assert_refused("x,got,note\n1,2,a\n3,4", "line 3: only 2 of 3 cells; the file is cut short");
    assert_refused("x,got\n1,\"2\n3,4\n", "line 2: a quotation mark is never closed");
    assert_refused("x,got,\"note\n1,2,a\n", "line 1: a quotation mark is never closed");
}

TEST(utf16_is_refused_by_name) {
    g_autofree char *path = scratch_path("wide.csv");
    assert_true(g_file_set_contents(path,
                                    "\xff\xfe"
                                    "x\0\n\0",
                                    6, NULL));
    g_autoptr(GError) error = NULL;
    assert_null(table_read(path, "x", &error));
    assert_contains(error->message, "UTF-16");
}

TEST(mangled_numbers_are_refused) {
    g_autoptr(Table) table =
        read_text("a,b,c,d,e,f,g\n"
                  "\"1,234\",1.357.488,#NAME?,4.29497E+09,1.000,1.23E+15,12.0\n",
                  "a", NULL);
    const Row *row = table_row(table, 0);
    double number;
    uint64_t count;
    GError *errors[6] = {NULL};
    assert_false(row_number(row, "a", &number, &errors[0]));
    assert_false(row_number(row, "b", &number, &errors[1]));
    assert_false(row_number(row, "c", &number, &errors[2]));
    assert_false(row_count(row, "d", &count, &errors[3]));
    assert_false(row_count(row, "e", &count, &errors[4]));
    assert_false(row_digest(row, "f", &count, &errors[5]));
    static const char *const causes[] = {"decimals or thousands", "plain number", "plain number",
                                         "plain digits",          "plain digits", "16 hex digits"};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        assert_contains(errors[i]->message, "table.csv, line 2: ");
        assert_contains(errors[i]->message, causes[i]);
        g_error_free(errors[i]);
    }
    assert_true(row_count(row, "g", &count, NULL));
    assert_int_equal(count, 12);
}

TEST(a_comma_among_semicolons_is_decimal) {
    g_autoptr(Table) table = read_text("a;b\n1,234;2\n", "a", NULL);
    assert_true(number_in(table, "a") == 1.234);
}

TEST(a_point_among_decimal_commas_could_mark_thousands) {
    g_autoptr(Table) points = read_text("a;b\n1.125;0.5\n", "a", NULL);
    assert_true(number_in(points, "a") == 1.125);
    g_autoptr(Table) mixed = read_text("a;b;c\n1.000;0.125;1.234,5\n2;0,5;3\n", "a", NULL);
    assert_true(number_in(mixed, "b") == 0.125);
    g_autoptr(GError) ambiguous = NULL;
    g_autoptr(GError) grouped = NULL;
    assert_false(row_numeral(table_row(mixed, 0), "a", &(Numeral){""}, &ambiguous));
    assert_contains(ambiguous->message, "line 2: a is '1.000', where the point could mark");
    assert_false(row_numeral(table_row(mixed, 0), "c", &(Numeral){""}, &grouped));
    assert_contains(grouped->message, "c is '1.234,5'");
}

static char *write_cell(const char *text) {
    g_autoptr(Table) table = table_new("text,end");
    Row *row = table_add_row(table);
    row_set(row, "text", text);
    row_set(row, "end", "1");
    char *bytes = NULL;
    size_t count = 0;
    FILE *stream = open_memstream(&bytes, &count);
    assert_true(table_write(table, stream, NULL));
    fclose(stream);
    return bytes;
}

TEST(text_is_defused_and_comes_back) {
    static const char *const cells[][2] = {
        {"-log(x)", "\"'-log(x)\""},
        {"=1+1", "\"'=1+1\""},
        {"+x", "\"'+x\""},
        {"@SUM(1)", "\"'@SUM(1)\""},
        {"\t=x", "\"'\t=x\""},
        {"'x", "\"''x\""},
        {"# x", "\"'# x\""},
        {"x ", "\"'x \""},
        {"t = x;=t", "\"t = x;=t\""},
        {"a\"b\nc", "\"a\"\"b\nc\""},
        {"-0x1.8p+3", "-0x1.8p+3"},
        {"-inf", "-inf"},
        {"-0", "-0"},
        {"-1e-08", "-1e-08"},
        {"-1+x", "\"'-1+x\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_autofree char *written = write_cell(cells[i][0]);
        g_autofree char *expected = g_strdup_printf("text,end\n%s,1\n", cells[i][1]);
        assert_string_equal(written, expected);
        g_autoptr(Table) table = read_text(written, "text", NULL);
        assert_string_equal(row_get(table_row(table, 0), "text"), cells[i][0]);
    }
}

static bool add_x(const Row *row, void *sum, GError **error) {
    uint64_t x = 0;
    bool ok = row_count(row, "x", &x, error);
    *(uint64_t *)sum += x;
    return ok;
}

TEST(a_header_of_several_lines_gains_its_column_at_the_end) {
    g_autofree char *path = scratch_file("wrapped.csv", "a,\"b\rc\nd\"\n1,2\n");
    g_autoptr(Table) added = table_new("a");
    row_set(table_add_row(added), "e", "3");
    g_autofree char *text = table_text_appended(path, table_row(added, 0), NULL);
    assert_string_equal(text, "a,\"b\rc\nd\",e\n1,2\n,,3\n");
}

TEST(a_long_file_is_scanned_across_chunks) {
    g_autoptr(GString) text = g_string_new("x,got\r\n");
    for (int i = 1; i <= 50000; i++)
        g_string_append_printf(text, "%d,\"0\"\r\n", i);
    g_string_append(text, "oops,0\r\n");
    g_autofree char *path = scratch_file("long.csv", text->str);
    g_autoptr(GError) error = NULL;
    uint64_t sum = 0;
    assert_false(table_scan(path, "x", add_x, &sum, &error));
    assert_int_equal(sum, 1250025000);
    assert_contains(error->message, "line 50002: x is 'oops'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_cells),
        cmocka_unit_test(a_damaged_file_is_refused_with_its_line),
        cmocka_unit_test(utf16_is_refused_by_name),
        cmocka_unit_test(mangled_numbers_are_refused),
        cmocka_unit_test(a_comma_among_semicolons_is_decimal),
        cmocka_unit_test(a_point_among_decimal_commas_could_mark_thousands),
        cmocka_unit_test(text_is_defused_and_comes_back),
        cmocka_unit_test(a_header_of_several_lines_gains_its_column_at_the_end),
        cmocka_unit_test(a_long_file_is_scanned_across_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
