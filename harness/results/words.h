// Parts of records as text for people. The caller frees each.
#pragma once

#include "harness/results/result_set.h"

// An example's input as --at takes it, such as "0x1p+0,0x1p+1"; "" if it has none.
char *example_input(const Example *example);

// "at x = 1, y = 2: got 3, want 4"; NULL if it has no input.
char *example_words(const CaseRecord *record, const Example *example);

// How many inputs there were: "all 2^32", "1000", or "" for none.
char *accuracy_inputs_words(const AccuracyRecord *accuracy);

// What went wrong, as the start of "... for x in [44.36, inf]". `accuracy` may be NULL.
char *fault_record_words(const FaultRecord *fault, const AccuracyRecord *accuracy);

// Which configuration it is: "size 1024, block 64, width 2".
char *speed_record_words(const SpeedRecord *speed);

// A figure with the 7 digits that errors have in the files; "" if it is missing. Returned by value,
// so that `figure_text(...).text` can be passed straight to printf.
typedef struct FigureText {
    char text[32];
} FigureText;
FigureText figure_text(Figure figure);
FigureText count_text(Count count);
FigureText digest_text(Count digest);

// The word as a shell must be given it: quoted only if it has to be.
char *shell_word(const char *word);

// The `bench eval` line, quoted for a shell, that evaluates a case at an input such as "1,2". It
// names the run's library unless that is the installed one. NULL for an empty input, and for a case
// whose function `bench` cannot run.
char *case_eval_line(const CaseRecord *record, const RunRecord *run, const char *at);

// The values of a case's -I, as the current directory reaches them, and of its -D. NULL if the cell
// has a quote that is not closed. The caller frees them with g_strfreev.
char **case_include_folders(const CaseRecord *record);
char **case_defines(const CaseRecord *record);

// False for a kind of fault that fails only where it is required not to occur, and is not here.
bool fault_record_may_fail(const FaultRecord *fault, const CaseRecord *record);

// The bound, with what else is required. The caller frees it.
char *case_limit_words(const CaseResult *result);

// How the mean error breaks its limit, or NULL. The caller frees it.
char *case_bias_words(const CaseResult *result);
