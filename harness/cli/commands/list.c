// `bench list`: the ops with their bounds, the named formulas, and what libdevice has besides.
#include "harness/engine/workbench.h"

#include "kernels/lower/op.h"
#include "kernels/named.h"
#include "reference/score/bounds.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

static const char columns[] = "op,kind,arguments,dtypes,bound_f16,bound_bf16,bound_f32,bound_f64,"
                              "bound_integers,formula,reference,scalars";

static const char *const argument_lists[] = {"", "x", "x y", "x y z"};

static void add_op(Table *table, const Op *op, BoundSet set) {
    Row *row = table_add_row(table);
    g_autoptr(GString) dtypes = g_string_new("");
    for (const Format *const *format = format_all; *format; format++) {
        if (!op_takes(op, *format))
            continue;
        g_string_append_printf(dtypes, "%s%s", dtypes->len ? " " : "", (*format)->name);
        g_autofree char *column =
            g_strconcat("bound_", (*format)->is_float ? (*format)->name : "integers", NULL);
        Bound bound = bound_published(set, &(BoundQuery){op->function.name, .format = *format});
        row_set(row, column, bound.words);
    }
    g_autofree char *formula = op_formula(op);
    row_set(row, "op", op->function.name);
    row_set(row, "kind", "op");
    row_set(row, "arguments", argument_lists[op->function.arity]);
    row_set(row, "dtypes", dtypes->str);
    row_set(row, "formula", formula);
}

static void add_named(Table *table, const NamedFormula *named) {
    int arity = 1;
    while (arity < MAX_OPERANDS && named->typical[arity][0] < named->typical[arity][1])
        arity++;
    g_autofree char *scalars = g_strjoinv(" ", (char **)named->scalars);
    Row *row = table_add_row(table);
    row_set(row, "op", named->name);
    row_set(row, "kind", "formula");
    row_set(row, "arguments", argument_lists[arity]);
    row_set(row, "dtypes", "f16 bf16 f32 f64");
    row_set(row, "formula", named->formula);
    row_set(row, "reference", named->reference);
    row_set(row, "scalars", scalars);
}

static const char *bound_cell(const Row *row, const char *column) {
    const char *words = row_get(row, column), *part = strchr(words, ';');
    return part ? "by range" : words;
}

// A bound with ranges is too long for a cell, and follows the table.
static void show_ops(Terminal *terminal, const Table *table, const char *set) {
    static const char *const bounds[] = {"bound_f16", "bound_f32", "bound_f64"};
    g_autoptr(Table) shown = table_new("op");
    g_autoptr(Table) ranged = table_new("op");
    for (size_t i = 0; i < op_count; i++) {
        Row *row = table_add_copy(shown, table_row(table, i));
        for (size_t k = 0; k < G_N_ELEMENTS(bounds); k++) {
            const char *dtype = bounds[k] + strlen("bound_");
            row_set(row, dtype, bound_cell(row, bounds[k]));
            if (row_is(row, bounds[k], row_get(row, dtype)))
                continue;
            Row *note = table_add_row(ranged);
            row_set(note, "op", row_get(row, "op"));
            row_set(note, "dtype", dtype);
            row_set(note, "bound", row_get(row, bounds[k]));
        }
    }
    terminal_line(terminal, "Ops, with their bounds under --bounds %s. Integer results are exact.",
                  set);
    terminal_table(terminal, shown, "op,arguments,dtypes,f16,f32,f64");
    if (table_count(ranged) > 0) {
        terminal_line(terminal, "\nBounds by range:");
        terminal_table(terminal, ranged, "op,dtype,bound");
    }
}

static void show_named(Terminal *terminal, const Table *table) {
    g_autoptr(Table) shown = table_new("op");
    for (size_t i = op_count; i < table_count(table); i++)
        table_add_copy(shown, table_row(table, i));
    terminal_line(terminal, "\nNamed formulas, each measured against the true function:");
    terminal_table(terminal, shown, "op,formula,scalars");
}

// The library's functions that no op calls.
static Table *find_left_out(const Workbench *workbench, GError **error) {
    g_auto(GStrv) symbols =
        jit_library_symbols(workbench->lab.jit, workbench->library->path, error);
    if (!symbols)
        return NULL;
    g_autoptr(GHashTable) called = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Op *op = ops; op < ops + op_count; op++) {
        if (op->lowering != LOWER_BUILT_IN && op_takes(op, &format_f32))
            g_hash_table_add(called, lower_op_symbol(op, &format_f32));
        if (op->lowering != LOWER_BUILT_IN && op_takes(op, &format_f64))
            g_hash_table_add(called, lower_op_symbol(op, &format_f64));
    }
    Table *table = table_new("symbol");
    for (char **symbol = symbols; *symbol; symbol++)
        if (!g_hash_table_contains(called, *symbol))
            row_set(table_add_row(table), "symbol", *symbol);
    return table;
}

static void show_left_out(const Workbench *workbench, const Table *table) {
    terminal_line(workbench->terminal,
                  "\nLeft out: %zu functions of %s that no op calls, each after __nv_. --impl can "
                  "call them.",
                  table_count(table), workbench->library->path);
    g_autoptr(GString) line = g_string_new("");
    for (size_t i = 0; i < table_count(table); i++) {
        const char *name = row_get(table_row(table, i), "symbol") + strlen("__nv_");
        if (line->len + 1 + strlen(name) > LINE_WIDTH) {
            terminal_line(workbench->terminal, "%s", line->str);
            g_string_truncate(line, 0);
        }
        g_string_append_printf(line, "%s%s", line->len ? " " : "", name);
    }
    terminal_line(workbench->terminal, "%s", line->str);
}

static bool show_catalog(const Workbench *workbench, GError **error) {
    const char *set = options_text(workbench->options, "bounds");
    set = set ? set : "cuda";
    if (!g_str_equal(set, "cuda") && !g_str_equal(set, "opencl"))
        return error_set(error, ERROR_INPUT, "--bounds is cuda or opencl here, not '%.40s'", set);
    g_autoptr(Table) table = table_new(columns);
    for (size_t i = 0; i < op_count; i++)
        add_op(table, &ops[i], g_str_equal(set, "cuda") ? BOUNDS_CUDA : BOUNDS_OPENCL);
    for (size_t i = 0; i < named_formula_count; i++)
        add_named(table, &named_formulas[i]);
    show_ops(workbench->terminal, table, set);
    show_named(workbench->terminal, table);
    return terminal_csv(workbench->terminal, table, error);
}

static bool run_list(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    bool only_left_out = options_has(options, "left-out");
    g_autoptr(Libdevice) installed = libdevice_find(&(Observer){0}, NULL);
    bool has_library = installed || only_left_out || options_has(options, "libdevice");
    g_autoptr(Workbench) workbench =
        workbench_open_parts(options, jit, has_library ? WORKBENCH_LIBRARY : 0, error);
    g_autoptr(Table) left_out = workbench && has_library ? find_left_out(workbench, error) : NULL;
    if (!workbench || (has_library && !left_out) ||
        (!only_left_out && !show_catalog(workbench, error)))
        return false;
    if (left_out)
        show_left_out(workbench, left_out);
    else
        terminal_line(workbench->terminal, "\nNo libdevice was found; see `bench doctor`.");
    *outcome = OUTCOME_PASSED;
    return !only_left_out || terminal_csv(workbench->terminal, left_out, error);
}

const Command command_list = {
    .name = "list",
    .summary = "the ops, their bounds, and the named formulas",
    .examples = "bench list\n"
                "bench list --bounds opencl --csv\n",
    .flags =
        (const Flag[]){
            {"bounds", FLAG_VALUE, "cuda|opencl", "whose published bounds to show (default cuda)"},
            {"left-out", FLAG_SWITCH, NULL, "only the libdevice functions that no op calls"},
            {"libdevice", FLAG_VALUE, "FILE",
             "the library to look in (default: the installed one)"},
            {"csv", FLAG_SWITCH, NULL, "the table as CSV on standard output"},
            {0},
        },
    .run = run_list,
};
