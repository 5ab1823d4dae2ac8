#include "harness/results/case_index.h"

static void add_keys(CaseIndex *index, const Table *table, GHashTable *seen) {
    for (size_t i = 0; i < table_count(table); i++) {
        g_autofree char *key = results_case_key(table_row(table, i));
        if (case_measured(index, key) && !g_hash_table_contains(seen, key)) {
            g_hash_table_add(seen, key);
            g_ptr_array_add(index->keys, g_steal_pointer(&key));
        }
    }
}

CaseIndex *case_index_new(const Results *results) {
    CaseIndex *index = g_new(CaseIndex, 1);
    *index = (CaseIndex){.results = results,
                         .keys = g_ptr_array_new_with_free_func(g_free),
                         .no_rows = g_ptr_array_new()};
    for (FileKind kind = FILE_CASES; kind < FILE_KINDS; kind++)
        index->tables[kind] = results_index(results_table(results, kind));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_keys(index, results->cases, seen);
    add_keys(index, results->accuracy, seen);
    add_keys(index, results->speed, seen);
    return index;
}

void case_index_free(CaseIndex *index) {
    if (!index)
        return;
    for (FileKind kind = FILE_CASES; kind < FILE_KINDS; kind++)
        g_hash_table_unref(index->tables[kind]);
    g_ptr_array_unref(index->keys);
    g_ptr_array_unref(index->no_rows);
    g_free(index);
}

const GPtrArray *case_rows(const CaseIndex *index, FileKind kind, const char *key) {
    const GPtrArray *rows = g_hash_table_lookup(index->tables[kind], key);
    return rows ? rows : index->no_rows;
}

const Row *case_row(const CaseIndex *index, FileKind kind, const char *key) {
    const GPtrArray *rows = case_rows(index, kind, key);
    return rows->len ? rows->pdata[0] : NULL;
}

const Row *case_measured(const CaseIndex *index, const char *key) {
    const Row *accuracy = case_row(index, FILE_ACCURACY, key);
    return accuracy ? accuracy : case_row(index, FILE_SPEED, key);
}

const char *case_cell(const CaseIndex *index, FileKind kind, const char *key, const char *column) {
    const Row *row = case_row(index, kind, key);
    return row ? row_get(row, column) : "";
}

void case_copy(Results *into, const CaseIndex *from, const char *key, FileKind first,
               FileKind last) {
    for (FileKind kind = first; kind <= last; kind++) {
        const GPtrArray *rows = case_rows(from, kind, key);
        for (guint i = 0; i < rows->len; i++)
            table_add_copy(results_table(into, kind), rows->pdata[i]);
    }
}

const Row *case_unverified(const CaseIndex *index, const char *key) {
    const GPtrArray *rows = case_rows(index, FILE_SPEED, key);
    for (guint i = 0; i < rows->len; i++)
        if (row_is(rows->pdata[i], "verified", "no"))
            return rows->pdata[i];
    return NULL;
}

bool case_fails(const CaseIndex *index, const char *key) {
    return g_str_equal(case_cell(index, FILE_ACCURACY, key, "status"), "fail") ||
           case_unverified(index, key);
}

const Row *case_fastest(const CaseIndex *index, const char *key) {
    const GPtrArray *rows = case_rows(index, FILE_SPEED, key);
    const Row *fastest = NULL;
    double largest = 0, most = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        double size = row_number_or(row, "size", 0), rate = row_number_or(row, "gb_per_s", 0);
        if (rate > 0 && !row_is(row, "verified", "no") &&
            (size > largest || (size == largest && rate > most))) {
            fastest = row;
            largest = size;
            most = rate;
        }
    }
    return fastest;
}
