#include "harness/measure/inputs/edges.h"

#include "reference/score/score.h"

#include <math.h>

enum { MOST_BORDERS = 16, CROSSED_ARGUMENTS = 3, MOST_CROSSED = 1 << 15 };

// The distinct edge values of one argument, within its range.
typedef struct EdgeList {
    const Format *format;
    Range range;
    GArray *values;
} EdgeList;

static void add(EdgeList *list, uint64_t bits) {
    bits &= format_mask(list->format);
    uint64_t rank = format_rank(list->format, bits);
    if (list->range.given && (rank < list->range.low_rank || rank > list->range.high_rank))
        return;
    for (guint i = 0; i < list->values->len; i++)
        if (g_array_index(list->values, uint64_t, i) == bits)
            return;
    g_array_append_val(list->values, bits);
}

static void add_both_signs(EdgeList *list, uint64_t bits) {
    add(list, bits);
    add(list, bits ^ format_sign_bit(list->format));
}

static void add_float_edges(EdgeList *list) {
    const Format *format = list->format;
    uint64_t infinity = format_infinity(format), normal = format_min_normal(format);
    const uint64_t limits[] = {0,      infinity,  format_from_double(format, 1), 1, infinity - 1,
                               normal, normal - 1};
    add(list, infinity | normal >> 1);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        add_both_signs(list, limits[i]);
    // From 2^(precision - 1) every value is whole, and from 2^precision even.
    const double landmarks[] = {2,
                                0.5,
                                3,
                                1.5,
                                2.5,
                                10,
                                G_PI_2,
                                G_PI,
                                0.1,
                                power_of_two(format->precision - 1),
                                power_of_two(format->precision)};
    for (size_t i = 0; i < G_N_ELEMENTS(landmarks); i++)
        add_both_signs(list, format_from_double(format, landmarks[i]));
    const double beside[] = {1,
                             0.5,
                             2,
                             G_PI_2,
                             power_of_two(format->precision),
                             power_of_two((format->emax + 1) / 2),
                             power_of_two(format->emin / 2)};
    for (size_t i = 0; i < G_N_ELEMENTS(beside); i++)
        for (int step = -1; step <= 1; step++)
            add_both_signs(list, format_from_double(format, beside[i]) + (uint64_t)step);
}

static void add_integer_edges(EdgeList *list) {
    for (int bit = 0; bit < list->format->width; bit++) {
        uint64_t power = (uint64_t)1 << bit;
        add(list, power - 1);
        add(list, power);
        add(list, -power);
        add(list, ~power);
    }
}

// Tells NaN, infinite, zero, subnormal and normal results apart.
static int result_class(Evaluator *evaluator, const Format *output, uint64_t x) {
    Score score = score_sample(evaluator, &(Sample){.arguments = {x}});
    uint64_t magnitude = format_magnitude(output, score.want);
    if (!score.settled)
        return -1;
    return (magnitude > 0) + (magnitude >= format_min_normal(output)) +
           (magnitude >= format_infinity(output)) + (magnitude > format_infinity(output));
}

// Walks the binades of one sign, more coarsely far from 1, and bisects each change of class.
static void add_borders(EdgeList *list, Evaluator *evaluator, const Format *output, uint64_t sign) {
    const Format *input = list->format;
    uint64_t low = sign | 1, last = sign | (format_infinity(input) - 1);
    int low_class = result_class(evaluator, output, low);
    for (int found = 0; low < last && found < MOST_BORDERS;) {
        int exponent = (int)format_binade(input, low ^ sign) - input->emax;
        uint64_t stride = (uint64_t)(1 + abs(exponent) / 4) * format_min_normal(input);
        uint64_t high = last - low > stride ? low + stride : last;
        int high_class = result_class(evaluator, output, high);
        if (high_class != low_class) {
            while (high - low > 1) {
                uint64_t middle = low + (high - low) / 2;
                int middle_class = result_class(evaluator, output, middle);
                if (middle_class == low_class) {
                    low = middle;
                } else {
                    high = middle;
                    high_class = middle_class;
                }
            }
            add(list, low);
            add(list, high);
            found++;
        }
        low = high;
        low_class = high_class;
    }
}

static GArray *argument_edges(const Case *c, int argument) {
    const Format *input = subject_argument(&c->subject, argument), *output = c->subject.output;
    EdgeList list = {.format = input,
                     .range = c->inputs.ranges[argument],
                     .values = g_array_new(false, false, sizeof(uint64_t))};
    if (list.range.given) {
        add(&list, format_from_rank(input, list.range.low_rank));
        add(&list, format_from_rank(input, list.range.high_rank));
    }
    if (input->is_float)
        add_float_edges(&list);
    else
        add_integer_edges(&list);
    if (c->subject.arity == 1 && input->is_float && output->is_float) {
        // The mode does not change the inputs.
        Reference plain = c->reference;
        plain.flush = false;
        g_autoptr(Evaluator) evaluator = evaluator_new(&plain);
        add_borders(&list, evaluator, output, 0);
        add_borders(&list, evaluator, output, format_sign_bit(input));
    }
    return list.values;
}

GArray *edges_of(const Case *c) {
    int arity = c->subject.arity;
    GArray *lists[MAX_ARGUMENTS] = {0};
    guint sizes[MAX_ARGUMENTS] = {1, 1, 1}, longest = 0;
    for (int i = 0; i < arity; i++) {
        lists[i] = argument_edges(c, i);
        sizes[i] = lists[i]->len;
        longest = MAX(longest, sizes[i]);
    }
    // Shell by shell, so that any first part is a full cross of the plainest values. Arguments
    // after the third are too many to cross, and take one of those values at random.
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    for (guint shell = 0; shell < longest && samples->len < MOST_CROSSED; shell++) {
        guint sides[MAX_ARGUMENTS];
        for (int i = 0; i < MAX_ARGUMENTS; i++)
            sides[i] = MIN(sizes[i], shell + 1);
        for (guint cell = 0; cell < sides[0] * sides[1] * sides[2]; cell++) {
            guint at[] = {cell / sides[2] / sides[1], cell / sides[2] % sides[1], cell % sides[2]};
            if (MAX(at[0], MAX(at[1], at[2])) != shell)
                continue;
            Sample sample = {0};
            for (int i = 0; i < MAX_ARGUMENTS && lists[i]; i++) {
                uint64_t drawn = digest_mix((uint64_t)samples->len * MAX_ARGUMENTS + i);
                guint place = i < CROSSED_ARGUMENTS ? at[i] : (guint)(drawn % sides[i]);
                sample.arguments[i] = g_array_index(lists[i], uint64_t, place);
            }
            g_array_append_val(samples, sample);
        }
    }
    for (int i = 0; i < arity; i++)
        g_array_unref(lists[i]);
    return samples;
}
