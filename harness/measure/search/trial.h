// Turns an order into a trial: finds its polynomial and lays out its inputs.
#pragma once

#include "harness/measure/search/line.h"

// Fills in the rest of a trial from its order. Thread-safe, and depends on the order alone.
void trial_prepare(SearchTrial *trial, const Case *c, LineFinder *finder, Evaluator *evaluator);
