// report.html: one file that needs no network, and opens with the verdict and an overview.
#pragma once

#include "harness/report/report.h"

// A run of more cases is large: its cases' charts go in a folder of their own, and the page shows
// one case at a time.
enum { SMALL_RUN_CASES = 6 };

// `order` has the measured cases, the failing ones first. `charts` are rendered.
GString *page_build(const ResultSet *results, const GPtrArray *order, const Report *report,
                    const GPtrArray *charts);
