// Times a case over sizes and launch shapes, beside a copy of the same bytes, and verifies every
// output that it times. docs/speed.md has the method.
#pragma once

#include "harness/measure/speed/timing.h"
#include "harness/measure/speed/workload.h"
#include "harness/measure/subject/user_kernel.h"

typedef struct SpeedPlan {
    const uint64_t *sizes;
    size_t size_count;
    const LaunchShape *shapes; // a user's own kernel has its own
    size_t shape_count;
    Layout layout;
    TimingBudget budget; // for each size
} SpeedPlan;

typedef enum ShapePlace { PLACE_SLOWER, PLACE_TIED, PLACE_BEST } ShapePlace;

typedef struct SpeedRow {
    uint64_t size;
    LaunchShape shape;     // of a user's own kernel, only the block; its width is 0
    uint32_t kernel_width; // the width that ran
    const char *fallback;  // why that is not the shape's, or NULL
    Mismatches mismatches;
    Timing timing;
    double gb_per_s, copy_gb_per_s;
    bool memory_bound; // it is at the copy's speed
    bool throttled;
    ShapePlace place; // among the verified rows of its size
} SpeedRow;

typedef struct Speed {
    GArray *rows;       // of SpeedRow, at least one
    double ps_per_eval; // 0 where it cannot be measured
    double ps_noise;
} Speed;

void speed_free(Speed *speed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Speed, speed_free)

// Sizes that do not fit in memory and shapes that the device cannot launch are left out, with a
// notice. If that leaves nothing, it is an error.
Speed *speed_measure(const Lab *lab, const Case *c, Runner *runner, const SpeedPlan *plan,
                     GError **error);

static inline bool speed_row_verified(const SpeedRow *row) {
    return row->mismatches.wrong == 0 && row->mismatches.strays == 0;
}

// The budget for each size that suits a GPU, or the CPU device.
TimingBudget speed_budget(bool on_gpu);
