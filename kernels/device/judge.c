// The screen's judge. kernels/abi/judge.h says what its kernels do.
#include "kernels/abi/judge.h"
#include "kernels/abi/judgement.h"
#include "kernels/device/batch.h"
#include "kernels/device/spread.h"

extern const JudgeShape specialization;

#define INPUT (specialization.inputs) // the format of x, and then of the other arguments
#define OUTPUT (&specialization.output)

// A thread packs its counters into words, so that they stay in a few registers.
enum { FIELD_BITS = 10, FIELDS_A_WORD = 3, HISTOGRAM_WORDS = HISTOGRAM_BINS / FIELDS_A_WORD };
enum { NO_EXACT_KIND = 3 };

// Faulty results that have the same faults.
typedef struct ThreadFaults {
    uint32_t kinds, count;
    uint64_t first; // the key of the mark
    uint32_t last_x;
    RankSpan y;
} ThreadFaults;

// A thread's figures for consecutive results in one binade.
typedef struct ThreadTally {
    uint32_t binade;
    uint32_t inputs, misrounded, flushed, deferred, max_steps;
    uint32_t histogram[HISTOGRAM_WORDS];
    uint64_t digest, input_digest;
    double max_absolute, max_relative, best_overflowed;
    uint32_t smallest, smallest_index, largest, largest_index; // as priorities of marks
    ThreadFaults faults;
    RunSummary top;
    // While no error passes the resolution, the kind of the last result that was counted in full.
    // Faultless ones of that kind leave the maxima as they are.
    uint32_t exact_result_kind;
} ThreadTally;

INLINE Sample load_sample(const JudgeJob *job, uint32_t index) {
    Sample sample = batch_load(&job->arrays, INPUT, specialization.arity, index);
    sample.got = format_load(OUTPUT, GLOBAL(char, job->arrays.results), index);
    return sample;
}

INLINE Interval load_estimate(Estimates estimates, uint32_t index) {
    return (Interval){GLOBAL(double, estimates.lows)[index],
                      GLOBAL(double, estimates.highs)[index]};
}

INLINE BinadeLedger *record_of(const JudgeJob *job, uint32_t binade) {
    return GLOBAL(JudgeLedger, job->ledger)->records + binade;
}

INLINE SpreadLedger *spread_of(const JudgeJob *job) {
    return &GLOBAL(JudgeLedger, job->ledger)->spread;
}

INLINE bool is_within_any_limit(const JudgeJob *job, const Judgement *judgement) {
    return judgement->most <= job->safe_ulp || judgement->steps <= job->safe_steps;
}

INLINE void apply_limit(const JudgeJob *job, const Sample *sample, Judgement *judgement) {
    bool within = !judgement->scored || is_within_any_limit(job, judgement);
    if (!within || (judgement->faults && limit_is_partial(&job->limit)))
        judgement_apply_limit(judgement, &job->limit, INPUT, sample, judgement->steps);
}

INLINE bool is_flushable(const Sample *sample) {
    return specialization.flush && sample_is_flushable(INPUT, specialization.arity, sample);
}

// Whether OpenCL's further ways to flush could excuse a wrong result. MPFR tries those.
INLINE bool may_be_freely_flushed(const Sample *sample, const Judgement *judgement) {
    bool is_zero = format_is_zero(OUTPUT, sample->got);
    if (!is_flushable(sample))
        return is_zero && judgement->scored && __builtin_fabs(judgement->want) < 0x1p-125;
    return is_zero || specialization.arity > 1 || format_is_infinite(OUTPUT, sample->got);
}

// Decided only if every figure but the maxima of `ulp` is.
INLINE Judgement judge(const JudgeJob *job, const Sample *sample, Interval exact, uint32_t index) {
    if (specialization.may_keep_nan && format_is_nan(OUTPUT, sample->got) &&
        sample_has_signalling_nan(INPUT, &specialization.inputs[1], sample))
        return (Judgement){.decided = true, .absolute = -1};
    Judgement judgement = judgement_of(OUTPUT, exact, sample->got);
    // Elsewhere the two scores are one, which their bounds would not show.
    bool flushable = is_flushable(sample);
    if (flushable ||
        (specialization.flush && judgement_may_be_flushed(OUTPUT, exact, sample->got))) {
        if (flushable)
            exact = load_estimate(job->flushed_estimates, index);
        judgement = judgement_better(judgement, judgement_flushed(OUTPUT, exact, sample->got));
    }
    if (specialization.flush_is_free && (judgement.misrounded || judgement.faults))
        judgement.decided &= !may_be_freely_flushed(sample, &judgement);
    judgement.decided &= judgement_is_sharp(&judgement);
    apply_limit(job, sample, &judgement);
    judgement_apply_course(&judgement, &job->course, format_to_double(OUTPUT, sample->got));
    return judgement;
}

INLINE void list(const JudgeJob *job, uint32_t index, ReferralKind kind) {
    uint64_t *length = &GLOBAL(JudgeLedger, job->ledger)->listed;
    if (*(volatile uint64_t *)length > job->list_capacity)
        return;
    uint64_t place = atomic_add(length, 1);
    if (place < job->list_capacity)
        GLOBAL(Referral, job->list)
    [place] = (Referral){load_estimate(job->estimates, index), load_sample(job, index), kind};
}

INLINE ThreadTally stretch_empty(uint32_t binade) {
    return (ThreadTally){.binade = binade,
                         .max_absolute = -1,
                         .max_relative = -1,
                         .best_overflowed = -1,
                         .exact_result_kind = NO_EXACT_KIND,
                         .top = {.least = -1, .most = -1, .others_most = -1}};
}

INLINE void submit_faults(BinadeLedger *record, const ThreadFaults *faults) {
#pragma nounroll
    for (uint32_t kinds = faults->kinds; kinds; kinds &= kinds - 1) {
        int kind = __builtin_ctz(kinds);
        atomic_add(&record->faults[kind], faults->count);
        atomic_max(&record->fault_last_x[kind], faults->last_x);
        atomic_max(&record->marks[MARK_FAULT + kind], faults->first);
        if (specialization.arity > 1)
            record_widen(&record->fault_y[kind], faults->y);
    }
}

INLINE void count_faults(const JudgeJob *job, ThreadTally *tally, uint32_t kinds,
                         const Sample *sample, uint32_t index) {
    ThreadFaults *faults = &tally->faults;
    uint32_t x = (uint32_t)sample->arguments[0];
    if (kinds != faults->kinds) {
        submit_faults(record_of(job, tally->binade), faults);
        *faults = (ThreadFaults){.kinds = kinds};
    }
    faults->count++;
    faults->y = rank_span_join(faults->y, rank_span_of(&INPUT[1], sample->arguments[1]));
    faults->first = __builtin_elementwise_max(faults->first, mark_key(~x, index));
    faults->last_x = __builtin_elementwise_max(faults->last_x, x);
}

INLINE void count_error(ThreadTally *tally, const Judgement *judgement, uint32_t x,
                        uint32_t index) {
    uint32_t bin = (uint32_t)histogram_bin(judgement->most);
    uint32_t word = bin * 11 >> 5; // bin / FIELDS_A_WORD
    uint32_t one = (uint32_t)1 << (bin - word * FIELDS_A_WORD) * FIELD_BITS;
#pragma unroll
    for (uint32_t i = 0; i < HISTOGRAM_WORDS; i++)
        tally->histogram[i] += word == i ? one : 0;

    tally->max_steps = judgement->steps > tally->max_steps ? judgement->steps : tally->max_steps;
    tally->max_absolute = greater_of(judgement->absolute, tally->max_absolute);
    // Divide only when the quotient may be a new maximum.
    double size = __builtin_fabs(judgement->want);
    if (judgement->absolute >= 0 && size > 0 &&
        judgement->absolute > tally->max_relative * size * (1 - 0x1p-50))
        tally->max_relative = greater_of(judgement->absolute / size, tally->max_relative);

    RunSummary *top = &tally->top;
    if (judgement->faults >> FAULT_OVERFLOWED & 1) {
        tally->best_overflowed = greater_of(judgement->least, tally->best_overflowed);
        top->others_most = __builtin_inf();
    } else if (judgement->least > top->least || (judgement->least == top->least && x < top->x)) {
        *top = (RunSummary){judgement->least, judgement->most,
                            greater_of(top->most, top->others_most), index, x};
    } else {
        top->others_most = greater_of(judgement->most, top->others_most);
    }
}

// Roots and poles are where a stand-in is most likely to break its bound.
INLINE void track_extremes(ThreadTally *tally, Interval exact, uint32_t index) {
    uint32_t size = (uint32_t)(double_bits(exact.low) >> 32) & 0x7fffffff;
    bool known = exact.low <= exact.high;
    bool smallest = known && ~size > tally->smallest, largest = known && size + 1 > tally->largest;
    tally->smallest = smallest ? ~size : tally->smallest;
    tally->smallest_index = smallest ? index : tally->smallest_index;
    tally->largest = largest ? size + 1 : tally->largest;
    tally->largest_index = largest ? index : tally->largest_index;
}

// Zeros, infinities and other numbers each bear on maxima of their own.
INLINE uint32_t kind_of(uint32_t got) {
    return format_is_zero(OUTPUT, got) ? 0 : format_is_infinite(OUTPUT, got) ? 1 : 2;
}

INLINE void count_result(const JudgeJob *job, ThreadTally *tally, ThreadSpread *spread,
                         const Sample *sample, Interval exact, uint32_t index) {
    uint64_t h = digest_arguments(sample, specialization.arity);
    tally->inputs++;
    tally->input_digest += h;
    tally->digest += digest_result(h, OUTPUT, sample->got);

    uint32_t x = (uint32_t)sample->arguments[0];
    track_extremes(tally, exact, index);
    spread_enter_column(spread, spread_of(job), &job->columns, INPUT, x);
    if (exact.low != exact.low && format_is_nan(OUTPUT, sample->got))
        return;
    if (kind_of((uint32_t)sample->got) == tally->exact_result_kind && x > tally->top.x &&
        judgement_is_faultless(OUTPUT, exact, sample->got)) {
        tally->histogram[0]++;
        spread_count(spread, OUTPUT, 0, 0);
        return;
    }
    Judgement judgement = judgement_of_ordinary(OUTPUT, exact, (uint32_t)sample->got);
    bool is_ordinary = judgement.decided;
    is_ordinary &= judgement_is_sharp(&judgement);
    is_ordinary &= is_within_any_limit(job, &judgement);
    is_ordinary &= !(specialization.flush_is_free && format_is_zero(OUTPUT, sample->got));
    is_ordinary &= !course_excludes(&job->course, format_to_double(OUTPUT, sample->got));
    if (is_flushable(sample) || !is_ordinary) {
        judgement = judge(job, sample, exact, index);
        if (!judgement.decided) {
            tally->deferred++;
            list(job, index, REFERRAL_DEFERRED);
            return;
        }
        tally->flushed += judgement.flushed;
        if (judgement.faults)
            count_faults(job, tally, judgement.faults, sample, index);
    }
    tally->misrounded += judgement.misrounded;
    if (judgement.scored) {
        count_error(tally, &judgement, x, index);
        spread_count(spread, OUTPUT, judgement.error, judgement.want);
    }
    tally->exact_result_kind = NO_EXACT_KIND;
    if (tally->top.least <= ULP_RESOLUTION && judgement.scored && !judgement.misrounded &&
        (job->safe_ulp >= 0 || job->safe_steps >= 0))
        tally->exact_result_kind = kind_of((uint32_t)sample->got);
}

INLINE void submit(const JudgeJob *job, const ThreadTally *tally) {
    BinadeLedger *record = record_of(job, tally->binade);
    atomic_add(&record->inputs, tally->inputs);
    atomic_add(&record->digest, tally->digest);
    atomic_add(&record->input_digest, tally->input_digest);
    record_add(&record->misrounded, tally->misrounded);
    record_add(&record->flushed, tally->flushed);
    record_add(&record->deferred, tally->deferred);
    atomic_max(&record->max_steps, tally->max_steps);
    record_raise(&record->max_absolute, tally->max_absolute);
    record_raise(&record->max_relative, tally->max_relative);
    record_raise(&record->best[0], tally->top.least);
    record_raise(&record->best[1], tally->best_overflowed);
    if (tally->largest) {
        atomic_max(&record->marks[MARK_SMALLEST], mark_key(tally->smallest, tally->smallest_index));
        atomic_max(&record->marks[MARK_LARGEST], mark_key(tally->largest, tally->largest_index));
    }
#pragma unroll
    for (int word = 0; word < HISTOGRAM_WORDS; word++) {
        uint64_t *bin = &record->histogram[(size_t)word * FIELDS_A_WORD];
#pragma nounroll
        for (uint32_t fields = tally->histogram[word]; fields; fields >>= FIELD_BITS)
            record_add(bin++, fields & ((1 << FIELD_BITS) - 1));
    }
    submit_faults(record, &tally->faults);
}

KERNEL count(JudgeJob job) {
    uint32_t index = span_begin(job.span, batch_thread()), end = span_end(job.span, batch_thread());
    RunSummary summary = stretch_empty(0).top;
    ThreadSpread spread = THREAD_SPREAD_EMPTY;
    // The outer loop runs once, unless the thread's inputs span binades.
#pragma nounroll
    for (bool first = true; index < end; first = false) {
        Sample sample = load_sample(&job, index);
        Interval exact = load_estimate(job.estimates, index);
        ThreadTally tally = stretch_empty(format_binade(INPUT, sample.arguments[0]));
#pragma nounroll
        do {
            // The next loads are under way while this result is judged.
            uint32_t next = index + BATCH_WARP < end ? index + BATCH_WARP : index;
            Sample next_sample = load_sample(&job, next);
            Interval next_exact = load_estimate(job.estimates, next);
            count_result(&job, &tally, &spread, &sample, exact, index);
            sample = next_sample;
            exact = next_exact;
            index += BATCH_WARP;
        } while (index < end && format_binade(INPUT, sample.arguments[0]) == tally.binade);
        submit(&job, &tally);
        summary = tally.top;
        summary.others_most = first ? summary.others_most : __builtin_inf();
    }
    spread_submit(&spread, spread_of(&job));
    GLOBAL(RunSummary, job.summaries)[batch_thread()] = summary;
}

// A large error is not even held to the resolution by a double.
INLINE double beyond_resolution(double ulp) {
    return ulp + ULP_RESOLUTION + ulp * 0x1p-48;
}

INLINE double best_of(const BinadeLedger *record, bool overflowed) {
    return double_from_bits(record->best[overflowed] - 1);
}

INLINE void nominate_result(const JudgeJob *job, RunSummary result, bool overflowed) {
    BinadeLedger *record = record_of(job, format_binade(INPUT, result.x));
    double best = best_of(record, overflowed);
    if (result.most < best)
        return;
    if (result.least == best)
        atomic_max(&record->marks[MARK_WORST + overflowed], mark_key(~result.x, result.index));
    bool contends = result.most > beyond_resolution(best);
    if (contends)
        atomic_add(&record->contenders, 1);
    if (contends || (result.most > result.least &&
                     *(volatile uint64_t *)&record->near_ties <= job->near_tie_cap &&
                     atomic_add(&record->near_ties, 1) < job->near_tie_cap))
        list(job, result.index, contends ? REFERRAL_CONTENDER : REFERRAL_NEAR_TIE);
}

KERNEL nominate(JudgeJob job) {
    RunSummary summary = GLOBAL(RunSummary, job.summaries)[batch_thread()];
    if (summary.others_most < 0 && summary.most < 0)
        return;
    if (summary.others_most < __builtin_inf() &&
        summary.others_most <=
            beyond_resolution(best_of(record_of(&job, format_binade(INPUT, summary.x)), false))) {
        nominate_result(&job, summary, false);
        return;
    }
    uint32_t end = span_end(job.span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(job.span, batch_thread()); index < end; index += BATCH_WARP) {
        Sample sample = load_sample(&job, index);
        Judgement judgement = judge(&job, &sample, load_estimate(job.estimates, index), index);
        RunSummary result = {judgement.least, judgement.most, 0, index,
                             (uint32_t)sample.arguments[0]};
        if (judgement.decided && judgement.scored)
            nominate_result(&job, result, judgement.faults >> FAULT_OVERFLOWED & 1);
    }
}

// A thread for each binade.
KERNEL collect(JudgeJob job) {
    if (batch_thread() >= format_binades(INPUT))
        return;
    const BinadeLedger *record = record_of(&job, batch_thread());
#pragma nounroll
    for (int mark = 0; mark < MARKS && record->inputs; mark++) {
        if (!record->marks[mark])
            continue;
        uint32_t index = ~(uint32_t)record->marks[mark];
        GLOBAL(Referral, job.marked)
        [atomic_add(&GLOBAL(JudgeLedger, job.ledger)->marked, 1)] = (Referral){
            load_estimate(job.estimates, index), load_sample(&job, index), REFERRAL_MARKED};
    }
}
