// Every line of the kept records reaches the op and dtype that it names.
#include "kernels/records.h"

#include "harness/files/table.h"
#include "kernels/ops.h"
#include "tests/support/test.h"

TEST(every_record_is_found_with_all_its_arguments) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = table_read("kernels/records.csv", "op,dtype,x,ulp", &error);
    assert_succeeds(table, error);
    size_t found = 0;
    for (size_t i = 0; i < op_count; i++)
        for (const Format *const *format = format_all; *format; format++) {
            g_autoptr(GArray) samples = records_find(ops[i].function.name, *format);
            found += samples->len;
            for (size_t k = 0; k < samples->len; k++)
                for (int argument = 0; argument < MAX_OPERANDS; argument++)
                    assert_int_equal(g_array_index(samples, Sample, k).arguments[argument] != 0,
                                     argument < ops[i].function.arity);
        }
    assert_int_not_equal(found, 0);
    assert_int_equal(found, table_count(table));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_is_found_with_all_its_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
