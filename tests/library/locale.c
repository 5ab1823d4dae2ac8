// The library works in the C locale, whatever that of the program is. So must its threads.
#include "support/parallel.h"
#include "tests/support/test.h"

#include <locale.h>
#include <stdatomic.h>

static locale_t chosen;

static void count_if_chosen(WorkQueue *queue G_GNUC_UNUSED, void *count) {
    *(atomic_int *)count += uselocale((locale_t)0) == chosen;
}

TEST(threads_have_the_locale_of_their_starter) {
    chosen = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t before = uselocale(chosen);
    atomic_int count = 0;
    parallel_run(3, 3, 1, count_if_chosen, &count);
    uselocale(before);
    freelocale(chosen);
    assert_int_equal(count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_have_the_locale_of_their_starter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
