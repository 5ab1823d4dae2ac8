// What the host exchanges with the kernel `reversals`, which counts the neighbouring inputs whose
// results go the wrong way. reference/score/order.h has the rule.
#pragma once

#include "kernels/abi/stand_in.h"
#include "reference/score/course.h"

// One binade of x. A reversal belongs to the input that is further from zero.
typedef struct BinadeReversals {
    uint64_t count;
    uint64_t first; // the complement of the lowest x, above its result
    uint64_t last;  // the highest x
} BinadeReversals;

typedef struct ReversalLedger {
    uint64_t listed; // how many pairs only MPFR can decide; counts on past the list's capacity
    BinadeReversals binades[];
} ReversalLedger;

typedef struct ListedPair {
    uint32_t x, got, next_got;
} ListedPair;

// Each of the first `count` elements, with the one that is `distance` after it.
typedef struct Pairs {
    Arrays arrays;
    Estimates estimates;
    uint32_t count, distance;
    uint32_t skipped; // a pair is left out if the second x has none of these bits, unless it is 0
} Pairs;

typedef struct ReversalJob {
    Pairs pairs;
    Span span;
    Course course;
    uint64_t ledger, list;
    uint32_t list_capacity;
} ReversalJob;
