// Decides which runs are counted from their sums, and which go to the judge. A thread takes a run.
#include "kernels/device/record.h"
#include "kernels/device/skim.h"

INLINE BinadeLedger *record_of(const SkimJob *job, uint32_t start) {
    return GLOBAL(SkimLedger, job->ledger)->records + format_binade(INPUT, start);
}

// An error from the middle of a half octave.
INLINE double error_in(uint32_t half_octave) {
    return float_from_bits(half_octave << HALF_OCTAVE_SHIFT | 1 << (HALF_OCTAVE_SHIFT - 1));
}

// Whether every result of a run passes the limit, given the largest errors and the least `want`.
INLINE bool is_within_limit(const SkimJob *job, uint32_t start, const RunFigures *figures,
                            double want) {
    const Limit *limit = &job->limit;
    double x = format_to_double(INPUT, start),
           last = format_to_double(INPUT, start + RUN_LENGTH - 1);
    double a = limit->of_magnitude ? __builtin_fabs(x) : x;
    double b = limit->of_magnitude ? __builtin_fabs(last) : last;
    double low = lesser_of(a, b), high = greater_of(a, b);
    bool all_inside = low >= limit->low && high <= limit->high;
    bool some_inside = high >= limit->low && low <= limit->high;
    return !limit->given ||
           ((!some_inside || allowance_covers(&limit->inside, x, figures->most, figures->steps,
                                              figures->absolute, want)) &&
            (all_inside || allowance_covers(&limit->outside, x, figures->most, figures->steps,
                                            figures->absolute, want)));
}

// These two also give a lower bound on the run's largest relative error.
INLINE double summarise_flat(const SkimJob *job, uint32_t start, const RunModel *model,
                             RunFigures *figures) {
    Judgement judgement = judgement_of(OUTPUT, model->values, model->bits);
    figures->sound &= !judgement.faults;
    if (!judgement.scored)
        return -1;
    double want = __builtin_fabs(judgement.want);
    figures->least = judgement.least;
    figures->most = judgement.most;
    figures->absolute = judgement.absolute;
    figures->relative_most = judgement.absolute >= 0 && want > 0 ? judgement.absolute / want : -1;
    figures->steps = judgement.steps;
    figures->first_half_octave = binned_error((float)judgement.most, 0) >> HALF_OCTAVE_SHIFT;
    figures->counts[0] = RUN_LENGTH;
    figures->misrounded = judgement.misrounded ? RUN_LENGTH : 0;
    int bin = histogram_bin(error_in(figures->first_half_octave));
    figures->sound &= histogram_bin(judgement.least) == bin && histogram_bin(judgement.most) == bin;
    figures->sound &= is_within_limit(job, start, figures, want);
    // A flushed score counts only where it is better by more than the resolution.
    figures->sound &= !specialization.flush || judgement.most <= ULP_RESOLUTION ||
                      !judgement_may_be_flushed(OUTPUT, model->values, model->bits);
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

// What the threads of a warp found against a polynomial, together.
typedef struct ErrorSums {
    float low, high;
    uint64_t even_counters, odd_counters; // in 16 bits each
} ErrorSums;

INLINE ErrorSums add_errors(const RunSums *sums) {
    const uint64_t every_other_byte = 0x00ff00ff00ff00ff;
    ErrorSums total = {.low = __builtin_inff(), .high = -__builtin_inff()};
#pragma nounroll
    for (int i = 0; i < QUADS; i++) {
        Floats low = ((const Floats *)sums->low)[i], high = ((const Floats *)sums->high)[i];
        Longs counters = ((const Longs *)sums->counters)[i];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            total.low = low[k] < total.low ? low[k] : total.low;
            total.high = high[k] > total.high ? high[k] : total.high;
            total.even_counters += counters[k] & every_other_byte;
            total.odd_counters += counters[k] >> 8 & every_other_byte;
        }
    }
    return total;
}

INLINE void unpack_counters(const ErrorSums *sums, RunFigures *figures) {
#pragma unroll
    for (uint32_t i = 0; i < SKIM_COUNTERS; i++) {
        uint32_t half_octave = figures->first_half_octave + i, field = half_octave % SKIM_COUNTERS;
        figures->counts[i] =
            (uint16_t)((field % 2 ? sums->odd_counters : sums->even_counters) >> field / 2 * 16);
        figures->misrounded += error_in(half_octave) > 0.5 ? figures->counts[i] : 0;
    }
}

INLINE double summarise_polynomial(const SkimJob *job, uint32_t start, const RunModel *model,
                                   const RunSums *sums, RunFigures *figures) {
    ErrorSums errors = add_errors(sums);
    float low = errors.low, high = errors.high, doubt = (float)model->doubt;
    float largest = (float)greater_of(high, -low);
    float smallest = (float)greater_of(greater_of(low, -high), 0);
    figures->first_half_octave = binned_error(smallest, doubt) >> HALF_OCTAVE_SHIFT;
    figures->sound &= binned_error(largest, doubt) >> HALF_OCTAVE_SHIFT <
                      figures->first_half_octave + SKIM_COUNTERS;
    unpack_counters(&errors, figures);

    double margin = model->doubt + largest * 0x1p-24, ulp = model_ulp(model);
    figures->least = greater_of(largest - margin, 0);
    figures->most = largest + margin;
    double steps = __builtin_floor(figures->most + 0.5);
    figures->steps = (uint32_t)steps;
    figures->absolute = steps * ulp;
    figures->sound &= figures->least > steps - 0.5;

    // Every result must lie in the model's binade, or be the power of two that ends it. A zero is
    // scored otherwise under flush-to-zero.
    double top = power_of_two(OUTPUT->precision);
    double bottom = model->exponent > OUTPUT->emin ? top / 2 : specialization.flush ? 1 : 0;
    figures->sound &= model->values.low + low - margin > bottom - 1;
    figures->sound &= model->values.high + high + margin < top + 1;

    double least_want = __builtin_ceil(model->values.low - model->doubt - 0.5);
    double most_want = __builtin_floor(model->values.high + model->doubt + 0.5);
    figures->sound &= is_within_limit(job, start, figures, least_want * ulp);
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
    GLOBAL(uint8_t, job.flags)[run] = flagged;
    if (flagged)
        return;
    atomic_add(&record->inputs, RUN_LENGTH);
    atomic_add(&record->digest, figures->digest);
    atomic_add(&record->input_digest, figures->input_digest);
    record_add(&record->misrounded, figures->misrounded);
    atomic_max(&record->max_steps, figures->steps);
    record_raise(&record->max_absolute, figures->absolute);
#pragma nounroll
    for (uint32_t i = 0; i < SKIM_COUNTERS; i++)
        record_add(&record->histogram[histogram_bin(error_in(figures->first_half_octave + i))],
                   figures->counts[i]);
}
