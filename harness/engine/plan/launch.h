// The sizes, launch shapes and array layout that a case is timed in.
#pragma once

#include "harness/measure/speed/speed.h"
#include "harness/results/result_set.h"

// Every combination of one value from each of these is timed.
typedef enum Axis {
    AXIS_SIZES,
    AXIS_BLOCKS,
    AXIS_WIDTHS,
    AXIS_GROUPS,
    AXIS_FETCH,
    AXIS_TAIL,
    AXIS_LOAD,
    AXES
} Axis;

enum { VALUE_LIST_CAPACITY = 64 };

// Ascending, without repeats.
typedef struct ValueList {
    size_t count;
    uint64_t values[VALUE_LIST_CAPACITY];
} ValueList;

typedef struct LaunchPlan {
    ValueList axes[AXES];
    Layout layout;
    bool shapes_chosen; // by the user
} LaunchPlan;

// Reads numbers or words with commas or spaces between them.
bool axis_parse(Axis axis, const char *text, ValueList *list, GError **error);

// Fills in the axes that are empty. `ladder` asks for many sizes and shapes, not the usual few.
void launch_plan_complete(LaunchPlan *launch, bool ladder, bool on_gpu, const Format *format);

// Reads the layout's strides and offsets, such as "4" or "x=2 out=1", and checks the whole plan.
bool launch_plan_finish(LaunchPlan *launch, int arity, const char *strides, const char *offsets,
                        GError **error);

// Every combination. The caller frees the array.
LaunchShape *launch_plan_shapes(const LaunchPlan *launch, size_t *count);

// A rough time for it all.
double launch_plan_seconds(const LaunchPlan *launch, bool on_gpu);

// The record borrows from `strings`.
LaunchRecord launch_plan_record(const LaunchPlan *launch, int arity, GStringChunk *strings);
bool launch_plan_from_record(const LaunchRecord *record, int arity, LaunchPlan *launch,
                             GError **error);
