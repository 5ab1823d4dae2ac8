// A chart's axis of x. Unless it is linear, it is signed and logarithmic, and gives the binades
// near 1 more room: that is where most functions do their work, and there are hundreds of others.
#pragma once

#include "harness/report/chart.h"

typedef struct InputAxis {
    bool is_linear;
    double least;     // the magnitude that a logarithmic axis draws at 0
    double low, high; // the range of x
} InputAxis;

InputAxis input_axis_empty(void);

// Widens it to hold a range of x.
void input_axis_include(InputAxis *axis, double low, double high);

bool input_axis_has_width(const InputAxis *axis);

// From x to its position in the chart, and back on a logarithmic axis.
double input_position(const InputAxis *axis, double x);
double input_at(const InputAxis *axis, double position);

// Sets the chart's ticks, and its variables left, right and x_label.
void input_axis_draw(const InputAxis *axis, Chart *chart);
