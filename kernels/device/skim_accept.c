// Decides which runs are counted from their sums, and which go to the judge. A thread takes a run.
#include "kernels/device/skim.h"
#include "kernels/device/spread.h"

INLINE BinadeLedger *record_of(const SkimJob *job, uint32_t start) {
    return GLOBAL(SkimLedger, job->ledger)->records + format_binade(INPUT, start);
}

INLINE uint64_t *faulty_ends_of(const SkimJob *job, uint32_t start, uint32_t kinds) {
    return GLOBAL(SkimLedger, job->ledger)
        ->faulty[format_binade(INPUT, start)][__builtin_ctz(kinds)];
}

// An error from the middle of a half octave.
INLINE double error_in(uint32_t half_octave) {
    return float_from_bits(half_octave << HALF_OCTAVE_SHIFT | 1 << (HALF_OCTAVE_SHIFT - 1));
}

// Where a run's inputs are against the range of the limit.
typedef struct Overlap {
    bool some_inside, some_outside;
} Overlap;

INLINE Overlap overlap_of(const Limit *limit, uint32_t start) {
    double a = format_to_double(INPUT, start), b = format_to_double(INPUT, start + RUN_LENGTH - 1);
    a = limit->of_magnitude ? __builtin_fabs(a) : a;
    b = limit->of_magnitude ? __builtin_fabs(b) : b;
    double low = lesser_of(a, b), high = greater_of(a, b);
    return (Overlap){high >= limit->low && low <= limit->high,
                     !(low >= limit->low && high <= limit->high)};
}

// Whether every result of a run passes the limit, given the largest errors and the least `want`.
INLINE bool is_within_limit(const Limit *limit, uint32_t start, const RunFigures *figures,
                            double want) {
    Overlap overlap = overlap_of(limit, start);
    double x = format_to_double(INPUT, start), most = figures->most, steps = figures->steps;
    return !limit->given ||
           ((!overlap.some_inside ||
             allowance_covers(&limit->inside, x, most, steps, figures->absolute, want)) &&
            (!overlap.some_outside ||
             allowance_covers(&limit->outside, x, most, steps, figures->absolute, want)));
}

// The judgement of a flat run's first result. It is decided only if it holds for all the others.
INLINE Judgement judge_flat(const SkimJob *job, uint32_t start, const RunModel *model) {
    const Limit *limit = &job->limit;
    Judgement judgement = judgement_of(OUTPUT, model->values, model->bits);
    judgement_apply_course(&judgement, &job->course, format_to_double(OUTPUT, model->bits));
    if (limit->given) {
        judgement_apply_limit(&judgement, limit, INPUT, &(Sample){.arguments = {start}},
                              judgement.steps);
        Overlap overlap = overlap_of(limit, start);
        bool grows = limit->inside.steps_per_x > 0 || limit->outside.steps_per_x > 0;
        judgement.decided &= overlap.some_inside != overlap.some_outside;
        judgement.decided &= !(grows && judgement.faults >> FAULT_OVER_LIMIT & 1);
    }
    // The judge keeps overflows apart, and knows when a NaN or a flushed zero is right after all.
    bool is_imperfect = judgement.faults || judgement.most > ULP_RESOLUTION;
    judgement.decided &= !(judgement.faults >> FAULT_OVERFLOWED & 1);
    judgement.decided &= !(specialization.judge.may_keep_nan && judgement.faults);
    judgement.decided &=
        !(FLUSHES && is_imperfect && judgement_may_be_flushed(OUTPUT, model->values, model->bits));
    judgement.decided &= !(specialization.judge.flush_is_free && judgement.misrounded &&
                           format_is_zero(OUTPUT, model->bits));
    return judgement;
}

// These two also give a lower bound on the run's largest relative error.
INLINE double summarise_flat(const SkimJob *job, uint32_t start, const RunModel *model,
                             RunFigures *figures) {
    Judgement judgement = judge_flat(job, start, model);
    figures->sound &= judgement.decided;
    figures->faults = judgement.faults;
    figures->misrounded = judgement.misrounded ? RUN_LENGTH : 0;
    figures->misrounded_from = UINT32_MAX;
    if (!judgement.scored)
        return -1;
    double want = __builtin_fabs(judgement.want);
    figures->least = judgement.least;
    figures->most = judgement.most;
    figures->absolute = judgement.absolute;
    figures->relative_most = judgement.absolute >= 0 && want > 0 ? judgement.absolute / want : -1;
    figures->steps = judgement.steps;
    figures->low = figures->high = judgement.error;
    figures->sum = RUN_LENGTH * error_away_from_zero(OUTPUT, judgement.error, judgement.want);
    figures->squares = RUN_LENGTH * judgement.error * judgement.error;
    figures->first_half_octave = binned_error((float)judgement.most, 0) >> HALF_OCTAVE_SHIFT;
    uint32_t counter = figures->first_half_octave % SKIM_COUNTERS;
#pragma unroll
    for (uint32_t word = 0; word < 4; word++)
        figures->counters[word] =
            word == counter % 4 ? (uint64_t)RUN_LENGTH << counter / 4 * 16 : 0;
    figures->last_half_octave = figures->first_half_octave;
    int bin = histogram_bin(error_in(figures->first_half_octave));
    figures->sound &= histogram_bin(judgement.least) == bin && histogram_bin(judgement.most) == bin;
    return figures->relative_most;
}

// A thread reads the sums of a run 16 bytes at a time, which is several times as fast.
typedef uint64_t Longs __attribute__((ext_vector_type(4), aligned(16)));
typedef uint32_t Words __attribute__((ext_vector_type(4)));
typedef float Floats __attribute__((ext_vector_type(4)));
enum { QUADS = BATCH_WARP / 4 };

INLINE void add_digests(const RunSums *sums, RunFigures *figures) {
    uint32_t undecided = 0;
#pragma nounroll
    for (int i = 0; i < QUADS; i++) {
        figures->digest += __builtin_reduce_add(((const Longs *)sums->digest)[i]);
        figures->input_digest += __builtin_reduce_add(((const Longs *)sums->input_digest)[i]);
        undecided |= __builtin_reduce_or(((const Words *)sums->undecided)[i]);
    }
    figures->sound = !undecided;
}

typedef struct ErrorEnds {
    float low, high;
} ErrorEnds;

// Adds up what the threads of a warp found against a polynomial, and gives the extreme errors.
INLINE ErrorEnds add_errors(const RunSums *sums, RunFigures *figures) {
    const uint64_t every_other_byte = 0x00ff00ff00ff00ff;
    ErrorEnds total = {.low = __builtin_inff(), .high = -__builtin_inff()};
#pragma nounroll
    for (int i = 0; i < QUADS; i++) {
        Floats low = ((const Floats *)sums->low)[i], high = ((const Floats *)sums->high)[i];
        Longs even = ((const Longs *)sums->counters[0])[i],
              odd = ((const Longs *)sums->counters[1])[i];
        Floats sum = ((const Floats *)sums->sum)[i], squares = ((const Floats *)sums->squares)[i];
        figures->reversals += __builtin_reduce_add(((const Words *)sums->reversals)[i]);
#pragma unroll
        for (int k = 0; k < 4; k++) {
            total.low = low[k] < total.low ? low[k] : total.low;
            total.high = high[k] > total.high ? high[k] : total.high;
            figures->sum += sum[k];
            figures->squares += squares[k];
            figures->counters[0] += even[k] & every_other_byte;
            figures->counters[1] += odd[k] & every_other_byte;
            figures->counters[2] += even[k] >> 8 & every_other_byte;
            figures->counters[3] += odd[k] >> 8 & every_other_byte;
        }
    }
    return total;
}

INLINE double summarise_polynomial(const SkimJob *job, uint32_t start, const RunModel *model,
                                   const RunSums *sums, RunFigures *figures) {
    ErrorEnds errors = add_errors(sums, figures);
    figures->faults = (uint32_t)(figures->reversals > 0) << FAULT_NON_MONOTONIC;
    float low = errors.low, high = errors.high, doubt = (float)model->doubt;
    float largest = (float)greater_of(high, -low);
    float smallest = (float)greater_of(greater_of(low, -high), 0);
    figures->first_half_octave = binned_error(smallest, doubt) >> HALF_OCTAVE_SHIFT;
    figures->last_half_octave = binned_error(largest, doubt) >> HALF_OCTAVE_SHIFT;
    figures->misrounded_from = float_bits(0.5F) >> HALF_OCTAVE_SHIFT;
    figures->sound &= figures->last_half_octave < figures->first_half_octave + SKIM_COUNTERS;

    double margin = model->doubt + largest * 0x1p-24, ulp = model_ulp(model);
    figures->least = greater_of(largest - margin, 0);
    figures->most = largest + margin;
    double steps = __builtin_floor(figures->most + 0.5);
    figures->steps = (uint32_t)steps;
    figures->absolute = steps * ulp;
    figures->sound &= figures->least > steps - 0.5;

    // Every result must lie in the model's binade, or be the power of two that ends it. A zero is
    // scored otherwise under flush-to-zero, and some formats have a NaN in place of -0.
    double top = power_of_two(OUTPUT->precision);
    bool negative = model_is_negative(model);
    bool odd_zero = FLUSHES || (negative && OUTPUT->specials == SPECIALS_SIGNED_NAN);
    double bottom = model->exponent > OUTPUT->emin ? top / 2 : odd_zero ? 1 : 0;
    double least_got = __builtin_ceil(model->values.low + low - margin);
    double most_got = __builtin_floor(model->values.high + high + margin);
    figures->sound &= least_got >= bottom && most_got <= top;
    figures->sound &= !course_excludes(&job->course, least_got * (negative ? -ulp : ulp)) &&
                      !course_excludes(&job->course, most_got * (negative ? -ulp : ulp));
    figures->low = negative ? -high : low;
    figures->high = negative ? -low : high;

    double least_want = __builtin_ceil(model->values.low - model->doubt - 0.5);
    double most_want = __builtin_floor(model->values.high + model->doubt + 0.5);
    figures->sound &= is_within_limit(&job->limit, start, figures, least_want * ulp);
    figures->sound &= least_want > 0 || most_want == 0;
    figures->relative_most = most_want > 0 ? steps / least_want : -1;
    return most_want > 0 ? steps / most_want : -1;
}

KERNEL summarise(SkimJob job) {
    uint32_t run = batch_thread(), start = skim_run_start(&job, run);
    if (run >= job.runs)
        return;
    RunModel model = GLOBAL(RunModel, job.models)[run];
    RunFigures figures = {.least = -1, .most = -1, .absolute = -1, .relative_most = -1};
    if (model.kind != MODEL_NONE) {
        const RunSums *sums = GLOBAL(RunSums, job.sums) + run;
        add_digests(sums, &figures);
        double relative = model.kind == MODEL_FLAT
                              ? summarise_flat(&job, start, &model, &figures)
                              : summarise_polynomial(&job, start, &model, sums, &figures);
        if (figures.sound) {
            record_raise(&record_of(&job, start)->best[0], figures.least);
            record_raise(&record_of(&job, start)->max_relative, relative);
        }
#pragma nounroll
        for (uint32_t kinds = figures.sound ? figures.faults : 0; kinds; kinds &= kinds - 1) {
            atomic_max(&faulty_ends_of(&job, start, kinds)[0], ~start);
            atomic_max(&faulty_ends_of(&job, start, kinds)[1], start);
        }
    }
    GLOBAL(RunFigures, job.figures)[run] = figures;
}

// Whether a run may hold its binade's largest error. Where many runs in a row tie with that within
// the resolution, the first of them and the best stand for all.
INLINE bool may_be_worst(const SkimJob *job, uint32_t run, const RunFigures *figures, double best) {
    if (figures->most < 0 || figures->most < best)
        return false;
    if (run == 0 || figures->most > best + ULP_RESOLUTION * 0.75)
        return true;
    const RunFigures *before = GLOBAL(RunFigures, job->figures) + run - 1;
    return !before->sound || before->most < best ||
           (figures->least == best && before->least < best);
}

// The ends of a binade are where the true value is most often least and greatest, which the judge
// has audited.
INLINE bool ends_binade(uint32_t start) {
    return format_binade(INPUT, start - 1) != format_binade(INPUT, start + RUN_LENGTH);
}

KERNEL accept(SkimJob job) {
    uint32_t run = batch_thread(), start = skim_run_start(&job, run);
    if (run >= job.runs)
        return;
    const RunFigures *figures = GLOBAL(RunFigures, job.figures) + run;
    BinadeLedger *record = record_of(&job, start);
    bool flagged = !figures->sound || ends_binade(start) ||
                   may_be_worst(&job, run, figures, record_maximum(record->best[0])) ||
                   figures->relative_most > record_maximum(record->max_relative);
#pragma nounroll
    for (uint32_t kinds = figures->faults; kinds; kinds &= kinds - 1)
        flagged |= faulty_ends_of(&job, start, kinds)[0] == ~start ||
                   faulty_ends_of(&job, start, kinds)[1] == start;
    GLOBAL(uint8_t, job.flags)[run] = flagged;
    if (flagged)
        return;
    atomic_add(&record->inputs, RUN_LENGTH);
    atomic_add(&record->digest, figures->digest);
    atomic_add(&record->input_digest, figures->input_digest);
#pragma nounroll
    for (uint32_t kinds = figures->faults; kinds; kinds &= kinds - 1)
        atomic_add(&record->faults[__builtin_ctz(kinds)],
                   figures->reversals ? figures->reversals : RUN_LENGTH);
    SpreadLedger *spread = &GLOBAL(SkimLedger, job.ledger)->spread;
    spread_add_sums(spread, figures->sum, figures->squares);
    if (figures->most >= 0)
        spread_add_column(spread, columns_find(&job.columns, INPUT, start), figures->low,
                          figures->high);
    atomic_max(&record->max_steps, figures->steps);
    record_raise(&record->max_absolute, figures->absolute);
    uint32_t misrounded = figures->misrounded;
#pragma nounroll
    for (uint32_t i = figures->first_half_octave; i <= figures->last_half_octave; i++) {
        uint16_t count = (uint16_t)(figures->counters[i % 4] >> i % SKIM_COUNTERS / 4 * 16);
        record_add(&record->histogram[histogram_bin(error_in(i))], count);
        misrounded += i >= figures->misrounded_from ? count : 0;
    }
    record_add(&record->misrounded, misrounded);
}
