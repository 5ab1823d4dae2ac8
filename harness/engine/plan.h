// From flags to cases, by way of the rows of cases.csv. A fresh run and the repeat of a baseline
// both build their cases from such rows, so a row holds all that is needed to repeat it.
//
// The columns. A list is separated by spaces, and values are as value_text writes them.
//
//   name, dtype, mode   the case; `name` is the `op` column elsewhere
//   measure             accuracy, speed or accuracy+speed; search or check from those commands
//   out_dtype, arity, arch
//                       such as f16, 2 and sm_90
//   catalog             the op or named formula that --op chose, else empty
//   formula             the function under test; empty for an implementation
//   implementation      the file of --impl, as it was given. Its ending gives its kind
//   symbol, args, per_block
//                       the rest of --impl, --args and --per-block
//   reference           a formula whose casts round; empty: `formula` over the reals
//   scalars             a=0x1.400000p+1 b=...
//   samples             a count, or "exhaustive"
//   ranges              x=LO:HI y=LO:HI, for the arguments that have one
//   typical             the same for each argument's everyday range, in decimal
//   distribution        mixed, bits, uniform or normal
//   seed, generator_version
//   extra_inputs        X,Y X,Y ...: scored on top of the samples
//   bound               the limit, in the words of reference/score/bounds.h; empty if there is none
//   limit_zero_sign     yes, if a wrong sign of zero fails
//   input_digest, ptx_sha256, ptx_instructions
//                       filled in when the case is measured
//
// A timed case also has the columns of speed_job_plan.
#pragma once

#include "harness/engine/workbench.h"
#include "harness/measure/case.h"

#define PLAN_MOST_SAMPLES ((uint64_t)1 << 40)

// Adds a row to `cases` for each candidate and dtype that the flags ask for, within --shard. Names
// are unique for a dtype and mode. Planning no case is an error.
bool plan_cases(const Workbench *workbench, Table *cases, GError **error);

// Copies the rows of `all` that belong to --shard, or all of them, to `cases`. The shards are about
// equal in cost, and the same rows are split the same way on every machine.
bool plan_shard(const Workbench *workbench, const Table *all, Table *cases, GError **error);

// The `measure` column.
bool plan_is_scored(const Row *row);
bool plan_is_timed(const Row *row);
bool plan_is_searched(const Row *row);

// A case together with all that it points to.
typedef struct PlannedCase {
    Case c;
    const Row *row; // borrowed
    char *bound;    // the `bound` column: its limit in words, or ""
} PlannedCase;

// Builds the case that a row describes, with the workbench's library under test. Thread-safe.
// An error names the row's file and line, if it has them.
PlannedCase *planned_case_new(const Workbench *workbench, const Row *row, GError **error);
void planned_case_free(PlannedCase *planned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlannedCase, planned_case_free)

// An input as --at takes it, such as "0x1p+0,0x1p+1". The caller frees the text.
char *plan_input_text(const Format *format, const Sample *sample, int arity);
bool plan_parse_input(const Format *format, const char *text, int arity, Sample *sample,
                      GError **error);

// Adds an input, such as "1,2", to a row's `extra_inputs`, unless it is there.
void plan_add_extra_input(Row *row, const char *at);

// The `bench eval` line, quoted for a shell, that evaluates a row's case at `at`, such as "1,2".
// `library` is named in it unless NULL. The caller frees it.
char *plan_eval_line(const Row *row, const char *library, const char *at);
