// What the files that write report.html share.
#pragma once

#include "harness/report/gate_text.h"
#include "harness/report/markup.h"
#include "harness/report/page.h"

// A case as the page shows it. Without a baseline, `change` has only the current side.
typedef struct PageCase {
    CaseChange change;
    const char *verdict; // the gate's, or else the case's own status
    bool fails;
    char id[24]; // of its section
} PageCase;

typedef struct Page {
    GString *out;
    const ResultSet *results;
    const Report *report;
    const GPtrArray *charts;
    GArray *cases;      // of PageCase, the failing ones first
    GHashTable *by_key; // into `cases`
} Page;

// Functions against types, coloured by error.
void page_add_overview(const Page *page);

// A row a case, which the page's script sorts and filters.
void page_add_table(const Page *page);
