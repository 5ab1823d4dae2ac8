#include "harness/cli/progress.h"

#include "support/numbers.h"

enum { BAR_WIDTH = 20 };

void progress_advance(Progress *progress, double fraction, double now) {
    fraction = fraction > 0 ? MIN(fraction, 1) : 0;
    if (!progress->running || fraction < progress->done)
        progress->started = now;
    progress->running = true;
    progress->done = fraction;
}

char *progress_text(const Progress *progress, const char *activity, double now) {
    GString *text = g_string_new("[");
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(text, i + 1 <= progress->done * BAR_WIDTH ? '#' : '-');
    g_string_append_printf(text, "] %3d%%", (int)(progress->done * 100));
    if (progress->done > 0 && progress->done < 1) {
        double elapsed = now - progress->started;
        g_autofree char *left = duration_words(elapsed / progress->done - elapsed);
        g_string_append_printf(text, "  about %s left", left);
    }
    g_string_append_printf(text, "  %s", activity);
    return g_string_free(text, false);
}
