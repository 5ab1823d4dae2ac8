#include "harness/measure/sweep/wide_stand_in.h"

#include "harness/measure/inputs/batch.h"
#include "kernels/lower/enclose_wide.h"
#include "kernels/ops.h"
#include "reference/number/value.h"

#include <math.h>
#include <string.h>

// Leaves room in a formula's text for the values of its scalars.
enum { LONGEST_TEXT = FORMULA_MAX_LENGTH / 2, LONGEST_RUN = 16 };

bool wide_stand_in_exists(const Case *c) {
    const Reference *reference = &c->reference;
    for (int i = 0; i < c->subject.arity; i++)
        if (!reference_argument(reference, i)->is_float)
            return false;
    for (int i = 0; i < MAX_SCALARS; i++)
        if (!reference_scalar(reference, i)->is_float)
            return false;
    return format_is_ieee(reference->output) && strlen(reference->formula->text) <= LONGEST_TEXT &&
           enclose_wide_supports(reference->formula);
}

// The reference with its scalars as temporaries.
static char *text_with_scalars(const Case *c) {
    const Reference *reference = &c->reference;
    const char *const *names = c->subject.scalar_names;
    GString *text = g_string_new(NULL);
    for (int i = 0; names && names[i]; i++) {
        double value = format_to_double(reference_scalar(reference, i), reference->scalars.bits[i]);
        g_string_append_printf(text, "%s = %s; ", names[i],
                               isnan(value) ? "nan"
                                            : value_text(&format_f64, double_bits(value)).text);
    }
    return g_string_free(g_string_append(text, reference->formula->text), false);
}

Module *wide_stand_in_load(const Lab *lab, const Case *c, WideUse use, GError **error) {
    const char *kernel = use == WIDE_TO_SHARPEN ? "sharpen" : "estimate";
    StandInShape shape = {.arity = c->subject.arity};
    subject_copy_formats(&c->subject, shape.inputs);
    g_autofree char *text = text_with_scalars(c);
    g_autoptr(Formula) formula = ops_parse(text, &c->reference.formula->scope, error);
    if (!formula)
        return NULL;
    JitRequest request = {.templates =
                              (const char *[]){"wide/stand_in", ENCLOSE_WIDE_TEMPLATES, NULL},
                          .kernels = (const char *[]){kernel, NULL},
                          .specialization = &shape,
                          .specialization_size = sizeof shape,
                          .stand_in = formula,
                          .library = lab->yardstick};
    return lab_load(lab, &request, error);
}

bool wide_stand_in_estimate(Device *device, Module *module, const Arrays *arrays, uint32_t count,
                            WideEstimates estimates, GError **error) {
    Span span = batch_span(device, count, LONGEST_RUN);
    return batch_launch(device, module, "estimate", span,
                        (void *[]){(void *)arrays, &span, &estimates}, error);
}

bool wide_stand_in_sharpen(Device *device, Module *module, const Arrays *arrays, uint32_t count,
                           bool flush, Estimates estimates, GError **error) {
    Span span = batch_span(device, count, LONGEST_RUN);
    uint32_t flushed = flush;
    return batch_launch(device, module, "sharpen", span,
                        (void *[]){(void *)arrays, &span, &estimates, &flushed}, error);
}
