// What the evaluator knows of each node of a formula. A bracket alone can never show that a value
// reached through inexact steps is exact, or get past an overflow; these three ways can, each by a
// proof. They narrow the value of node `index`, a call, from what is known of the earlier nodes.
#pragma once

#include "reference/exact/bracket.h"
#include "reference/formula/formula.h"

// An algebraic number as 2^scale U/L, where U and L are algebraic integers of at most this degree
// whose conjugates are at most 2^numerator and 2^denominator in magnitude.
typedef struct Height {
    double degree; // 0: the number is not known to be algebraic
    double scale, numerator, denominator;
} Height;

typedef struct Term {
    Bracket value;
    Height height;
    Bracket logarithm; // of the magnitude, where that came from an exponential; else unknown
    Bracket shortfall; // log(1 - |value|), where the value nears 1 as tanh does; else unknown
} Term;

// Sets the height, of any kind of node. An algebraic number that is not some dyadic number is at
// least a known distance from it, so a bracket that is closer than that becomes the point: x/3*3.
void term_use_height(const Formula *formula, Term *terms, int index);

// Whether two values are equal, by the same bound.
bool term_proves_equal(const Term *a, const Term *b);

// Sets the logarithm, in which log(1 + exp(1e30)) does not overflow, and the shortfall, in which
// 1 - tanh(1e30) does not cancel.
void term_use_logarithm(const Formula *formula, Term *terms, int index);

// exp(y*log(x)) is pow(x, y), sin(pi*x) is sinpi(x), atan(tan(x)) is x near 0, and cos(x) - cos(y)
// is 0 where y is -x.
void term_use_identities(const Formula *formula, Term *terms, int index);
