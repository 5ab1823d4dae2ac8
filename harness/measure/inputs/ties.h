// The inputs that decide whether a conversion rounds rightly: those halfway between two values of
// the format that it converts to, and their neighbours.
#pragma once

#include "harness/measure/case.h"

// Whether the case's reference only converts its one argument to a coarser format.
bool ties_exist(const Case *c);

// Appends them, as Samples. Where there are more than `room`, an even choice fills half of that.
void ties_append(const Case *c, uint64_t room, GArray *samples);
