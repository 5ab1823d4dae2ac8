// A user's own limits, from --bounds FILE: CSV with a row for each op and dtype.
// docs/limits.md describes the columns.
#pragma once

#include "reference/score/bounds.h"

typedef struct BoundsFile BoundsFile;

BoundsFile *bounds_file_read(const char *path, GError **error);
void bounds_file_free(BoundsFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoundsFile, bounds_file_free)

// The limit of the case with this name; no limit if the file has no row for it. A row whose limit
// cannot be read is an error only when it is asked for.
bool bounds_file_find(const BoundsFile *file, const char *name, const Format *format, Bound *bound,
                      GError **error);
