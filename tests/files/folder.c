// Files that the user names.
#include "harness/files/folder.h"

#include "tests/support/bench.h"

#include <fcntl.h>
#include <unistd.h>

TEST(a_file_is_replaced_and_an_open_log_is_added_to) {
    g_autofree char *path = scratch_file("log", "old\n");
    assert_true(file_replace(path, "first\n", NULL));
    int log = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    g_autofree char *stream = g_strdup_printf("/dev/fd/%d", log);
    assert_true(file_replace(stream, "second\n", NULL));
    close(log);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, "first\nsecond\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_replaced_and_an_open_log_is_added_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
