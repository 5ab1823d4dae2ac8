// Splits cases into parts of about equal cost, in the same way on every machine.
#pragma once

#include "harness/engine/plan.h"

// Sets parts[i], from 0, for each of `count` costs. The dearest go first, each to the part that has
// least so far.
void shard_assign(const double *costs, size_t count, size_t part_count, size_t *parts);

// Copies the rows of `all` that belong to --shard, or all of them, to `cases`. Each row costs what
// the same row of `weighed` does.
bool shard_select(const Workbench *workbench, const Table *all, const Table *weighed, Table *cases,
                  GError **error);
