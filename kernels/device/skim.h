// What the templates of the skimming kernels share. kernels/abi/skim.h says what they do.
#pragma once

#include "kernels/abi/judgement.h"
#include "kernels/abi/skim.h"
#include "kernels/device/batch.h"

extern const SkimShape specialization;

#define INPUT (specialization.judge.inputs)
#define OUTPUT (&specialization.judge.output)
#define FLUSHES (specialization.judge.flush)

enum { RUN_MIDDLE = RUN_LENGTH / 2 };

INLINE uint32_t result_at(const SkimJob *job, uint32_t x) {
    return (uint32_t)format_load(OUTPUT, GLOBAL(char, job->results), x - job->first_x);
}

INLINE double model_at(const RunModel *model, double place) {
    double value = model->coefficients[MODEL_DEGREE];
#pragma unroll
    for (int k = MODEL_DEGREE - 1; k >= 0; k--)
        value = __builtin_fma(value, place, model->coefficients[k]);
    return value;
}

INLINE double model_ulp(const RunModel *model) {
    return power_of_two(model->exponent - OUTPUT->precision + 1);
}

INLINE bool model_is_negative(const RunModel *model) {
    return model->bits & format_sign_bit(OUTPUT);
}

INLINE uint32_t float_bits(float value) {
    return __builtin_bit_cast(uint32_t, value);
}

INLINE float float_from_bits(uint32_t bits) {
    return __builtin_bit_cast(float, bits);
}

// A float's exponent and first fraction bit number its half octave, and the rest is its place
// there.
enum { HALF_OCTAVE_SHIFT = 22 };

// The bits of a float that is no less than the true error less the resolution, given the size of
// the error against a model. Its half octave decides the bin of the histogram. The 2 covers two
// roundings, and 0.2 stands for all of the first bin.
INLINE uint32_t binned_error(float size, float doubt) {
    int32_t bits = (int32_t)float_bits(size + (doubt - (float)ULP_RESOLUTION)) + 2;
    return (uint32_t)__builtin_elementwise_max(bits, (int32_t)float_bits(0.2F));
}
