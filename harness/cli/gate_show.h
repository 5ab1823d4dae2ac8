// A comparison on the terminal.
#pragma once

#include "harness/cli/terminal.h"
#include "harness/gate/gate.h"

// Prints the table of cases, each failure with its `bench eval` line, the notes and the verdict.
void gate_show(Terminal *terminal, const Comparison *comparison);

// How to reproduce results that were read from a folder: with the library that they name, unless
// that was the installed one.
Reproducer gate_reproducer(const Results *results);
