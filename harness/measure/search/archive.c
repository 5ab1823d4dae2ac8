#include "harness/measure/search/archive.h"

enum { HITS_KEPT = 4 };

typedef struct Neighbourhood {
    uint64_t key;
    int count;
    Hit hits[HITS_KEPT]; // the worst first
} Neighbourhood;

struct Archive {
    int arity;
    int top;            // the level of a binade
    GHashTable *by_key; // of Neighbourhood
    GPtrArray *ranked;  // the same, and owns them
    double bar;         // a new neighbourhood must pass this error
};

Archive *archive_new(const Format *input, int arity) {
    Archive *archive = g_new(Archive, 1);
    *archive = (Archive){.arity = arity,
                         .top = format_binade_shift(input),
                         .by_key = g_hash_table_new(g_int64_hash, g_int64_equal),
                         .ranked = g_ptr_array_new_with_free_func(g_free),
                         .bar = -1};
    return archive;
}

void archive_free(Archive *archive) {
    if (!archive)
        return;
    g_hash_table_unref(archive->by_key);
    g_ptr_array_unref(archive->ranked);
    g_free(archive);
}

// A neighbourhood is a quarter of a binade in each of several arguments. With one argument it is a
// sixteenth, or less where the function changes faster, since its errors then do too.
static uint64_t key_of(const Archive *archive, const Hit *hit) {
    int top = archive->top;
    int shift = archive->arity > 1 ? top - 2 : CLAMP(hit->place.levels[0], top - 10, top - 4);
    uint64_t key = (uint64_t)shift << 56;
    for (int i = 0; i < archive->arity; i++)
        key = digest_mix(key ^ (hit->place.sample.arguments[i] >> MAX(shift, 0)));
    return key;
}

bool archive_wants(const Archive *archive, const Hit *hit) {
    uint64_t key = key_of(archive, hit);
    const Neighbourhood *home = g_hash_table_lookup(archive->by_key, &key);
    if (!home)
        return hit->ulp > archive->bar;
    for (int i = 0; i < home->count; i++)
        if (memcmp(home->hits[i].place.sample.arguments, hit->place.sample.arguments,
                   sizeof hit->place.sample.arguments) == 0)
            return false;
    return home->count < HITS_KEPT || hit->ulp > home->hits[HITS_KEPT - 1].ulp;
}

void archive_add(Archive *archive, const Hit *hit) {
    if (!archive_wants(archive, hit))
        return;
    uint64_t key = key_of(archive, hit);
    Neighbourhood *home = g_hash_table_lookup(archive->by_key, &key);
    if (!home) {
        home = g_new0(Neighbourhood, 1);
        home->key = key;
        g_hash_table_add(archive->by_key, home);
        g_ptr_array_add(archive->ranked, home);
    }
    home->count = MIN(home->count + 1, HITS_KEPT);
    int slot = home->count - 1;
    for (; slot > 0 && home->hits[slot - 1].ulp < hit->ulp; slot--)
        home->hits[slot] = home->hits[slot - 1];
    home->hits[slot] = *hit;
}

static int worst_first(const void *a, const void *b) {
    double first = (*(const Neighbourhood *const *)a)->hits[0].ulp;
    double second = (*(const Neighbourhood *const *)b)->hits[0].ulp;
    return (first < second) - (first > second);
}

size_t archive_rank(Archive *archive, size_t keep) {
    g_ptr_array_sort(archive->ranked, worst_first);
    if (archive->ranked->len <= keep)
        return archive->ranked->len;
    archive->bar = archive_pick(archive, keep, 0)->ulp;
    for (size_t rank = keep; rank < archive->ranked->len; rank++)
        g_hash_table_remove(archive->by_key, archive->ranked->pdata[rank]);
    g_ptr_array_set_size(archive->ranked, (int)keep);
    return keep;
}

const Hit *archive_pick(const Archive *archive, size_t rank, uint64_t random) {
    const Neighbourhood *home = archive->ranked->pdata[rank];
    return &home->hits[search_below(random, (uint64_t)home->count)];
}
