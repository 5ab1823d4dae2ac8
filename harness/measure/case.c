#include "harness/measure/case.h"

#include "reference/number/value.h"

char *sample_text(const Subject *subject, const Sample *sample) {
    GString *text = g_string_new("");
    for (int i = 0; i < subject->arity; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "",
                               value_text(subject_argument(subject, i), sample->arguments[i]).text);
    return g_string_free(text, false);
}

bool sample_parse(const Subject *subject, const char *text, Sample *sample, GError **error) {
    g_auto(GStrv) values = g_strsplit(text, ",", 0);
    if (g_strv_length(values) != (unsigned)subject->arity) {
        g_autoptr(GString) names = g_string_new("");
        for (int i = 0; i < subject->arity; i++)
            g_string_append_printf(names, "%s%s", i ? "," : "",
                                   formula_argument_name(subject->argument_names, i));
        return error_set(error, ERROR_INPUT, "'%.60s' should be %d value%s: %s", text,
                         subject->arity, subject->arity == 1 ? "" : "s", names->str);
    }
    *sample = (Sample){0};
    for (int i = 0; i < subject->arity; i++)
        if (!value_parse(subject_argument(subject, i), g_strstrip(values[i]), &sample->arguments[i],
                         error))
            return false;
    return true;
}
