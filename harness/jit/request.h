// A request as one value, which travels to a worker and is hashed for the cache.
#pragma once

#include "harness/jit/jit.h"

// These give floating values.
GVariant *request_pack(const JitRequest *request);
GVariant *request_pack_subject(const Subject *subject);

// For workers only: what these unpack is never freed.
JitRequest request_unpack(GVariant *packed);
const Subject *request_unpack_subject(GVariant *packed);
