#include "harness/results/words.h"

#include "harness/results/typed_names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

FigureText figure_text(Figure figure) {
    FigureText written = {""};
    if (figure.known)
        g_ascii_formatd(written.text, sizeof written.text, "%.7g", figure.value);
    return written;
}

FigureText count_text(Count count) {
    FigureText written = {""};
    if (count.known)
        g_snprintf(written.text, sizeof written.text, "%" PRIu64, count.value);
    return written;
}

FigureText digest_text(Count digest) {
    FigureText written = {""};
    if (digest.known)
        g_snprintf(written.text, sizeof written.text, "%016" PRIx64, digest.value);
    return written;
}

static int count_arguments(const Example *example) {
    int count = 0;
    while (count <= MAX_OPERANDS && example->arguments[count] && *example->arguments[count])
        count++;
    return count;
}

char *example_input(const Example *example) {
    GString *input = g_string_new("");
    for (int i = 0; i < count_arguments(example); i++)
        g_string_append_printf(input, "%s%s", i ? "," : "", example->arguments[i]);
    return g_string_free(input, false);
}

char *example_words(const CaseRecord *record, const Example *example) {
    if (count_arguments(example) == 0)
        return NULL;
    GString *text = g_string_new("at");
    TypedNames arguments;
    case_record_arguments(record, &arguments);
    g_autofree char *input = example_input(example);
    g_auto(GStrv) values = g_strsplit(input, ",", 0);
    for (int i = 0; i < arguments.count && values[i]; i++) {
        const char *value = values[i];
        g_string_append_printf(text, "%s %s = %s", i ? "," : "", arguments.names[i], value);
        if (strchr(value, 'p'))
            g_string_append_printf(text, " (%.7g)", g_ascii_strtod(value, NULL));
    }
    g_string_append_printf(text, ": got %s, want %s", example->got, example->want);
    return g_string_free(text, false);
}

char *accuracy_inputs_words(const AccuracyRecord *accuracy) {
    uint64_t count = accuracy->inputs.value;
    const char *all = accuracy->coverage == COVERAGE_EXHAUSTIVE ? "all " : "";
    if (count == 0)
        return g_strdup("");
    return count >= 65536 && (count & (count - 1)) == 0
               ? g_strdup_printf("%s2^%d", all, __builtin_ctzll(count))
               : g_strdup_printf("%s%" PRIu64, all, count);
}

char *fault_record_words(const FaultRecord *fault, const AccuracyRecord *accuracy) {
    switch (fault->kind) {
    case FAULT_WRONG_NAN:
        return g_strdup(g_str_equal(fault->example.got, "nan")    ? "NaN"
                        : g_str_equal(fault->example.want, "nan") ? "a number in place of NaN"
                                                                  : "NaN on one side only");
    case FAULT_WRONG_INF:
        return g_strdup("a missed infinity");
    case FAULT_WRONG_ZERO_SIGN:
        return g_strdup("a zero of the wrong sign");
    case FAULT_OVERFLOWED:
        return g_strdup("overflow");
    case FAULT_OUT_OF_RANGE:
        return g_strdup("a result outside the function's range");
    case FAULT_NON_MONOTONIC:
        return g_strdup("a step the wrong way");
    default:
        return g_strdup_printf("error above %s", accuracy ? accuracy->bound : "the bound");
    }
}

bool fault_record_may_fail(const FaultRecord *fault, const CaseRecord *record) {
    return fault->kind == FAULT_OUT_OF_RANGE    ? strstr(record->require, "range") != NULL
           : fault->kind == FAULT_NON_MONOTONIC ? strstr(record->require, "monotonic") != NULL
                                                : true;
}

char *case_limit_words(const CaseResult *result) {
    const CaseRecord *record = &result->record;
    g_autoptr(GString) text = g_string_new(record->require);
    g_string_replace(text, " ", ", ", 0);
    if (record->max_bias.known)
        g_string_append_printf(text, "%sbias %g", text->len ? ", " : "", record->max_bias.value);
    const char *bound = result->accuracy->bound;
    return g_strconcat(bound, *bound && text->len ? "; " : "", text->str, NULL);
}

char *case_bias_words(const CaseResult *result) {
    Figure allowed = result->record.max_bias;
    double mean = result->accuracy ? result->accuracy->mean_ulp.value : 0;
    if (!allowed.known || fabs(mean) <= allowed.value)
        return NULL;
    return g_strdup_printf("results are %g ULP too %s zero on average, and %g is allowed",
                           fabs(mean), mean < 0 ? "close to" : "far from", allowed.value);
}

char *speed_record_words(const SpeedRecord *speed) {
    return g_strdup_printf("size %s%s%s%s%s", count_text(speed->size).text,
                           speed->block.known ? ", block " : "", count_text(speed->block).text,
                           speed->width.known ? ", width " : "", count_text(speed->width).text);
}
