// The pictures of a result folder: its charts, in SVG and PNG, and report.html. Each carries a mark
// with its own name, which is how a later run tells it from a file of the user's, or a copy.
#pragma once

#include "harness/files/folder.h"
#include "harness/gate/gate.h"

struct Report {
    const Results *baseline;      // overlaid on the charts; may be NULL
    const Comparison *comparison; // gives the page its verdict; may be NULL
    const char *refusal;          // why a baseline gives no comparison, or NULL
    Reproducer reproducer;
    // Draw each case's charts, and fail if they cannot be drawn. Otherwise a run of many cases has
    // them for a few, the failing first, and a missing gnuplot is only a notice.
    bool in_full;
};

// Adds the pictures to a draft.
bool report_draw(const Results *results, const Report *report, const Draft *draft,
                 const Observer *observer, GError **error);

// Replaces a folder's pictures, and leaves its CSV files as they are.
bool report_write(const Results *results, const Report *report, const char *folder,
                  const Observer *observer, GError **error);

FileTest report_is_picture;
