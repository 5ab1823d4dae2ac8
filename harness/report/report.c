// Chooses the charts, has them drawn, and marks and stores the pictures.
#include "harness/report/report.h"

#include "harness/report/charts.h"
#include "harness/report/page.h"

#include <string.h>

// A large run has the charts of FEW_CASES, or of up to FAILING_CASES that fail a gate.
enum { FEW_CASES = 3, FAILING_CASES = 24 };

#define PAGE_NAME "report.html"

// The mark is within this many bytes of a picture's start.
enum { MARK_WITHIN = 512 };
enum { PNG_HEADER_BYTES = 33 };

static char *mark_of(const char *name) {
    return g_strdup_printf("ulpbench drew %s.", name);
}

static bool is_picture(const char *path, const char *name) {
    if (!g_str_has_suffix(name, ".svg") && !g_str_has_suffix(name, ".png") &&
        !g_str_has_suffix(name, ".html"))
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char start[MARK_WITHIN];
    size_t count = fread(start, 1, sizeof start, file);
    fclose(file);
    g_autofree char *mark = mark_of(name);
    return memmem(start, count, mark, strlen(mark)) != NULL;
}

// The checksum of a PNG chunk.
static uint32_t crc32_of(const char *bytes, size_t count) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        crc ^= (uint8_t)bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

static void mark_png(GString *picture, const char *mark) {
    static const char start[] = "tEXtComment"; // the chunk's type, and a keyword with its zero byte
    g_autoptr(GString) chunk = g_string_append(g_string_new_len(start, sizeof start), mark);
    uint32_t length = GUINT32_TO_BE(chunk->len - 4);
    uint32_t checksum = GUINT32_TO_BE(crc32_of(chunk->str, chunk->len));
    g_string_prepend_len(chunk, (const char *)&length, sizeof length);
    g_string_append_len(chunk, (const char *)&checksum, sizeof checksum);
    g_string_insert_len(picture, PNG_HEADER_BYTES, chunk->str, (gssize)chunk->len);
}

// After the first line, which declares the kind of document.
static void mark_text(GString *picture, const char *mark) {
    g_autofree char *comment = g_strdup_printf("\n<!-- %s -->", mark);
    g_string_insert(picture, (gssize)strcspn(picture->str, "\n"), comment);
}

// What is being drawn, and for where.
typedef struct Drawing {
    const ResultSet *results;
    const Report *report;
    const Draft *draft;
    const Observer *observer;
    bool only_existing; // draw no picture that the folder lacks
    char *blocked;      // the first name that a file of the user's has taken
} Drawing;

static bool is_wanted(const Drawing *drawing, const char *name) {
    g_autofree char *path = g_build_filename(draft_destination(drawing->draft), name, NULL);
    return !drawing->only_existing || is_picture(path, name);
}

// A file of the user's under the same name costs the picture, not the run's results.
static bool store(Drawing *drawing, const char *name, GString *picture, GError **error) {
    if (!is_wanted(drawing, name))
        return true;
    if (draft_is_blocked(drawing->draft, name, is_picture)) {
        drawing->blocked = drawing->blocked ? drawing->blocked : g_strdup(name);
        return true;
    }
    g_autofree char *mark = mark_of(name);
    (g_str_has_suffix(name, ".png") ? mark_png : mark_text)(picture, mark);
    return draft_write(drawing->draft, name, picture->str, picture->len, error);
}

static char *chart_file(const Chart *chart, const char *ending) {
    return g_strconcat(chart->folder, chart->name, ending, NULL);
}

// The failing cases first, and against a baseline the gate's whole order.
static GPtrArray *order_cases(const ResultSet *results, const Comparison *comparison) {
    GPtrArray *order = g_ptr_array_new();
    for (guint i = 0; comparison && i < comparison->cases->len; i++) {
        const CaseChange *change = comparison->cases->pdata[i];
        if (change->after)
            g_ptr_array_add(order, (CaseResult *)change->after);
    }
    gint failing = 0;
    for (guint i = 0; !comparison && i < results->cases->len; i++) {
        CaseResult *result = results->cases->pdata[i];
        if (case_result_measured(result))
            g_ptr_array_insert(order, case_result_fails(result) ? failing++ : -1, result);
    }
    return order;
}

static GPtrArray *choose_charts(const Drawing *drawing, const GPtrArray *order) {
    const Report *report = drawing->report;
    GPtrArray *charts = g_ptr_array_new_with_free_func((GDestroyNotify)chart_free);
    Gallery gallery = {.current = drawing->results, .baseline = report->baseline, .charts = charts};
    chart_add_libraries(&gallery);
    chart_add_overview(&gallery);
    chart_add_cost(&gallery);
    chart_add_candidates(&gallery);
    bool is_large = order->len > SMALL_RUN_CASES;
    size_t worse = report->comparison ? report->comparison->counts[CHANGE_WORSE] : 0;
    size_t count = report->in_full || drawing->only_existing || !is_large
                       ? order->len
                       : CLAMP(worse, FEW_CASES, FAILING_CASES);
    for (guint i = 0; i < count; i++) {
        chart_add_error(&gallery, order->pdata[i]);
        chart_add_signed_error(&gallery, order->pdata[i]);
        chart_add_histogram(&gallery, order->pdata[i]);
        chart_add_bandwidth(&gallery, order->pdata[i]);
        chart_add_heat_map(&gallery, order->pdata[i]);
    }
    for (guint i = charts->len; i-- > 0;) {
        Chart *chart = charts->pdata[i];
        chart->folder = is_large && chart->key ? DRAFT_SUBFOLDER : "";
        g_autofree char *svg = chart_file(chart, ".svg"), *png = chart_file(chart, ".png");
        if (!is_wanted(drawing, svg) && !is_wanted(drawing, png))
            g_ptr_array_remove_index(charts, i);
    }
    return charts;
}

static bool draw(Drawing *drawing, GError **error) {
    const char *folder = draft_destination(drawing->draft);
    g_autoptr(GPtrArray) order = order_cases(drawing->results, drawing->report->comparison);
    g_autoptr(GPtrArray) charts = choose_charts(drawing, order);
    g_autoptr(GError) undrawn = NULL;
    if (!charts_render(charts, draft_folder(drawing->draft), drawing->observer, &undrawn)) {
        if (drawing->report->in_full) {
            g_propagate_error(error, g_steal_pointer(&undrawn));
            return false;
        }
        observer_notice(drawing->observer, "no charts: %s; `bench plot %s` draws them later",
                        undrawn->message, folder);
        g_ptr_array_set_size(charts, 0);
    }
    g_autoptr(GString) page = page_build(drawing->results, order, drawing->report, charts);
    g_autoptr(GError) unstored = NULL;
    bool ok = store(drawing, PAGE_NAME, page, &unstored);
    for (guint i = 0; ok && i < charts->len; i++) {
        const Chart *chart = charts->pdata[i];
        g_autofree char *svg = chart_file(chart, ".svg"), *png = chart_file(chart, ".png");
        ok = store(drawing, svg, chart->svg, &unstored) &&
             store(drawing, png, chart->png, &unstored);
    }
    if (drawing->blocked)
        observer_notice(
            drawing->observer,
            "%s is not drawn in %s, since a file that bench did not write is in the way",
            drawing->blocked, folder);
    g_free(drawing->blocked);
    if (!ok && drawing->report->in_full) {
        g_propagate_error(error, g_steal_pointer(&unstored));
        return false;
    }
    // A disk that has room for the tables alone costs the pictures, not the run's results.
    if (!ok)
        observer_notice(drawing->observer,
                        "the report is not whole: %s; `bench plot %s` draws it later",
                        unstored->message, folder);
    return true;
}

static bool is_ours(const char *path, const char *name) {
    return result_folder_owns(path, name) || is_picture(path, name);
}

char *report_save(const ResultSet *results, const char *folder, SaveMode mode, const Report *report,
                  const Observer *observer, GError **error) {
    g_autofree char *destination = result_folder_destination(folder, results, mode);
    if (!g_str_equal(destination, folder))
        mode = SAVE_SCRATCH;
    g_autoptr(Draft) draft =
        folder_check_writable(destination, error) ? draft_begin(destination, error) : NULL;
    g_autoptr(ResultSet) all = draft ? result_folder_write(results, mode, draft, error) : NULL;
    if (!all)
        return NULL;
    if (draft_is_empty(draft))
        return g_steal_pointer(&destination);
    // A comparison is of the run's own cases, and no verdict on a folder that holds others too.
    Drawing drawing = {.results = all,
                       .report = all->cases->len == results->cases->len ? report : &(Report){0},
                       .draft = draft,
                       .observer = observer,
                       .only_existing = mode == SAVE_UPDATE};
    return (!report || draw(&drawing, error)) && draft_commit(draft, is_ours, error)
               ? g_steal_pointer(&destination)
               : NULL;
}

bool report_write(const ResultSet *results, const Report *report, const char *folder,
                  const Observer *observer, GError **error) {
    g_autoptr(Draft) draft = draft_begin(folder, error);
    Drawing drawing = {.results = results, .report = report, .draft = draft, .observer = observer};
    return draft && draw(&drawing, error) && draft_commit(draft, is_picture, error);
}
