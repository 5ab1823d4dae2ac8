// The inputs and results that another system saved: a CSV file, or .npy files.
#include "harness/engine/tasks/check.h"

#include "harness/files/npy.h"
#include "harness/files/table.h"
#include "reference/number/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { USUAL_ROW_BYTES = 16 };

// The places of the arrays that are not arguments.
enum { GOT = MAX_OPERANDS, WANT, AGAINST, ARRAYS };

typedef struct FileSource {
    CheckSource source;
    const char *csv, *paths[ARRAYS];
    const Observer *observer;
} FileSource;

typedef struct Readers {
    NpyReader *of[ARRAYS]; // NULL where there is no such file
} Readers;

static void readers_clear(Readers *readers) {
    for (int i = 0; i < ARRAYS; i++)
        npy_close(readers->of[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Readers, readers_clear)

// A flat array pairs with any shape. Two other shapes that differ are likely a transposition.
static bool check_pair(const NpyReader *first, const NpyReader *second, GError **error) {
    if (!first || !second)
        return true;
    const NpyHeader *a = npy_header(first), *b = npy_header(second);
    if (a->count != b->count)
        return error_set(error, ERROR_INPUT,
                         "unequal lengths: %s has %" PRIu64 " values, and %s has %" PRIu64,
                         npy_path(first), a->count, npy_path(second), b->count);
    if (a->dimensions > 1 && b->dimensions > 1 && memcmp(a->shape, b->shape, sizeof a->shape) != 0)
        return error_set(error, ERROR_INPUT,
                         "%s and %s have different shapes; give them one shape, or flatten them",
                         npy_path(first), npy_path(second));
    return true;
}

static bool readers_open(Readers *readers, const FileSource *files, GError **error) {
    for (int i = 0; i < ARRAYS; i++) {
        readers->of[i] = files->paths[i] ? npy_open(files->paths[i], error) : NULL;
        if (files->paths[i] && !readers->of[i])
            return false;
        for (int k = 0; k < i; k++)
            if (!check_pair(readers->of[k], readers->of[i], error))
                return false;
    }
    return true;
}

// One pass over the files.
typedef struct Scan {
    const Subject *subject;
    Readers readers;
    SampleVisitor *visit;
    void *data;
    uint64_t rows;
    // Of the results that were written in decimal:
    int most_digits;
    bool rounded;  // one had to be rounded to the format
    bool too_fine; // one has more digits than the format, and is none of its values
} Scan;

static void scan_clear(Scan *scan) {
    readers_clear(&scan->readers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

static bool refuse_length(const NpyReader *against, const char *amount, GError **error) {
    return error_set(error, ERROR_INPUT,
                     "unequal lengths: %s has %" PRIu64 " values, and there are %s results",
                     npy_path(against), npy_header(against)->count, amount);
}

static bool hand_over(Scan *scan, const Sample *sample, GError **error) {
    NpyReader *against = scan->readers.of[AGAINST];
    uint64_t other = 0;
    if (against && scan->rows == npy_header(against)->count)
        return refuse_length(against, "more", error);
    scan->rows++;
    return (!against || npy_read(against, scan->subject->output, &other, error)) &&
           scan->visit(scan->data, sample, against ? &other : NULL, error);
}

// Finds the file of each argument, and refuses one that is left over.
static bool match_arguments(Scan *scan, NpyReader **matched, GError **error) {
    const Subject *subject = scan->subject;
    int wanted = subject->arity - (scan->readers.of[WANT] != NULL);
    for (int i = 0; i < MAX(MAX_OPERANDS, wanted); i++) {
        const char *name = formula_argument_name(i < wanted ? subject->argument_names : NULL, i);
        if (i >= MAX_OPERANDS || !g_str_equal(name, formula_argument_name(NULL, i)))
            return error_set(error, ERROR_INPUT,
                             ".npy files are for x, y and z; give %s in a CSV file", name);
        if ((scan->readers.of[i] != NULL) != (i < wanted))
            return error_set(error, ERROR_INPUT, "the function has %d argument%s, so %s --%s",
                             wanted, wanted == 1 ? "" : "s",
                             i < wanted ? "it needs" : "it takes no", name);
        matched[i] = scan->readers.of[i];
    }
    if (scan->readers.of[WANT])
        matched[wanted] = scan->readers.of[WANT];
    return true;
}

static bool scan_arrays(Scan *scan, GError **error) {
    const Subject *subject = scan->subject;
    NpyReader *arguments[MAX_ARGUMENTS] = {0}, *got = scan->readers.of[GOT];
    if (!match_arguments(scan, arguments, error))
        return false;
    while (scan->rows < npy_header(got)->count) {
        Sample sample = {0};
        for (int i = 0; i < subject->arity; i++)
            if (!npy_read(arguments[i], subject_argument(subject, i), &sample.arguments[i], error))
                return false;
        if (!npy_read(got, subject->output, &sample.got, error) || !hand_over(scan, &sample, error))
            return false;
    }
    return true;
}

static bool read_cell(const Row *row, const char *column, const Format *format, Numeral *numeral,
                      uint64_t *bits, GError **error) {
    if (row_is_empty(row, column))
        return error_set(error, ERROR_INPUT,
                         "%s: %s is empty; if it is a NaN, write nan (pandas: na_rep='nan')",
                         row_origin(row), column);
    if (!row_numeral(row, column, numeral, error))
        return false;
    if (format->is_float && g_ascii_strncasecmp(numeral->text, "0x", 2) == 0 &&
        !strpbrk(numeral->text, ".pP"))
        return row_refuse(row, column,
                          "which could be bits or a number; write it like bits:3f800000 or 0x1p+0",
                          error);
    if (value_parse(format, numeral->text, bits, error))
        return true;
    g_prefix_error(error, "%s, column %s: ", row_origin(row), column);
    return false;
}

// How many decimal digits tell all of a format's values apart.
static int digits_needed(const Format *format) {
    return (int)ceil(format->precision * log10(2)) + 1;
}

static void weigh_digits(Scan *scan, const char *text, uint64_t bits) {
    const Format *format = scan->subject->output;
    if (!format->is_float || strpbrk(text, "xX:"))
        return;
    int digits = 0;
    for (const char *at = text + strspn(text, "+-0."); *at && g_ascii_tolower(*at) != 'e'; at++)
        digits += g_ascii_isdigit(*at);
    double written = g_ascii_strtod(text, NULL), value = format_to_double(format, bits);
    if (!isnormal(value))
        return;
    scan->most_digits = MAX(scan->most_digits, digits);
    scan->rounded |= written != value || format == &format_f64;
    scan->too_fine |= digits >= 15 && fabs(written / value - 1) > 1e-12;
}

static bool read_row(const Row *row, void *context, GError **error) {
    Scan *scan = context;
    const Subject *subject = scan->subject;
    Sample sample = {0};
    Numeral numeral;
    for (int i = 0; i < subject->arity; i++)
        if (!read_cell(row, formula_argument_name(subject->argument_names, i),
                       subject_argument(subject, i), &numeral, &sample.arguments[i], error))
            return false;
    if (!read_cell(row, "got", subject->output, &numeral, &sample.got, error))
        return false;
    weigh_digits(scan, numeral.text, sample.got);
    return hand_over(scan, &sample, error);
}

static bool scan_csv(const char *path, Scan *scan, const Observer *observer, GError **error) {
    g_autoptr(GString) required = g_string_new("");
    for (int i = 0; i < scan->subject->arity; i++)
        g_string_append_printf(required, "%s,",
                               formula_argument_name(scan->subject->argument_names, i));
    const Format *format = scan->subject->output;
    if (!table_scan(path, g_string_append(required, "got")->str, read_row, scan, error))
        return false;
    if (scan->rows == 0)
        return error_set(error, ERROR_INPUT, "%s has a header but no rows", path);
    if (scan->readers.of[AGAINST] && npy_header(scan->readers.of[AGAINST])->count > scan->rows)
        return refuse_length(scan->readers.of[AGAINST], "fewer", error);
    if (scan->too_fine)
        observer_notice(observer,
                        "%s has results more precise than %s, which were rounded to it; if they "
                        "are f64, give --dtype f64",
                        path, format->name);
    // The shortest decimal that reads back is seldom more than one digit short.
    else if (scan->rounded && scan->most_digits < digits_needed(format) - 1)
        observer_notice(observer,
                        "%s has results of at most %d digits, and %s can need %d: errors may come "
                        "from the printing",
                        path, scan->most_digits, format->name, digits_needed(format));
    return true;
}

static bool scan_files(CheckSource *source, const Subject *subject, SampleVisitor *visit,
                       void *data, GError **error) {
    const FileSource *files = (const FileSource *)source;
    g_auto(Scan) scan = {.subject = subject, .visit = visit, .data = data};
    return readers_open(&scan.readers, files, error) &&
           (files->csv ? scan_csv(files->csv, &scan, files->observer, error)
                       : scan_arrays(&scan, error));
}

static bool refuse_untyped(const NpyReader *reader, const char *advice, GError **error) {
    return error_set(error, ERROR_INPUT, "%s does not say which type it holds; %s",
                     npy_path(reader), advice);
}

static bool describe_arrays(CheckSource *source, const Readers *readers, const Spec *spec,
                            GError **error) {
    const NpyReader *first = readers->of[0] ? readers->of[0] : readers->of[GOT];
    const NpyReader *want = readers->of[WANT];
    source->count = npy_header(readers->of[GOT])->count;
    source->stored_results = npy_header_format(npy_header(readers->of[GOT]));
    source->dtype = npy_header_format(npy_header(first));
    source->want = want ? npy_header_format(npy_header(want)) : NULL;
    if (!source->dtype && spec->dtypes.count == 0)
        return refuse_untyped(first, "give it, as in --dtype bf16", error);
    if (want && !source->want)
        return refuse_untyped(want, "save it as float64", error);
    // Beside the right answers, no formula says that there are arguments.
    for (int i = 0, named = 0; want && i < MAX_OPERANDS; i++)
        if (readers->of[i])
            source->arguments[named++] = g_strdup(formula_argument_name(NULL, i));
    return true;
}

CheckSource *check_files_open(const CheckFiles *names, const Spec *spec, const Observer *observer,
                              GError **error) {
    g_autofree FileSource *files = g_new(FileSource, 1);
    *files = (FileSource){
        .source = {.scan = scan_files, .results_name = names->got},
        .csv = names->csv,
        .paths = {[GOT] = names->got, [WANT] = names->want, [AGAINST] = names->against},
        .observer = observer,
    };
    memcpy(files->paths, names->arguments, sizeof names->arguments);
    g_auto(Readers) readers = {0};
    if (!readers_open(&readers, files, error) ||
        (!names->csv && !describe_arrays(&files->source, &readers, spec, error)))
        return NULL;
    struct stat status;
    if (names->csv && stat(names->csv, &status) == 0) {
        files->source.count = (uint64_t)status.st_size / USUAL_ROW_BYTES;
        files->source.scans_once = !S_ISREG(status.st_mode);
    }
    return (CheckSource *)g_steal_pointer(&files);
}
