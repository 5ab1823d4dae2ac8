// Adding to a BinadeLedger, which many threads do at once.
#pragma once

#include "kernels/device/device.h"
#include "reference/score/histogram.h"

INLINE void record_add(uint64_t *total, uint64_t amount) {
    if (amount)
        atomic_add(total, amount);
}

// A negative value stands for none.
INLINE void record_raise(uint64_t *maximum, double value) {
    if (value >= 0)
        atomic_max(maximum, double_bits(value) + 1);
}

INLINE void record_widen(RankSpan *span, RankSpan more) {
    atomic_max(&span->not_low, more.not_low);
    atomic_max(&span->high, more.high);
}
