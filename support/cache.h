// Keeps compiled code on disk between runs, in $ULPBENCH_CACHE or else ~/.cache/ulpbench/code.
// ULPBENCH_CACHE=off keeps nothing.
//
// An answer is filed under a hash of its question, of this build and of the compiler's. Any number
// of threads and processes may share the folder. Nothing here fails: an entry that is missing,
// damaged or cannot be written is compiled again. Past CACHE_BYTES, the least recently used go.
#pragma once

#include <glib.h>

enum { CACHE_BYTES = 256 << 20 };

typedef struct Cache Cache;

// `compiler` is any function of the library that computes the answers.
Cache *cache_new(const void *compiler);
// Takes NULL.
void cache_free(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_free)

// `question` must hold all that decides the answer. The caller frees the key.
char *cache_key(const Cache *cache, GVariant *question);

// The answer, which the caller frees, or NULL.
GVariant *cache_find(Cache *cache, const char *key);
void cache_store(Cache *cache, const char *key, GVariant *answer);

// The same for an answer that is a file. Keys with equal files share one copy, which has another
// name and folder than the original. The caller frees its path.
char *cache_find_file(Cache *cache, const char *key);
void cache_store_file(Cache *cache, const char *key, const char *path);
