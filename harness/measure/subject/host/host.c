#include "harness/measure/subject/host/host.h"

#include "harness/measure/subject/host/calls.h"
#include "harness/measure/subject/host/exports.h"
#include "harness/measure/subject/method.h"
#include "support/nearest.h"
#include "support/worker/worker.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    // A round is a few waves, and a wave has a piece for each worker. While they compute one wave,
    // others are copied from and to the device. A piece is long enough to hide the cost of waking
    // a worker, and short enough to stay in its cache and to end well within the timeout.
    PIECE_ELEMENTS = 1 << 17,
    WAVES = 4,
    LOAD_SECONDS = 60,
};

typedef struct HostRunner {
    Runner base;
    Convention convention;
    int memory; // a file, which `board` maps
    HostBoard *board;
    size_t board_bytes;
    uint64_t capacity;                 // the elements of a round
    Worker *workers[HOST_MAX_WORKERS]; // started when they are first needed
    int worker_count;
} HostRunner;

bool host_check(const Subject *subject, GError **error) {
    g_auto(GStrv) exports = exports_read(subject->path, error);
    if (!exports)
        return false;
    const char *const *names = (const char *const *)exports;
    if (!subject->symbol || !g_strv_contains(names, subject->symbol)) {
        const char *nearest = subject->symbol ? nearest_name(subject->symbol, names) : NULL;
        g_autoptr(GString) list = g_string_new(*names ? "" : " none");
        for (size_t i = 0; names[i] && i <= 20; i++)
            g_string_append_printf(list, " %s", i < 20 ? names[i] : "...");
        if (!subject->symbol)
            return error_set(error, ERROR_INPUT, "name a function of %s as FILE:SYMBOL; it has%s",
                             subject->path, list->str);
        return error_set(error, ERROR_INPUT, "%s does not itself define %s; it has%s%s",
                         subject->path, subject->symbol, nearest ? " " : "",
                         nearest ? nearest : list->str);
    }
    Mode others = subject->mode;
    others.ftz = false;
    if (!mode_is_default(others))
        return error_set(error, ERROR_INPUT, "%s is compiled already, so no mode but --ftz applies",
                         subject->path);
    Convention convention;
    return convention_of(subject, &convention, error);
}

static char *ask_once(Jit *jit, WorkerTask *task, GVariant *request, GError **error) {
    g_autoptr(GVariant) held = g_variant_ref_sink(request);
    g_autoptr(Worker) worker = worker_start(jit_workers(jit), -1, error);
    g_autoptr(GVariant) text = worker ? worker_call(worker, task, held, LOAD_SECONDS, error) : NULL;
    return text ? g_variant_dup_bytestring(text, NULL) : NULL;
}

char *host_locate(Jit *jit, const char *name, GError **error) {
    return ask_once(jit, host_locate_task, g_variant_new_bytestring(name), error);
}

char *host_processor(void) {
    g_autofree char *facts = NULL;
    g_file_get_contents("/proc/cpuinfo", &facts, NULL, NULL);
    const char *line = facts ? strstr(facts, "model name") : NULL;
    const char *model = line && strchr(line, ':') ? strchr(line, ':') + 2 : "processor";
    char *family = LLVMGetHostCPUName();
    char *name = g_strdup_printf("%.*s (%s)", (int)strcspn(model, "\n"), model, family);
    LLVMDisposeMessage(family);
    return name;
}

static GVariant *pack_function(const Subject *subject) {
    return g_variant_new(HOST_FUNCTION, subject->path, subject->symbol);
}

// A library that crashes as it loads has no known code. That fails its case once it is run.
static char *host_code(Jit *jit, const Subject *subject, bool as_ir G_GNUC_UNUSED, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *facts = ask_once(jit, host_describe_task, pack_function(subject), &failure);
    g_autofree char *processor = host_processor();
    if (facts)
        return g_strdup_printf("// %s, run by %s\n%s", subject->symbol, processor, facts);
    if (failure->code == ERROR_FAULT)
        return g_strdup("");
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static bool share_board(HostRunner *runner, GError **error) {
    const Case *c = runner->base.c;
    size_t arrays[ARRAY_COUNT] = {0}, bytes = sizeof(HostBoard);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        const Format *format = subject_array(&c->subject, array);
        arrays[array] = bytes;
        bytes += format ? runner->capacity * format_bytes(format) : 0;
    }
    runner->board = worker_memory_new(bytes, &runner->memory, error);
    if (!runner->board)
        return false;
    runner->board_bytes = bytes;
    runner->board->convention = runner->convention;
    memcpy(runner->board->arrays, arrays, sizeof arrays);
    memcpy(runner->board->scalars, c->reference.scalars.bits, sizeof runner->board->scalars);
    return true;
}

static bool host_open(Runner *base, GError **error) {
    HostRunner *runner = (HostRunner *)base;
    runner->memory = -1;
    runner->capacity =
        (uint64_t)CLAMP(base->lab->jobs, 1, HOST_MAX_WORKERS) * WAVES * PIECE_ELEMENTS;
    return convention_of(&base->c->subject, &runner->convention, error) &&
           share_board(runner, error);
}

static void stop_workers(HostRunner *runner) {
    while (runner->worker_count > 0)
        worker_stop(runner->workers[--runner->worker_count]);
}

static void host_close(Runner *base) {
    HostRunner *runner = (HostRunner *)base;
    stop_workers(runner);
    if (runner->board)
        munmap(runner->board, runner->board_bytes);
    if (runner->memory >= 0)
        close(runner->memory);
}

static bool start_workers(HostRunner *runner, int count, GError **error) {
    int first = runner->worker_count;
    for (; runner->worker_count < count; runner->worker_count++) {
        Worker *worker = worker_start(jit_workers(runner->base.lab->jit), runner->memory, error);
        if (!worker)
            return false;
        runner->workers[runner->worker_count] = worker;
        worker_send(worker, host_load_task, pack_function(&runner->base.c->subject));
    }
    for (int i = first; i < count; i++) {
        g_autoptr(GVariant) done =
            worker_await(runner->workers[i], runner->base.lab->timeout_seconds, error);
        if (!done)
            return false;
    }
    return true;
}

// Elements of the board: a wave, or a piece of one.
typedef struct Slice {
    uint64_t first, count;
} Slice;

static void send_piece(const HostRunner *runner, int worker, Slice piece) {
    worker_send(runner->workers[worker], host_compute_task,
                g_variant_new(HOST_PIECE, worker, piece.first, piece.first + piece.count));
}

static Sample sample_at(const HostRunner *runner, uint64_t element) {
    const Subject *subject = &runner->base.c->subject;
    Sample sample = {0};
    for (int i = 0; i < subject->arity; i++)
        sample.arguments[i] =
            format_load(subject_argument(subject, i), host_board_array(runner->board, i), element);
    return sample;
}

// Calls a vector function with one input in all of its lanes. That overwrites the board.
static bool fails_alone(HostRunner *runner, const Sample *sample) {
    const Subject *subject = &runner->base.c->subject;
    uint64_t lanes = (uint64_t)runner->convention.lanes;
    if (!start_workers(runner, 1, NULL)) {
        stop_workers(runner);
        return false;
    }
    runner->board->is_consecutive = false;
    for (int i = 0; i < subject->arity; i++)
        for (uint64_t lane = 0; lane < lanes; lane++)
            format_store(subject_argument(subject, i), host_board_array(runner->board, i), lane,
                         sample->arguments[i]);
    send_piece(runner, 0, (Slice){0, lanes});
    g_autoptr(GError) failure = NULL;
    g_autoptr(GVariant) time =
        worker_await(runner->workers[0], runner->base.lab->timeout_seconds, &failure);
    return !time && failure->code == ERROR_FAULT;
}

// Adds the input that a worker was at to the error of its death. Of a vector, that is the first
// lane whose input fails by itself.
static void name_input(HostRunner *runner, int worker, GError *error) {
    uint64_t element = runner->board->at[worker].element;
    if (error->code != ERROR_FAULT || element >= runner->capacity)
        return;
    int lanes = runner->convention.lanes, lane = 0;
    g_autofree Sample *samples = g_new0(Sample, lanes);
    for (int i = 0; i < lanes; i++)
        samples[i] = sample_at(runner, element + i);
    stop_workers(runner);
    while (lanes > 1 && lane < lanes && !fails_alone(runner, &samples[lane]))
        lane++;
    stop_workers(runner);
    bool is_found = lane < lanes;
    g_autofree char *at =
        runner_describe_input(&runner->base.c->subject, &samples[is_found ? lane : 0]);
    g_autofree char *message = error->message;
    error->message = g_strdup_printf("%s, %s %s", message,
                                     is_found ? "at" : "in the vector that starts with", at);
}

static bool await_piece(HostRunner *runner, int worker, double *microseconds, GError **error) {
    GError *failure = NULL;
    g_autoptr(GVariant) time =
        worker_await(runner->workers[worker], runner->base.lab->timeout_seconds, &failure);
    if (time) {
        *microseconds = g_variant_get_double(time);
        return true;
    }
    name_input(runner, worker, failure);
    g_propagate_error(error, failure);
    return false;
}

// `round_start` is where the board starts in the device's arrays. The last vector is filled with
// copies of the last element.
static bool load_inputs(const HostRunner *runner, const SubjectArrays *arrays, uint64_t round_start,
                        Slice wave, GError **error) {
    const Subject *subject = &runner->base.c->subject;
    for (int i = 0; i < subject->arity; i++) {
        size_t size = format_bytes(subject_argument(subject, i));
        char *start = host_board_array(runner->board, i) + wave.first * size;
        if (!device_download(runner->base.lab->device, start,
                             arrays->at[i] + (round_start + wave.first) * size, wave.count * size,
                             error))
            return false;
        for (uint64_t pad = wave.count; pad % runner->convention.lanes; pad++)
            memcpy(start + pad * size, start + (wave.count - 1) * size, size);
    }
    return true;
}

static bool store_outputs(const HostRunner *runner, const SubjectArrays *arrays,
                          uint64_t round_start, Slice wave, GError **error) {
    const Subject *subject = &runner->base.c->subject;
    for (int k = 0; k < subject_output_count(subject); k++) {
        size_t size = format_bytes(subject_output(subject, k));
        uint64_t wanted = arrays->at[ARRAY_OUTPUTS + k];
        if (wanted &&
            !device_upload(runner->base.lab->device, wanted + (round_start + wave.first) * size,
                           host_board_array(runner->board, ARRAY_OUTPUTS + k) + wave.first * size,
                           wave.count * size, error))
            return false;
    }
    return true;
}

static int count_slices(uint64_t count, uint64_t length) {
    return (int)((count - 1) / length) + 1;
}

static Slice slice_of(Slice whole, uint64_t length, int index) {
    uint64_t offset = (uint64_t)index * length;
    return (Slice){whole.first + offset, MIN(length, whole.count - offset)};
}

static bool run_round(HostRunner *runner, const SubjectArrays *arrays, uint64_t start,
                      uint64_t count, GError **error) {
    uint64_t wave_length = runner->capacity / WAVES;
    if (!start_workers(runner, count_slices(MIN(count, wave_length), PIECE_ELEMENTS), error))
        return false;
    for (int w = 0; w < count_slices(count, wave_length); w++) {
        Slice wave = slice_of((Slice){0, count}, wave_length, w);
        if (!runner->board->is_consecutive && !load_inputs(runner, arrays, start, wave, error))
            return false;
        for (int i = 0; i < count_slices(wave.count, PIECE_ELEMENTS); i++)
            send_piece(runner, i, slice_of(wave, PIECE_ELEMENTS, i));
    }
    for (int w = 0; w < count_slices(count, wave_length); w++) {
        Slice wave = slice_of((Slice){0, count}, wave_length, w);
        for (int i = 0; i < count_slices(wave.count, PIECE_ELEMENTS); i++)
            if (!await_piece(runner, i, &(double){0}, error))
                return false;
        if (!store_outputs(runner, arrays, start, wave, error))
            return false;
    }
    return true;
}

// `x` is NULL if the inputs are in the arrays, and else has the bits of the first.
static bool run_rounds(HostRunner *runner, const SubjectArrays *arrays, const uint32_t *x,
                       uint64_t count, GError **error) {
    runner->board->is_consecutive = x != NULL;
    for (uint64_t start = 0; start < count; start += runner->capacity) {
        runner->board->x = x ? *x + (uint32_t)start : 0;
        if (!run_round(runner, arrays, start, MIN(runner->capacity, count - start), error)) {
            stop_workers(runner);
            return false;
        }
    }
    return true;
}

static bool host_apply(Runner *base, const SubjectArrays *arrays, uint64_t count, GError **error) {
    return run_rounds((HostRunner *)base, arrays, NULL, count, error);
}

static bool host_apply_consecutive(Runner *base, uint32_t x, const SubjectArrays *arrays,
                                   uint32_t count, GError **error) {
    return run_rounds((HostRunner *)base, arrays, &x, count, error);
}

int host_lanes(const Runner *runner) {
    return ((const HostRunner *)runner)->convention.lanes;
}

bool host_time_again(Runner *runner, double *microseconds, GError **error) {
    send_piece((HostRunner *)runner, 0, (Slice){0, HOST_TIMED_ELEMENTS});
    return await_piece((HostRunner *)runner, 0, microseconds, error);
}

const RunnerMethods host_methods = {
    .size = sizeof(HostRunner),
    .code = host_code,
    .open = host_open,
    .close = host_close,
    .apply_all = host_apply,
    .apply_consecutive = host_apply_consecutive,
};
