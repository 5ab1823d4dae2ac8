// Files of rules and of bounds: any bytes are read or refused, and a file of rules that was read
// gains an acceptance and keeps all that it had.
#include "harness/engine/plan/bounds_file.h"
#include "harness/files/table.h"
#include "harness/gate/rules.h"
#include "tests/fuzz/fuzz.h"

static void try_bounds(const char *path) {
    g_autoptr(GError) error = NULL;
    g_autoptr(BoundsFile) file = bounds_file_read(path, &error);
    Bound bound;
    if (!file || !bounds_file_find(file, "exp", &format_f32, &bound, &error))
        check_refusal(error);
}

static void check_acceptance(const char *path, const Rules *before) {
    g_autoptr(Table) added = table_new("");
    Row *row = table_add_row(added);
    row_set(row, "op", "-x; y");
    row_set(row, "accept", "missing");
    row_set(row, "reason", "a \"good\" one");
    g_autofree char *text = table_text_appended(path, row, NULL);
    check(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) after = rules_read(file_of(text, strlen(text)), &error);
    g_assert_no_error(error);
    check(after->len == before->len + 1);
    for (guint i = 0; i < before->len; i++) {
        const Rule *old = before->pdata[i], *now = after->pdata[i];
        check(g_str_equal(old->op, now->op) && g_str_equal(old->accept, now->accept) &&
              g_str_equal(old->reason, now->reason));
    }
    const Rule *last = after->pdata[before->len];
    check(g_str_equal(last->op, row_get(row, "op")) &&
          g_str_equal(last->reason, row_get(row, "reason")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = file_of(data, size);
    try_bounds(path);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rules = rules_read(path, &error);
    if (!rules)
        check_refusal(error);
    else if (rules->len > 0) // without one, a header of one column need not show its separator
        check_acceptance(path, rules);
    return 0;
}
