// `bench list`: the ops with their bounds, the named formulas, and what libdevice has besides.
#include "harness/cli/command.h"
#include "harness/engine/tasks/code.h"
#include "kernels/named.h"
#include "kernels/ops.h"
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
        bool on_opencl = set == BOUNDS_OPENCL && op->types & OP_OPENCL && *format == &format_f32;
        if (!(op_takes(op, *format) || on_opencl) ||
            ((*format)->is_float && (*format)->width % 16 != 0))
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
    g_autofree char *scalars = g_strjoinv(" ", (char **)named->scalars);
    Row *row = table_add_row(table);
    row_set(row, "op", named->name);
    row_set(row, "kind", "formula");
    row_set(row, "arguments", argument_lists[named_arity(named)]);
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
static void show_ops(const Printer *printer, const Table *table, const char *set) {
    static const char *const bounds[] = {"bound_f16", "bound_f32", "bound_f64"};
    g_autoptr(Table) shown = table_new("op");
    g_autoptr(Table) ranged = table_new("op");
    for (size_t i = 0; i < table_count(table) - named_formula_count; i++) {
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
    printer_line(printer, "Ops, with their bounds under --bounds %s. Integer results are exact.",
                 set);
    printer_table(printer, shown, "op,arguments,dtypes,f16,f32,f64");
    printer_line(printer,
                 "\nThose that take both f16 and f32, except nextafter, bitcast and native_exp2, "
                 "also take:\n"
                 "tf32 e4m3 e5m2 e4m3fnuz e5m2fnuz e3m2 e2m3 e2m1 e8m0");
    if (!g_str_equal(set, "opencl"))
        printer_line(printer, "\n--device opencl has more, such as native_exp and half_sin: see "
                              "`bench list --bounds opencl`.");
    if (table_count(ranged) > 0) {
        printer_line(printer, "\nBounds by range:");
        printer_table(printer, ranged, "op,dtype,bound");
    }
}

static void show_named(const Printer *printer, const Table *table) {
    g_autoptr(Table) shown = table_new("op");
    for (size_t i = table_count(table) - named_formula_count; i < table_count(table); i++)
        table_add_copy(shown, table_row(table, i));
    printer_line(printer, "\nNamed formulas, each measured against the true function:");
    printer_table(printer, shown, "op,formula,scalars");
}

static void show_left_out(const Invocation *call, char **symbols) {
    printer_line(call->printer,
                 "\nLeft out: %u functions of %s that no op calls, each after __nv_. --impl can "
                 "call them.",
                 g_strv_length(symbols), context_run_record(call->context).libdevice);
    g_autoptr(GString) line = g_string_new("");
    for (; *symbols; symbols++) {
        const char *name = *symbols + strlen("__nv_");
        if (line->len + 1 + strlen(name) > LINE_WIDTH) {
            printer_line(call->printer, "%s", line->str);
            g_string_truncate(line, 0);
        }
        g_string_append_printf(line, "%s%s", line->len ? " " : "", name);
    }
    printer_line(call->printer, "%s", line->str);
}

static bool show_catalog(const Invocation *call, GError **error) {
    const char *set = call->spec->bounds ? call->spec->bounds : "cuda";
    if (!g_str_equal(set, "cuda") && !g_str_equal(set, "opencl"))
        return error_set(error, ERROR_INPUT, "--bounds is cuda or opencl here, not '%.40s'", set);
    g_autoptr(Table) table = table_new(columns);
    for (size_t i = 0; i < op_count; i++)
        add_op(table, &ops[i], g_str_equal(set, "cuda") ? BOUNDS_CUDA : BOUNDS_OPENCL);
    for (size_t i = 0; g_str_equal(set, "opencl") && i < opencl_op_count; i++)
        add_op(table, &opencl_ops[i], BOUNDS_OPENCL);
    for (size_t i = 0; i < named_formula_count; i++)
        add_named(table, &named_formulas[i]);
    show_ops(call->printer, table, set);
    show_named(call->printer, table);
    return terminal_csv(call->terminal, table, error);
}

static bool run_list(Invocation *call, GError **error) {
    bool only_left_out = options_has(call->options, "left-out");
    if (!only_left_out && !call->spec->libdevice && !context_finds_library()) {
        bool shown = show_catalog(call, error);
        if (shown)
            printer_line(call->printer, "\nNo libdevice was found; see `bench doctor`.");
        return shown;
    }
    g_auto(GStrv) left_out = context_begin(call->context, call->spec, NEEDS_LIBRARY, error)
                                 ? code_uncalled_functions(call->context, error)
                                 : NULL;
    if (!left_out || (!only_left_out && !show_catalog(call, error)))
        return false;
    show_left_out(call, left_out);
    g_autoptr(Table) table = table_new("symbol");
    for (char **symbol = left_out; *symbol; symbol++)
        row_set(table_add_row(table), "symbol", *symbol);
    return !only_left_out || terminal_csv(call->terminal, table, error);
}

const Command command_list = {
    .name = "list",
    .summary = "the ops, their bounds, and the named formulas",
    .examples = "bench list\n"
                "bench list --bounds opencl --csv\n",
    .flags =
        (const Key[]){
            {"bounds", KEY_VALUE, "cuda|opencl", "whose published bounds to show (default cuda)"},
            {"left-out", KEY_SWITCH, NULL, "only the libdevice functions that no op calls"},
            {"libdevice", KEY_VALUE, "FILE", "the library to look in (default: the installed one)"},
            {"csv", KEY_SWITCH, NULL, "the table as CSV on standard output"},
            {0},
        },
    .run = run_list,
};
