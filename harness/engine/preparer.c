#include "harness/engine/preparer.h"

#include "support/parallel.h"

// Each case that waits holds modules on the device and the audit's values on the host.
enum { MOST_AHEAD = 32 };

enum { POLL_MICROSECONDS = 100000 };

struct Preparer {
    const Lab *lab;
    Prepared *cases;
    size_t count, ahead;
    bool screen;
    pthread_t threads[MOST_AHEAD];
    size_t thread_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool *ready;
    size_t begun, ended; // how many cases the threads have
    size_t allowed;      // how many they may begin for now
    size_t handed;       // how many were handed over
    bool stopping;
};

static bool prepare_scoring(const Lab *lab, Prepared *prepared, bool screen, GError **error) {
    const Case *c = &prepared->planned->c;
    if (prepared->planned->measure == MEASURE_SEARCH)
        prepared->search = search_new(lab, c, prepared->runner, error);
    else
        prepared->sweep = sweep_new(lab, c, prepared->runner, screen, error);
    return prepared->search || prepared->sweep;
}

static void prepare(const Preparer *preparer, Prepared *prepared) {
    prepared->runner = runner_new(preparer->lab, &prepared->planned->c, &prepared->error);
    if (prepared->runner && measure_scores(prepared->planned->measure))
        prepare_scoring(preparer->lab, prepared, preparer->screen, &prepared->error);
}

bool prepared_learn(const Lab *lab, Prepared *prepared, bool screen, const Tally *found,
                    bool *changed, GError **error) {
    Case *c = &prepared->planned->c;
    *changed = false;
    if (c->subject.kind == SUBJECT_FORMULA || !conversion_rules_are_open(&prepared->rules, c))
        return true;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    if (found)
        conversion_rules_suspects(found, samples);
    else if (!conversion_rules_probe(c, prepared->runner, samples, error))
        return false;
    *changed = conversion_rules_learn(&prepared->rules, c, prepared->planned->truth, samples);
    if (!*changed)
        return true;
    g_clear_pointer(&prepared->search, search_free);
    g_clear_pointer(&prepared->sweep, sweep_free);
    return prepare_scoring(lab, prepared, screen, error);
}

static void discard(Prepared *prepared) {
    g_clear_pointer(&prepared->search, search_free);
    g_clear_pointer(&prepared->sweep, sweep_free);
    g_clear_pointer(&prepared->runner, runner_free);
    g_clear_error(&prepared->error);
}

// Asks the observer now and then, since some hear of a wish to stop only on the thread that waits.
static void wait_for_change(Preparer *preparer) {
    gint64 microseconds = g_get_real_time() + POLL_MICROSECONDS;
    struct timespec deadline = {microseconds / G_USEC_PER_SEC,
                                microseconds % G_USEC_PER_SEC * 1000};
    if (pthread_cond_timedwait(&preparer->changed, &preparer->lock, &deadline) == 0)
        return;
    pthread_mutex_unlock(&preparer->lock);
    observer_interrupted(&preparer->lab->observer);
    pthread_mutex_lock(&preparer->lock);
}

// With the lock held: prepares the next case, or else waits for a change.
static void work_or_wait(Preparer *preparer, bool may_work) {
    if (!may_work || preparer->begun >= preparer->allowed) {
        wait_for_change(preparer);
        return;
    }
    size_t index = preparer->begun++;
    pthread_mutex_unlock(&preparer->lock);
    prepare(preparer, &preparer->cases[index]);
    pthread_mutex_lock(&preparer->lock);
    preparer->ready[index] = true;
    preparer->ended++;
    pthread_cond_broadcast(&preparer->changed);
}

static void *work(void *context) {
    Preparer *preparer = context;
    pthread_mutex_lock(&preparer->lock);
    while (!preparer->stopping)
        work_or_wait(preparer, true);
    pthread_mutex_unlock(&preparer->lock);
    return NULL;
}

Preparer *preparer_start(const Lab *lab, Prepared *cases, size_t count, bool screen) {
    Preparer *preparer = g_new(Preparer, 1);
    *preparer = (Preparer){.lab = lab,
                           .cases = cases,
                           .count = count,
                           .ahead = MIN(2 * (size_t)lab->jobs, MOST_AHEAD),
                           .screen = screen,
                           .ready = g_new0(bool, count)};
    pthread_mutex_init(&preparer->lock, NULL);
    pthread_cond_init(&preparer->changed, NULL);
    // A thread that cannot start costs only time: preparer_next does what no thread has begun.
    size_t wanted = lab->jobs > 1 ? MIN(MIN((size_t)lab->jobs, MOST_AHEAD), count - 1) : 0;
    while (preparer->thread_count < wanted &&
           parallel_start_thread(&preparer->threads[preparer->thread_count], work, preparer))
        preparer->thread_count++;
    return preparer;
}

Prepared *preparer_next(Preparer *preparer) {
    size_t index = preparer->handed++;
    if (index > 0)
        discard(&preparer->cases[index - 1]);
    pthread_mutex_lock(&preparer->lock);
    preparer->allowed = MIN(index + 1 + preparer->ahead, preparer->count);
    pthread_cond_broadcast(&preparer->changed);
    while (!preparer->ready[index])
        work_or_wait(preparer, preparer->begun == index);
    pthread_mutex_unlock(&preparer->lock);
    return &preparer->cases[index];
}

void preparer_rest(Preparer *preparer) {
    pthread_mutex_lock(&preparer->lock);
    preparer->allowed = preparer->begun;
    while (preparer->ended < preparer->begun)
        work_or_wait(preparer, false);
    pthread_mutex_unlock(&preparer->lock);
}

void preparer_stop(Preparer *preparer) {
    pthread_mutex_lock(&preparer->lock);
    preparer->stopping = true;
    pthread_cond_broadcast(&preparer->changed);
    pthread_mutex_unlock(&preparer->lock);
    for (size_t i = 0; i < preparer->thread_count; i++)
        pthread_join(preparer->threads[i], NULL);
    for (size_t i = 0; i < preparer->count; i++)
        discard(&preparer->cases[i]);
    pthread_cond_destroy(&preparer->changed);
    pthread_mutex_destroy(&preparer->lock);
    g_free(preparer->ready);
    g_free(preparer);
}
