// Random values of a case's arguments, always within their ranges, from where functions tend to
// differ: around 1, in the everyday range, at both ends of the format, and at binade edges.
#pragma once

#include "harness/measure/search/order.h"

// Sets every argument but `kept`, which may be -1. Some come out close to another in size.
void draw_arguments(const Case *c, uint64_t *random, int kept, Sample *sample);

// The bits of a value up to 2^scale values away from `bits`, on either side.
uint64_t draw_near(const Case *c, uint64_t *random, int argument, uint64_t bits, int scale);

// A scale from 0 to `top`, more often near the top.
int draw_scale(uint64_t *random, int top);

// True `percent` times in a hundred.
bool draw_chance(uint64_t *random, int percent);
