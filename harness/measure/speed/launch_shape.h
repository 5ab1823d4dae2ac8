// A launch shape as the user asks for it, and the kernel and grid that it comes to for a size.
#pragma once

#include "kernels/abi/elementwise.h"
#include "kernels/subject.h"

// A layout describes x, y, z and the output. Further arguments lie as z does, and all outputs
// alike.
enum { LAYOUT_OUTPUT = MAX_OPERANDS, LAYOUT_ARRAYS };

// Where the elements of each array are: element i is at offset + i * stride.
typedef struct Layout {
    uint64_t strides[LAYOUT_ARRAYS], offsets[LAYOUT_ARRAYS];
    bool in_place; // the first output replaces the last argument, and has its stride and offset
    bool scalars_in_memory;
} Layout;

extern const Layout layout_dense;

// Which of a layout's strides and offsets applies to one of the SubjectArrays.
static inline int layout_place(int array) {
    return array >= ARRAY_OUTPUTS  ? LAYOUT_OUTPUT
           : array < LAYOUT_OUTPUT ? array
                                   : LAYOUT_OUTPUT - 1;
}

typedef struct LaunchShape {
    uint32_t block;
    uint32_t width;  // a power of two, up to ELEMENTWISE_MAX_WIDTH
    uint32_t groups; // 0: as many as cover the array
    Fetch fetch;
    Tail tail;
    Load load;
} LaunchShape;

typedef struct Geometry {
    Elementwise kernel; // shapes that need the same code get the same bytes
    uint32_t groups, block;
    uint64_t run;
    const char *fallback; // why the kernel's width is 1 and not the shape's, or NULL
} Geometry;

// Only the subject's arity and formats matter.
Geometry launch_shape_resolve(const LaunchShape *shape, const Subject *subject,
                              const Layout *layout, uint64_t size);
