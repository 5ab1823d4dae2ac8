// The kinds of chart. Each function adds its chart to a gallery, or nothing if the results hold
// nothing for it to show.
#pragma once

#include "harness/report/chart.h"
#include "harness/results/result_set.h"

#include <math.h>

typedef struct Gallery {
    const ResultSet *current, *baseline; // the baseline may be NULL
    GPtrArray *charts;
} Gallery;

void chart_add_error(const Gallery *gallery, const CaseResult *result);
void chart_add_signed_error(const Gallery *gallery, const CaseResult *result);
void chart_add_histogram(const Gallery *gallery, const CaseResult *result);
void chart_add_bandwidth(const Gallery *gallery, const CaseResult *result);
void chart_add_heat_map(const Gallery *gallery, const CaseResult *result);
void chart_add_overview(const Gallery *gallery);
void chart_add_libraries(const Gallery *gallery);
void chart_add_cost(const Gallery *gallery);
// The signed errors of the cases that approximate one function, a chart for each such function.
void chart_add_candidates(const Gallery *gallery);

// The same case in the baseline; one with no results if that lacks it.
const CaseResult *gallery_baseline(const Gallery *gallery, const CaseResult *result);

// gnuplot leaves out a point that is NaN.
static inline double chart_figure(Figure figure) {
    return figure.known ? figure.value : NAN;
}

// An axis of errors from 0 up: linear while they are small, else logarithmic in 1 + the error.
typedef struct UlpAxis {
    bool is_linear;
    double ceiling; // larger errors are drawn here
    double end;     // a position
} UlpAxis;

// Sets the chart's ticks, and its variables ulp_end and ulp_label. `room` is how far past the
// largest error the axis goes, as a factor.
UlpAxis error_axis(Chart *chart, char axis, double largest, double ceiling, double room);

// NaN stays NaN.
double error_position(const UlpAxis *axis, double ulp);

// Orders doubles, for GLib.
int chart_by_value(const void *a, const void *b);

// Adds a value to an ascending array of doubles, unless it is there already.
void chart_add_distinct(GArray *values, double value);

// What was timed, in words that nobody could take for a GPU unless it was one. Also sets the
// chart's variable on_cpu. The caller frees it.
char *chart_device(Chart *chart, const SpeedRecord *speed);

// "all 2^32 inputs", or "1000 sampled inputs". The caller frees it.
char *chart_coverage(const AccuracyRecord *accuracy);
