#include "harness/measure/sweep/patch.h"

#include "harness/measure/inputs/batch.h"
#include "harness/measure/sweep/piece.h"
#include "reference/exact/survey.h"
#include "support/parallel.h"

enum {
    SPLIT_BITS = 2,      // a stretch that does not fit is cut in four
    INPUTS_A_PIECE = 64, // about what fitting a piece costs, in MPFR evaluations
    LEAST_BACKLOG = 256, // fewer inputs than this are not worth a patch
};

typedef struct Binade {
    int distrust;   // 1: of f64 arithmetic; 2: of polynomials too
    int split_bits; // how finely it has been fitted; -1: not at all
    GArray *pieces; // of PatchPiece, until they are on the device
    uint16_t cells[1 << PATCH_CELL_BITS];
} Binade;

struct Patches {
    const Lab *lab;
    const Reference *reference;
    int arity;
    Binade *binades; // NULL until something is patched
    Patch *table;
    DeviceAddress table_address;
    bool table_is_stale;
};

Patches *patches_new(const Lab *lab, const Reference *reference, int arity) {
    Patches *patches = g_new(Patches, 1);
    *patches = (Patches){.lab = lab, .reference = reference, .arity = arity};
    return patches;
}

static void release_pieces(const Patches *patches, Patch *patch) {
    device_release(patches->lab->device, patch->pieces);
    device_release(patches->lab->device, patch->cells);
    patch->pieces = patch->cells = 0;
}

void patches_free(Patches *patches) {
    if (!patches)
        return;
    for (uint32_t i = 0; patches->table && i < format_binades(patches->reference->input); i++) {
        release_pieces(patches, &patches->table[i]);
        g_clear_pointer(&patches->binades[i].pieces, g_array_unref);
    }
    device_release(patches->lab->device, patches->table_address);
    g_free(patches->binades);
    g_free(patches->table);
    g_free(patches);
}

static Binade *binade_at(Patches *patches, uint32_t binade) {
    if (!patches->binades) {
        uint32_t count = format_binades(patches->reference->input);
        patches->table = g_new0(Patch, count);
        patches->binades = g_new0(Binade, count);
        for (uint32_t i = 0; i < count; i++)
            patches->binades[i].split_bits = -1;
        patches->table_is_stale = true;
    }
    return &patches->binades[binade];
}

bool patches_distrust(Patches *patches, uint32_t binade) {
    Binade *state = binade_at(patches, binade);
    Patch *patch = &patches->table[binade];
    if (state->distrust && !patch->pieces)
        return false;
    state->distrust = patch->pieces ? 2 : 1;
    release_pieces(patches, patch);
    patch->distrusted = 1;
    patches->table_is_stale = true;
    return true;
}

// Whether a cell of the 2^bits values from `first` may hold a branch or a narrow peak, which could
// lie between the points that a fit tries.
static bool has_feature(Evaluator *evaluator, uint64_t first, int bits) {
    const Format *input = evaluator_reference(evaluator)->input;
    double a = format_to_double(input, first);
    double b = format_to_double(input, first + ((uint64_t)1 << bits) - 1);
    if (survey_allows_fit(evaluator, MIN(a, b), MAX(a, b)))
        return false;
    return bits <= patch_cell_shift(input) || has_feature(evaluator, first, bits - 1) ||
           has_feature(evaluator, first + ((uint64_t)1 << (bits - 1)), bits - 1);
}

// Covers the 2^bits values from `first` with one piece, or else with those of its quarters.
static void fit_stretch(Evaluator *evaluator, const Reference *reference, Binade *state,
                        uint64_t first, int bits) {
    const Format *input = reference->input;
    uint64_t size = (uint64_t)1 << bits;
    PatchPiece piece = has_feature(evaluator, first, bits)
                           ? (PatchPiece){.interval = INTERVAL_UNKNOWN}
                           : piece_fit(evaluator, reference, first, first + size - 1);
    // Few functions look smooth beside zero, so the cell there is always cut off from the others.
    int finer = bits - SPLIT_BITS;
    bool affordable = finer >= format_binade_shift(input) - state->split_bits ||
                      format_magnitude(input, first) == 0;
    if (!piece_is_known(&piece) && affordable && finer >= patch_cell_shift(input)) {
        for (uint64_t part = 0; part < size; part += (uint64_t)1 << finer)
            fit_stretch(evaluator, reference, state, first + part, finer);
        return;
    }
    uint64_t cell = (first & (format_min_normal(input) - 1)) >> patch_cell_shift(input);
    for (uint64_t i = 0; i < size >> patch_cell_shift(input); i++)
        state->cells[cell + i] = (uint16_t)state->pieces->len;
    g_array_append_val(state->pieces, piece);
}

typedef struct FitJob {
    Patches *patches;
    GArray *binades; // of uint32_t
} FitJob;

static void fit_binades(WorkQueue *queue, void *context) {
    const FitJob *job = context;
    const Reference *reference = job->patches->reference;
    g_autoptr(Evaluator) evaluator = evaluator_new(reference);
    int bits = format_binade_shift(reference->input);
    for (size_t i, end; parallel_take(queue, &i, &end);) {
        uint32_t binade = g_array_index(job->binades, uint32_t, i);
        Binade *state = &job->patches->binades[binade];
        state->pieces = g_array_new(false, false, sizeof(PatchPiece));
        fit_stretch(evaluator, reference, state, (uint64_t)binade << bits, bits);
    }
}

static bool upload_copy(Device *device, const void *bytes, size_t size, DeviceAddress *address,
                        GError **error) {
    return device_allocate(device, size, address, error) &&
           device_upload(device, *address, bytes, size, error);
}

static bool install(Patches *patches, uint32_t binade, bool *changed, GError **error) {
    Binade *state = &patches->binades[binade];
    g_autoptr(GArray) pieces = g_steal_pointer(&state->pieces);
    guint known = 0;
    for (guint i = 0; i < pieces->len; i++)
        known += piece_is_known(&g_array_index(pieces, PatchPiece, i));
    if (known == pieces->len)
        state->split_bits = PATCH_CELL_BITS; // cutting finer would change nothing
    if (known == 0)
        return true;
    Patch *patch = &patches->table[binade];
    release_pieces(patches, patch);
    *changed = patches->table_is_stale = true;
    Device *device = patches->lab->device;
    return upload_copy(device, pieces->data, pieces->len * sizeof(PatchPiece), &patch->pieces,
                       error) &&
           upload_copy(device, state->cells, sizeof state->cells, &patch->cells, error);
}

// How finely a binade may be cut before the fitting would cost more than it saves.
static int affordable_split_bits(uint64_t backlog, int finest) {
    int bits = 0;
    while (bits < finest && (uint64_t)INPUTS_A_PIECE << (bits + SPLIT_BITS) <= backlog)
        bits += SPLIT_BITS;
    return bits;
}

bool patches_refine(Patches *patches, const uint64_t *backlog, int finest, bool *changed,
                    GError **error) {
    const Format *input = patches->reference->input;
    g_autoptr(GArray) binades = g_array_new(false, false, sizeof(uint32_t));
    // Pieces and their cells are laid out by a float's fraction.
    bool is_fittable = patches->arity == 1 && input->is_float;
    for (uint32_t i = 0; is_fittable && i < format_binades(input); i++) {
        if (backlog[i] < LEAST_BACKLOG ||
            format_is_infinite(input, (uint64_t)i << format_binade_shift(input)))
            continue;
        Binade *state = binade_at(patches, i);
        if (state->distrust < 2 && affordable_split_bits(backlog[i], finest) > state->split_bits) {
            state->split_bits = affordable_split_bits(backlog[i], finest);
            g_array_append_val(binades, i);
        }
    }
    parallel_run(patches->lab->jobs, binades->len, 1, fit_binades, &(FitJob){patches, binades});
    for (guint i = 0; i < binades->len; i++)
        if (!install(patches, g_array_index(binades, uint32_t, i), changed, error))
            return false;
    return true;
}

bool patches_apply(Patches *patches, const Arrays *arrays, uint32_t count, bool flush,
                   Estimates estimates, GError **error) {
    if (!patches->table)
        return true;
    Device *device = patches->lab->device;
    const Format *input = patches->reference->input;
    size_t bytes = format_binades(input) * sizeof(Patch);
    if (!patches->table_address && !device_allocate(device, bytes, &patches->table_address, error))
        return false;
    if (patches->table_is_stale &&
        !device_upload(device, patches->table_address, patches->table, bytes, error))
        return false;
    patches->table_is_stale = false;

    StandInShape shape = {.inputs = {*input}, .arity = 1};
    JitRequest request = {.templates = (const char *[]){"stand_in_patch", NULL},
                          .kernels = (const char *[]){"patch", NULL},
                          .specialization = &shape,
                          .specialization_size = sizeof shape};
    Module *module = lab_load_shared(patches->lab, &request, error);
    Span span = batch_span(device, count, 16);
    uint32_t flushed = flush;
    void *arguments[] = {(void *)arrays, &span, &estimates, &patches->table_address, &flushed};
    return module && batch_launch(device, module, "patch", span, arguments, error);
}
