// The loops that see every result of an exhaustive sweep. They have no branch, and leave all that
// can wait to the kernels that take a run at a time. A block is one warp, and takes one run.
#include "kernels/device/skim.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `k` is declared
#define FOR_EACH_LOAD(k)                                                                           \
    _Pragma("unroll") for (uint32_t k = 0; k < MOST_SKIM_DEPTH; k++) if (k < specialization.depth)
// NOLINTEND(bugprone-macro-parentheses)

// A thread's part of a run, and of its digests.
typedef struct Lane {
    const char *results;
    uint64_t product; // digest_mix_start of the next input
    uint64_t digest, input_digest;
} Lane;

INLINE Lane lane_start(const SkimJob *job) {
    uint32_t first = skim_run_start(job, block_in_grid()) + thread_in_block();
    return (Lane){.results =
                      GLOBAL(char, job->results) + (first - job->first_x) * format_bytes(OUTPUT),
                  .product = digest_mix_start(first)};
}

// A thread's inputs differ only in bits that digest_mix_start does nothing to but multiply.
INLINE void lane_digest(Lane *lane, uint32_t bits) {
    uint64_t h = digest_mix_finish(lane->product);
    lane->product += digest_mix_start(BATCH_WARP);
    lane->input_digest += h;
    lane->digest += digest_mix(h ^ bits);
}

INLINE void lane_finish(const Lane *lane, bool undecided, RunSums *sums) {
    sums->digest[thread_in_block()] = lane->digest;
    sums->input_digest[thread_in_block()] = lane->input_digest;
    sums->undecided[thread_in_block()] = undecided;
}

// Every result is to be the model's, or any NaN if that is one. The NaNs of a format with
// infinities are the magnitudes above those.
INLINE void skim_flat(const SkimJob *job, const RunModel *model, RunSums *sums) {
    Lane lane = lane_start(job);
    bool any_nan = format_has_infinity(OUTPUT) && format_is_nan(OUTPUT, model->bits);
    uint32_t mask = (uint32_t)(any_nan ? format_sign_bit(OUTPUT) - 1 : format_mask(OUTPUT));
    uint32_t lowest = any_nan ? (uint32_t)format_infinity(OUTPUT) + 1 : model->bits;
    uint32_t bits = (uint32_t)digest_bits(OUTPUT, model->bits), most_above = 0;
#pragma nounroll
    for (uint32_t offset = 0; offset < RUN_LENGTH; offset += specialization.depth * BATCH_WARP) {
        FOR_EACH_LOAD (k) {
            uint32_t got = (uint32_t)format_load(OUTPUT, lane.results, offset + k * BATCH_WARP);
            most_above = __builtin_elementwise_max(most_above, (got & mask) - lowest);
            lane_digest(&lane, bits);
        }
    }
    lane_finish(&lane, most_above > (any_nan ? mask - lowest : 0), sums);
}

// What a thread has seen of the errors against a polynomial, which are positive away from zero.
// Integer comparisons of a float's bits take one instruction on any device. Of numbers of one sign
// they find the largest and the smallest in magnitude.
typedef struct LaneErrors {
    int32_t most_positive;
    uint32_t most_negative, smallest;
    uint32_t above_edge, from_tie; // how close any came to an edge of the histogram, and to 1/2
    uint64_t recent, counters[2];  // 4 bits each, and 8 as in RunSums
    double sum, squares;
} LaneErrors;

INLINE void count_error(LaneErrors *errors, double error, float doubt) {
    errors->sum += error;
    errors->squares = __builtin_fma(error, error, errors->squares);
    uint32_t bits = float_bits((float)error);
    errors->most_positive = __builtin_elementwise_max(errors->most_positive, (int32_t)bits);
    errors->most_negative = __builtin_elementwise_max(errors->most_negative, bits);
    errors->smallest = __builtin_elementwise_min(errors->smallest, bits);
    float size = __builtin_fabsf((float)error);
    uint32_t binned = binned_error(size, doubt);
    errors->recent += (uint64_t)1 << (binned >> HALF_OCTAVE_SHIFT) % SKIM_COUNTERS * 4;
    errors->above_edge =
        __builtin_elementwise_min(errors->above_edge, binned % (1 << HALF_OCTAVE_SHIFT));
    errors->from_tie =
        __builtin_elementwise_min(errors->from_tie, float_bits(__builtin_fabsf(size - 0.5F)));
}

// Before any of the recent counts can reach 16.
INLINE void carry_counters(LaneErrors *errors) {
    const uint64_t every_other_field = 0x0f0f0f0f0f0f0f0f;
    errors->counters[0] += errors->recent & every_other_field;
    errors->counters[1] += errors->recent >> 4 & every_other_field;
    errors->recent = 0;
}

INLINE void store_errors(const LaneErrors *errors, RunSums *sums) {
    uint32_t lane = thread_in_block();
    sums->counters[0][lane] = errors->counters[0];
    sums->counters[1][lane] = errors->counters[1];
    sums->low[lane] = float_from_bits((int32_t)errors->most_negative < 0 ? errors->most_negative
                                                                         : errors->smallest);
    sums->high[lane] = float_from_bits(errors->most_positive >= 0 ? (uint32_t)errors->most_positive
                                                                  : errors->smallest);
    sums->sum[lane] = (float)errors->sum;
    sums->squares[lane] = (float)errors->squares;
}

// A result that is NaN or outside the model's binade gets a meaningless error here. `summarise`
// sees from the least and greatest error that there may be one.
INLINE void skim_polynomial(const SkimJob *job, const RunModel *model, RunSums *sums) {
    Lane lane = lane_start(job);
    LaneErrors errors = {.most_positive = INT32_MIN,
                         .smallest = UINT32_MAX,
                         .above_edge = UINT32_MAX,
                         .from_tie = UINT32_MAX};
    uint32_t reversals = 0, reversed = 0;
    float doubt = (float)model->doubt;
    double place = (double)(int32_t)thread_in_block() - RUN_MIDDLE;
#pragma nounroll
    for (uint32_t offset = 0; offset < RUN_LENGTH; offset += specialization.depth * BATCH_WARP) {
        uint32_t got[MOST_SKIM_DEPTH], next[MOST_SKIM_DEPTH];
        FOR_EACH_LOAD (k) {
            got[k] = (uint32_t)format_load(OUTPUT, lane.results, offset + k * BATCH_WARP);
            next[k] = (uint32_t)format_load(OUTPUT, lane.results, offset + k * BATCH_WARP + 1);
        }
        FOR_EACH_LOAD (k) {
            lane_digest(&lane, (uint32_t)format_to_element(OUTPUT, got[k]));
            count_error(&errors, (double)(int32_t)(got[k] - model->bits) - model_at(model, place),
                        doubt);
            place += BATCH_WARP;
            reversed = (next[k] - got[k]) * (uint32_t)model->direction >> 31;
            reversals += reversed;
        }
        if ((offset / BATCH_WARP + specialization.depth) % MOST_SKIM_DEPTH == 0)
            carry_counters(&errors);
    }
    // The run's last result is not compared with the next here, since that is another run's.
    sums->reversals[thread_in_block()] =
        reversals - (thread_in_block() == BATCH_WARP - 1 ? reversed : 0);
    store_errors(&errors, sums);
    // The lowest edge is 1/4, where floats are 2^-25 apart. With no error near 1/2, the results
    // that are misrounded are those of the bins above it.
    lane_finish(&lane,
                (float)errors.above_edge <= doubt * 0x1p26F + 5 ||
                    float_from_bits(errors.from_tie) <= doubt + (float)(ULP_RESOLUTION * 1.25),
                sums);
}

KERNEL skim(SkimJob job) {
    RunModel model = GLOBAL(RunModel, job.models)[block_in_grid()];
    RunSums *sums = GLOBAL(RunSums, job.sums) + block_in_grid();
    if (model.kind == MODEL_FLAT)
        skim_flat(&job, &model, sums);
    else if (model.kind == MODEL_POLYNOMIAL)
        skim_polynomial(&job, &model, sums);
}

// A block for each passage.
KERNEL gather(SkimJob job, uint64_t passages, Arrays batch) {
    Passage passage = GLOBAL(Passage, passages)[block_in_grid()];
#pragma nounroll
    for (uint32_t i = thread_in_block(); i < passage.count; i += BATCH_BLOCK) {
        format_store(INPUT, GLOBAL(char, batch.arguments[0]), passage.place + i, passage.x + i);
        format_store(OUTPUT, GLOBAL(char, batch.results), passage.place + i,
                     result_at(&job, passage.x + i));
    }
}
