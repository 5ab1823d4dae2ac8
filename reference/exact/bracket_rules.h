// The rules behind bracket_apply. Each starts from an unknown result, and leaves it so where the
// operands hold a pole, a jump or the edge of the domain.
#pragma once

#include "reference/exact/bracket.h"

void bracket_apply_unary(Bracket *result, const Function *function, const Bracket *a);
void bracket_apply_binary(Bracket *result, const Function *function, const Bracket *a,
                          const Bracket *b);

// For a function that is strictly monotonic in each operand, whose extremes are at the corners. A
// corner without a value, such as 0 * inf, lies between its neighbours. Gives how many had none.
// `b` is NULL for one operand.
int bracket_corners(Bracket *result, const Function *function, const Bracket *a, const Bracket *b);

// Too large to reduce, which takes time in proportion to the exponent.
bool bracket_is_huge(const Bracket *a);

bool bracket_straddles_integer(const Bracket *a);
