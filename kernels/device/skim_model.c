// Models the true values of each run, from the stand-in's enclosures at its nodes.
#include "kernels/device/skim.h"

// With more doubt than this, in ULP, nearly every run has a result that the model cannot decide.
#define MOST_DOUBT 0x1p-16

KERNEL place_nodes(SkimJob job) {
    uint32_t run = batch_thread();
    if (run >= job.runs)
        return;
#pragma unroll
    for (uint32_t k = 0; k < RUN_NODES; k++) {
        uint32_t x = skim_clamp(&job, skim_run_start(&job, run) + NODE_PLACES[k]);
        format_store(INPUT, GLOBAL(char, job.nodes.arguments[0]), k * job.runs + run, x);
        format_store(OUTPUT, GLOBAL(char, job.nodes.results), k * job.runs + run,
                     result_at(&job, x));
    }
}

// One enclosure for a whole run. Between the nodes a smooth function strays by much less than it
// differs among them. An end that they all share is a bound of the function's own, and stays.
INLINE Interval enclose_all(const Interval *nodes) {
    Interval outer = nodes[0], inner = nodes[0];
    bool all_open = true, all_same = true;
#pragma unroll
    for (int k = 0; k < RUN_NODES; k++) {
        all_open &= interval_is_open(nodes[k]);
        all_same &= interval_is_point(nodes[k]) &&
                    (double_bits(nodes[k].low) == double_bits(nodes[0].low) ||
                     (nodes[k].low != nodes[k].low && nodes[0].low != nodes[0].low));
        outer =
            (Interval){lesser_of(outer.low, nodes[k].low), greater_of(outer.high, nodes[k].high)};
        inner =
            (Interval){greater_of(inner.low, nodes[k].low), lesser_of(inner.high, nodes[k].high)};
    }
    outer.low -= outer.low < inner.low ? (inner.low - outer.low) / 4 : 0;
    outer.high += outer.high > inner.high ? (outer.high - inner.high) / 4 : 0;
    return all_same ? nodes[0] : all_open ? outer : INTERVAL_UNKNOWN;
}

INLINE RunModel flat_model(const Interval *nodes, uint32_t got) {
    RunModel model = {.values = enclose_all(nodes), .bits = got};
    Judgement judgement = judgement_of(OUTPUT, model.values, got);
    if (judgement.decided && judgement.most - judgement.least <= ULP_RESOLUTION / 2)
        model.kind = MODEL_FLAT;
    return model;
}

// Newton's divided differences, multiplied out into powers.
INLINE void interpolate(const double *values, double *coefficients) {
    double differences[MODEL_DEGREE + 1];
#pragma unroll
    for (int i = 0; i <= MODEL_DEGREE; i++)
        differences[i] = values[i] - values[0];
#pragma unroll
    for (int order = 1; order <= MODEL_DEGREE; order++)
#pragma unroll
        for (int i = MODEL_DEGREE; i >= order; i--)
            differences[i] = (differences[i] - differences[i - 1]) *
                             (1.0 / (NODE_PLACES[i] - NODE_PLACES[i - order]));
#pragma unroll
    for (int node = MODEL_DEGREE - 1; node >= 0; node--)
#pragma unroll
        for (int i = node; i < MODEL_DEGREE; i++)
            differences[i] -= (NODE_PLACES[node] - RUN_MIDDLE) * differences[i + 1];
#pragma unroll
    for (int i = 0; i <= MODEL_DEGREE; i++)
        coefficients[i] = differences[i];
    coefficients[0] += values[0];
}

// Sets the way that the results' magnitudes must go, by the rule of reference/score/order.h. False
// if that is not the same for the whole run. The doubt in the slope is by Markov's inequality.
INLINE bool find_direction(RunModel *model, int course_direction) {
    double spread = 0;
#pragma unroll
    for (int k = MODEL_DEGREE; k > 1; k--)
        spread = (spread + k * __builtin_fabs(model->coefficients[k])) * RUN_MIDDLE;
    spread += model->doubt / 32;
    double slope = model->coefficients[1], size = __builtin_fabs(slope);
    bool is_steep = size - spread > ULP_RESOLUTION;
    model->direction = course_direction ? course_direction * (model_is_negative(model) ? -1 : 1)
                       : is_steep       ? (slope > 0 ? 1 : -1)
                                        : 0;
    return model->direction != 0 || size + spread <= ULP_RESOLUTION;
}

INLINE RunModel polynomial_model(const Interval *nodes, int course_direction) {
    bool negative = nodes[0].low < 0;
    int exponent = (int)(double_bits(nodes[0].low) >> 52 & 0x7ff) - 1023;
    RunModel model = {.exponent = exponent < OUTPUT->emin ? OUTPUT->emin : exponent};
    model.bits = (negative ? (uint32_t)format_sign_bit(OUTPUT) : 0) +
                 ((uint32_t)(model.exponent - OUTPUT->emin) << (OUTPUT->precision - 1));
    // The last binade is left out, since it holds the values that overflow or saturate.
    bool known = OUTPUT->is_float && OUTPUT->is_signed && OUTPUT->rounding == ROUND_NEAREST &&
                 exponent < OUTPUT->emax;
    double scale = power_of_two(known ? OUTPUT->precision - 2 - model.exponent : 0);
    double values[RUN_NODES], noise = 0, residual = 0, reach = 0;
#pragma unroll
    for (int k = 0; k < RUN_NODES; k++) {
        double radius = (nodes[k].high - nodes[k].low) * scale;
        known &= radius >= 0 && radius <= MOST_DOUBT;
        noise = greater_of(radius, noise);
        values[k] = (nodes[k].low + nodes[k].high) * (negative ? -scale : scale);
    }
    interpolate(values, model.coefficients);
#pragma unroll
    for (int k = MODEL_DEGREE + 1; k < RUN_NODES; k++)
        residual = greater_of(
            __builtin_fabs(model_at(&model, NODE_PLACES[k] - RUN_MIDDLE) - values[k]), residual);
    // Interpolation at these nodes at most doubles their errors, and what the next two terms of the
    // function's series add is at most 2.1 times the residual. The rest covers our own roundings.
    model.doubt = 3 * noise + 4 * residual + power_of_two(OUTPUT->precision - 50);
#pragma unroll
    for (int k = MODEL_DEGREE; k > 0; k--)
        reach = (reach + __builtin_fabs(model.coefficients[k])) * RUN_MIDDLE;
    model.values = (Interval){model.coefficients[0] - reach, model.coefficients[0] + reach};
    double top = power_of_two(OUTPUT->precision);
    known &= model.values.low - model.doubt > (model.exponent == OUTPUT->emin ? 0 : top / 2);
    known &= model.values.high + model.doubt < top && model.doubt <= MOST_DOUBT;
    known &= find_direction(&model, course_direction);
    model.kind = known ? MODEL_POLYNOMIAL : MODEL_NONE;
    return model;
}

INLINE void refer_for_audit(const SkimJob *job, const RunModel *model, uint32_t start) {
    uint32_t place = (uint32_t)digest_mix(start) % RUN_LENGTH;
    Referral referral = {.estimate = model->values,
                         .sample = {{start + place}, result_at(job, start + place)},
                         .kind = REFERRAL_AUDITED};
    if (model->kind == MODEL_POLYNOMIAL) {
        double size = model_at(model, (double)place - RUN_MIDDLE), ulp = model_ulp(model);
        double low = (size - model->doubt) * ulp, high = (size + model->doubt) * ulp;
        referral.estimate =
            model_is_negative(model) ? (Interval){-high, -low} : (Interval){low, high};
    }
    GLOBAL(Referral, job->audits)
    [atomic_add(&GLOBAL(SkimLedger, job->ledger)->audited, 1)] = referral;
}

KERNEL fit(SkimJob job) {
    uint32_t run = batch_thread(), start = skim_run_start(&job, run);
    if (run >= job.runs)
        return;
    RunModel model = {.kind = MODEL_NONE};
    if (start >= job.first_x && start + (RUN_LENGTH - 1) <= job.last_x &&
        GLOBAL(uint8_t, job.smooth)[start / RUN_LENGTH / CELL_RUNS]) {
        Interval nodes[RUN_NODES];
        uint64_t got = digest_bits(OUTPUT, result_at(&job, start));
        bool all_same = true;
#pragma unroll
        for (uint32_t k = 0; k < RUN_NODES; k++) {
            uint32_t index = k * job.runs + run;
            nodes[k] = (Interval){GLOBAL(double, job.node_estimates.lows)[index],
                                  GLOBAL(double, job.node_estimates.highs)[index]};
            all_same &= digest_bits(OUTPUT, format_load(OUTPUT, GLOBAL(char, job.nodes.results),
                                                        index)) == got;
        }
        if (all_same)
            model = flat_model(nodes, result_at(&job, start));
        if (model.kind == MODEL_NONE)
            model = polynomial_model(nodes, course_direction(&job.course, INPUT, start));
    }
    GLOBAL(RunModel, job.models)[run] = model;
    if (model.kind != MODEL_NONE &&
        (start / RUN_LENGTH % AUDITED_RUNS == AUDITED_RUNS / 2 || run == job.runs / 2))
        refer_for_audit(&job, &model, start);
}
