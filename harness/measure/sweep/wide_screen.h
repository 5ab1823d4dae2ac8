// The screen for cases with f64 on either side: the wide stand-in and its judge count what they can
// decide on the device, and MPFR settles the rest and audits them. Its functions are as in
// screen.h.
#pragma once

#include "harness/measure/sweep/screen.h"

typedef struct WideScreen WideScreen;

// Whether the case is one for this screen, given enough results to repay compiling it.
bool wide_screen_suits(const Case *c, uint64_t count);

// `count` is how many results there will be between two calls of wide_screen_settle, roughly.
WideScreen *wide_screen_new(const Lab *lab, const Case *c, uint64_t count, GError **error);
void wide_screen_free(WideScreen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WideScreen, wide_screen_free)

// A Wide, two bounds and a mark.
enum { WIDE_SCREEN_ELEMENT_BYTES = 7 * sizeof(double) + sizeof(uint32_t) };

bool wide_screen_batch(WideScreen *screen, const Batch *batch, uint32_t count, Stage stage,
                       Tally *tally, GError **error);
bool wide_screen_settle(WideScreen *screen, Tally *tally, bool *refuted, GError **error);

uint64_t wide_screen_settled(const WideScreen *screen);
char *wide_screen_note(const WideScreen *screen);
