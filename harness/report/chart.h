// One chart: variables and blocks of data for a gnuplot script in scripts/charts/, and the pictures
// that gnuplot makes of them. Text reaches gnuplot only as data.
#pragma once

#include "support/observer.h"

typedef struct Chart {
    char *name;         // of its files, without the ending
    const char *folder; // of those within the result folder: "", or a name and a slash
    char *key;          // its case, or NULL
    char *title;
    const char *script; // as embedded
    int width, height;  // in pixels
    GString *settings;  // gnuplot commands
    GString *svg, *png; // once it is rendered
} Chart;

// `kind` names the script. `key` is the case, or NULL for a chart of all.
Chart *chart_new(const char *kind, const char *key);
void chart_free(Chart *chart);

void chart_titles(Chart *chart, const char *title, const char *subtitle);

// These set a variable. Text is cut to `most` characters. A number that is not finite is NaN.
void chart_text(Chart *chart, const char *variable, const char *text, int most);
void chart_number(Chart *chart, const char *variable, double value);
void chart_flag(Chart *chart, const char *variable, bool value);

// A block of data, $NAME: begin, add rows and gaps, end.
void chart_begin_data(Chart *chart, const char *name);
void chart_row(Chart *chart, size_t count, const double *values);
#define CHART_ROW(chart, ...)                                                                      \
    chart_row(chart, sizeof((double[]){__VA_ARGS__}) / sizeof(double), (double[]){__VA_ARGS__})
void chart_gap(Chart *chart);
void chart_end_data(Chart *chart);

// An array of texts, numbered from 1.
void chart_texts(Chart *chart, const char *variable, const GPtrArray *texts, int most);

// Adds a tick to an axis, 'x' or 'y'. The label is our own, in gnuplot's enhanced text.
void chart_tick(Chart *chart, char axis, double position, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

// Renders an array of charts with a few gnuplot processes, which work in `scratch` and leave
// nothing there.
bool charts_render(const GPtrArray *charts, const char *scratch, const Observer *observer,
                   GError **error);
