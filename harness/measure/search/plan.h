// Decides where a search looks: every binade first, then ever fewer of the neighbourhoods with the
// worst errors, while a share keeps trying new places. It never reads a clock.
#pragma once

#include "harness/measure/search/archive.h"

typedef struct Planner Planner;

// The size of a round.
typedef struct Pace {
    size_t trials;
    uint64_t inputs;        // in a trial
    uint64_t survey_inputs; // in one that is a first visit
} Pace;

Planner *planner_new(const Case *c);
void planner_free(Planner *planner);

// Writes the orders of pace->trials trials. `progress` is the share of the budget already spent.
void planner_order(Planner *planner, const Pace *pace, double progress, SearchTrial *trials);

// Tells it of a trial that will be run.
void planner_note_trial(Planner *planner, const SearchTrial *trial);

// Tells it a trial's worst input, and the trial's root mean square error, or 0. A hit that is not
// `confirmed` has only the device's score.
void planner_note_hit(Planner *planner, const Order *order, const Hit *hit, double spread,
                      bool confirmed);

// Whether such a hit would change its plans, and so should be confirmed.
bool planner_wants(const Planner *planner, const Hit *hit, double spread);

// Whether first visits are still to be made.
bool planner_is_surveying(const Planner *planner);

// How many binades the arguments have within their ranges, and how many of them were visited.
size_t planner_binades(const Planner *planner);
size_t planner_binades_visited(const Planner *planner);
