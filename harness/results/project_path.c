#include "harness/results/project_path.h"

#include "harness/results/result_folder.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// A file's path with no links among its folders, so that it has one name. The file itself may be a
// link. NULL if it does not exist.
static char *real_file(const char *path) {
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *folder = realpath(parent, NULL);
    return folder && g_file_test(path, G_FILE_TEST_EXISTS) ? g_build_filename(folder, name, NULL)
                                                           : NULL;
}

// The nearest folder that holds `name`, from `start` upwards, or NULL.
static char *find_upwards(const char *start, const char *name) {
    g_autofree char *folder = realpath(start, NULL);
    while (folder) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
        g_autofree char *child = g_steal_pointer(&folder);
        folder = g_str_equal(child, "/") ? NULL : g_path_get_dirname(child);
    }
    return NULL;
}

// The path from `top` to a file inside it, or NULL.
static char *path_within(const char *top, const char *path) {
    g_autofree char *file = real_file(path);
    return top && file && g_str_has_prefix(file, top) && file[strlen(top)] == '/'
               ? g_strdup(file + strlen(top) + 1)
               : NULL;
}

char *project_path_store(const char *path, const char *folder) {
    g_autofree char *checkout = find_upwards(folder, ".git"), *here = realpath(".", NULL);
    char *stored = path_within(checkout, path);
    stored = stored ? stored : path_within(here, path);
    return stored ? stored : g_strdup(path);
}

static bool is_under(const char *top, const char *folder) {
    return top && g_str_has_prefix(folder, top) && strchr("/", folder[strlen(top)]);
}

// Whether `top` is another copy of the checkout: it has a result folder of its own in that place.
static bool is_twin(const char *top, const char *checkout, const char *folder) {
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *within = real ? path_within(checkout, real) : NULL;
    g_autofree char *twin = top && within ? g_build_filename(top, within, NULL) : NULL;
    return twin && !is_under(checkout, top) && result_folder_exists(twin);
}

char *project_path_find(const char *stored, const char *folder) {
    if (g_path_is_absolute(stored))
        return g_strdup(stored);
    g_autofree char *found = find_upwards(folder, stored), *here = realpath(".", NULL);
    g_autofree char *checkout = find_upwards(folder, ".git");
    const char *top = is_twin(found ? found : here, checkout, folder) ? checkout : found;
    if (!top)
        return g_strdup(stored);
    g_autofree char *path = g_build_filename(top, stored, NULL);
    char *shorter = path_within(here, path);
    return shorter ? shorter : g_steal_pointer(&path);
}

char *project_path_beside(const char *file, const char *folder) {
    g_autofree char *parent = g_path_get_dirname(file), *here = realpath(".", NULL);
    g_autofree char *from = realpath(parent, NULL), *to = realpath(folder, NULL);
    g_autofree char *checkout = find_upwards(parent, ".git");
    if (!from || !to ||
        (g_path_is_absolute(folder) && !is_under(checkout, to) && !is_under(here, to)))
        return g_strdup(folder);
    g_auto(GStrv) ups = g_strsplit(from, "/", 0), downs = g_strsplit(to, "/", 0);
    size_t shared = 0;
    while (ups[shared] && downs[shared] && g_str_equal(ups[shared], downs[shared]))
        shared++;
    GString *path = g_string_new("");
    for (char **up = ups + shared; *up && **up; up++)
        g_string_append(path, "../");
    for (char **down = downs + shared; *down; down++)
        g_string_append_printf(path, "%s/", *down);
    return g_string_free(
        path->len ? g_string_truncate(path, path->len - 1) : g_string_assign(path, "."), FALSE);
}
