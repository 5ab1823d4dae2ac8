// Digests of outputs alone, to compare one device with another. A row is a function or a single PTX
// instruction. Its inputs are all that there are if `inputs` is their number, and otherwise that
// many of the default sample.
#pragma once

#include "harness/engine/plan/plan.h"
#include "harness/engine/tasks/instruction.h"

typedef struct DigestRow {
    char *name;           // for people: the instruction, or the key of the case
    PlannedCase *planned; // NULL for an instruction, which has the next three
    InstructionShape shape;
    Count binade;
    uint64_t first_input;

    uint64_t inputs;
    Count expected, digest;
} DigestRow;

// An empty array of DigestRow pointers.
GPtrArray *digest_rows_new(void);

// Takes the plan's cases over.
void digest_rows_add_plan(GPtrArray *rows, Plan *plan);
bool digest_rows_add_op(GPtrArray *rows, const Context *context, const char *op, const char *dtype,
                        Mode mode, uint64_t inputs, GError **error);
bool digest_rows_add_instruction(GPtrArray *rows, const char *text, Count binade, uint64_t inputs,
                                 GError **error);

// Fills in each `digest`. Later rows are compiled while earlier ones run, and neighbours that
// differ only in their inputs are compiled once.
bool digests_compute(const Context *context, GPtrArray *rows, GError **error);

static inline bool digest_row_differs(const DigestRow *row) {
    return row->expected.known && row->expected.value != row->digest.value;
}

// Files of digests.

// Begins the context's task with what the file's rows need, and reads them, each with `expected`
// where it has a digest.
GPtrArray *digests_read(Context *context, const Spec *spec, const char *path, GError **error);

Table *digests_table(const GPtrArray *rows);

// A saved row says less than a spec can. This refuses rows that would not lead back to their cases.
bool digests_check_repeatable(const Context *context, const GPtrArray *rows, GError **error);

// Writes the table under comment lines that say where the digests come from.
bool digests_save(const Context *context, const GPtrArray *rows, const char *path, GError **error);
