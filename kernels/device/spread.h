// Adding signed errors to a SpreadLedger.
#pragma once

#include "kernels/abi/judgement.h"
#include "kernels/abi/spread.h"
#include "kernels/device/record.h"

// Keeps at least LIMB_BITS of the value.
INLINE void spread_add_to_limbs(uint64_t *limbs, double value) {
    int exponent = (int)(double_bits(value) >> 52 & 0x7ff) - 1023;
    int limb = exponent < LOWEST_LIMB + LIMB_BITS ? 1 : (exponent - LOWEST_LIMB) / LIMB_BITS;
    int64_t units = (int64_t)(value * power_of_two(-(LIMB_BITS * (limb - 1) + LOWEST_LIMB + 1)));
    record_add(&limbs[limb], (uint64_t)(units >> (LIMB_BITS - 1)));
    record_add(&limbs[limb - 1], ((uint64_t)units & ((1U << (LIMB_BITS - 1)) - 1)) << 1);
}

// `sum` is of the errors away from zero.
INLINE void spread_add_sums(SpreadLedger *ledger, double sum, double squares) {
    spread_add_to_limbs(ledger->sum[thread_in_block() % SPREAD_COPIES], sum);
    spread_add_to_limbs(ledger->squares[thread_in_block() % SPREAD_COPIES], squares);
}

INLINE void spread_add_column(SpreadLedger *ledger, uint32_t column, double low, double high) {
    if (low <= high) {
        atomic_max(&ledger->columns[column][0], spread_key(-low));
        atomic_max(&ledger->columns[column][1], spread_key(high));
    }
}

// What a thread has gathered since it last added to the ledger.
typedef struct ThreadSpread {
    double sum, squares;
    double low, high; // in one column
    uint32_t column;
    uint64_t group; // 1 more than the last x, without the bits that cannot change its column
} ThreadSpread;

#define THREAD_SPREAD_EMPTY ((ThreadSpread){.low = __builtin_inf(), .high = -__builtin_inf()})

INLINE void spread_enter_column(ThreadSpread *own, SpreadLedger *ledger, const Columns *columns,
                                const Format *input, uint64_t x) {
    if ((x >> columns->shift) + 1 == own->group)
        return;
    own->group = (x >> columns->shift) + 1;
    uint32_t column = columns_find(columns, input, x);
    if (column == own->column)
        return;
    spread_add_column(ledger, own->column, own->low, own->high);
    own->low = __builtin_inf();
    own->high = -__builtin_inf();
    own->column = column;
}

INLINE void spread_count(ThreadSpread *own, const Format *output, double error, double want) {
    double away = error_away_from_zero(output, error, want);
    own->sum += away;
    own->squares = __builtin_fma(away, away, own->squares);
    own->low = lesser_of(error, own->low);
    own->high = greater_of(error, own->high);
}

INLINE void spread_submit(const ThreadSpread *own, SpreadLedger *ledger) {
    spread_add_column(ledger, own->column, own->low, own->high);
    spread_add_sums(ledger, own->sum, own->squares);
}
