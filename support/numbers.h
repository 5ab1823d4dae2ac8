// Counts, sizes and other numbers as people write them. `what` names the number in an error.
#pragma once

#include "support/error.h"

#include <stdint.h>

// A count such as 98432, 1M, 2^28, 2^32+3 or 1e6; K, M and G are powers of 1024.
bool count_parse(const char *text, const char *what, uint64_t least, uint64_t most, uint64_t *value,
                 GError **error);

// A decimal or hex float, or inf if `most` allows it.
bool number_parse(const char *text, const char *what, double least, double most, double *value,
                  GError **error);

// "0.4 s", "12 s", "3 min" or "2.5 h". The caller frees it.
char *duration_words(double seconds);
