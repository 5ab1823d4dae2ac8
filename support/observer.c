#include "support/observer.h"

bool observer_interrupted(const Observer *observer) {
    return observer->interrupted && observer->interrupted(observer->context);
}

bool observer_check(const Observer *observer, GError **error) {
    return !observer_interrupted(observer) || error_set(error, ERROR_INTERRUPTED, "interrupted");
}

bool observer_progress(const Observer *observer, const char *activity, double fraction,
                       GError **error) {
    if (!observer_check(observer, error))
        return false;
    if (observer->progress)
        observer->progress(observer->context, activity, fraction);
    return true;
}

void observer_notice(const Observer *observer, const char *format, ...) {
    if (!observer->notice)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    observer->notice(observer->context, line);
}
