// The steps that the measuring commands share.
#pragma once

#include "harness/cli/command.h"
#include "harness/engine/plan/plan.h"
#include "harness/results/result_folder.h"
#include "harness/results/words.h"

// Opens what the command needs, and plans its cases.
Plan *begin_and_plan(const Invocation *call, Needs needs, Purpose purpose, GError **error);

// What --dry-run prints: the cases, and a rough time for them.
bool preview_plan(const Invocation *call, const Plan *plan, GError **error);

// The results before anything is measured, with this command line among their facts.
ResultSet *begin_results(const Invocation *call, const Plan *plan);

// What --out, --add and --replace say is to become of the measurements in the folder.
bool choose_save_mode(const Options *options, SaveMode *mode, GError **error);

// Fails now if those results could not be saved.
bool check_destination(const Invocation *call, const ResultSet *planned, GError **error);

// Shows the results, prints the table of `main` for --csv, and saves them. `stopped` is the error
// that ended the work early, or NULL; it is taken over and returned, after the finished cases are
// saved. With none finished, nothing is saved.
bool conclude_results(Invocation *call, ResultSet *results, RecordKind main, GError *stopped,
                      GError **error);

// The whole of a command that plans cases, measures them and saves a result folder.
bool measure_and_save(Invocation *call, Purpose purpose, GError **error);

// For a command whose one table is all that it gives: prints it for --csv, and writes it under this
// name if --out names a folder.
bool hand_over_table(const Invocation *call, const Table *table, const char *name, GError **error);

// Fails now if that file could not be written, or if one is there without these columns of ours.
bool check_table_destination(const Invocation *call, const char *name, const char *columns,
                             GError **error);

// Prints a failure for each DigestRow that differs from what was expected, and counts them.
size_t show_differing_digests(Invocation *call, const GPtrArray *rows, const char *found_by,
                              const char *expected_by);
