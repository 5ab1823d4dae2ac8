// What the files that implement include/ulpbench.h share.
#pragma once

#include "harness/engine/context.h"
#include "harness/gate/gate.h"
#include "include/ulpbench.h"

#include <fenv.h>
#include <locale.h>
#include <mpfr.h>

// The state of the caller's thread that our work depends on. A program that flushes subnormals or
// writes decimal commas would otherwise change our figures; threads that we start inherit the
// floating-point mode.
typedef struct CallerState {
    fenv_t floating_point;
    locale_t locale, plain_locale;
    mpfr_exp_t emin, emax;
} CallerState;

// Saves that state and sets the defaults. A variable declared with g_auto puts it back by itself.
CallerState caller_leave(void);
void caller_return(CallerState *caller_state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallerState, caller_return)

// Takes the failure over, which may be NULL, and gives its status.
ulp_status library_report(GError *failure, ulp_error *error);

// Refuses NULL for a parameter that must be given.
bool library_require(const void *given, const char *what, GError **error);

typedef struct OwnFunction {
    char *name;
    ulp_memory memory;
    ulp_function *compute;
    void *user;
} OwnFunction;

struct ulp_spec {
    Spec *keys;
    GArray *functions; // of OwnFunction
};

// Takes the results over. NULL for NULL.
ulp_result *library_result(ResultSet *set);
