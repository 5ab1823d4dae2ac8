// The text of a progress bar with an estimate. Time is passed in, and nothing is printed.
#pragma once

#include <stdbool.h>

// Starts as zeros.
typedef struct Progress {
    double done;    // the fraction of the task
    double started; // in seconds
    bool running;
} Progress;

// A fraction that falls starts a new task.
void progress_advance(Progress *progress, double fraction, double now);

// "[#####---------------]  25%  about 30 s left  asin f32: screening". The caller frees it.
char *progress_text(const Progress *progress, const char *activity, double now);
