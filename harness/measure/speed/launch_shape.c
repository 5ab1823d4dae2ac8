#include "harness/measure/speed/launch_shape.h"

#include "harness/measure/subject/generated.h"

const Layout layout_dense = {.strides = {1, 1, 1, 1}};

static const char *reason_for_scalars(const Elementwise *kernel, const Layout *layout,
                                      uint64_t size) {
    if (kernel->width == 1)
        return NULL;
    if (kernel->strided)
        return "ran as scalars: a strided view cannot be loaded as vectors";
    for (int array = 0; array < ARRAY_COUNT; array++)
        if (kernel->bytes[array] &&
            layout->offsets[layout_place(array)] % elementwise_vector(kernel))
            return "ran as scalars: the offset is not aligned to a vector";
    if (kernel->tail == TAIL_FALLBACK && size % kernel->width)
        return "ran as scalars: the size is no multiple of the width";
    return NULL;
}

static uint64_t divide_up(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

Geometry launch_shape_resolve(const LaunchShape *shape, const Subject *subject,
                              const Layout *layout, uint64_t size) {
    Elementwise kernel = generated_specialization(subject);
    kernel.width = shape->width;
    kernel.fetch = shape->fetch;
    kernel.tail = shape->tail;
    kernel.load = shape->load;
    kernel.scalars_in_memory = layout->scalars_in_memory;
    for (int i = 0; layout->scalars_in_memory && i < MAX_SCALARS; i++)
        kernel.scalar_bytes[i] = format_bytes(subject_scalar(subject, i));
    for (int array = 0; array < ARRAY_COUNT; array++)
        kernel.strided |= kernel.bytes[array] && layout->strides[layout_place(array)] != 1;
    const char *fallback = reason_for_scalars(&kernel, layout, size);
    if (fallback)
        kernel.width = 1;

    uint64_t slots = elementwise_slots(&kernel, size), covering = divide_up(slots, shape->block);
    uint32_t groups = shape->groups ? shape->groups : MIN(covering, INT32_MAX);
    kernel.loops = shape->groups || covering > groups;
    if (kernel.width == 1)
        kernel.tail = TAIL_MASK;
    if (!kernel.loops && kernel.width == elementwise_vector(&kernel))
        kernel.fetch = FETCH_STRIDED;
    return (Geometry){
        .kernel = kernel,
        .groups = groups,
        .block = shape->block,
        .run = divide_up(slots, (uint64_t)groups * shape->block),
        .fallback = fallback,
    };
}
