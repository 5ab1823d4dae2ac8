// What the host and the stand-in's kernels exchange.
#pragma once

#include "kernels/abi/batch.h"
#include "kernels/abi/interval.h"
#include "reference/polynomial/piece.h"

// What the kernels are specialised for.
typedef struct StandInShape {
    Format inputs[MAX_ARGUMENTS];
    int arity;
} StandInShape;

// The addresses of two arrays of doubles: the ends of an Interval for each input.
typedef struct Estimates {
    uint64_t lows, highs;
} Estimates;

// A one-argument reference at +0 and at -0, where it may have a pole or only a limit.
typedef struct ValuesAtZero {
    Interval positive, negative;
} ValuesAtZero;

typedef enum PieceKind {
    PIECE_CONSTANT,   // the estimate is `interval`
    PIECE_LINE,       // it is `interval` times x
    PIECE_POLYNOMIAL, // it is `polynomial`, widened by its error
} PieceKind;

// A stretch of x where local polynomials know more than f64 arithmetic does.
typedef struct PatchPiece {
    Interval interval;
    PolynomialPiece polynomial;
    PieceKind kind;
} PatchPiece;

// A binade is cut into this many equal cells at the most, and a piece covers whole cells.
enum { PATCH_CELL_BITS = 10 };

// What is done to the estimates of one binade of x.
typedef struct Patch {
    uint64_t distrusted; // not 0: the f64 estimates failed their audit, and are dropped
    uint64_t pieces;     // the address of its PatchPieces, or 0
    uint64_t cells;      // the address of each cell's index among them, as uint16_t
} Patch;

// How many low bits of x vary within a cell.
static inline int patch_cell_shift(const Format *input) {
    int fraction = input->precision - 1;
    return fraction > PATCH_CELL_BITS ? fraction - PATCH_CELL_BITS : 0;
}

// Whether an argument is zero or infinite. MPFR takes these few inputs itself: the f64 function may
// well share a wrong special case with the function under test.
static inline bool stand_in_abstains(const Format *inputs, int arity, const Sample *sample) {
    bool special = false;
    FOR_EACH_ARGUMENT (i, arity)
        special |= format_is_zero(&inputs[i], sample->arguments[i]) ||
                   format_is_infinite(&inputs[i], sample->arguments[i]);
    return special;
}

static inline bool sample_is_flushable(const Format *inputs, int arity, const Sample *sample) {
    bool flushable = false;
    FOR_EACH_ARGUMENT (i, arity)
        flushable |= format_is_flushable(&inputs[i], sample->arguments[i]);
    return flushable;
}
