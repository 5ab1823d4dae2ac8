// Saves result folders with their pictures: the charts, in SVG and PNG, and report.html. Each
// picture carries a mark with its own name, which is how a later run tells it from a file of the
// user's, or a copy.
#pragma once

#include "harness/gate/gate.h"
#include "harness/results/result_folder.h"
#include "support/observer.h"

typedef struct Report {
    const ResultSet *baseline;    // overlaid on the charts; may be NULL
    const Comparison *comparison; // gives the page its verdict; may be NULL
    const char *refusal;          // why a baseline gives no comparison, or NULL
    // Draw each case's charts, and fail if they cannot be drawn. Otherwise a run of many cases has
    // them for a few, the failing first, and a missing gnuplot is only a notice.
    bool in_full;
} Report;

// Writes the CSV files and, unless `report` is NULL, the pictures, all or nothing. Never removes a
// file that it did not write. An update redraws only the pictures that the folder has. Gives the
// folder that it wrote, which result_folder_destination() chooses; the caller frees it.
char *report_save(const ResultSet *results, const char *folder, SaveMode mode, const Report *report,
                  const Observer *observer, GError **error);

// Replaces a folder's pictures, and leaves its CSV files as they are.
bool report_write(const ResultSet *results, const Report *report, const char *folder,
                  const Observer *observer, GError **error);
