// The loops that see every result of an exhaustive sweep. They have no branch, and leave all that
// can wait to the kernels that take a run at a time. A block is one warp, and takes one run.
#include "kernels/device/skim.h"

INLINE void skim_flat(const SkimJob *job, uint32_t expected, RunSums *sums) {
    uint32_t lane = thread_in_block(), first = skim_run_start(job, block_in_grid()) + lane;
    const char *results =
        GLOBAL(char, job->results) + (first - job->first_x) * format_bytes(OUTPUT);
    uint64_t digest = 0, input_digest = 0;
    uint32_t differences = 0;
#pragma nounroll
    for (uint32_t offset = 0; offset < RUN_LENGTH; offset += BATCH_WARP) {
        uint64_t h = digest_mix(first + offset);
        input_digest += h;
        digest += digest_mix(h ^ expected);
        differences |=
            (uint32_t)digest_bits(OUTPUT, format_load(OUTPUT, results, offset)) ^ expected;
    }
    sums->digest[lane] = digest;
    sums->input_digest[lane] = input_digest;
    sums->undecided[lane] = differences;
}

// Integer comparisons of a float's bits take one instruction on any device. Of numbers of one sign
// they find the largest and the smallest in magnitude.
typedef struct ErrorSpread {
    int32_t most_positive;
    uint32_t most_negative, smallest;
} ErrorSpread;

// A result that is NaN or outside the model's binade gets a meaningless error here. `summarise`
// sees from the spread of the errors that there may be one.
INLINE void skim_polynomial(const SkimJob *job, const RunModel *model, RunSums *sums) {
    uint32_t lane = thread_in_block(), first = skim_run_start(job, block_in_grid()) + lane;
    const char *results =
        GLOBAL(char, job->results) + (first - job->first_x) * format_bytes(OUTPUT);
    uint64_t digest = 0, input_digest = 0, counters = 0;
    ErrorSpread spread = {INT32_MIN, 0, UINT32_MAX};
    uint32_t above_edge = UINT32_MAX, from_tie = UINT32_MAX;
    float doubt = (float)model->doubt;
    double place = (double)(int32_t)lane - RUN_MIDDLE;
#pragma nounroll
    for (uint32_t offset = 0; offset < RUN_LENGTH; offset += BATCH_WARP) {
        uint32_t got = (uint32_t)format_load(OUTPUT, results, offset);
        uint64_t h = digest_mix(first + offset);
        input_digest += h;
        digest += digest_mix(h ^ format_to_element(OUTPUT, got));

        float error = (float)((double)(int32_t)(got - model->bits) - model_at(model, place));
        place += BATCH_WARP;
        uint32_t bits = float_bits(error);
        spread = (ErrorSpread){__builtin_elementwise_max(spread.most_positive, (int32_t)bits),
                               __builtin_elementwise_max(spread.most_negative, bits),
                               __builtin_elementwise_min(spread.smallest, bits)};
        float size = __builtin_fabsf(error);
        uint32_t binned = binned_error(size, doubt);
        counters += (uint64_t)1 << (binned >> HALF_OCTAVE_SHIFT) % SKIM_COUNTERS * 8;
        above_edge = __builtin_elementwise_min(above_edge, binned % (1 << HALF_OCTAVE_SHIFT));
        from_tie = __builtin_elementwise_min(from_tie, float_bits(__builtin_fabsf(size - 0.5F)));
    }
    sums->digest[lane] = digest;
    sums->input_digest[lane] = input_digest;
    // The lowest edge is 1/4, where floats are 2^-25 apart. With no error near 1/2, the results
    // that are misrounded are those of the bins above it.
    sums->undecided[lane] = (float)above_edge <= doubt * 0x1p26F + 5 ||
                            float_from_bits(from_tie) <= doubt + (float)(ULP_RESOLUTION * 1.25);
    sums->counters[lane] = counters;
    sums->low[lane] =
        float_from_bits((int32_t)spread.most_negative < 0 ? spread.most_negative : spread.smallest);
    sums->high[lane] = float_from_bits(spread.most_positive >= 0 ? (uint32_t)spread.most_positive
                                                                 : spread.smallest);
}

KERNEL skim(SkimJob job) {
    RunModel model = GLOBAL(RunModel, job.models)[block_in_grid()];
    RunSums *sums = GLOBAL(RunSums, job.sums) + block_in_grid();
    if (model.kind == MODEL_FLAT)
        skim_flat(&job, (uint32_t)digest_bits(OUTPUT, model.bits), sums);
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
