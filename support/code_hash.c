#include "support/code_hash.h"

#include <glib.h>

static const char partial_prefix[] = "partial:";

char *code_hash(const char *code) {
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, code, -1);
    return g_strconcat(g_str_has_suffix(code, PARTIAL_CODE) ? partial_prefix : "", sum, NULL);
}

bool code_hash_is_whole(const char *hash) {
    return *hash && !g_str_has_prefix(hash, partial_prefix);
}
