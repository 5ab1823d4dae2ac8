// `bench inputs`: writes a case's inputs, for another system to compute.
#include "harness/engine/plan.h"

#include "harness/files/npy.h"
#include "harness/measure/inputs/inputs.h"
#include "reference/number/value.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL = 1 << 16 };

// A file that gets its name only once it is whole.
typedef struct Output {
    char *path, *draft;
    FILE *stream;
} Output;

// One CSV file, or a .npy file for each argument.
typedef struct Outputs {
    bool csv;
    int count;
    Output files[MAX_OPERANDS];
} Outputs;

static void outputs_clear(Outputs *outputs) {
    for (Output *file = outputs->files; file < outputs->files + MAX_OPERANDS; file++) {
        if (file->stream)
            (void)fclose(file->stream);
        if (file->draft)
            unlink(file->draft);
        g_free(file->draft);
        g_free(file->path);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, outputs_clear)

static bool cannot_write(const Output *file, ErrorKind kind, GError **error) {
    return error_set(error, kind, "cannot write %s: %s", file->path, g_strerror(errno));
}

static bool name_outputs(Outputs *outputs, const Options *options, int arity, GError **error) {
    const char *first = options_text(options, "out");
    outputs->csv = g_str_has_suffix(first, ".csv");
    if (!outputs->csv && !g_str_has_suffix(first, ".npy"))
        return error_set(error, ERROR_INPUT, "--out takes a file that ends in .npy or .csv");
    outputs->count = outputs->csv ? 1 : arity;
    outputs->files[0].path = g_strdup(first);
    for (int i = 1; i < MAX_OPERANDS; i++) {
        const char *flag = i == 1 ? "y" : "z", *named = options_text(options, flag);
        if (i >= outputs->count && named)
            return error_set(error, ERROR_INPUT, "--%s is for the .npy file of an argument %s",
                             flag, flag);
        outputs->files[i].path =
            named ? g_strdup(named)
                  : g_strdup_printf("%.*s_%s.npy", (int)strlen(first) - 4, first, flag);
        for (int k = 0; k < i && i < outputs->count; k++)
            if (g_str_equal(outputs->files[k].path, outputs->files[i].path))
                return error_set(error, ERROR_INPUT, "each argument needs a file of its own");
    }
    return true;
}

static bool open_output(Output *file, GError **error) {
    if (g_file_test(file->path, G_FILE_TEST_EXISTS) &&
        !g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INPUT, "%s is not a regular file", file->path);
    g_autofree char *draft = g_strconcat(file->path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return cannot_write(file, ERROR_INPUT, error);
    file->draft = g_steal_pointer(&draft);
    file->stream = fdopen(descriptor, "w");
    return file->stream || cannot_write(file, ERROR_ENVIRONMENT, error);
}

static bool finish_outputs(Outputs *outputs, GError **error) {
    for (Output *file = outputs->files; file < outputs->files + outputs->count; file++)
        if (fclose(g_steal_pointer(&file->stream)) != 0)
            return cannot_write(file, ERROR_ENVIRONMENT, error);
    for (Output *file = outputs->files; file < outputs->files + outputs->count; file++) {
        if (rename(file->draft, file->path) != 0)
            return cannot_write(file, ERROR_ENVIRONMENT, error);
        g_clear_pointer(&file->draft, g_free);
    }
    return true;
}

// Decimal, which every system reads, with the digits to give this very value in a double too.
static void write_row(FILE *stream, const Subject *subject, const Sample *sample) {
    for (int i = 0; i < subject->arity; i++) {
        ValueText text;
        double value = limit_argument(subject->input, sample, i);
        if (subject->input->is_float)
            g_ascii_formatd(text.text, sizeof text.text, "%.17g", isnan(value) ? NAN : value);
        else
            text = value_text(subject->input, sample->arguments[i]);
        (void)fprintf(stream, "%s%c", text.text, i + 1 < subject->arity ? ',' : '\n');
    }
}

static bool write_values(const Outputs *outputs, const Case *c, const Inputs *inputs,
                         uint64_t count, const Observer *observer, GError **error) {
    for (uint64_t index = 0; index < count; index++) {
        if (index % PROGRESS_INTERVAL == 0 &&
            !observer_progress(observer, "writing", (double)index / (double)count, error))
            return false;
        Sample sample = inputs_at(inputs, index);
        for (int i = 0; i < outputs->count; i++) {
            FILE *stream = outputs->files[i].stream;
            uint64_t bits = GUINT64_TO_LE(sample.arguments[i]);
            if (outputs->csv)
                write_row(stream, &c->subject, &sample);
            else
                (void)fwrite_unlocked(&bits, format_bytes(c->subject.input), 1, stream);
            if (ferror_unlocked(stream))
                return cannot_write(&outputs->files[i], ERROR_ENVIRONMENT, error);
        }
    }
    return true;
}

static bool write_case(const Workbench *workbench, const Case *c, GError **error) {
    static const char *const headers[] = {"", "x", "x,y", "x,y,z"};
    uint64_t count = 0;
    g_auto(Outputs) outputs = {0};
    g_autoptr(Inputs) inputs = inputs_count(c, &count, error) ? inputs_new(c, error) : NULL;
    if (!inputs || !name_outputs(&outputs, workbench->options, c->subject.arity, error))
        return false;
    for (int i = 0; i < outputs.count; i++) {
        if (!open_output(&outputs.files[i], error))
            return false;
        if (outputs.csv)
            (void)fprintf(outputs.files[i].stream, "%s\n", headers[c->subject.arity]);
        else
            npy_header_write(outputs.files[i].stream, c->subject.input, count);
    }
    if (!write_values(&outputs, c, inputs, count, &workbench->lab.observer, error) ||
        !finish_outputs(&outputs, error))
        return false;
    bool as_bits = c->subject.input == &format_bf16 && !outputs.csv;
    for (int i = 0; i < outputs.count; i++)
        terminal_line(workbench->terminal, "%s: %" PRIu64 " %s values of %s%s",
                      outputs.files[i].path, count, c->subject.input->name,
                      outputs.csv ? headers[c->subject.arity] : (char[]){"xyz"[i], 0},
                      as_bits ? ", their bits as uint16" : "");
    return true;
}

static bool run_inputs(const Options *options, Jit *jit, Outcome *outcome, GError **error) {
    if (!options_has(options, "out"))
        return error_set(error, ERROR_INPUT, "name the file to write, as in --out x.npy");
    g_autoptr(Workbench) workbench = workbench_open_parts(options, jit, 0, error);
    g_autoptr(Table) cases = table_new("name");
    if (!workbench || !plan_cases(workbench, cases, error))
        return false;
    if (table_count(cases) > 1)
        return error_set(error, ERROR_INPUT, "inputs takes one function and one dtype at a time");
    g_autoptr(PlannedCase) planned = planned_case_new(workbench, table_row(cases, 0), error);
    *outcome = OUTCOME_PASSED;
    return planned && write_case(workbench, &planned->c, error);
}

const Command command_inputs = {
    .name = "inputs",
    .summary = "write test inputs for any other system",
    .examples = "bench inputs --op tanh --dtype f16 --out x.npy\n"
                "bench inputs --op pow --samples 1M --out x.npy --y exponents.npy\n"
                "bench inputs --op log --range 0.5:2 --samples 1000 --out inputs.csv\n",
    .groups = FLAGS_WHAT | FLAGS_INPUTS,
    .traits = PLAN_OTHER_SYSTEM,
    .flags =
        (const Flag[]){
            {"out", FLAG_VALUE, "FILE", "a .npy file for x, or a .csv file for every argument"},
            {"y", FLAG_VALUE, "FILE.npy", "the file for y (default: that of --out, with _y)"},
            {"z", FLAG_VALUE, "FILE.npy", "the file for z (default: that of --out, with _z)"},
            {"dtype", FLAG_VALUE, "DTYPE", "f32 (default), f64, f16, bf16, i32, u32, i64 or u64"},
            {"quiet", FLAG_SWITCH, NULL, "print only errors"},
            {0},
        },
    .without = "impl,args,per-block,out-dtype,round-each,ftz,fmad,approx-div,approx-sqrt,"
               "fast-math,arch,libdevice",
    .run = run_inputs,
};
