// Finds NVIDIA's libdevice on this machine.
#pragma once

#include "support/observer.h"

typedef struct Libdevice {
    char *path; // absolute
    char *sha256;
} Libdevice;

// The file at `path`. A missing, empty, truncated or non-bitcode file is ERROR_INPUT.
Libdevice *libdevice_open(const char *path, GError **error);

// The installed one. A variable that is set but leads to none gets a notice.
Libdevice *libdevice_find(const Observer *observer, GError **error);

// A place where libdevice_find looks.
typedef struct LibdevicePlace {
    char *origin;    // why it looks there: "CUDA_HOME", "system", "cache"
    char *folder;    // NULL for a variable that is not set
    char *path;      // the file that it holds, or NULL
    bool names_cuda; // the user pointed at it, so it is worth a notice if it holds none
} LibdevicePlace;

// Every LibdevicePlace, in the order of the search. The caller frees the array.
GPtrArray *libdevice_places(void);

typedef enum Places { PLACES_ALL, PLACES_OF_ENVIRONMENT } Places;

// Another file of NVIDIA's toolkit, from the first of those places that has one of the glob
// patterns `layouts`, which end with NULL. The caller frees the path, which may be NULL.
char *libdevice_find_beside(const char *const *layouts, Places which);

void libdevice_free(Libdevice *libdevice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Libdevice, libdevice_free)
