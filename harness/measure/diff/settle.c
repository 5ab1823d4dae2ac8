#include "harness/measure/diff/settle.h"

#include "harness/measure/sweep/settle.h"
#include "reference/number/real.h"
#include "support/parallel.h"

#include <stdatomic.h>

enum {
    PIECE = 128,
    MIDPOINT_BITS = 2112, // holds the sum of any two doubles
    SPARE_BITS = 32,
};

typedef struct Ranking {
    const Lab *lab;
    const Reference *reference;
    const Disagreement *pairs;
    _Atomic uint64_t standings[STANDINGS];
} Ranking;

// An infinity stands for the power of two after the largest value.
static void set_number(mpfr_ptr number, const Format *format, uint64_t bits) {
    real_from_bits(number, format, bits);
    if (mpfr_inf_p(number))
        mpfr_set_si_2exp(number, mpfr_signbit(number) ? -1 : 1, format->emax + 1, MPFR_RNDN);
}

// A value that no affordable precision can tell from the midpoint, such as exp(log(x)) between the
// two neighbours of x, is taken to be on it.
static Standing rank_by_midpoint(Evaluator *evaluator, const Disagreement *pair) {
    const Format *output = evaluator_reference(evaluator)->output;
    MPFR_DECL_INIT(midpoint, MIDPOINT_BITS);
    MPFR_DECL_INIT(other, 64);
    set_number(midpoint, output, pair->sample.got);
    set_number(other, output, pair->other);
    mpfr_add(midpoint, midpoint, other, MPFR_RNDN);
    mpfr_div_2ui(midpoint, midpoint, 1, MPFR_RNDN);
    evaluator_start(evaluator, &pair->sample, output->precision + SPARE_BITS,
                    output->emin - output->precision - SPARE_BITS);
    for (Enclosure exact; evaluator_next(evaluator, &exact);) {
        bool above = mpfr_greaterequal_p(exact.low, midpoint);
        bool below = mpfr_lessequal_p(exact.high, midpoint);
        if (above && below)
            break;
        if (above || below)
            return standing_by_side(output, pair->sample.got, pair->other, above);
    }
    return STANDING_EQUAL;
}

static Standing rank(Evaluator *evaluator, const Disagreement *pair) {
    const Reference *reference = evaluator_reference(evaluator);
    const Format *output = reference->output;
    uint64_t got = pair->sample.got, other = pair->other;
    // Scoring a zero shows whether an infinite `want` is the exact value.
    Sample probe = pair->sample;
    probe.got = 0;
    Score score = score_sample(evaluator, &probe);
    if (!score.settled)
        return STANDING_UNDECIDED;
    // Where the sign of an exact zero is not known, `want` follows the probe's.
    if (output->is_float && score.want == 0 && format_steps(output, got, other) == 0) {
        probe.got = format_sign_bit(output);
        if (!score_sample(evaluator, &probe).wrong_zero_sign)
            return STANDING_EQUAL;
    }
    Standing standing = standing_by_want(output, got, other, score.want, score.wrong_inf);
    if (standing != STANDING_UNDECIDED)
        return standing;
    if (!reference_on_bits(reference))
        return rank_by_midpoint(evaluator, pair);
    uint64_t own = format_steps(output, got, score.want);
    uint64_t others = format_steps(output, other, score.want);
    return own == others ? STANDING_EQUAL : standing_if(own < others);
}

static void rank_pieces(WorkQueue *queue, void *context) {
    Ranking *ranking = context;
    g_autoptr(Evaluator) evaluator = evaluator_new(ranking->reference);
    for (size_t begin, end;
         !observer_interrupted(&ranking->lab->observer) && parallel_take(queue, &begin, &end);)
        for (size_t i = begin; i < end; i++) {
            bool given_up = ranking->standings[STANDING_UNDECIDED] >= SETTLE_MOST_FAILURES;
            ranking
                ->standings[given_up ? STANDING_UNDECIDED : rank(evaluator, &ranking->pairs[i])]++;
        }
}

bool diff_settle(const Lab *lab, const Reference *reference, const Disagreement *pairs,
                 size_t count, uint64_t standings[STANDINGS], GError **error) {
    Reference plain = *reference;
    plain.flush = false;
    Ranking ranking = {.lab = lab, .reference = &plain, .pairs = pairs};
    for (int i = 0; i < STANDINGS; i++)
        ranking.standings[i] = standings[i];
    parallel_run(lab->jobs, count, PIECE, rank_pieces, &ranking);
    for (int i = 0; i < STANDINGS; i++)
        standings[i] = ranking.standings[i];
    return observer_check(&lab->observer, error);
}
