// Times a function of a host library: on one core, over everyday inputs that fit in its cache.
#pragma once

#include "harness/measure/speed/speed.h"

// Gives one row, whose kernel_width is the function's lanes. It has no block and no copy to compare
// with.
Speed *host_speed_measure(const Case *c, Runner *runner, GError **error);
