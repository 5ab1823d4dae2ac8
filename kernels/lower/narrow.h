// Conversions between f32 and any narrower float format, in integer arithmetic, for where no
// instruction does them.
#pragma once

#include "kernels/lower/emit.h"

// Rounds as `to` says, which may be a variant.
Number narrow_from_f32(const Lowerer *lowerer, Number number, const Format *to);

Number narrow_to_f32(const Lowerer *lowerer, Number number);
