// The report of the whole library, in Chromium. Skipped where that is not installed.
#include "tests/support/bench.h"
#include "tests/support/results.h"

TEST(the_overview_fits_one_screen_and_the_table_sorts_and_filters) {
    g_autofree char *browser = g_find_program_in_path("chromium");
    if (!browser) {
        skip();
        return;
    }
    g_autoptr(ResultSet) library =
        result_folder_read((const char *[]){"results/baseline", NULL}, NULL);
    g_autofree char *folder = scratch_path("library");
    test_save(folder, library, &(Report){0});
    assert_script(
        "{ cat library/report.html; echo '<script>'; cat \"$ROOT\"/tests/report/browser.js;"
        " echo '</script>'; } >alone.html && "
        "chromium --headless --no-sandbox --user-data-dir=profile --window-size=1366,800 "
        "--dump-dom alone.html 2>/dev/null | grep '<title>'",
        0, "{fits:true,filtered:asin f16,asinh f16,largest:asinh f32,opened:exp f32: pass}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_overview_fits_one_screen_and_the_table_sorts_and_filters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
