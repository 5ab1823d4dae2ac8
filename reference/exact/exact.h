// The real value of a formula, enclosed as tightly as asked by interval arithmetic on MPFR. Nothing
// is concluded from two precisions agreeing, so a formula that cancels is still right.
#pragma once

#include "reference/formula/formula.h"

// What results are compared with.
typedef struct Reference {
    const Formula *formula;
    const Format *input, *output;
    OwnFormats own;
    Scalars scalars;
    bool flush;         // also score against the function of the flushed inputs
    bool flush_is_free; // with `flush`: in every way that OpenCL allows, not only as NVIDIA does
} Reference;

static inline const Format *reference_argument(const Reference *reference, int index) {
    return reference->own.arguments[index] ? reference->own.arguments[index] : reference->input;
}

static inline const Format *reference_scalar(const Reference *reference, int index) {
    return reference->own.scalars[index] ? reference->own.scalars[index] : reference->input;
}

// Belongs to the thread that made it: it sets that thread's MPFR exponent range, and frees that
// thread's MPFR caches when it goes.
typedef struct Evaluator Evaluator;

Evaluator *evaluator_new(const Reference *reference);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

// If low equals high (they are then one pointer) that is the value, and may be NaN, infinite or a
// signed zero. Otherwise the value is finite and lies strictly between them; an end may then be 0
// or infinite. The numbers are the evaluator's, and last until its next call.
typedef struct Enclosure {
    mpfr_srcptr low, high;
} Enclosure;

// Raises the precision until the enclosure is narrower than 2^-bits of the value, or lies wholly
// below 2^negligible in magnitude with a known sign, or wholly above 2^4096. False where no
// affordable precision does that. `arguments` may have any precision.
bool evaluator_enclose(Evaluator *evaluator, const mpfr_srcptr *arguments, int bits, int negligible,
                       Enclosure *enclosure);

// The same for a sample's arguments.
bool evaluator_enclose_sample(Evaluator *evaluator, const Sample *sample, int bits, int negligible,
                              Enclosure *enclosure);

// The same one step at a time. After evaluator_start, each call of
// evaluator_next gives a tighter enclosure, the first one aiming at `bits`. It is false when no
// affordable precision is left.
void evaluator_start(Evaluator *evaluator, const Sample *sample, int bits, int negligible);
bool evaluator_next(Evaluator *evaluator, Enclosure *enclosure);

const Reference *evaluator_reference(const Evaluator *evaluator);

// Whether, since evaluator_start, fmin or fmax has chosen between zeros of both signs.
bool evaluator_chose_a_zero(const Evaluator *evaluator);

// Whether the reference is one of C's functions that can give a number for a NaN, as fmin(NaN, 1)
// does. C promises that only for a quiet NaN, so for a signalling one NaN is right too.
bool reference_may_keep_nan(const Reference *reference);

// The function, if the whole reference is one that is defined on bits; else NULL.
const Function *reference_on_bits(const Reference *reference);

// Refuses a formula that cannot serve as a reference.
bool reference_check(const Reference *reference, GError **error);
