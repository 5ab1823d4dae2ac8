// Finds a function's course, and tells whether two results keep to it.
#pragma once

#include "reference/exact/exact.h"
#include "reference/score/course.h"

Course order_course(const Reference *reference);

// Whether the results of two neighbouring inputs go the wrong way: against the course, or where
// that has no direction, against true values that differ by more than the resolution. False for
// samples that are not neighbours in this order, for a step that the true values take too, and
// where a true value is NaN or not settled.
bool order_is_reversed(Evaluator *evaluator, const Course *course, const Sample *sample,
                       const Sample *next);
