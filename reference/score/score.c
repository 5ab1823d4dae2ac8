#include "reference/score/score.h"

#include "reference/number/real.h"
#include "reference/score/limit.h"

#include <float.h>
#include <math.h>

enum { ULP_BITS = 60, FLUSH_EXPONENT = -126 };

// What an enclosure tells about one result.
typedef struct EnclosedScore {
    uint64_t want;
    bool infinite; // the exact value is, and not only `want`
    bool flushes;  // it is below 2^-126 in magnitude, and not 0
    bool signless; // `want` is a zero whose sign is not known
    bool lacked;   // the format has nothing to stand for the exact value, so any result is right
    bool finite;   // the exact value is; the only member that is set where `want` is not found
    double ulp;    // negative if `got` is below it
} EnclosedScore;

// The error of `got` against one end of an enclosure.
typedef struct EndError {
    double ulp; // signed
    int exponent;
} EndError;

static double saturate(double value) {
    return value > DBL_MAX ? DBL_MAX : value < -DBL_MAX ? -DBL_MAX : value;
}

static void set_past_largest(mpfr_ptr number, const Format *format, bool negative) {
    mpfr_set_si_2exp(number, negative ? -1 : 1, format->emax + 1, MPFR_RNDN);
}

static EndError end_error(const Format *format, mpfr_srcptr got, mpfr_srcptr end, int side) {
    MPFR_DECL_INIT(difference, 64);
    if (!format->is_float) {
        mpfr_sub(difference, end, got, MPFR_RNDN);
        return (EndError){saturate(mpfr_get_d(difference, MPFR_RNDN)), 0};
    }
    mpfr_exp_t binade = mpfr_zero_p(end)  ? format->emin
                        : mpfr_inf_p(end) ? format->emax + 1
                                          : real_binade(end, side);
    if (binade > format->emax) {
        set_past_largest(difference, format, mpfr_signbit(end));
        end = difference;
    }
    int exponent = (int)CLAMP(binade, format->emin, format->emax);
    mpfr_sub(difference, end, got, MPFR_RNDN);
    mpfr_mul_2si(difference, difference, format->precision - 1 - exponent, MPFR_RNDN);
    return (EndError){saturate(mpfr_get_d(difference, MPFR_RNDN)), exponent};
}

// False if the two ends disagree. Across a power of two the unit is in doubt, which matters unless
// the error is nothing in either.
static bool find_ulp(const Format *format, uint64_t got_bits, const Enclosure *enclosure, int side,
                     double *ulp) {
    MPFR_DECL_INIT(got, 64);
    real_from_bits(got, format, got_bits);
    if (mpfr_inf_p(got))
        set_past_largest(got, format, mpfr_signbit(got));
    EndError low = end_error(format, got, enclosure->low, side);
    EndError high = side ? end_error(format, got, enclosure->high, -side) : low;
    *ulp = low.ulp > 0 ? -low.ulp : high.ulp < 0 ? -high.ulp : 0;
    double doubt =
        low.exponent == high.exponent ? high.ulp - low.ulp : fabs(low.ulp) + fabs(high.ulp);
    return doubt <= power_of_two(-ULP_BITS) || doubt <= fabs(*ulp) * DBL_EPSILON;
}

static bool is_below_flush(mpfr_srcptr end, int side) {
    return mpfr_zero_p(end) ? side != 0
                            : mpfr_regular_p(end) && real_binade(end, side) < FLUSH_EXPONENT;
}

// Where a format has nothing but its last value for all that lies beyond, that value is exact.
// `end` is room for it.
static Enclosure within_format(const Format *format, const Enclosure *enclosure, mpfr_ptr end) {
    if (format->saturates) {
        real_from_bits(end, format, format_largest(format));
        if (mpfr_greaterequal_p(enclosure->low, end))
            return (Enclosure){end, end};
    }
    if (format->saturates || format->powers_only) {
        mpfr_set_d(end, format_lowest(format), MPFR_RNDN);
        if (mpfr_less_p(enclosure->low, end) && mpfr_lessequal_p(enclosure->high, end))
            return (Enclosure){end, end};
    }
    return *enclosure;
}

// False if the enclosure is too wide to tell.
static bool examine(const Reference *reference, uint64_t got, const Enclosure *exact,
                    EnclosedScore *finding) {
    const Format *format = reference->output;
    if (format_lacks(format, mpfr_nan_p(exact->high) ? NAN : (double)mpfr_sgn(exact->high))) {
        *finding = (EnclosedScore){.want = got, .lacked = true};
        return true;
    }
    if (format->powers_only && !mpfr_nan_p(exact->low) && mpfr_signbit(exact->low))
        return false;
    MPFR_DECL_INIT(end, 64);
    Enclosure clamped = within_format(format, exact, end);
    const Enclosure *enclosure = &clamped;
    int side = enclosure->low != enclosure->high;
    uint64_t low = real_round(format, enclosure->low, side);
    uint64_t high = real_round(format, enclosure->high, -side);
    if (low != high && !(format_is_zero(format, low) && format_is_zero(format, high)))
        return false;
    *finding = (EnclosedScore){
        .want = high, .infinite = !side && mpfr_inf_p(enclosure->low), .signless = low != high};
    if (reference->flush && format->is_float && format_is_zero(format, got)) {
        finding->flushes = is_below_flush(enclosure->low, side);
        if (finding->flushes != is_below_flush(enclosure->high, -side))
            return false;
    }
    if (format_is_nan(format, low) || format_is_nan(format, got) || finding->infinite ||
        (format_is_infinite(format, got) && got == low))
        return true;
    return find_ulp(format, got, enclosure, side, &finding->ulp);
}

static EnclosedScore find_on_bits(const Reference *reference, const Function *function,
                                  const Sample *sample) {
    const Format *format = reference->output;
    uint64_t want = function->on_bits(reference->input, sample->arguments);
    double sign = format_rank(format, sample->got) < format_rank(format, want) ? -1 : 1;
    return (EnclosedScore){.want = want,
                           .infinite = format_is_infinite(format, want),
                           .flushes = format_is_zero(format, sample->got) &&
                                      format_is_flushable(format, want),
                           .ulp = sign * (double)format_steps(format, sample->got, want)};
}

static bool has_zero_argument(const Reference *reference, const Sample *sample) {
    for (int k = 0; k < reference->formula->arity; k++)
        if (format_is_zero(reference_argument(reference, k), sample->arguments[k]))
            return true;
    return false;
}

static bool keeps_nan(const Reference *reference, const Sample *sample) {
    return format_is_nan(reference->output, sample->got) && reference_may_keep_nan(reference) &&
           sample_has_signalling_nan(reference->input, reference_argument(reference, 1), sample);
}

static bool find(Evaluator *evaluator, const Sample *sample, EnclosedScore *finding) {
    const Reference *reference = evaluator_reference(evaluator);
    const Format *format = reference->output;
    const Function *on_bits = reference_on_bits(reference);
    if (on_bits || keeps_nan(reference, sample)) {
        *finding = on_bits ? find_on_bits(reference, on_bits, sample)
                           : (EnclosedScore){.want = sample->got};
        return true;
    }
    evaluator_start(evaluator, sample,
                    (format->is_float ? format->precision : format->width) + ULP_BITS,
                    format->emin - format->precision - ULP_BITS);
    bool found = false;
    Enclosure enclosure;
    while ((!found || finding->signless) && evaluator_next(evaluator, &enclosure)) {
        EnclosedScore tighter;
        finding->finite |= enclosure.low != enclosure.high && !format_overflows_to_nan(format) &&
                           !format->powers_only;
        if (examine(reference, sample->got, &enclosure, &tighter)) {
            *finding = tighter;
            found = true;
        }
    }
    return found;
}

static void set_differences(Score *score, const Format *format, uint64_t got_bits) {
    if (!format->is_float) {
        uint64_t magnitude = format_steps(format, score->want, 0);
        score->absolute = (double)score->steps;
        score->relative = magnitude ? score->absolute / (double)magnitude : -1;
        return;
    }
    double got = format_to_double(format, got_bits), want = format_to_double(format, score->want);
    if (!isfinite(got) || !isfinite(want))
        return;
    double difference = fabs(got - want);
    score->absolute = saturate(difference);
    if (want != 0)
        score->relative = saturate(isinf(difference) ? 1 - got / want : difference / fabs(want));
}

static Score score_finding(const Format *format, uint64_t got, const EnclosedScore *finding) {
    uint64_t want = finding->signless && format_is_zero(format, got) ? got : finding->want;
    Score score = {.settled = true, .want = want, .absolute = -1, .relative = -1};
    bool want_nan = format_is_nan(format, want), got_nan = format_is_nan(format, got);
    uint64_t steps = format_steps(format, got, want);
    score.misrounded = !want_nan && (got_nan || steps != 0);
    score.wrong_nan = want_nan != got_nan;
    score.wrong_inf = finding->infinite && !want_nan && !got_nan && steps != 0;
    if (want_nan || got_nan || score.wrong_inf || finding->lacked)
        return score;
    score.scored = true;
    score.ulp = fabs(finding->ulp);
    score.is_below = finding->ulp < 0;
    score.steps = steps;
    score.wrong_zero_sign = steps == 0 && got != want;
    score.overflowed = format_is_infinite(format, got) && !format_is_infinite(format, want);
    set_differences(&score, format, got);
    return score;
}

static bool has_fault(const Score *score) {
    return score->wrong_nan || score->wrong_inf || score->wrong_zero_sign;
}

static bool has_flushable_argument(const Reference *reference, const Sample *sample) {
    for (int k = 0; k < reference->formula->arity; k++)
        if (format_is_flushable(reference_argument(reference, k), sample->arguments[k]))
            return true;
    return false;
}

static bool is_wrong(const Score *score) {
    return score->misrounded || score->wrong_nan;
}

static bool is_better(const Score *second, const Score *first) {
    return (second->scored && second->ulp < first->ulp - ULP_RESOLUTION) ||
           (has_fault(first) && !has_fault(second));
}

static Score score_flushed(const Format *format, uint64_t got, const EnclosedScore *finding) {
    Score score =
        score_finding(format, got, finding->flushes ? &(EnclosedScore){.want = got} : finding);
    score.flushed = true;
    return score;
}

// In the lowest normal binade, 2^-126 is as many ULP from zero as the binade has values.
static Score score_freely_flushed(const Format *format, uint64_t got, EnclosedScore finding) {
    uint64_t least = format_min_normal(format);
    if (format_is_flushable(format, 1) && format_is_zero(format, got) && !finding.flushes &&
        format_magnitude(format, finding.want) - least < least) {
        got = (finding.want & format_sign_bit(format)) | (least - 1);
        finding.ulp -= copysign((double)least, finding.ulp);
    }
    return score_flushed(format, got, &finding);
}

// Tries each fate of the subnormal arguments from number `next` on.
static void improve_freely(Evaluator *evaluator, Sample sample, int next, Score *best) {
    const Reference *reference = evaluator_reference(evaluator);
    if (!is_wrong(best))
        return;
    if (next == reference->formula->arity) {
        EnclosedScore finding = {0};
        if (!find(evaluator, &sample, &finding))
            return;
        Score score = score_freely_flushed(reference->output, sample.got, finding);
        *best = !is_wrong(&score) || is_better(&score, best) ? score : *best;
        return;
    }
    const Format *format = reference_argument(reference, next);
    const uint64_t fates[] = {sample.arguments[next], 0, format_sign_bit(format)};
    size_t count = format_is_flushable(format, fates[0]) ? G_N_ELEMENTS(fates) : 1;
    for (size_t i = 0; i < count; i++) {
        sample.arguments[next] = fates[i];
        improve_freely(evaluator, sample, next + 1, best);
    }
}

static bool may_be_freely_flushed(const Reference *reference, const Sample *sample) {
    return format_is_zero(reference->output, sample->got) ||
           (has_flushable_argument(reference, sample) &&
            (reference->formula->arity > 1 || format_is_infinite(reference->output, sample->got)));
}

Score score_sample(Evaluator *evaluator, const Sample *sample) {
    const Reference *reference = evaluator_reference(evaluator);
    EnclosedScore finding = {0};
    if (!find(evaluator, sample, &finding)) {
        bool wrong_nan = finding.finite && format_is_nan(reference->output, sample->got) &&
                         !(reference->flush && has_flushable_argument(reference, sample));
        return (Score){.settled = false, .wrong_nan = wrong_nan, .misrounded = wrong_nan};
    }
    // The screen leaves zero arguments to MPFR, so this holds with and without it.
    finding.signless |= format_is_zero(reference->output, finding.want) &&
                        evaluator_chose_a_zero(evaluator) && has_zero_argument(reference, sample);
    Score plain = score_finding(reference->output, sample->got, &finding);
    if (!reference->flush || (!has_fault(&plain) && plain.ulp <= ULP_RESOLUTION))
        return plain;

    Sample flushed = *sample;
    for (int k = 0; k < reference->formula->arity; k++)
        flushed.arguments[k] = format_flush(reference_argument(reference, k), sample->arguments[k]);
    if (has_flushable_argument(reference, sample) && !find(evaluator, &flushed, &finding))
        return (Score){.settled = false};
    Score second = score_flushed(reference->output, sample->got, &finding);
    Score best = is_better(&second, &plain) ? second : plain;
    if (reference->flush_is_free && may_be_freely_flushed(reference, sample))
        improve_freely(evaluator, *sample, 0, &best);
    return best;
}
