// Describes a one-argument reference on a short stretch of x, from MPFR's values at a few points.
#pragma once

#include "kernels/abi/stand_in.h"
#include "reference/exact/exact.h"

// `first` and `last` are the bits of the stretch's ends, of one sign.
PatchPiece piece_fit(Evaluator *evaluator, const Reference *reference, uint64_t first,
                     uint64_t last);

// False if nothing fitted.
bool piece_is_known(const PatchPiece *piece);
