// Everything a measuring command opens from its flags: the terminal, the libraries and the device.
#pragma once

#include "harness/cli/terminal.h"
#include "harness/jit/libdevice.h"
#include "harness/measure/lab.h"
#include "harness/results/results.h"

typedef struct Workbench {
    const Options *options;
    Terminal *terminal;
    Libdevice *library;   // under test: --libdevice, or the installed one
    Libdevice *yardstick; // the installed one, or the one under test if there is no other
    Lab lab;
} Workbench;

typedef enum WorkbenchParts {
    WORKBENCH_LIBRARY = 1 << 0, // without it, `library` and `yardstick` are NULL
    WORKBENCH_DEVICE = 1 << 1,  // without it, `lab.device` is NULL and cases are planned for sm_90
} WorkbenchParts;

// Opens the libraries, and the device if the command takes --device.
Workbench *workbench_open(const Options *options, Jit *jit, GError **error);
// Opens the terminal and only these parts.
Workbench *workbench_open_parts(const Options *options, Jit *jit, WorkbenchParts parts,
                                GError **error);
void workbench_close(Workbench *workbench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workbench, workbench_close)

// Closes a device that has failed and opens it anew. Nothing may still be loaded on it.
bool workbench_reopen_device(Workbench *workbench, GError **error);

bool workbench_on_gpu(const Workbench *workbench);

// The library that a `bench eval` line must name: the value of --libdevice, or NULL.
const char *workbench_named_library(const Workbench *workbench);

// New results whose run table describes this run.
Results *workbench_results(const Workbench *workbench);

// Fails now if --out cannot be written.
bool workbench_check_output(const Workbench *workbench, GError **error);

// Writes the results and charts to --out, and says where they are.
bool workbench_save(const Workbench *workbench, const Results *results, GError **error);

// Writes one table as a file of a folder, which is made if need be.
bool workbench_save_table(const Table *table, const char *folder, const char *name, GError **error);
