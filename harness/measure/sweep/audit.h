// Checks the stand-in's estimates against MPFR.
#pragma once

#include "harness/measure/case.h"
#include "kernels/abi/interval.h"

// The reference at a sample's arguments, rounded outward; unknown where it cannot be evaluated.
Interval audit_truth(Evaluator *evaluator, const Sample *sample);

// False if the estimate and the truth exclude each other.
bool audit_agrees(Interval estimate, Interval truth);

// Seeded inputs from every binade and the edge values, within a case's ranges, with their truths.
typedef struct Audit {
    size_t count;
    Sample *samples;
    Interval *truths;
} Audit;

Audit *audit_new(const Case *c, int jobs);
void audit_free(Audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)
