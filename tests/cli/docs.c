// Runs the commands that the README and the pages of docs/ show, a test for each page.
#include "tests/support/bench.h"

#include <glob.h>

static void the_page_runs(void **state) {
    g_autoptr(BenchRun) run = bench_shell("tests/cli/docs_page '%s'", (const char *)*state);
    assert_status(run, 0);
}

int main(void) {
    glob_t pages;
    if (glob("{README,docs/*}.md", GLOB_BRACE, NULL, &pages) != 0)
        return 1;
    g_autoptr(GArray) tests = g_array_new(false, true, sizeof(struct CMUnitTest));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (char **page = pages.gl_pathv; *page; page++) {
        g_autofree char *text = NULL;
        if (!g_file_get_contents(*page, &text, NULL, NULL))
            return 1;
        if (!strstr(text, "```sh") && !strstr(text, "```console"))
            continue;
        g_ptr_array_add(names, g_strconcat("commands_of_", *page, NULL));
        struct CMUnitTest test = {.name = g_ptr_array_index(names, names->len - 1),
                                  .test_func = the_page_runs,
                                  .initial_state = *page};
        g_array_append_val(tests, test);
    }
    int failed = _cmocka_run_group_tests("docs", (void *)tests->data, tests->len, NULL, NULL);
    globfree(&pages);
    return failed;
}
