// The floating-point modes a function can be compiled in. All false is IEEE: subnormals kept, exact
// division and square root, no contraction.
#pragma once

#include "reference/number/format.h"
#include "support/error.h"

typedef struct Mode {
    bool ftz, fmad, approx_div, approx_sqrt;
    bool fast_math;  // the fast intrinsics and div.approx; the four above are then set too
    bool round_each; // formats narrower than f32 round after every operation
    Overflow overflow;
} Mode;

// The `mode` column: "default", "fast-math", or flag names joined by '+', such as "ftz+fmad". The
// caller frees it.
char *mode_name(Mode mode);
bool mode_parse(const char *name, Mode *mode, GError **error);

// The flags that select it, each after a space: " --ftz --fmad". The caller frees it.
char *mode_flags(Mode mode);

// "saturate" or "ieee"; NULL for the default.
const char *overflow_name(Overflow overflow);

bool mode_is_default(Mode mode);
