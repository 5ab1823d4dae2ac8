// Results in memory.
#include "harness/results/result_files.h"

const ResultFile result_files[FILE_KINDS] = {
    [FILE_RUN] = {"run.csv", offsetof(Results, run), "key,value", "key,value"},
    [FILE_CASES] = {"cases.csv", offsetof(Results, cases), "name,dtype,mode", "name,dtype,mode"},
    [FILE_ACCURACY] = {"accuracy.csv", offsetof(Results, accuracy),
                       "op,dtype,mode,device,coverage,range,inputs,scored,max_ulp,max_finite_ulp,"
                       "worst_x,worst_y,worst_z,got,want,max_steps,misrounded,wrong_nan,wrong_inf,"
                       "wrong_zero_sign,overflowed,flushed,max_abs,max_rel,digest,bound,status",
                       "op,dtype,mode,coverage,inputs,max_ulp,max_finite_ulp,misrounded,wrong_nan,"
                       "wrong_inf,wrong_zero_sign,overflowed,max_abs,digest,status"},
    [FILE_BINADES] = {"binades.csv", offsetof(Results, binades),
                      "op,dtype,mode,low_x,high_x,inputs,misrounded,wrong,max_ulp,worst_x,worst_y,"
                      "worst_z,got,want,digest",
                      "op,dtype,mode,low_x,high_x,max_ulp"},
    [FILE_HISTOGRAM] = {"histogram.csv", offsetof(Results, histogram),
                        "op,dtype,mode,above_ulp,up_to_ulp,count",
                        "op,dtype,mode,above_ulp,up_to_ulp,count"},
    [FILE_FAULTS] = {"faults.csv", offsetof(Results, faults),
                     "op,dtype,mode,kind,low_x,high_x,count,x,y,z,got,want,ulp",
                     "op,dtype,mode,kind,low_x,high_x,count"},
    [FILE_SPEED] = {"speed.csv", offsetof(Results, speed),
                    "op,dtype,mode,device,size,block,width,groups,fetch,tail,load,stride,offset,"
                    "range,median_us,min_us,noise,samples,gb_per_s,gelem_per_s,copy_gb_per_s,"
                    "ps_per_eval,max_diff,verified",
                    "op,dtype,mode,device,size,block,width,noise,gb_per_s,ps_per_eval,verified"},
};

Results *results_new(void) {
    Results *results = g_new(Results, 1);
    for (const ResultFile *file = result_files; file < result_files + FILE_KINDS; file++)
        G_STRUCT_MEMBER(Table *, results, file->member) = table_new(file->columns);
    Row *format = table_add_row(results->run);
    row_set(format, "key", "format");
    row_printf(format, "value", "%d", RESULTS_FORMAT);
    return results;
}

Table *results_table(const Results *results, FileKind kind) {
    return *(Table *const *)((const char *)results + result_files[kind].member);
}

void results_free(Results *results) {
    for (int kind = 0; results && kind < FILE_KINDS; kind++)
        table_free(results_table(results, kind));
    g_free(results);
}

static Row *find_key(const Results *results, const char *key) {
    for (size_t i = 0; i < table_count(results->run); i++)
        if (g_ascii_strcasecmp(row_get(table_row(results->run, i), "key"), key) == 0)
            return table_row(results->run, i);
    return NULL;
}

void results_set_run(Results *results, const char *key, const char *value) {
    Row *row = find_key(results, key);
    if (!row)
        row = table_add_row(results->run);
    row_set(row, "key", key);
    row_set(row, "value", value);
}

const char *results_run(const Results *results, const char *key) {
    const Row *row = find_key(results, key);
    return row ? row_get(row, "value") : "";
}

char *results_case_key(const Row *row) {
    // cases.csv may have a column `op` too, so the first column of the table decides.
    bool by_name = g_str_equal(table_column(row_table(row), 0), "name") || row_is_empty(row, "op");
    const char *mode = row_is(row, "mode", "default") ? NULL : row_get(row, "mode");
    return g_strjoin(" ", row_get(row, by_name ? "name" : "op"), row_get(row, "dtype"), mode, NULL);
}

GHashTable *results_index(const Table *table) {
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < table_count(table); i++) {
        g_autofree char *key = results_case_key(table_row(table, i));
        GPtrArray *rows = g_hash_table_lookup(index, key);
        if (!rows) {
            rows = g_ptr_array_new();
            g_hash_table_insert(index, g_steal_pointer(&key), rows);
        }
        g_ptr_array_add(rows, table_row(table, i));
    }
    return index;
}

bool results_timed_on_gpu(const Row *speed) {
    return g_ascii_strncasecmp(row_get(speed, "device"), "cpu", 3) != 0;
}

char *results_input(const Row *row, const char *prefix) {
    GString *input = g_string_new("");
    for (const char *argument = "xyz"; *argument; argument++) {
        g_autofree char *column = g_strdup_printf("%s%c", prefix, *argument);
        if (!row_is_empty(row, column))
            g_string_append_printf(input, "%s%s", input->len ? "," : "", row_get(row, column));
    }
    return g_string_free(input, false);
}

char *accuracy_inputs(const Row *accuracy) {
    uint64_t count = 0;
    const char *all = row_is(accuracy, "coverage", "exhaustive") ? "all " : "";
    if (!row_count(accuracy, "inputs", &count, NULL) || count == 0)
        return g_strdup("");
    return count >= 65536 && (count & (count - 1)) == 0
               ? g_strdup_printf("%s2^%d", all, __builtin_ctzll(count))
               : g_strdup_printf("%s%" G_GUINT64_FORMAT, all, count);
}

char *fault_words(const Row *accuracy, const Row *fault) {
    if (row_is(fault, "kind", "wrong_nan"))
        return g_strdup(row_is(fault, "got", "nan")    ? "NaN"
                        : row_is(fault, "want", "nan") ? "a number in place of NaN"
                                                       : "NaN on one side only");
    if (row_is(fault, "kind", "wrong_inf"))
        return g_strdup("a missed infinity");
    if (row_is(fault, "kind", "wrong_zero_sign"))
        return g_strdup("a zero of the wrong sign");
    if (row_is(fault, "kind", "overflowed"))
        return g_strdup("overflow");
    return g_strdup_printf("error above %s", accuracy ? row_get(accuracy, "bound") : "the bound");
}

Results *results_select(const Results *results, const Table *cases) {
    Results *selection = results_new();
    for (size_t i = 0; i < table_count(results->run); i++) {
        const Row *row = table_row(results->run, i);
        results_set_run(selection, row_get(row, "key"), row_get(row, "value"));
    }
    g_autoptr(GHashTable) wanted = cases ? results_index(cases) : NULL;
    for (FileKind kind = FILE_CASES; kind < FILE_KINDS; kind++) {
        const Table *table = results_table(results, kind);
        for (size_t i = 0; i < table_count(table); i++) {
            g_autofree char *key = wanted ? results_case_key(table_row(table, i)) : NULL;
            if (!wanted || g_hash_table_contains(wanted, key))
                table_add_copy(results_table(selection, kind), table_row(table, i));
        }
    }
    return selection;
}
