// The names that C++ functions have in their source, from the symbols that compilers give them.
#pragma once

#include "support/error.h"

// "ops::silu<float>" for that function's symbol, and "f" for both "f" and "_Z1ff". The caller frees
// it.
char *cxx_name(const char *symbol);

// How well a name that a user wrote fits a symbol. Spaces do not count, nor does the "__" of
// __half.
typedef enum NameFit {
    FIT_NONE,
    FIT_SHORT,  // without its namespaces or its template arguments
    FIT_WHOLE,  // with or without its parameters
    FIT_SYMBOL, // the symbol itself
} NameFit;

NameFit cxx_name_fit(const char *symbol, const char *wanted);

// The index of the one symbol that fits best, where a `wanted` of NULL fits all. Otherwise -1, with
// an error that lists the kernels.
int cxx_name_choose_kernel(const GPtrArray *symbols, const char *wanted, GError **error);

// "a, b, c", cut short if there are very many, or "none". The caller frees it.
char *cxx_name_list(const GPtrArray *names);
