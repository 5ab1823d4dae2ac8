// Applies each binade's Patch to a batch's estimates.
#include "kernels/abi/stand_in.h"
#include "kernels/device/batch.h"

extern const StandInShape specialization;

INLINE Interval piece_estimate(const PatchPiece *piece, double x) {
    if (piece->kind == PIECE_CONSTANT)
        return piece->interval;
    if (piece->kind == PIECE_LINE) {
        double low = x < 0 ? piece->interval.high : piece->interval.low;
        double high = x < 0 ? piece->interval.low : piece->interval.high;
        return (Interval){__nvvm_mul_rm_d(low, x), __nvvm_mul_rp_d(high, x)};
    }
    const PolynomialPiece *polynomial = &piece->polynomial;
    DoubleDouble value = polynomial_value(polynomial, polynomial_variable(polynomial, x));
    double scale = power_of_two(polynomial->exponent), margin = 2 * polynomial->error;
    return (Interval){
        __nvvm_mul_rm_d(__nvvm_add_rm_d(value.high, __nvvm_add_rm_d(value.low, -margin)), scale),
        __nvvm_mul_rp_d(__nvvm_add_rp_d(value.high, __nvvm_add_rp_d(value.low, margin)), scale)};
}

// With `flush` the estimates are of flushed inputs, which no piece covers.
KERNEL patch(Arrays arrays, Span span, Estimates estimates, uint64_t patches, uint32_t flush) {
    const Format *input = specialization.inputs;
    uint32_t end = span_end(span, batch_thread());
#pragma nounroll
    for (uint32_t index = span_begin(span, batch_thread()); index < end; index += BATCH_WARP) {
        uint64_t x = batch_load(&arrays, input, 1, index).arguments[0];
        Patch chosen = GLOBAL(Patch, patches)[format_binade(input, x)];
        if (!chosen.distrusted && !chosen.pieces)
            continue;
        double *low = GLOBAL(double, estimates.lows) + index;
        double *high = GLOBAL(double, estimates.highs) + index;
        Interval result = chosen.distrusted ? INTERVAL_UNKNOWN : (Interval){*low, *high};
        if (chosen.pieces && !flush && format_magnitude(input, x) != 0) {
            uint64_t cell = (x & (format_min_normal(input) - 1)) >> patch_cell_shift(input);
            const PatchPiece *piece =
                GLOBAL(PatchPiece, chosen.pieces) + GLOBAL(uint16_t, chosen.cells)[cell];
            result = interval_common(result, piece_estimate(piece, format_to_double(input, x)));
        }
        *low = result.low;
        *high = result.high;
    }
}
