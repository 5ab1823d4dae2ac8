#include "reference/score/order.h"

#include "reference/exact/survey.h"
#include "reference/number/real.h"

#include <float.h>
#include <math.h>

// Tells a difference of the resolution from the next one, in any format.
enum { TRUTH_BITS = 128 };

// The nearest value of a float format on one side of a number, or else that side's infinity.
static double round_outward(const Format *format, double value, int side) {
    uint64_t bits = format_from_double(format, value);
    double nearest = format_to_double(format, bits);
    if ((value - nearest) * side > 0 && format_magnitude(format, bits) < format_largest(format))
        nearest = format_to_double(
            format, format_from_rank(format, format_rank(format, bits) + (uint64_t)(int64_t)side));
    return (nearest - value) * side >= 0 ? nearest : copysign(INFINITY, side);
}

Course order_course(const Reference *reference) {
    Course course = COURSE_UNKNOWN;
    if (!reference->input->is_float || reference_on_bits(reference))
        return course;
    g_autoptr(Evaluator) evaluator = evaluator_new(reference);
    double low = INFINITY, high = -INFINITY;
    for (int side = 0; side < 2; side++) {
        double sign = side ? -1 : 1;
        const double stretches[][2] = {{DBL_TRUE_MIN, DBL_MAX}, {0, 0}, {INFINITY, INFINITY}};
        for (size_t i = 0; i < G_N_ELEMENTS(stretches); i++) {
            Survey survey =
                survey_values(evaluator, sign * stretches[i][side], sign * stretches[i][1 - side]);
            low = fmin(low, survey.low);
            high = fmax(high, survey.high);
            if (i == 0)
                course.direction[side] = side ? -survey.direction : survey.direction;
        }
    }
    const Format *output = reference->output;
    if (low <= high) {
        course.low = output->is_float ? round_outward(output, low, -1) : floor(low);
        course.high = output->is_float ? round_outward(output, high, 1) : ceil(high);
    }
    return course;
}

// The true value, held to the end of the output's range. False for a NaN.
static bool find_truth(Evaluator *evaluator, const Sample *sample, mpfr_ptr truth) {
    const Reference *reference = evaluator_reference(evaluator);
    const Format *output = reference->output;
    Enclosure enclosure;
    if (reference_on_bits(reference))
        real_from_bits(truth, output,
                       reference_on_bits(reference)->on_bits(reference->input, sample->arguments));
    else if (evaluator_enclose_sample(evaluator, sample,
                                      (output->is_float ? output->precision : 64) + 40,
                                      output->emin - output->precision - 60, &enclosure))
        mpfr_set(truth, mpfr_sgn(enclosure.high) > 0 ? enclosure.low : enclosure.high, MPFR_RNDN);
    else
        return false;
    int edge = output->is_float ? output->emax + 1 : output->width;
    if (mpfr_inf_p(truth) || (mpfr_regular_p(truth) && mpfr_get_exp(truth) > edge))
        mpfr_set_si_2exp(truth, mpfr_signbit(truth) ? -1 : 1, edge, MPFR_RNDN);
    return !mpfr_nan_p(truth);
}

// The exponent of a ULP of this value.
static long unit_of(const Format *format, mpfr_srcptr value) {
    long binade = mpfr_zero_p(value) ? format->emin : mpfr_get_exp(value) - 1;
    return format->is_float ? CLAMP(binade, format->emin, format->emax) - format->precision + 1 : 0;
}

bool order_is_reversed(Evaluator *evaluator, const Course *course, const Sample *sample,
                       const Sample *next) {
    const Reference *reference = evaluator_reference(evaluator);
    int step = course_step(reference->output, sample->got, next->got);
    int direction = course_direction(course, reference->input, sample->arguments[0]);
    if (step == 0 || step == direction ||
        !course_are_neighbours(reference->input, sample->arguments[0], next->arguments[0]))
        return false;
    MPFR_DECL_INIT(from, TRUTH_BITS);
    MPFR_DECL_INIT(to, TRUTH_BITS);
    if (!find_truth(evaluator, sample, from) || !find_truth(evaluator, next, to))
        return false;
    long unit = MAX(unit_of(reference->output, from), unit_of(reference->output, to));
    mpfr_sub(to, to, from, MPFR_RNDN);
    mpfr_mul_2si(to, to, -unit, MPFR_RNDN);
    double against = -step * mpfr_get_d(to, MPFR_RNDN);
    return against > (direction != 0 ? -ULP_RESOLUTION : ULP_RESOLUTION);
}
