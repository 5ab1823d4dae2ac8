// What a run found, as one struct for each kind of row in a result folder. docs/results.md says
// what the members mean, and columns.c gives each its column.
//
// A member that is left zero or NULL is an empty cell. A record borrows its strings; one that is
// part of a ResultSet borrows them from it, and has "" in place of NULL. A value of an argument or
// a result is text, as value_text writes it, which is exact in every format.
#pragma once

#include "harness/measure/case.h"
#include "reference/score/coverage.h"
#include "reference/score/tally.h"

// A count or a digest that may be missing.
typedef struct Count {
    bool known;
    uint64_t value;
} Count;

// A number that may be missing.
typedef struct Figure {
    bool known;
    double value;
} Figure;

static inline Count count_of(uint64_t value) {
    return (Count){.known = true, .value = value};
}

// A negative number, as a Tally has it for "none", gives a missing figure.
static inline Figure figure_of(double value) {
    return value >= 0 ? (Figure){.known = true, .value = value} : (Figure){0};
}

// One input and its results.
typedef struct Example {
    // The first three arguments, and then all the others with commas between them.
    const char *arguments[MAX_OPERANDS + 1];
    const char *got, *want;
    Count index; // its place among another system's results, counting from 0
} Example;

typedef struct RunRecord {
    const char *version, *command, *date;
    const char *device, *device_description, *driver;
    const char *llvm, *mpfr;
    const char *libdevice, *libdevice_sha256; // the library under test
    const char *yardstick, *yardstick_sha256; // the one that the f64 stand-ins come from
    const char *shard;                        // "2/4"; "1/4 2/4" once shards are joined
    const char *incomplete;                   // why the run stopped early
} RunRecord;

typedef enum Measure {
    MEASURE_UNKNOWN, // the case has results, and no row in cases.csv
    MEASURE_ACCURACY,
    MEASURE_SPEED,
    MEASURE_BOTH,
    MEASURE_SEARCH,
    MEASURE_CHECK, // results that came from elsewhere, which we cannot compute again
} Measure;

// The configurations that a case is timed in. Each string is a list with spaces between its items.
typedef struct LaunchRecord {
    const char *sizes, *blocks, *widths, *groups, *fetch, *tail, *load, *stride, *offset;
    bool in_place, scalar_in_memory;
} LaunchRecord;

// Between the items of a CaseRecord's `references`. No formula holds it.
#define REFERENCE_SEPARATOR " # "

// The GPU whose throughputs are built in.
#define ESTIMATED_CARD "NVIDIA H200"

// All that is needed to repeat a case. The first three members identify it.
typedef struct CaseRecord {
    const char *name;
    const Format *dtype;
    Mode mode;

    Measure measure;
    const Format *out_dtype;
    Count arity;
    const char *arch;           // sm_90
    const char *catalog;        // the op or named formula that --op chose
    const char *formula;        // the function under test, unless that is in a file
    const char *implementation; // the file, as the current directory reaches it
    const char *symbol, *args;
    Count per_block, multiple, count;
    // These are lists as in typed_names.h. Each is empty for a case that is plain in that respect.
    const char *arguments;    // unless they are x, y, z in the dtype
    const char *scalar_types; // of the scalars that are not in the dtype
    const char *outputs;      // unless there is one, called `out`
    const char *output;       // the name of the one among them that this case measures
    const char *references;   // NAME:=FORMULA for each, if the user gave them
    const char *reference;    // a formula whose casts round; empty for `formula` over the reals
    const char *scalars;      // a=0x1.400000p+1 b=...
    // Of a source file, as words of a shell. A relative folder starts at that of the file.
    const char *include_folders, *defines;
    const char *own_library; // the compiler whose libdevice it calls, in place of the run's
    const char *library;     // the label of the --library whose file `implementation` is
    const char *processor;   // that a shared library ran on
    const char *opencl;      // the --device or --library that chose an OpenCL device
    const char *platform;    // that device, its platform and their versions

    Count samples;       // missing: every input
    const char *ranges;  // x=LO:HI y=LO:HI, for the arguments that have one
    const char *typical; // the same for each argument's everyday range, in decimal
    Distribution distribution;
    Count seed, generator_version;
    const char *extra_inputs; // X,Y X,Y ...: scored on top of the samples

    const char *bound; // in the words of reference/score/bounds.h
    bool limit_zero_sign;
    const char *require; // range, monotonic or both, with a space between
    Figure max_bias;

    Count input_digest;
    const char *ptx_sha256;
    Count ptx_instructions;
    Figure estimated_ps; // on ESTIMATED_CARD, if speed was asked for

    LaunchRecord launch;
    Figure search_seconds;
} CaseRecord;

// How another system's results differ from those of a second one.
typedef struct AgainstRecord {
    Count differing, one_sided_nans, max_steps;
    Figure max_abs;
} AgainstRecord;

typedef struct AccuracyRecord {
    const char *device;
    Coverage coverage;
    const char *range;
    Count inputs, scored;
    Count unsettled; // inputs with no reference value; the figures are then lower bounds
    Figure max_ulp, max_finite_ulp;
    Example worst;
    Count max_steps, misrounded, flushed;
    Count faults[FAULT_KINDS];
    Figure max_abs, max_rel;
    Figure mean_ulp, rms_ulp;
    Count digest, input_digest;
    const char *bound;
    Figure bound_ulp;
    Verdict status;
    const char *note;
    AgainstRecord against;
} AccuracyRecord;

// One binade of x, or several neighbours.
typedef struct BinadeRecord {
    double low_x, high_x;
    Count inputs, unsettled, misrounded, wrong;
    Figure max_ulp, max_abs;
    Example worst;
    Count digest;
} BinadeRecord;

typedef struct HistogramRecord {
    Figure above_ulp, up_to_ulp;
    Count count;
} HistogramRecord;

// The signed errors of a narrow range of x: how far results lie above the true value, in ULP.
typedef struct EnvelopeRecord {
    double low_x, high_x;
    Figure least_ulp, greatest_ulp;
} EnvelopeRecord;

// A range of x with one kind of wrong result.
typedef struct FaultRecord {
    FaultKind kind;
    const char *low_x, *high_x; // values
    const char *low_y, *high_y; // of the second argument, if there is one
    Count count;
    Example example;
    Figure ulp;
} FaultRecord;

// How a configuration ranks among those of its size.
typedef enum SpeedRank { RANK_SLOWER, RANK_TIED, RANK_BEST } SpeedRank;

// One timed configuration. A user's whole kernel has no width, groups, fetch, tail or load.
typedef struct SpeedRecord {
    const char *device;
    Count size, block, width, groups;
    const char *fetch, *tail, *load, *stride, *offset, *range;
    bool in_place, scalar_in_memory;

    Count kernel_width, samples;
    Figure median_us, min_us, noise;
    Figure gb_per_s, gelem_per_s, copy_gb_per_s;
    Figure ps_per_eval, ps_noise;
    Figure max_diff;
    bool verified, memory_bound, throttled;
    SpeedRank best;
    const char *note;
} SpeedRecord;
