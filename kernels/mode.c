#include "kernels/mode.h"

#include <stddef.h>
#include <string.h>

typedef struct Switch {
    const char *name;
    size_t offset;
    bool in_fast_math;
} Switch;

static const Switch switches[] = {
    {"fast-math", offsetof(Mode, fast_math), false},
    {"ftz", offsetof(Mode, ftz), true},
    {"fmad", offsetof(Mode, fmad), true},
    {"approx-div", offsetof(Mode, approx_div), true},
    {"approx-sqrt", offsetof(Mode, approx_sqrt), true},
    {"round-each", offsetof(Mode, round_each), false},
};

static bool *member(Mode *mode, const Switch *which) {
    return (bool *)((char *)mode + which->offset);
}

const char *overflow_name(Overflow overflow) {
    static const char *const names[] = {[OVERFLOW_SATURATE] = "saturate", [OVERFLOW_IEEE] = "ieee"};
    return names[overflow];
}

// The names of the switches that are on and not implied by another.
static char *join(Mode mode, const char *first, const char *between, char before_value) {
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (*member(&mode, &switches[i]) && !(mode.fast_math && switches[i].in_fast_math))
            g_string_append_printf(text, "%s%s", text->len ? between : first, switches[i].name);
    if (mode.overflow)
        g_string_append_printf(text, "%soverflow%c%s", text->len ? between : first, before_value,
                               overflow_name(mode.overflow));
    return g_string_free(text, FALSE);
}

char *mode_name(Mode mode) {
    return mode_is_default(mode) ? g_strdup("default") : join(mode, "", "+", '-');
}

char *mode_flags(Mode mode) {
    return join(mode, " --", " --", ' ');
}

bool mode_is_default(Mode mode) {
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (*member(&mode, &switches[i]))
            return false;
    return mode.overflow == OVERFLOW_DEFAULT;
}

static bool turn_on(Mode *mode, const char *name) {
    for (Overflow rule = OVERFLOW_SATURATE; rule <= OVERFLOW_IEEE; rule++)
        if (g_str_has_prefix(name, "overflow-") &&
            g_str_equal(name + strlen("overflow-"), overflow_name(rule))) {
            mode->overflow = rule;
            return true;
        }
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (g_str_equal(switches[i].name, name)) {
            *member(mode, &switches[i]) = true;
            return true;
        }
    return false;
}

bool mode_parse(const char *name, Mode *mode, GError **error) {
    *mode = (Mode){0};
    if (g_str_equal(name, "default"))
        return true;
    g_auto(GStrv) words = g_strsplit(name, "+", -1);
    bool known = words[0] != NULL;
    for (char **word = words; known && *word; word++)
        known = turn_on(mode, *word);
    if (!known)
        return error_set(
            error, ERROR_INPUT,
            "unknown mode '%s': use default, or any of ftz, fmad, approx-div, "
            "approx-sqrt, fast-math, round-each, overflow-saturate and overflow-ieee joined by '+'",
            name);
    if (mode->fast_math)
        mode->ftz = mode->fmad = mode->approx_div = mode->approx_sqrt = true;
    return true;
}
