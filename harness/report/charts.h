// The kinds of chart. Each function adds its chart to a gallery, or nothing if the results hold
// nothing for it to show.
#pragma once

#include "harness/report/chart.h"
#include "harness/results/case_index.h"

typedef struct Gallery {
    const CaseIndex *current, *baseline; // the baseline may be empty
    GPtrArray *charts;
} Gallery;

void chart_add_error(const Gallery *gallery, const char *key);
void chart_add_histogram(const Gallery *gallery, const char *key);
void chart_add_bandwidth(const Gallery *gallery, const char *key);
void chart_add_heat_map(const Gallery *gallery, const char *key);
void chart_add_overview(const Gallery *gallery);
void chart_add_cost(const Gallery *gallery);

// An axis of errors from 0 up: linear while they are small, else logarithmic in 1 + the error.
typedef struct UlpAxis {
    bool is_linear;
    double ceiling; // larger errors are drawn here
    double end;     // a position
} UlpAxis;

// Sets the chart's ticks, and its variables ulp_end and ulp_label. `room` is how far past the
// largest error the axis goes, as a factor.
UlpAxis ulp_axis(Chart *chart, char axis, double largest, double ceiling, double room);

// NaN stays NaN.
double ulp_position(const UlpAxis *axis, double ulp);

// Orders doubles, for GLib.
int chart_by_value(const void *a, const void *b);

// What was timed, in words that nobody could take for a GPU unless it was one. Also sets the
// chart's variable on_cpu. The caller frees it.
char *chart_device(Chart *chart, const Row *speed);

// "all 2^32 inputs", or "1000 sampled inputs". The caller frees it.
char *chart_coverage(const Row *accuracy);
