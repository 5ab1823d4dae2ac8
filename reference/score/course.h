// What a function does over its whole domain, which its results should do too: keep to its range,
// and go the way that it goes. Device code includes this header too.
#pragma once

#include "reference/score/limit.h"

typedef struct Course {
    double low, high; // no true value is outside these, which are values of the output format
    // For positive and for negative x: 1 if the function never falls as |x| grows, -1 if it never
    // rises, and 0 if it does both or is not known not to.
    int32_t direction[2];
} Course;

#define COURSE_UNKNOWN ((Course){-__builtin_inf(), __builtin_inf(), {0, 0}})

static inline bool course_excludes(const Course *course, double got) {
    return got < course->low || got > course->high;
}

// The range takes a zero at the end of an operand's values to have their sign. So it can lack the
// value at a jump, such as that of 1/fmin(x - 1, 0) at 1, and then says nothing there.
static inline bool course_is_left(const Course *course, double got, double want) {
    return course_excludes(course, got) && !course_excludes(course, want);
}

static inline int course_direction(const Course *course, const Format *input, uint64_t x) {
    return input->is_float && !(x & format_sign_bit(input)) ? course->direction[0]
           : input->is_float                                ? course->direction[1]
                                                            : 0;
}

// Whether `next` is the input after `x`, away from zero.
static inline bool course_are_neighbours(const Format *input, uint64_t x, uint64_t next) {
    return next == x + 1 && next != format_sign_bit(input) && !format_is_nan(input, next) &&
           !format_is_nan(input, x);
}

// 1 if the second result is the greater, -1 if it is the less, and 0 if they are equal or one is
// NaN.
static inline int course_step(const Format *output, uint64_t got, uint64_t next) {
    if (format_is_nan(output, got) || format_is_nan(output, next) ||
        format_steps(output, got, next) == 0)
        return 0;
    return format_rank(output, next) > format_rank(output, got) ? 1 : -1;
}
