#include "support/error.h"

GQuark error_domain(void) {
    return g_quark_from_static_string("ulpbench");
}

void error_format(GError **error, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(error_domain(), (int)kind, format, arguments));
    va_end(arguments);
}
