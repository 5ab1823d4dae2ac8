// Formulas that --op knows by name. Every fact about one is in its row of the table in named.c.
#pragma once

#include "reference/number/sample.h"

typedef struct NamedFormula {
    const char *name;
    const char *formula; // what runs, as frameworks write it
    // The true function, in a form that neither cancels nor overflows; or NULL.
    const char *reference;
    double typical[MAX_OPERANDS][2]; // each argument's everyday range
    const char *scalars[2];          // defaults, each NAME=VALUE; ends with NULL
    const char *outputs[3];          // the names of its results, if it is an op that has several
} NamedFormula;

extern const NamedFormula named_formulas[];
extern const size_t named_formula_count;

// NULL for an unknown name.
const NamedFormula *named_find(const char *name);

// The same, among those that a formula can call: the ones without scalars.
const NamedFormula *named_find_callable(const char *name);

int named_arity(const NamedFormula *named);
