// The stand-in's integers. They are exact: each is its bits, or is known to have no value, or is
// not known at all.
#include "kernels/abi/interval.h"
#include "kernels/device/device.h"
#include "reference/functions/integer.h"

// The larger of two states is that of a result made from both.
typedef enum State { STATE_VALUE, STATE_NO_VALUE, STATE_UNKNOWN } State;

// It begins with its value as an interval, which is what the real operations take.
typedef struct Integer {
    Interval value;
    uint64_t bits;
    uint32_t state;
} Integer;

_Static_assert(sizeof(Integer) == 2 * sizeof(Interval), "enclose.c gives it that room");

INLINE Interval lacking(uint32_t state) {
    return state == STATE_NO_VALUE ? interval_of(__builtin_nan("")) : INTERVAL_UNKNOWN;
}

INLINE Interval value_of(const Format *format, uint64_t bits) {
    if (format->width < 64)
        return interval_of(format->is_signed ? (double)(int32_t)format_extend(format, bits)
                                             : (double)(uint32_t)bits);
    if (format->is_signed)
        return (Interval){__nvvm_ll2d_rm((int64_t)bits), __nvvm_ll2d_rp((int64_t)bits)};
    return (Interval){__nvvm_ull2d_rm(bits), __nvvm_ull2d_rp(bits)};
}

INLINE Integer made(const Format *format, uint64_t bits, uint32_t state) {
    return (Integer){state == STATE_VALUE ? value_of(format, bits) : lacking(state), bits, state};
}

INLINE uint32_t state_of(Interval a, bool decided) {
    return a.low != a.low ? STATE_NO_VALUE : decided ? STATE_VALUE : STATE_UNKNOWN;
}

void integer_exactly(Integer *result, const Format *format, uint64_t bits) {
    *result = made(format, bits, STATE_VALUE);
}

// From 2^52 up the doubles inside an open interval say nothing of the integers there.
void integer_rounded(Integer *result, const Format *format, const Interval *a) {
    uint64_t bits = 0;
    bool decided = interval_round(*a, format, &bits);
    if (format->width == 64 && interval_is_open(*a))
        decided &= __builtin_fabs(a->low) < 0x1p50 || __builtin_fabs(a->low) > 0x1p65;
    *result = made(format, bits, state_of(*a, decided));
}

void integer_converted(Integer *result, const Format *format, const Integer *a,
                       const Format *from) {
    *result = made(format, integer_convert(from, format, a->bits), a->state);
}

void integer_operation(Integer *result, const Format *format, const Integer *a, const Integer *b,
                       uint64_t op) {
    uint32_t state = a->state > b->state ? a->state : b->state;
    if (state == STATE_VALUE && integer_divides((IntegerOp)op) && b->bits == 0)
        state = STATE_NO_VALUE;
    *result = made(format, integer_apply((IntegerOp)op, format, a->bits, b->bits), state);
}

void integer_selected(Integer *result, const Format *format, const Interval *condition,
                      const Integer *a, const Integer *b) {
    bool holds = !(condition->low == 0 && condition->high == 0);
    bool known = !interval_is_unknown(*condition) && !interval_spans_zero(*condition);
    *result = made(format, holds ? a->bits : b->bits,
                   !known  ? STATE_UNKNOWN
                   : holds ? a->state
                           : b->state);
}

// `a` is a value of `from`. If it is a NaN that came from outside, MPFR knows its bits.
void integer_bits(Integer *result, const Format *format, const Interval *a, const Format *from,
                  uint64_t from_outside) {
    uint32_t state = state_of(*a, interval_is_point(*a));
    *result = made(format, format_to_element(from, format_from_double(from, a->low)),
                   from_outside && state == STATE_NO_VALUE ? STATE_UNKNOWN : state);
}

void integer_as_float(Interval *result, const Format *format, const Integer *a,
                      const Format *from) {
    uint64_t bits = format_from_element(format, format_extend(from, a->bits));
    *result =
        a->state == STATE_VALUE ? interval_of(format_to_double(format, bits)) : lacking(a->state);
}

// These follow a node that has no value where `tested` has none. `may_skip`: it may not have looked
// at that operand, as && may not, which MPFR then finds out.
void integer_needs_value(Integer *result, const Interval *tested) {
    if (tested->low != tested->low)
        *result = (Integer){.value = *tested, .state = STATE_NO_VALUE};
}

void interval_needs_value(Interval *result, const Interval *tested, uint64_t may_skip) {
    if (tested->low != tested->low)
        *result = may_skip ? INTERVAL_UNKNOWN : *tested;
}
