#include "harness/measure/sweep/stand_in.h"

#include "harness/measure/inputs/batch.h"
#include "harness/measure/sweep/audit.h"
#include "harness/measure/sweep/patch.h"
#include "harness/measure/sweep/wide_stand_in.h"
#include "kernels/lower/enclose.h"
#include "reference/number/value.h"

// The wide stand-in is compiled once MPFR would otherwise have had this many inputs, which take
// about as long. Before that, polynomials may cut a binade into only 2^COARSE_BITS pieces.
enum { WIDE_BACKLOG = 1 << 16, COARSE_BITS = 2 };

struct StandInKernel {
    const Lab *lab;
    const Case *c;
    Module *module;
    ValuesAtZero at_zero; // where one argument is flushed
    Patches *patches;
    Module *wide; // NULL until it is needed, and after any failed audit since
    bool may_widen;
    uint64_t backlog; // of all parts so far
    Audit *audit;
    bool is_audited;
    bool *failed; // by binade
};

// Whether each of its values is one.
static bool is_a_double(const Format *format) {
    return format->is_float || format->width <= 32;
}

bool stand_in_exists(const Case *c) {
    for (int i = 1; i < c->subject.arity; i++)
        if (!is_a_double(subject_argument(&c->subject, i)))
            return false;
    for (int i = 0; i < MAX_SCALARS; i++)
        if (!is_a_double(subject_scalar(&c->subject, i)))
            return false;
    return c->subject.input->width <= 32 && c->subject.output->width <= 32 &&
           enclose_supports(c->reference.formula);
}

static ValuesAtZero values_at_zero(const Reference *reference) {
    g_autoptr(Evaluator) evaluator = evaluator_new(reference);
    return (ValuesAtZero){
        audit_truth(evaluator, &(Sample){0}),
        audit_truth(evaluator, &(Sample){.arguments = {format_sign_bit(reference->input)}})};
}

StandInKernel *stand_in_new(const Lab *lab, const Case *c, GError **error) {
    g_autoptr(StandInKernel) stand_in = g_new(StandInKernel, 1);
    *stand_in = (StandInKernel){.lab = lab,
                                .c = c,
                                .patches = patches_new(lab, &c->reference, c->subject.arity),
                                .may_widen = wide_stand_in_exists(c),
                                .failed = g_new0(bool, format_binades(c->subject.input))};
    if (c->reference.flush && c->subject.arity == 1)
        stand_in->at_zero = values_at_zero(&c->reference);
    StandInShape shape = {.arity = c->subject.arity};
    subject_copy_formats(&c->subject, shape.inputs);
    JitRequest request = {.templates = (const char *[]){"stand_in", ENCLOSE_TEMPLATES, NULL},
                          .kernels = (const char *[]){"estimate", NULL},
                          .specialization = &shape,
                          .specialization_size = sizeof shape,
                          .stand_in = c->reference.formula,
                          .library = lab->yardstick};
    stand_in->module = lab_load(lab, &request, error);
    if (!stand_in->module)
        return NULL;
    stand_in->audit = audit_new(c, lab->jobs);
    return g_steal_pointer(&stand_in);
}

void stand_in_free(StandInKernel *stand_in) {
    if (!stand_in)
        return;
    device_unload(stand_in->lab->device, stand_in->module);
    device_unload(stand_in->lab->device, stand_in->wide);
    patches_free(stand_in->patches);
    audit_free(stand_in->audit);
    g_free(stand_in->failed);
    g_free(stand_in);
}

static bool launch(const StandInKernel *stand_in, const Arrays *arrays, uint32_t count, bool flush,
                   Estimates estimates, GError **error) {
    Device *device = stand_in->lab->device;
    const Reference *reference = &stand_in->c->reference;
    double scalars[MAX_SCALARS];
    for (int i = 0; i < MAX_SCALARS; i++)
        scalars[i] = format_to_double(reference_scalar(reference, i), reference->scalars.bits[i]);
    Span span = batch_span(device, count, 16);
    uint32_t flushed = flush;
    return batch_launch(device, stand_in->module, "estimate", span,
                        (void *[]){(void *)arrays, &span, &estimates, scalars, &flushed,
                                   (void *)&stand_in->at_zero},
                        error);
}

static bool sharpen(const StandInKernel *stand_in, const Arrays *arrays, uint32_t count, bool flush,
                    Estimates estimates, GError **error) {
    return !stand_in->wide || wide_stand_in_sharpen(stand_in->lab->device, stand_in->wide, arrays,
                                                    count, flush, estimates, error);
}

// The estimates of samples on the host: `count` low ends, then as many high ends.
static double *estimate_samples(const StandInKernel *stand_in, const Sample *samples, size_t count,
                                GError **error) {
    Device *device = stand_in->lab->device;
    const Subject *subject = &stand_in->c->subject;
    g_autoptr(Batch) batch = batch_new(device, subject, (uint32_t)count, error);
    size_t bytes = count * sizeof(double);
    DeviceAddress address = 0;
    if (!batch || !device_allocate(device, 2 * bytes, &address, error))
        return NULL;
    g_autofree double *ends = g_malloc(2 * bytes);
    Estimates estimates = {address, address + bytes};
    // The f64 stand-in has had its audit by the time that there is a wide one, which then starts
    // from estimates that say nothing: all bytes 0x3f in the low ends, and 0 in the high ones.
    bool done =
        batch_upload(device, subject, &batch->arrays, samples, count, error) &&
        (stand_in->wide
             ? device_fill(device, estimates.lows, 0x3f, bytes, error) &&
                   device_fill(device, estimates.highs, 0, bytes, error) &&
                   sharpen(stand_in, &batch->arrays, (uint32_t)count, false, estimates, error)
             : launch(stand_in, &batch->arrays, (uint32_t)count, false, estimates, error)) &&
        device_download(device, ends, address, 2 * bytes, error);
    device_release(device, address);
    return done ? g_steal_pointer(&ends) : NULL;
}

static bool run_audit(StandInKernel *stand_in, GError **error) {
    const Audit *audit = stand_in->audit;
    stand_in->is_audited = true;
    g_autofree double *ends = estimate_samples(stand_in, audit->samples, audit->count, error);
    if (!ends)
        return false;
    for (size_t i = 0; i < audit->count; i++)
        if (!audit_agrees((Interval){ends[i], ends[audit->count + i]}, audit->truths[i]))
            stand_in_distrust(stand_in, format_binade(stand_in->c->subject.input,
                                                      audit->samples[i].arguments[0]));
    return true;
}

bool stand_in_estimate(StandInKernel *stand_in, const Arrays *arrays, uint32_t count, bool flush,
                       Estimates estimates, GError **error) {
    return (stand_in->is_audited || run_audit(stand_in, error)) &&
           launch(stand_in, arrays, count, flush, estimates, error) &&
           patches_apply(stand_in->patches, arrays, count, flush, estimates, error) &&
           sharpen(stand_in, arrays, count, flush, estimates, error);
}

// In order of cost: a few polynomials, the wide stand-in, many polynomials.
bool stand_in_refine(StandInKernel *stand_in, const uint64_t *backlog, bool *changed,
                     GError **error) {
    if (!patches_refine(stand_in->patches, backlog,
                        stand_in->may_widen ? COARSE_BITS : PATCH_CELL_BITS, changed, error))
        return false;
    if (*changed || !stand_in->may_widen)
        return true;
    for (uint32_t i = 0; i < format_binades(stand_in->c->subject.input); i++)
        stand_in->backlog += backlog[i];
    if (stand_in->backlog < WIDE_BACKLOG)
        return true;
    stand_in->may_widen = stand_in->is_audited = false;
    stand_in->wide = wide_stand_in_load(stand_in->lab, stand_in->c, WIDE_TO_SHARPEN, error);
    *changed = true;
    return stand_in->wide;
}

bool stand_in_distrust(StandInKernel *stand_in, uint32_t binade) {
    stand_in->failed[binade] = true;
    bool had_wide = stand_in->wide;
    device_unload(stand_in->lab->device, g_steal_pointer(&stand_in->wide));
    return patches_distrust(stand_in->patches, binade) || had_wide;
}

char *stand_in_note(const StandInKernel *stand_in) {
    const Format *input = stand_in->c->subject.input;
    uint32_t failed = 0, first = 0;
    for (uint32_t i = 0; i < format_binades(input); i++)
        if (stand_in->failed[i] && failed++ == 0)
            first = i;
    if (failed == 0)
        return NULL;
    return g_strdup_printf(
        "the f64 stand-in failed its audit in %u binade(s) of x, the first from %s; "
        "local polynomials and MPFR covered them",
        failed, value_text(input, (uint64_t)first << format_binade_shift(input)).text);
}
