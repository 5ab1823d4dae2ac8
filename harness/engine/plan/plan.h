// From a spec to the cases that it asks for. Planning supplies every default and makes every check,
// so that nothing is refused once work has begun.
#pragma once

#include "harness/engine/context.h"
#include "harness/engine/plan/planned_case.h"

// What the cases are for.
typedef enum Purpose {
    PURPOSE_ACCURACY,
    PURPOSE_SPEED,
    PURPOSE_BOTH,
    PURPOSE_SEARCH,
    PURPOSE_OUTPUTS, // they run, and no published bound is assumed
    PURPOSE_DIFF,    // the same, beside another function
    PURPOSE_CODE,    // they are only compiled, so an implementation needs no reference
    PURPOSE_INPUTS,  // another system is to run them
    PURPOSE_CHECK,   // another system has run them
} Purpose;

typedef struct Plan {
    GPtrArray *cases;     // of PlannedCase, whose keys differ
    GPtrArray *libraries; // of MathLibrary; NULL until the spec's are needed
    bool screen;          // false: MPFR scores every input
} Plan;

// With no cases yet.
Plan *plan_new(const Spec *spec);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

static inline PlannedCase *plan_case(const Plan *plan, size_t index) {
    return plan->cases->pdata[index];
}

// A case for each function and dtype, within the spec's shard, which may hold none. The cases
// borrow the library of the context's present task.
Plan *plan_from_spec(const Context *context, const Spec *spec, Purpose purpose, GError **error);

// The same, for a task that takes exactly one.
PlannedCase *plan_single_case(const Context *context, const Spec *spec, Purpose purpose,
                              GError **error);

// The cases that earlier results record, with the context's libdevice and the spec's libraries
// under test.
Plan *plan_from_results(const Context *context, const Spec *spec, const ResultSet *earlier,
                        GError **error);

// Refuses a library of the spec that took over none of those cases, and so would go untested. It is
// for the plan of a whole baseline, since a shard may well hold no case of a library.
bool plan_check_successors(const Plan *plan, GError **error);

// One such case, for a plan that it is not yet added to.
PlannedCase *plan_repeat_case(const Context *context, const Spec *spec, Plan *plan,
                              const CaseResult *earlier, GError **error);

// Drops the cases that are not of this shard. The shards are about equal in cost, and the same
// cases are split the same way on every machine.
void plan_keep_shard(Plan *plan, Shard shard);

// Gives each of `count` costs to one of `part_count` parts, dearest first, to the lightest part.
void shard_assign(const double *costs, size_t count, size_t part_count, size_t *parts);
