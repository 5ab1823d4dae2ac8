// `bench inputs`: writes a case's inputs, for another system to compute.
#include "harness/cli/command.h"
#include "harness/engine/run.h"
#include "harness/engine/tasks/input_files.h"
#include "harness/files/folder.h"
#include "harness/files/npy.h"

#include <inttypes.h>
#include <string.h>

// The user did not name the file of a later argument, so it may be replaced only if it is left from
// an earlier run: an array as long as the one in the first file.
static bool is_free(const char *path, const char *first) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    bool are_files =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(first, G_FILE_TEST_IS_REGULAR);
    g_autoptr(NpyReader) later = are_files ? npy_open(path, NULL) : NULL;
    g_autoptr(NpyReader) named = later ? npy_open(first, NULL) : NULL;
    return named && npy_header(later)->count == npy_header(named)->count;
}

// The files to write, then NULL. The caller frees them.
static char **name_files(const Options *options, const Subject *subject, GError **error) {
    const char *first = options_text(options, "out");
    int count = g_str_has_suffix(first, ".csv") ? 1 : subject->arity;
    g_auto(GStrv) paths = g_new0(char *, MAX_ARGUMENTS + 1);
    paths[0] = g_strdup(first);
    for (int i = 1; i < MAX(count, MAX_OPERANDS); i++) {
        const char *name = formula_argument_name(i < count ? subject->argument_names : NULL, i);
        const char *given = i < MAX_OPERANDS ? options_text(options, name) : NULL;
        g_autofree char *path =
            given ? g_strdup(given)
                  : g_strdup_printf("%.*s_%s.npy", (int)(strlen(first) - strlen(".npy")), first,
                                    name);
        if (i >= count && given) {
            error_format(error, ERROR_INPUT, "--%s is for the .npy file of an argument %s", name,
                         name);
            return NULL;
        }
        if (g_strv_contains((const char *const *)paths, path)) {
            error_format(error, ERROR_INPUT, "each argument needs a file of its own");
            return NULL;
        }
        if (i < count && !given && !is_free(path, first)) {
            folder_refuse_foreign(path, error);
            return NULL;
        }
        paths[i] = i < count ? g_steal_pointer(&path) : NULL;
    }
    return g_steal_pointer(&paths);
}

static void describe_files(const Printer *printer, const PlannedCase *planned, char **paths) {
    const Subject *subject = &planned->c.subject;
    bool csv = g_str_has_suffix(paths[0], ".csv");
    g_autoptr(GString) names = g_string_new("");
    for (int i = 0; i < subject->arity; i++) {
        const Format *format = subject_argument(subject, i);
        g_string_append_printf(names, "%s%s", names->len ? "," : "",
                               formula_argument_name(subject->argument_names, i));
        if (csv && i + 1 < subject->arity)
            continue;
        printer_line(printer, "%s: %" PRIu64 " %s values of %s%s", paths[csv ? 0 : i],
                     run_input_count(planned), format->name, names->str,
                     format == &format_bf16 && !csv ? ", their bits as uint16" : "");
        g_string_truncate(names, 0);
    }
}

static bool run_inputs(Invocation *call, GError **error) {
    const char *out = options_text(call->options, "out");
    if (!out)
        return error_set(error, ERROR_INPUT, "name the file to write, as in --out x.npy");
    if (!g_str_has_suffix(out, ".csv") && !g_str_has_suffix(out, ".npy"))
        return error_set(error, ERROR_INPUT, "--out takes a file that ends in .npy or .csv");
    g_autoptr(PlannedCase) planned =
        plan_single_case(call->context, call->spec, PURPOSE_INPUTS, error);
    g_auto(GStrv) paths = planned ? name_files(call->options, &planned->c.subject, error) : NULL;
    if (!paths || !input_files_write(call->context, &planned->c, (const char *const *)paths, error))
        return false;
    describe_files(call->printer, planned, paths);
    return true;
}

const Command command_inputs = {
    .name = "inputs",
    .summary = "write test inputs for any other system",
    .examples = "bench inputs --op tanh --dtype f16 --out x.npy\n"
                "bench inputs --op pow --samples 1M --out x.npy --y exponents.npy\n"
                "bench inputs --op log --range 0.5:2 --samples 1000 --out inputs.csv\n",
    .groups = KEYS_FUNCTION | KEYS_INPUTS,
    .flags =
        (const Key[]){
            {"out", KEY_VALUE, "FILE", "a .npy file for x, or a .csv file for every argument"},
            {"y", KEY_VALUE, "FILE.npy", "the file for y (default: that of --out, with _y)"},
            {"z", KEY_VALUE, "FILE.npy", "the file for z (default: that of --out, with _z)"},
            {"dtype", KEY_VALUE, "DTYPE", "f32 (default), f64, f16, bf16, e4m3, i32 and so on"},
            {"quiet", KEY_SWITCH, NULL, "print only errors"},
            {0},
        },
    .without = "ftz",
    .run = run_inputs,
};
