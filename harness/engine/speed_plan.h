// The launch flags, by way of their columns in cases.csv, as a plan of what to time.
//
//   sizes, blocks, widths, groups, fetch, tail, load
//                       lists, separated by spaces; every combination is timed
//   stride, offset      one number for all arrays, or x=N y=N out=N
//   in_place, scalar_in_memory
//                       yes or no
#pragma once

#include "harness/engine/speed_job.h"
#include "harness/measure/speed/speed.h"

enum { SPEED_MAX_LIST = 64, SPEED_MAX_SHAPES = 4096 };

// The words of the fetch, tail and load columns, by value. Each ends with NULL.
extern const char *const fetch_names[], *const tail_names[], *const load_names[];

// A plan together with what it points to.
typedef struct PlannedSpeed {
    SpeedPlan plan;
    uint64_t sizes[SPEED_MAX_LIST]; // ascending
    LaunchShape shapes[SPEED_MAX_SHAPES];
} PlannedSpeed;

// The plan that a row of cases.csv describes. The caller frees it with g_free.
PlannedSpeed *planned_speed_new(const Row *row, bool on_gpu, GError **error);

// Whether any flag chose launch shapes.
bool speed_shapes_were_chosen(const Options *options);
