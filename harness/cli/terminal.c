#include "harness/cli/terminal.h"

#include "harness/cli/interrupt.h"
#include "harness/cli/progress.h"

#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

// The bar appears after the first of these, and is redrawn after the second.
static const double patience_seconds = 1, redraw_seconds = 0.1;

struct Terminal {
    bool quiet, csv, animated;
    Printer printer;
    pthread_mutex_t lock; // of all below, and of the streams
    GString *deferred;    // notices that wait
    GHashTable *noticed;  // each notice is shown once
    Progress progress;
    double next_draw;
    bool bar_shown;
};

static double seconds_now(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static bool takes_escapes(int descriptor) {
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

// Keeps the two streams in order where they go to one place. main reports a failed write.
static void write_to(FILE *stream, const char *text) {
    if (stream == stderr && *text)
        (void)fflush(stdout);
    (void)fputs(text, stream);
}

static void erase_bar(Terminal *terminal) {
    if (terminal->bar_shown)
        write_to(stderr, "\r\033[K");
    terminal->bar_shown = false;
}

// Takes the lock, and makes way for output.
static void begin_output(Terminal *terminal) {
    pthread_mutex_lock(&terminal->lock);
    erase_bar(terminal);
    write_to(stderr, terminal->deferred->str);
    g_string_truncate(terminal->deferred, 0);
}

static void print_lines(void *context, const char *lines, bool is_failure) {
    Terminal *terminal = context;
    bool shows_text = !terminal->quiet && !terminal->csv;
    if (!shows_text && !is_failure)
        return;
    begin_output(terminal);
    write_to(shows_text ? stdout : stderr, lines);
    pthread_mutex_unlock(&terminal->lock);
}

Terminal *terminal_new(bool quiet, bool csv) {
    const char *no_colour = g_getenv("NO_COLOR");
    Terminal *terminal = g_new(Terminal, 1);
    *terminal = (Terminal){
        .quiet = quiet,
        .csv = csv,
        .printer = {print_lines, terminal,
                    takes_escapes(STDOUT_FILENO) && !(no_colour && *no_colour)},
        .animated = takes_escapes(STDERR_FILENO) && !quiet,
        .deferred = g_string_new(""),
        .noticed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .next_draw = seconds_now() + patience_seconds,
    };
    pthread_mutex_init(&terminal->lock, NULL);
    interrupt_catch();
    return terminal;
}

const Printer *terminal_printer(Terminal *terminal) {
    return &terminal->printer;
}

void terminal_flush(Terminal *terminal) {
    begin_output(terminal);
    pthread_mutex_unlock(&terminal->lock);
}

void terminal_free(Terminal *terminal) {
    if (!terminal)
        return;
    erase_bar(terminal);
    pthread_mutex_destroy(&terminal->lock);
    g_string_free(terminal->deferred, true);
    g_hash_table_unref(terminal->noticed);
    g_free(terminal);
}

static void draw_bar(Terminal *terminal, const char *activity, double now) {
    struct winsize size = {0};
    long width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    g_autofree char *text = progress_text(&terminal->progress, activity, now);
    g_autofree char *shown = harmless_text(text, "");
    g_autofree char *cut = g_utf8_substring(shown, 0, MIN(width - 1, g_utf8_strlen(shown, -1)));
    (void)fprintf(stderr, "\r%s\033[K", cut);
    terminal->bar_shown = true;
}

static void on_progress(void *context, const char *activity, double fraction) {
    Terminal *terminal = context;
    pthread_mutex_lock(&terminal->lock);
    double now = seconds_now();
    progress_advance(&terminal->progress, fraction, now);
    if (now >= terminal->next_draw) {
        terminal->next_draw = now + redraw_seconds;
        // Whoever waits, or reads a log, should see what was printed so far.
        if (terminal->deferred->len)
            erase_bar(terminal);
        write_to(stderr, terminal->deferred->str);
        g_string_truncate(terminal->deferred, 0);
        (void)fflush(stdout);
        if (terminal->animated)
            draw_bar(terminal, activity, now);
    }
    pthread_mutex_unlock(&terminal->lock);
}

static void on_notice(void *context, const char *line) {
    Terminal *terminal = context;
    g_autofree char *shown = harmless_text(line, "\n");
    pthread_mutex_lock(&terminal->lock);
    if (!terminal->quiet && g_hash_table_add(terminal->noticed, g_strdup(line)))
        g_string_append_printf(terminal->deferred, "note: %s\n", shown);
    pthread_mutex_unlock(&terminal->lock);
}

static bool is_interrupted(void *context G_GNUC_UNUSED) {
    return interrupt_signal() != 0;
}

Observer terminal_observer(Terminal *terminal) {
    return (Observer){.progress = on_progress,
                      .notice = on_notice,
                      .interrupted = is_interrupted,
                      .context = terminal};
}

void terminal_print_error(const char *message) {
    g_autofree char *shown = harmless_text(message, "\n");
    g_autofree char *line = g_strdup_printf("bench: %s\n", shown);
    write_to(stderr, line);
}

void terminal_error(Terminal *terminal, const char *message) {
    begin_output(terminal);
    terminal_print_error(message);
    pthread_mutex_unlock(&terminal->lock);
}

bool terminal_csv(Terminal *terminal, const Table *table, GError **error) {
    if (!terminal->csv)
        return true;
    begin_output(terminal);
    bool written = table_write(table, stdout, error);
    pthread_mutex_unlock(&terminal->lock);
    if (!written)
        g_prefix_error(error, "standard output: ");
    return written;
}
