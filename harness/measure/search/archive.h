// The places with the largest errors so far, a few for each neighbourhood, so that one lucky place
// cannot crowd out the others.
#pragma once

#include "harness/measure/search/order.h"

typedef struct Hit {
    Place place;
    double ulp;
} Hit;

typedef struct Archive Archive;

Archive *archive_new(const Format *input, int arity);
void archive_free(Archive *archive);

// Whether archive_add would keep this hit.
bool archive_wants(const Archive *archive, const Hit *hit);
void archive_add(Archive *archive, const Hit *hit);

// Ranks the neighbourhoods by their worst error and forgets all but the first `keep`. Gives how
// many are left.
size_t archive_rank(Archive *archive, size_t keep);

// One of the hits of the neighbourhood that archive_rank put at this rank, chosen by `random`.
const Hit *archive_pick(const Archive *archive, size_t rank, uint64_t random);
