// How the device keeps a tally's Spread. All zeros is empty.
#pragma once

#include "reference/score/columns.h"

// Sums are whole numbers, so that they do not depend on the order of the threads. Limb k counts in
// units of 2^(LIMB_BITS * k + LOWEST_LIMB), and has room for 2^31 terms.
enum { LIMB_BITS = 32, LOWEST_LIMB = -80, LIMBS = 35 };

// Threads add to different copies of the sums, or they would all wait for the same few words.
enum { SPREAD_COPIES = 16 };

typedef struct SpreadLedger {
    uint64_t sum[SPREAD_COPIES][LIMBS], squares[SPREAD_COPIES][LIMBS]; // signed
    uint64_t columns[MOST_COLUMNS][2]; // spread_key of minus the least error, and of the greatest
} SpreadLedger;

// Keys are in the order of their numbers, and none is 0.
static inline uint64_t spread_key(double error) {
    uint64_t bits = double_bits(error);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static inline double spread_from_key(uint64_t key) {
    return double_from_bits(key >> 63 ? key << 1 >> 1 : ~key);
}
