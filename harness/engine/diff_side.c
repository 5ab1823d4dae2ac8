#include "harness/engine/diff_side.h"

#include "harness/engine/candidates.h"

void side_clear(Side *side) {
    g_clear_pointer(&side->runner, runner_free);
    g_clear_pointer(&side->planned, planned_case_free);
}

bool side_check_flags(const Options *options, GError **error) {
    bool formula = options_has(options, "against-expr"),
         file = options_has(options, "against-impl");
    if (formula && file)
        return error_set(error, ERROR_INPUT, "give --against-expr or --against-impl, not both");
    if (!formula && !file && !options_has(options, "against") &&
        !options_has(options, "against-mode"))
        return error_set(error, ERROR_INPUT,
                         "say what to compare with: --against LIBDEVICE, --against-mode MODE, "
                         "--against-expr FORMULA or --against-impl FILE");
    Mode mode;
    return !options_has(options, "against-mode") ||
           mode_parse(options_text(options, "against-mode"), &mode, error);
}

static bool start_runner(const Workbench *workbench, Side *side, GError **error) {
    side->runner = runner_new(&workbench->lab, &side->planned->c, error);
    g_autofree char *fault = NULL;
    if (!side->runner || !runner_check_bounds(side->runner, &fault, error))
        return false;
    return !fault || error_set(error, ERROR_INPUT, "%s is not safe to run: %s",
                               side->planned->c.subject.path, fault);
}

bool side_open(const Workbench *workbench, const Row *row, Side *side, GError **error) {
    side->library = workbench_named_library(workbench);
    side->planned = planned_case_new(workbench, row, error);
    return side->planned && start_runner(workbench, side, error);
}

// Empties what names the function, and keeps what it should compute.
static void forget_function(Row *row) {
    if (row_is_empty(row, "reference"))
        row_set(row, "reference", row_get(row, "formula"));
    static const char *const columns[] = {"catalog", "formula", "implementation",
                                          "symbol",  "args",    "per_block"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        row_set(row, columns[i], "");
}

static bool use_formula(Row *row, const Subject *first, const char *text, GError **error) {
    g_autoptr(Formula) formula = ops_parse(text, first->scalar_names, error);
    if (!formula) {
        g_prefix_error(error, "--against-expr: ");
        return false;
    }
    if (formula->arity > first->arity)
        return error_set(
            error, ERROR_INPUT,
            "--against-expr uses %c, which neither the function nor its reference does",
            "xyz"[formula->arity - 1]);
    forget_function(row);
    row_set(row, "formula", text);
    return true;
}

static bool use_file(Row *row, const Options *options, GError **error) {
    g_autofree char *path = NULL;
    g_autofree char *symbol = NULL;
    SubjectKind kind;
    uint64_t per_block = 0;
    if (!candidate_split_file(options_text(options, "against-impl"), &path, &symbol, error) ||
        !candidate_file_kind(path, &kind, error) ||
        !options_count(options, "per-block", 1, USER_KERNEL_MAX_PER_BLOCK, &per_block, error))
        return false;
    forget_function(row);
    row_set(row, "implementation", path);
    row_set(row, "symbol", symbol ? symbol : "");
    if (kind == SUBJECT_PTX && options_has(options, "args"))
        row_set(row, "args", options_text(options, "args"));
    if (kind == SUBJECT_PTX && per_block)
        row_printf(row, "per_block", "%u", (unsigned)per_block);
    return true;
}

bool side_open_against(const Workbench *workbench, const Side *first, const Libdevice *library,
                       Table *rows, Side *side, GError **error) {
    const Options *options = workbench->options;
    const char *formula = options_text(options, "against-expr");
    Row *row = table_add_copy(rows, first->planned->row);
    if (options_has(options, "against-mode"))
        row_set(row, "mode", options_text(options, "against-mode"));
    if ((formula && !use_formula(row, &first->planned->c.subject, formula, error)) ||
        (options_has(options, "against-impl") && !use_file(row, options, error)))
        return false;
    side->planned = planned_case_new(workbench, row, error);
    if (!side->planned)
        return false;
    Case *c = &side->planned->c;
    c->reference.formula = first->planned->c.reference.formula;
    side->library = library ? options_text(options, "against") : first->library;
    if (library)
        c->subject.library = library->path;
    return start_runner(workbench, side, error);
}
