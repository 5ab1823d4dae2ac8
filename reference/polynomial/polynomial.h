// Fits a polynomial to a reference on a short interval of one argument, the others being fixed.
// What it reports holds at the points it tried, both ends among them, and is not proved between
// them: a feature much narrower than the interval can escape it.
#pragma once

#include "reference/exact/exact.h"
#include "reference/polynomial/piece.h"

// The nodes lie on a grid of this many steps across the interval.
enum { POLYNOMIAL_NODE_STEPS = 1024 };

typedef struct FitRequest {
    double arguments[MAX_ARGUMENTS]; // the fixed ones
    int argument;                    // the one that varies
    double low, high;                // finite, and low < high
    // 0, or a power of two from POLYNOMIAL_NODE_STEPS up: the piece is then wanted only at the ends
    // of this many equal steps, and the function may do anything between them.
    uint64_t steps;

    // The error allowed is `tolerance` (2^-80 or more) times the smallest magnitude on the
    // interval, or times 2^floor if that is larger. The output's emin suits errors in ULP.
    double tolerance;
    int floor;
    int negligible, huge; // exponents: see FitKind
    int checks;           // points to try besides the nodes; 0: 4
} FitRequest;

typedef enum FitKind {
    FIT_NONE,       // usually found out after 3 to 6 points; a shorter interval may fit
    FIT_POLYNOMIAL, // `piece`, of the lowest degree that serves
    FIT_NEGLIGIBLE, // not 0, of one sign, and below 2^negligible in magnitude
    FIT_HUGE,       // finite, of one sign, and at least 2^huge in magnitude
    FIT_INFINITE,   // truly infinite, of one sign
    FIT_NAN,
} FitKind;

typedef struct Fit {
    FitKind kind;
    bool negative; // the sign of what is negligible, huge or infinite
    int points;    // how often the reference was evaluated
    PolynomialPiece piece;
} Fit;

Fit polynomial_fit(Evaluator *evaluator, const FitRequest *request);
