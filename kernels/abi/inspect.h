// What the host and the kernels that inspect a whole kernel's arrays agree on. Device code includes
// this header too.
#pragma once

#include <stdint.h>

// Every byte of an output before a launch, and before a second one where a result looks like that.
enum { INSPECT_POISON = 0xff, INSPECT_OTHER_POISON = 0x5a };

// The elements that a kernel looked for. Zero bytes are none.
typedef struct Sightings {
    uint64_t count;
    uint64_t first_complement; // the lowest index among them, with its bits inverted
} Sightings;
