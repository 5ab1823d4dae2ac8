// Limits in words: any text is read or refused, and a limit that is added is allowed everywhere.
#include "reference/score/bounds.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    Bound bound;
    if (!bound_parse(text, &bound, NULL))
        return 0;
    bound_allow(&bound, 4, -1, -1);
    if (!(bound.limit.inside.ulp >= 4 && bound.limit.outside.ulp >= 4))
        abort();
    return 0;
}
