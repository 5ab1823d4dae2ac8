#include "harness/engine/check_source.h"

#include "harness/files/table.h"
#include "reference/number/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const argument_names[MAX_OPERANDS] = {"x", "y", "z"};

void check_source_clear(CheckSource *source) {
    for (int i = 0; i < MAX_OPERANDS; i++)
        npy_close(source->arguments[i]);
    npy_close(source->got);
    npy_close(source->against);
}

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

static bool check_flags(const Options *options, GError **error) {
    const char *const *operands = options_operands(options);
    bool arrays = options_has(options, "x") || options_has(options, "y") ||
                  options_has(options, "z") || options_has(options, "got");
    if (operands[0] &&
        (g_str_has_suffix(operands[0], ".npy") || g_str_has_suffix(operands[0], ".npz")))
        return error_set(error, ERROR_INPUT,
                         "save each array as .npy, and name the files with --x and --got");
    if (operands[0] && (arrays || operands[1]))
        return error_set(error, ERROR_INPUT, "give one CSV file, or .npy files, but no more");
    if (!operands[0] && !(options_has(options, "x") && options_has(options, "got")))
        return error_set(error, ERROR_INPUT,
                         "give --x FILE.npy and --got FILE.npy, or a CSV file with the columns x "
                         "and got");
    return true;
}

bool check_source_open(CheckSource *source, const Options *options, GError **error) {
    static const char *const flags[] = {"x", "y", "z", "got", "against"};
    NpyReader **readers[] = {&source->arguments[0], &source->arguments[1], &source->arguments[2],
                             &source->got, &source->against};
    if (!check_flags(options, error))
        return false;
    source->csv = options_operands(options)[0];
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const char *path = options_text(options, flags[i]);
        *readers[i] = path ? npy_open(path, error) : NULL;
        if (path && !*readers[i])
            return false;
        for (size_t k = 0; k < i; k++)
            if (!check_pair(*readers[k], *readers[i], error))
                return false;
    }
    return true;
}

static bool scan_arrays(CheckSource *source, const Subject *subject, SampleVisitor *visit,
                        void *context, GError **error) {
    for (int i = 0; i < MAX_OPERANDS; i++)
        if ((source->arguments[i] != NULL) != (i < subject->arity))
            return error_set(error, ERROR_INPUT, "the function has %d argument%s, so %s --%s",
                             subject->arity, subject->arity == 1 ? "" : "s",
                             i < subject->arity ? "it needs" : "it takes no", argument_names[i]);
    for (uint64_t left = npy_header(source->got)->count; left > 0; left--) {
        Sample sample = {0};
        for (int i = 0; i < subject->arity; i++)
            if (!npy_read(source->arguments[i], subject->input, &sample.arguments[i], error))
                return false;
        if (!npy_read(source->got, subject->output, &sample.got, error) ||
            !visit(&sample, context, error))
            return false;
    }
    return true;
}

typedef struct CsvScan {
    const Subject *subject;
    SampleVisitor *visit;
    void *context;
    uint64_t rows;
    // Of the results that were written in decimal:
    int most_digits;
    bool rounded;  // one had to be rounded to the format
    bool too_fine; // one has more digits than the format, and is none of its values
} CsvScan;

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

static void weigh_digits(CsvScan *scan, const char *text, uint64_t bits) {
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
    CsvScan *scan = context;
    Sample sample = {0};
    Numeral numeral;
    for (int i = 0; i < MIN(scan->subject->arity, MAX_OPERANDS); i++)
        if (!read_cell(row, argument_names[i], scan->subject->input, &numeral, &sample.arguments[i],
                       error))
            return false;
    if (!read_cell(row, "got", scan->subject->output, &numeral, &sample.got, error))
        return false;
    weigh_digits(scan, numeral.text, sample.got);
    scan->rows++;
    return scan->visit(&sample, scan->context, error);
}

static bool scan_csv(const char *path, CsvScan *scan, const Observer *observer, GError **error) {
    static const char *const required[] = {"", "x,got", "x,y,got", "x,y,z,got"};
    const Format *format = scan->subject->output;
    if (!table_scan(path, required[scan->subject->arity], read_row, scan, error))
        return false;
    if (scan->rows == 0)
        return error_set(error, ERROR_INPUT, "%s has a header but no rows", path);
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

bool check_source_scan(CheckSource *source, const Subject *subject, const Observer *observer,
                       SampleVisitor *visit, void *context, GError **error) {
    if (!source->csv)
        return scan_arrays(source, subject, visit, context, error);
    CsvScan scan = {.subject = subject, .visit = visit, .context = context};
    return scan_csv(source->csv, &scan, observer, error);
}
