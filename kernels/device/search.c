// Runs a search's probes. A polynomial in double-double costs more than most functions under test,
// so it is evaluated once for a run of inputs, which a short Taylor series in doubles then serves.
#include "kernels/abi/search.h"
#include "kernels/device/device.h"

extern const SearchSpecialization specialization;

typedef enum SearchPass { STAGE_FUSED, STAGE_GENERATE, STAGE_SCORE } SearchPass;

// The magnitude of the exact value at a distance h from the middle of a run, over 2^exponent:
// high + (low + h * slopes[0] + h^2 * slopes[1] + ...).
typedef struct Series {
    double high, low, slopes[4];
    double unscale; // brings a result to the same sign and scale
    // The value changes by under a quarter in a run, so only one power of two can matter.
    double to_power;     // its distance from `high`
    double below, above; // 1 / ULP on its two sides
} Series;

INLINE double larger(double a, double b) {
    return a > b ? a : b;
}

INLINE double invert_power(double power) {
    return double_from_bits(0x7fe0000000000000 - double_bits(power));
}

INLINE Series expand(const SearchProbe *probe, uint64_t middle) {
    const PolynomialPiece *piece = &probe->piece;
    double t = polynomial_variable(piece, format_to_double(specialization.inputs, middle));
    double plain = 0, slopes[4] = {0};
    for (int k = piece->degree; k >= 0; k--) {
        slopes[3] = __builtin_fma(slopes[3], t, slopes[2]);
        slopes[2] = __builtin_fma(slopes[2], t, slopes[1]);
        slopes[1] = __builtin_fma(slopes[1], t, slopes[0]);
        slopes[0] = __builtin_fma(slopes[0], t, plain);
        plain = __builtin_fma(plain, t, piece->coefficients[k].high);
    }
    DoubleDouble value = specialization.output.precision > 24 ? polynomial_value(piece, t)
                                                              : (DoubleDouble){plain, 0};
    double sign = value.high < 0 ? -1 : 1, high = __builtin_fabs(value.high);
    double nearest = double_from_bits((double_bits(high) + ((uint64_t)1 << 51)) >> 52 << 52);
    double power = larger(nearest, probe->floor);
    return (Series){
        .high = high,
        .low = sign * value.low,
        .slopes = {sign * slopes[0], sign * slopes[1], sign * slopes[2], sign * slopes[3]},
        .unscale = sign * probe->unscale,
        .to_power = power - high,
        .below = probe->ulps * invert_power(larger(power * 0.5, probe->floor)),
        .above = probe->ulps * invert_power(power),
    };
}

INLINE double error_in_ulp(const Series *series, double h, uint64_t got) {
    double rest = __builtin_fma(series->slopes[3], h, series->slopes[2]);
    rest = __builtin_fma(rest, h, series->slopes[1]);
    rest = __builtin_fma(rest, h, series->slopes[0]);
    rest = __builtin_fma(rest, h, series->low);
    double result = format_to_double(&specialization.output, got);
    double difference = __builtin_fma(result, series->unscale, -series->high) - rest;
    return __builtin_fabs(difference) * (rest < series->to_power ? series->below : series->above);
}

// The result at an input, or nothing of use while generating.
INLINE uint64_t evaluate(SearchPass stage, const SearchWalk *walk, uint64_t bits, uint64_t index,
                         const Scalars *scalars, const Arrays *arrays) {
    if (stage == STAGE_SCORE)
        return format_load(&specialization.output, (const void *)arrays->results, index);
    uint64_t arguments[MAX_ARGUMENTS] = {0};
    FOR_EACH_ARGUMENT (i, specialization.arity) {
        bool varies = specialization.arity == 1 || walk->argument == (uint32_t)i;
        arguments[i] = varies ? bits : walk->arguments[i];
        if (stage == STAGE_GENERATE)
            format_store(&specialization.inputs[i], (void *)arrays->arguments[i], index,
                         arguments[i]);
    }
    uint64_t results[MAX_OUTPUTS] = {0};
    if (stage == STAGE_FUSED)
        subject(arguments, scalars, results);
    return results[0];
}

INLINE SearchFinding take_run(SearchPass stage, const SearchProbe *probe, uint32_t run,
                              const Scalars *scalars, const Arrays *arrays) {
    const SearchWalk walk = probe->walk;
    const SearchExpectation expectation = probe->ordinary;
    uint64_t bits = search_run_start(&probe->walk, run), stride = walk.stride * walk.step;
    uint32_t half = walk.run_length / 2;
    Series series = expand(probe, bits + half * stride);
    double h_stride = probe->stride_in_t, h = -(double)half * h_stride;

    const uint32_t none = UINT32_MAX;
    uint32_t worst_place = none, unusual_place = none;
    double worst = -1, squares = 0;
#pragma nounroll
    for (uint32_t place = 0; place < walk.run_length; place++, bits += stride, h += h_stride) {
        uint64_t index = probe->offset + search_number(&walk, run, place);
        uint64_t got = evaluate(stage, &walk, bits, index, scalars, arrays);
        bool ordinary = (got & expectation.mask) - expectation.low <= expectation.span;
        double error = error_in_ulp(&series, h, got);
        bool worse = ordinary & (error > worst);
        squares = __builtin_fma(error, error, squares);
        worst = worse ? error : worst;
        worst_place = worse ? place : worst_place;
        unusual_place = ordinary ? unusual_place : place;
    }
    squares *= SEARCH_SQUARE_UNIT;
    return (SearchFinding){
        worst_place == none ? 0 : search_key(worst, search_number(&walk, run, worst_place)),
        unusual_place == none ? 0 : search_key(0, search_number(&walk, run, unusual_place)),
        (uint64_t)(squares < SEARCH_MOST_SQUARES ? squares : 0),
    };
}

// `parts` blocks share each probe. What is found does not depend on how the runs are shared out.
INLINE void take_probe(SearchPass stage, const SearchProbe *probes, SearchFinding *findings,
                       uint32_t parts, const Scalars *scalars, const Arrays *arrays) {
    uint32_t index = block_in_grid() / parts, part = block_in_grid() - index * parts;
    const SearchProbe *probe = &probes[index];
    SearchFinding best = {0};
    for (uint32_t run = part * block_size() + thread_in_block(); run < probe->walk.runs;
         run += parts * block_size()) {
        SearchFinding found = take_run(stage, probe, run, scalars, arrays);
        best.worst = found.worst > best.worst ? found.worst : best.worst;
        best.unusual = found.unusual > best.unusual ? found.unusual : best.unusual;
        best.squares += found.squares;
    }
    if (stage == STAGE_GENERATE)
        return;
    atomic_max(&findings[index].worst, best.worst);
    atomic_max(&findings[index].unusual, best.unusual);
    if (best.squares)
        atomic_add(&findings[index].squares, best.squares);
}

KERNEL search_fused(const SearchProbe *probes, SearchFinding *findings, uint32_t parts,
                    const Scalars *scalars) {
    const Scalars copy = *scalars;
    take_probe(STAGE_FUSED, probes, findings, parts, &copy, NULL);
}

// For a subject that is a kernel of its own, which runs between these two.
KERNEL search_generate(const SearchProbe *probes, SearchFinding *findings, uint32_t parts,
                       const Arrays *arrays) {
    const Arrays copy = *arrays;
    take_probe(STAGE_GENERATE, probes, findings, parts, NULL, &copy);
}

KERNEL search_score(const SearchProbe *probes, SearchFinding *findings, uint32_t parts,
                    const Arrays *arrays) {
    const Arrays copy = *arrays;
    take_probe(STAGE_SCORE, probes, findings, parts, NULL, &copy);
}
