// A comparison in words, as a table, in Markdown and as JUnit XML. The caller frees all but a name.
#pragma once

#include "harness/gate/gate.h"

const char *change_name(Change change);

// "2 worse, 2 improved, 1 identical".
char *comparison_summary(const Comparison *comparison);

// What one side ran on and with: its device, LLVM and libdevice.
char *comparison_side(const ResultSet *side);

// A figure of both sides as "2.443247 -> 2.490983", or one value where there is only one. ">="
// marks a maximum that is a lower bound.
char *case_change_max_ulp(const CaseChange *change);
char *case_change_misrounded(const CaseChange *change);

// Which checks failed, or else what got better or is worth a remark.
char *case_change_detail(const CaseChange *change);

// An example in words, and the `bench eval` line for it. Either may be NULL.
typedef struct ShownExample {
    char *words, *command;
} ShownExample;
// `example` is one of the case's, or NULL.
ShownExample example_show(const Example *example, const CaseResult *result, const ResultSet *set);
void shown_example_clear(ShownExample *shown);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShownExample, shown_example_clear)

// A row a case: op, dtype, mode, verdict, both values of max_ulp, misrounded and digest, detail.
Table *comparison_table(const Comparison *comparison);
char *comparison_markdown(const Comparison *comparison);
char *comparison_junit(const Comparison *comparison);

// The same two reports for a gate that could not compare at all.
char *gate_error_markdown(const char *message);
char *gate_error_junit(const char *message);
