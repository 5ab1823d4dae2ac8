// The judge for f64. kernels/abi/wide_judge.h says what its kernels do.
#include "kernels/abi/wide_judge.h"
#include "kernels/device/batch.h"
#include "kernels/device/spread.h"

extern const JudgeShape specialization;

#define INPUT (&specialization.inputs[0])
#define OUTPUT (&specialization.output)

// A thread packs its counters into words, so that they stay in a few registers.
enum { FIELD_BITS = 10, FIELDS_A_WORD = 3, COUNT_WORDS = (WIDE_COUNTS - 1) / FIELDS_A_WORD + 1 };

// A thread's figures for consecutive results in one binade.
typedef struct WideThreadTally {
    uint32_t counts[COUNT_WORDS];
    uint64_t digest, input_digest, max_steps;
    double max_absolute, max_relative, best; // -1 for none
} WideThreadTally;

INLINE uint64_t load_x(const WideJudgeJob *job, uint32_t index) {
    return format_load(INPUT, GLOBAL(char, job->arrays.arguments[0]), index);
}

INLINE Sample load_sample(const WideJudgeJob *job, uint32_t index) {
    Sample sample = batch_load(&job->arrays, specialization.inputs, specialization.arity, index);
    sample.got = format_load(OUTPUT, GLOBAL(char, job->arrays.results), index);
    return sample;
}

INLINE Wide load_estimate(const WideJudgeJob *job, uint32_t index, bool distrusted) {
    const uint64_t *members = job->estimates.members;
    Wide estimate = {{GLOBAL(double, members[0])[index], GLOBAL(double, members[1])[index],
                      GLOBAL(double, members[2])[index]},
                     GLOBAL(double, members[3])[index],
                     GLOBAL(double, members[4])[index]};
    return distrusted ? WIDE_UNKNOWN : estimate;
}

INLINE WideRecord *record_of(const WideJudgeJob *job, uint64_t x) {
    return GLOBAL(WideRecord, job->records) + format_binade(INPUT, x);
}

INLINE uint64_t *lowest_of(const WideJudgeJob *job, uint64_t x, bool overflowed) {
    return &GLOBAL(WideRanking, job->ranking)->lowest_x[format_binade(INPUT, x)][overflowed];
}

INLINE bool is_distrusted(const WideJudgeJob *job, uint64_t x) {
    return GLOBAL(uint32_t, job->distrusted)[format_binade(INPUT, x)];
}

// `which` is known to be at least `first` and below `end`.
INLINE void add_count(WideThreadTally *tally, uint32_t which, uint32_t first, uint32_t end,
                      bool counts) {
    uint32_t place = which * 11 >> 5; // which / FIELDS_A_WORD, below 32
    uint32_t amount = (uint32_t)counts << (which - place * FIELDS_A_WORD) * FIELD_BITS;
#pragma unroll
    for (uint32_t word = first / FIELDS_A_WORD; word <= (end - 1) / FIELDS_A_WORD; word++)
        tally->counts[word] += place == word ? amount : 0;
}
_Static_assert(WIDE_COUNTS <= 32, "add_count divides by multiplying");

// As reference/score/score.c has it, or -1.
INLINE double relative_error(const Judgement *judgement, double got) {
    double largest = 0x1.fffffffffffffp1023, want = judgement->want;
    if (judgement->absolute < 0 || want == 0)
        return -1;
    bool overflows = __builtin_isinf(got - want);
    double quotient = (overflows ? got : judgement->absolute) / __builtin_fabs(want);
    return lesser_of(overflows ? 1 + __builtin_fabs(quotient) : quotient, largest);
}

INLINE void count_faults(const WideJudgeJob *job, WideThreadTally *tally, uint32_t faults,
                         const Sample *sample) {
    uint64_t x = sample->arguments[0];
#pragma nounroll
    for (uint32_t kind = 0; kind < FAULT_SLOTS; kind++)
        if (faults >> kind & 1) {
            add_count(tally, WIDE_COUNT_FAULT + kind, WIDE_COUNT_FAULT, WIDE_COUNTS, true);
            atomic_max(&record_of(job, x)->fault_first_x[kind], ~x);
            atomic_max(&record_of(job, x)->fault_last_x[kind], x);
            if (specialization.arity > 1)
                record_widen(&record_of(job, x)->fault_y[kind],
                             rank_span_of(&INPUT[1], sample->arguments[1]));
        }
}

INLINE void count_result(const WideJudgeJob *job, WideThreadTally *tally, ThreadSpread *spread,
                         uint32_t index, bool distrusted) {
    Sample sample = load_sample(job, index);
    uint64_t h = digest_arguments(&sample, specialization.arity), x = sample.arguments[0];
    add_count(tally, WIDE_COUNT_INPUTS, 0, WIDE_COUNTS, true);
    tally->input_digest += h;
    tally->digest += digest_result(h, OUTPUT, sample.got);

    Judgement judgement =
        wide_judge(&specialization, job, &sample, load_estimate(job, index, distrusted));
    GLOBAL(double, job->notes.leasts)[index] = judgement.least;
    GLOBAL(double, job->notes.mosts)[index] = judgement.most;
    GLOBAL(uint32_t, job->notes.marks)
    [index] = !judgement.decided ? WIDE_MARK_DEFERRED
                                 : judgement.faults | (judgement.scored ? WIDE_MARK_SCORED : 0);
    if (!judgement.decided)
        return;
    add_count(tally, WIDE_COUNT_MISROUNDED, 0, WIDE_COUNTS, judgement.misrounded);
    if (judgement.faults)
        count_faults(job, tally, judgement.faults, &sample);
    if (!judgement.scored)
        return;
    spread_enter_column(spread, GLOBAL(SpreadLedger, job->spread), &job->columns, INPUT, x);
    spread_count(spread, OUTPUT, judgement.error, judgement.want);
    add_count(tally, (uint32_t)histogram_bin(judgement.most), 0, HISTOGRAM_BINS, true);
    tally->max_absolute = greater_of(judgement.absolute, tally->max_absolute);
    if (judgement.misrounded || tally->max_relative < 0) {
        uint64_t steps = wide_judge_steps(OUTPUT, &judgement, sample.got);
        tally->max_steps = steps > tally->max_steps ? steps : tally->max_steps;
        tally->max_relative = greater_of(
            relative_error(&judgement, format_to_double(OUTPUT, sample.got)), tally->max_relative);
    }
    if (judgement.faults >> FAULT_OVERFLOWED & 1)
        record_raise(&record_of(job, x)->best[1], judgement.least);
    else
        tally->best = greater_of(judgement.least, tally->best);
}

INLINE void submit(WideRecord *record, const WideThreadTally *tally) {
    atomic_add(&record->digest, tally->digest);
    atomic_add(&record->input_digest, tally->input_digest);
    atomic_max(&record->max_steps, tally->max_steps);
    record_raise(&record->max_absolute, tally->max_absolute);
    record_raise(&record->max_relative, tally->max_relative);
    record_raise(&record->best[0], tally->best);
#pragma unroll
    for (size_t word = 0; word < COUNT_WORDS; word++) {
        uint64_t *count = &record->counts[word * FIELDS_A_WORD];
#pragma nounroll
        for (uint32_t fields = tally->counts[word]; fields; fields >>= FIELD_BITS, count++)
            record_add(count, fields % (1 << FIELD_BITS));
    }
}

KERNEL count(WideJudgeJob job) {
    uint32_t index = span_begin(job.span, batch_thread()), end = span_end(job.span, batch_thread());
    ThreadSpread spread = THREAD_SPREAD_EMPTY;
    // The outer loop runs once, unless the thread's inputs span binades.
#pragma nounroll
    while (index < end) {
        uint64_t x = load_x(&job, index);
        bool distrusted = is_distrusted(&job, x);
        WideThreadTally tally = {.max_absolute = -1, .max_relative = -1, .best = -1};
#pragma nounroll
        do {
            count_result(&job, &tally, &spread, index, distrusted);
            index += BATCH_WARP;
        } while (index < end &&
                 format_binade(INPUT, load_x(&job, index)) == format_binade(INPUT, x));
        submit(record_of(&job, x), &tally);
    }
    spread_submit(&spread, GLOBAL(SpreadLedger, job.spread));
}

INLINE bool is_overflowed(uint32_t mark) {
    return mark >> FAULT_OVERFLOWED & 1;
}

INLINE bool has_best(const WideJudgeJob *job, uint32_t index, uint32_t mark, uint64_t x) {
    return (mark & WIDE_MARK_SCORED) && double_bits(GLOBAL(double, job->notes.leasts)[index]) + 1 ==
                                            record_of(job, x)->best[is_overflowed(mark)];
}

KERNEL rank(WideJudgeJob job) {
    uint32_t end = span_end(job.span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(job.span, batch_thread()); index < end; index += BATCH_WARP) {
        uint32_t mark = GLOBAL(uint32_t, job.notes.marks)[index];
        uint64_t x = load_x(&job, index);
        if (has_best(&job, index, mark, x))
            atomic_max(lowest_of(&job, x, is_overflowed(mark)), ~x);
    }
}

// Whether a result may be the witness of a maximum, or the example of a fault.
INLINE bool may_be_witness(const WideJudgeJob *job, uint32_t index, uint32_t mark) {
    uint64_t x = load_x(job, index);
    const WideRecord *record = record_of(job, x);
    bool may = false;
#pragma nounroll
    for (uint32_t kind = 0, faults = mark % WIDE_MARK_SCORED; faults; kind++, faults >>= 1)
        may |= (faults & 1) && record->fault_first_x[kind] == ~x;
    if (!(mark & WIDE_MARK_SCORED))
        return may;
    double best = double_from_bits(record->best[is_overflowed(mark)] - 1);
    return may || wide_judge_contends(job, GLOBAL(double, job->notes.mosts)[index], best) ||
           (GLOBAL(double, job->notes.leasts)[index] == best &&
            *lowest_of(job, x, is_overflowed(mark)) == ~x);
}

KERNEL list(WideJudgeJob job) {
    uint64_t *length = &GLOBAL(WideRanking, job.ranking)->listed;
    uint32_t end = span_end(job.span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(job.span, batch_thread()); index < end; index += BATCH_WARP) {
        uint32_t mark = GLOBAL(uint32_t, job.notes.marks)[index];
        bool is_audited =
            job.first + index < job.audited_head || ((job.first + index) & job.audit_mask) == 0;
        if (!(is_audited || mark == WIDE_MARK_DEFERRED || may_be_witness(&job, index, mark)) ||
            *(volatile uint64_t *)length > job.list_capacity)
            continue;
        uint64_t place = atomic_add(length, 1);
        Sample sample = load_sample(&job, index);
        Wide estimate = load_estimate(&job, index, is_distrusted(&job, sample.arguments[0]));
        if (place < job.list_capacity)
            GLOBAL(WideReferral, job.list)[place] = (WideReferral){sample, estimate, is_audited};
    }
}
