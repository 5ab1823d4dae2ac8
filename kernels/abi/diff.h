// What the host and the kernels of a diff exchange, and the rules that both rank results by.
#pragma once

#include "kernels/abi/stand_in.h"

// What the kernels are specialised for.
typedef struct DiffShape {
    Format inputs[MAX_ARGUMENTS], output;
    int arity;
} DiffShape;

// An input and its two results.
typedef struct Disagreement {
    Sample sample; // `got` is the subject's result
    uint64_t other;
} Disagreement;

// How the subject's result compares with the other.
typedef enum Standing {
    STANDING_BETTER,
    STANDING_WORSE,
    STANDING_EQUAL,
    STANDING_UNDECIDED,
    STANDINGS,
} Standing;

// The changed inputs of one binade of x. Zero bytes are the record of none, so the lowest rank is
// kept as its complement.
typedef struct DiffBinade {
    uint64_t changed;
    uint64_t low_rank_complement, high_rank;
} DiffBinade;

// What the kernels find in one batch. Starts as zero bytes.
typedef struct DiffCounts {
    uint64_t changed;
    uint64_t widest;                  // the largest diff_distance
    uint64_t widest_index_complement; // of the first element that has it
    uint64_t standings[STANDINGS];
} DiffCounts;

// The one parameter of every kernel: a batch, and addresses on the device.
typedef struct DiffWork {
    Arrays arrays;
    uint64_t others; // the other results
    Span span;
    Estimates estimates; // 0 where there is no stand-in
    uint64_t counts;     // a DiffCounts
    uint64_t binades;    // a DiffBinade for each binade of x
    uint64_t undecided;  // room for a Disagreement for each element
} DiffWork;

// As in a digest, every NaN is the same result, and the two zeros are not.
static inline bool diff_changed(const Format *output, uint64_t got, uint64_t other) {
    return got != other && !(format_is_nan(output, got) && format_is_nan(output, other));
}

// How many steps apart two changed results are. A NaN is the farthest from anything.
static inline uint64_t diff_distance(const Format *output, uint64_t got, uint64_t other) {
    return format_is_nan(output, got) || format_is_nan(output, other)
               ? UINT64_MAX
               : format_steps(output, got, other);
}

static inline Standing standing_if(bool better) {
    return better ? STANDING_BETTER : STANDING_WORSE;
}

// All that the rounded value decides about two changed results. The right result beats any other,
// and any number beats a wrong NaN. Where the exact value is NaN or infinite, all other numbers are
// equally wrong. Undecided only if `want` lies between the two.
static inline Standing standing_by_want(const Format *output, uint64_t got, uint64_t other,
                                        uint64_t want, bool is_infinite) {
    bool got_is_nan = format_is_nan(output, got), want_is_nan = format_is_nan(output, want);
    if (got_is_nan || format_is_nan(output, other))
        return standing_if(got_is_nan == want_is_nan);
    if (got == want || other == want)
        return standing_if(got == want);
    if (want_is_nan || is_infinite || format_steps(output, got, other) == 0)
        return STANDING_EQUAL;
    bool got_is_above = format_rank(output, got) > format_rank(output, want);
    if (got_is_above != (format_rank(output, other) > format_rank(output, want)))
        return STANDING_UNDECIDED;
    return standing_if(format_steps(output, got, want) < format_steps(output, other, want));
}

// The standing of two numbers, given which side of their midpoint the exact value is on.
static inline Standing standing_by_side(const Format *output, uint64_t got, uint64_t other,
                                        bool above_midpoint) {
    return standing_if(above_midpoint == (format_rank(output, got) > format_rank(output, other)));
}
