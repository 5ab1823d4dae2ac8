// How long work reports to whoever started it, without printing. Any member may be NULL, and any
// may be called from any thread.
#pragma once

#include "support/error.h"

typedef struct Observer {
    void (*progress)(void *context, const char *activity, double fraction);
    void (*notice)(void *context, const char *line);
    bool (*interrupted)(void *context);
    void *context;
} Observer;

// Reports progress. False, with ERROR_INTERRUPTED, when the work should stop.
bool observer_progress(const Observer *observer, const char *activity, double fraction,
                       GError **error);

// The same without a report.
bool observer_check(const Observer *observer, GError **error);
bool observer_interrupted(const Observer *observer);

// Something the user should know that is not an error.
void observer_notice(const Observer *observer, const char *format, ...) G_GNUC_PRINTF(2, 3);
