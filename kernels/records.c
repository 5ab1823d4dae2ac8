#include "kernels/records.h"

#include "reference/number/value.h"
#include "support/embedded.h"

// scripts/records writes the file: these columns in this order, and no cell that needs quotes.
enum { COLUMN_OP, COLUMN_DTYPE, COLUMN_X };

GArray *records_find(const char *op, const Format *input) {
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    g_autofree char *prefix = g_strdup_printf("%s,%s,", op, input->name);
    g_auto(GStrv) lines = g_strsplit(embedded_find("kernels/records.csv")->start, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, prefix))
            continue;
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        Sample sample = {0};
        for (int i = 0; i < MAX_OPERANDS && *cells[COLUMN_X + i]; i++)
            if (!value_parse(input, cells[COLUMN_X + i], &sample.arguments[i], NULL))
                g_error("kernels/records.csv has a bad value in %s", *line);
        g_array_append_val(samples, sample);
    }
    return samples;
}
