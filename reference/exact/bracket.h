// Interval arithmetic on MPFR. An interval is open, which keeps the side of a limit: 1 + exp(-1e30)
// is known to be above 1 at any precision. Results take the precision of the bracket they are
// written to, which must not be an operand.
#pragma once

#include "reference/functions/function.h"

#include <glib.h>

typedef enum BracketKind {
    BRACKET_UNKNOWN, // it could be anything, NaN too; more precision may tell
    BRACKET_POINT,   // it is `low`, which may be NaN, infinite or a signed zero
    BRACKET_OPEN,    // it is finite and strictly between the ends. A zero end has the inside's sign
} BracketKind;

typedef struct Bracket {
    BracketKind kind;
    mpfr_t low, high;
} Bracket;

typedef int UnaryRecipe(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
typedef int BinaryRecipe(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

// An unknown value.
Bracket bracket_new(mpfr_prec_t precision);
void bracket_clear(Bracket *bracket);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bracket, bracket_clear)

// Makes it unknown. Allocates only to grow.
void bracket_reset(Bracket *bracket, mpfr_prec_t precision);

static inline mpfr_prec_t bracket_precision(const Bracket *bracket) {
    return mpfr_get_prec(bracket->low);
}

static inline bool bracket_is_point(const Bracket *bracket) {
    return bracket->kind == BRACKET_POINT;
}

static inline bool bracket_is_zero(const Bracket *bracket) {
    return bracket_is_point(bracket) && mpfr_zero_p(bracket->low);
}

static inline mpfr_srcptr bracket_high(const Bracket *bracket) {
    return bracket->kind == BRACKET_POINT ? bracket->low : bracket->high;
}

// Encloses the value that was just rounded into `low`, given that rounding's ternary value.
void bracket_from_ternary(Bracket *bracket, int ternary);

// Makes it the open interval between the ends as they are now.
void bracket_open(Bracket *bracket);

// The same for ends that the value may also equal.
void bracket_close(Bracket *bracket);

void bracket_set(Bracket *bracket, double value);
void bracket_copy(Bracket *to, const Bracket *from);

// Narrows a bracket with another one of the same value.
void bracket_intersect(Bracket *bracket, const Bracket *other);

bool bracket_is_nan(const Bracket *bracket);
bool bracket_is_finite(const Bracket *bracket);

// 1 or -1 for a value that is certainly positive or negative, else 0.
int bracket_sign(const Bracket *bracket);

// Whether it is open and has this number inside.
bool bracket_straddles(const Bracket *bracket, double number);

// Whether a is certainly less than b.
bool bracket_is_less(const Bracket *a, const Bracket *b);

// The function where every operand is exactly these numbers: one call of its recipe.
void bracket_at(Bracket *result, const Function *function, const mpfr_srcptr *arguments);

// Any function with a recipe on MPFR numbers.
void bracket_apply(Bracket *result, const Function *function, const Bracket *const *operands);

// The same by recipe. These give a new bracket as precise as `a`; a unary one must be monotonic on
// its domain, mpfr_abs or recipe_lgamma.
Bracket bracket_unary(UnaryRecipe *recipe, const Bracket *a);
Bracket bracket_binary(BinaryRecipe *recipe, const Bracket *a, const Bracket *b);

void bracket_from_bits(Bracket *result, const Format *format, uint64_t bits);

// The value rounded to a format. NaN stays NaN in an integer format, where it means no value.
void bracket_round(Bracket *result, const Format *format, const Bracket *a);

// The bits of `a`, which is a value of the format. False unless it is known and a number; for a
// NaN, `result` is then set to NaN.
bool bracket_bits(Bracket *result, const Format *format, const Bracket *a, uint64_t *bits);

// Leaves the result as it is unless the operands are known.
void bracket_integer(Bracket *result, IntegerOp op, const Format *format,
                     const Bracket *const *operands);
