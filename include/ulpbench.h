// ulpbench: how wrong is an elementwise math function, in units in the last place (ULP)?
//
// This header is the whole interface of the library, and its manual. Build with
// `pkg-config --cflags --libs ulpbench`. A program makes a context, says in a spec what to measure,
// and reads the result:
//
//     ulp_context *context = ulp_context_new();
//     ulp_spec *spec = ulp_spec_new();
//     ulp_spec_set(spec, "op", "asin", NULL);
//     ulp_result *result = ulp_measure(context, spec, ULP_ACCURACY, NULL);
//     puts(ulp_result_text(result, "accuracy", 0, "max_ulp"));
//
// The library never prints, exits, or handles a signal, and has no settings of its own outside the
// handles. It may share a process with other threads, with CUDA and with another LLVM. Its figures
// do not depend on your locale or floating-point mode, and your callbacks run in both as you set
// them.
//
// Threads. A handle is for one thread at a time, except that ulp_cancel may be called at any time
// and that any number of threads may read one spec or result. Different contexts work side by side.
// Your callbacks are only ever called on the thread that called the library.
//
// Memory. Text that you pass is UTF-8 and is copied. Text that you get lives as long as the handle
// that it came from, and until that handle is changed. Each ulp_*_free takes NULL.
#ifndef ULPBENCH_H
#define ULPBENCH_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ULPBENCH_VERSION "0.2.0"

// The release of the library that is running, to compare with ULPBENCH_VERSION.
const char *ulp_version(void);

// ---- Errors ----
//
// A function that can fail takes a ulp_error last, which may be NULL, and returns NULL or a status
// other than ULP_OK. A function that misses its limit is no error: see ulp_result_passed.

typedef enum ulp_status {
    ULP_OK = 0,
    ULP_BAD_INPUT = 2,   // a bad key, value, formula or file
    ULP_ENVIRONMENT = 3, // something is missing from this machine, or the device failed
    ULP_CANCELLED = 130, // by ulp_cancel, or by a callback that returned other than 0
} ulp_status;

typedef struct ulp_error {
    ulp_status status;
    char message[1020]; // one line. It writes a key as the command line does: --max-ulp
} ulp_error;

// ---- Contexts ----
//
// A context keeps what is slow to start: the device, the compiler, and kernels compiled for it.
// Each is started when first needed, so a new context costs nothing, and a second call is quicker.
// Do not use a context in a child made by fork: make a new one there.

typedef struct ulp_context ulp_context;

ulp_context *ulp_context_new(void);
void ulp_context_free(ulp_context *context);

// Called about ten times a second during long work, with the fraction of the whole call that is
// done and a few words on the present step. Return 0 to go on, or anything else to cancel.
typedef int ulp_progress(void *user, double fraction, const char *activity);

// Called with a line that a person should see, such as why there is no GPU.
typedef void ulp_notice(void *user, const char *line);

// Either callback may be NULL.
void ulp_context_observe(ulp_context *context, ulp_progress *progress, ulp_notice *notice,
                         void *user);

// Ends the call that is running on the context with ULP_CANCELLED, even during a compilation. Later
// calls are not affected. Safe in any thread, and in a signal handler.
void ulp_cancel(ulp_context *context);

// ---- Specs ----
//
// A spec says what to measure. Its keys are the flags of `bench` without their dashes, with the
// same values and defaults; `bench accuracy --help` lists them. Some that most callers need:
//
//     op         asin, or asin,exp       dtype      f32, or f16,bf16
//     expr       x/(1+exp(-x))           out-dtype  the results' type, if it is another
//     impl       kernel.cu:my_tanh       range      0.5:2, or y=0:1
//     ref        tanh(x)                 samples    1M; without it, every input where that can be
//     scalar     a=1.5                   max-ulp    2; also atol, rtol, bounds
//     ftz        subnormals are flushed  device     auto, cpu, cuda or cuda:N

typedef struct ulp_spec ulp_spec;

ulp_spec *ulp_spec_new(void);
void ulp_spec_free(ulp_spec *spec);

// `value` is NULL for a key that takes none, such as "ftz". A key that the command line takes
// several times, such as "range", adds to its list; for any other the last value holds.
ulp_status ulp_spec_set(ulp_spec *spec, const char *key, const char *value, ulp_error *error);

// ---- Your own function ----

enum { ULP_MAX_ARRAYS = 8 };

typedef enum ulp_memory {
    ULP_HOST = 0,
    ULP_CUDA = 1, // of the spec's device, in its primary context, which the CUDA runtime also uses
} ulp_memory;

// Dense arrays of `count` elements, aligned to 64 bytes or more. The inputs are x, y, z and then
// any others, in the types that the spec gives them. There is an output for each "ref".
typedef struct ulp_batch {
    size_t count; // at least 1; millions in a large sweep
    int input_count, output_count;
    const void *inputs[ULP_MAX_ARRAYS];
    void *outputs[ULP_MAX_ARRAYS];
    const char *input_dtypes[ULP_MAX_ARRAYS], *output_dtypes[ULP_MAX_ARRAYS]; // such as "f32"
    int cuda_device; // the ordinal that holds the arrays, or -1 for ULP_HOST
} ulp_batch;

// Computes element i of each output from element i of the inputs, which it must not change. It
// either writes to outputs[k], or saves a copy by storing there a pointer to a dense array of its
// own, in the same kind of memory and aligned to its elements. Such an array must stay valid until
// the function is next called or ulp_measure returns. Return 0, or anything else to end the call
// with ULP_CANCELLED.
//
// With ULP_CUDA the inputs are complete when the function is called, and the library waits for all
// streams of the context before it reads the outputs. So use any stream, and do not synchronize.
typedef int ulp_function(void *user, ulp_batch *batch);

// Adds a function to measure, under a name for the `op` column. The key "ref" says what it should
// compute, and so how many arguments it has. ULP_CUDA makes the default device a GPU; a function in
// host memory works with any device, which then only judges its results.
ulp_status ulp_spec_add_function(ulp_spec *spec, const char *name, ulp_memory memory,
                                 ulp_function *function, void *user, ulp_error *error);

// ---- Measuring ----

typedef struct ulp_result ulp_result;

typedef enum ulp_task {
    ULP_ACCURACY = 1,           // as `bench accuracy`
    ULP_SPEED = 2,              // as `bench speed`; not for a ulp_function
    ULP_ACCURACY_AND_SPEED = 3, // as `bench`
    ULP_SEARCH = 4, // as `bench search`: hunts the worst input for "seconds" or "samples"
} ulp_task;

// Measures each function of the spec in each of its dtypes; each such pair is a case. Writes no
// files. If any case ends in an error, so does the call.
ulp_result *ulp_measure(ulp_context *context, const ulp_spec *spec, ulp_task task,
                        ulp_error *error);

// Values in host memory, which need no alignment.
typedef struct ulp_array {
    const char *name;  // "got", "want", or an argument of the reference: "x", or any identifier
    const char *dtype; // each array has its own
    const void *data;
    ptrdiff_t stride; // in bytes, from one element to the next; 0 repeats one value
} ulp_array;

// Scores `count` results that you have, as `bench check` does. "got" holds them. The truth is
// either the spec's "op", "expr" or "ref" at the arguments, or an array "want" of higher precision;
// arguments are then optional, and serve to describe a failure. There are at most ULP_MAX_ARRAYS
// besides "got". The spec may add limits and "ftz", but no dtype.
// The column `worst_index` says where the largest error is, and `index` in "faults" where an
// example of each fault is. Small arrays start no device or compiler.
ulp_result *ulp_check(ulp_context *context, const ulp_spec *spec, const ulp_array *arrays,
                      size_t array_count, size_t count, ulp_error *error);

// ---- Results ----
//
// A result is a set of tables, named and laid out as the CSV files of a result folder: "accuracy"
// and "cases" with a row for each case, "binades", "histogram", "faults", "envelope", "speed", and
// "run" with the columns `key` and `value`. A result does not need its context or spec.

void ulp_result_free(ulp_result *result);

// 1 if `bench` would exit with 0: no case missed its limit, or could not be checked against it.
int ulp_result_passed(const ulp_result *result);

// What `bench` would print: the tables, and each failure with its inputs.
const char *ulp_result_summary(const ulp_result *result);

// 0 for a table that does not exist.
size_t ulp_result_rows(const ulp_result *result, const char *table);

// The name of a table's column, counting from 0, or NULL past the last.
const char *ulp_result_column(const ulp_result *result, const char *table, size_t index);

// A cell as the CSV file has it: "" where a figure is unknown, and NULL if there is no such table,
// row or column. Inputs and results are hex floats, which lose nothing.
const char *ulp_result_text(const ulp_result *result, const char *table, size_t row,
                            const char *column);

// The same as a number, or NaN if it is none.
double ulp_result_number(const ulp_result *result, const char *table, size_t row,
                         const char *column);

// A copy whose function is called `name`; of several functions, each is called `name.OLD`.
ulp_result *ulp_result_renamed(const ulp_result *result, const char *name, ulp_error *error);

// A copy that lacks the cases called `name`.
ulp_result *ulp_result_without(const ulp_result *result, const char *name, ulp_error *error);

// A new result with the cases of both. Where both have a case, `second` wins.
ulp_result *ulp_result_merge(const ulp_result *first, const ulp_result *second, ulp_error *error);

// ---- Result folders ----

enum {
    ULP_CHARTS = 1 << 0,  // also draw the charts and report.html, if gnuplot is installed
    ULP_ADD = 1 << 1,     // keep the folder's other cases, as --add
    ULP_REPLACE = 1 << 2, // drop them, as --replace. With neither, losing one is ULP_BAD_INPUT
    ULP_BRIEF = 1 << 3,   // leave out the large files that say where the errors lie, as --brief
};

// Writes all of the folder or none of it. `flags` is a sum of the above. Only ULP_REPLACE lets a
// case take the place of a different measurement of the same name, such as one over another range.
ulp_status ulp_result_write(const ulp_result *result, const char *folder, int flags,
                            ulp_error *error);

ulp_result *ulp_result_read(const char *folder, ulp_error *error);

// ---- Comparing ----

enum {
    ULP_SUBSET = 1 << 0, // the baseline's cases that `current` lacks do not count as missing
};

// Compares two results by the rules of `bench gate`, and measures nothing. `spec` may be NULL, or
// hold the gate's keys, such as "exact". A baseline that was read from a folder is held to the
// rules.csv there, unless the spec names other "rules". The answer has one table, "gate", with a
// row for each case and its `verdict`; ulp_result_passed and ulp_result_summary are then the
// gate's. Results that cannot be compared, such as those of different inputs, are ULP_BAD_INPUT.
ulp_result *ulp_compare(const ulp_result *baseline, const ulp_result *current, const ulp_spec *spec,
                        int flags, ulp_error *error);

#ifdef __cplusplus
}
#endif

#endif
