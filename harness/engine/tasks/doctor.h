// What this machine has, where it was found, and what to do about what it lacks.
#pragma once

#include "harness/engine/context.h"

// A line of the account, such as "NVRTC" and its path. An empty topic continues the one before.
typedef void DoctorNote(void *data, const char *topic, const char *text);

// Gives the account, and then takes one function through every stage, from the library to a result
// on the spec's device. The context's task then has both.
bool doctor_examine(Context *context, const Spec *spec, DoctorNote *note, void *data,
                    GError **error);
