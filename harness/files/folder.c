#include "harness/files/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_NAME ".ulpbench-draft"
#define COMPLETE_NAME ".ulpbench-complete"

struct Draft {
    char *folder, *draft, *complete;
    int lock;
    GPtrArray *kept; // of names
};

// A path that cannot be used is the user's to mend; a full or failing disk is the environment's.
static bool refuse(const char *path, int number, GError **error) {
    bool is_disk = number == ENOSPC || number == EDQUOT || number == EIO || number == EFBIG;
    return error_set(error, is_disk ? ERROR_ENVIRONMENT : ERROR_INPUT, "cannot write to %s: %s",
                     path, g_strerror(number));
}

bool folder_refuse_foreign(const char *path, GError **error) {
    return error_set(error, ERROR_INPUT,
                     "%s is in the way, and bench did not write it; move it or use another folder",
                     path);
}

bool folder_check_writable(const char *folder, GError **error) {
    if (!*folder)
        return error_set(error, ERROR_INPUT, "the name of the output folder is empty");
    g_autofree char *nearest = g_strdup(folder);
    struct stat status;
    while (lstat(nearest, &status) != 0) {
        if (errno != ENOENT || g_str_equal(nearest, "."))
            return refuse(folder, errno, error);
        char *parent = g_path_get_dirname(nearest);
        g_free(nearest);
        nearest = parent;
    }
    // Permissions do not tell: root passes them even where nothing can be made.
    g_autofree char *probe = g_build_filename(nearest, ".ulpbench-XXXXXX", NULL);
    if (!g_mkdtemp(probe))
        return refuse(folder, errno, error);
    g_rmdir(probe);
    return true;
}

static char *subfolder_of(const char *folder) {
    g_autofree char *name = g_path_get_dirname(DRAFT_SUBFOLDER);
    return g_build_filename(folder, name, NULL);
}

static bool is_real_folder(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void add_names(GPtrArray *names, const char *folder, const char *prefix) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *subfolder = subfolder_of(folder);
        if (*prefix || !g_str_equal(path, subfolder) || !is_real_folder(path))
            g_ptr_array_add(names, g_strconcat(prefix, name, NULL));
    }
}

// Those in the subfolder too. Empty for a folder that is not there.
static GPtrArray *list_names(const char *folder) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *subfolder = subfolder_of(folder);
    add_names(names, folder, "");
    if (is_real_folder(subfolder))
        add_names(names, subfolder, DRAFT_SUBFOLDER);
    return names;
}

static void make_subfolder_for(const char *folder, const char *name) {
    g_autofree char *subfolder = subfolder_of(folder);
    if (g_str_has_prefix(name, DRAFT_SUBFOLDER))
        g_mkdir(subfolder, 0777);
}

// Only if it is empty.
static void remove_subfolder(const char *folder) {
    g_autofree char *subfolder = subfolder_of(folder);
    g_rmdir(subfolder);
}

static void discard(const Draft *draft) {
    if (g_file_test(draft->draft, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GPtrArray) names = list_names(draft->draft);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(draft->draft, names->pdata[i], NULL);
        g_unlink(path);
    }
    remove_subfolder(draft->draft);
    g_rmdir(draft->draft);
}

static bool move_into_place(const Draft *draft, GError **error) {
    if (g_file_test(draft->complete, G_FILE_TEST_IS_SYMLINK))
        return folder_refuse_foreign(draft->complete, error);
    g_autoptr(GPtrArray) names = list_names(draft->complete);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(draft->complete, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(draft->folder, names->pdata[i], NULL);
        make_subfolder_for(draft->folder, names->pdata[i]);
        if (g_rename(from, to) != 0)
            return refuse(to, errno, error);
    }
    remove_subfolder(draft->complete);
    g_rmdir(draft->complete);
    return true;
}

static bool prepare(Draft *draft, GError **error) {
    if (g_mkdir_with_parents(draft->folder, 0777) != 0)
        return refuse(draft->folder, errno, error);
    draft->lock = open(draft->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (draft->lock < 0)
        return refuse(draft->folder, errno, error);
    // Some network file systems have no locks; one writer at a time is still safe there.
    flock(draft->lock, LOCK_EX);
    discard(draft);
    return move_into_place(draft, error) &&
           (g_mkdir(draft->draft, 0777) == 0 || refuse(draft->folder, errno, error));
}

Draft *draft_begin(const char *folder, GError **error) {
    g_autoptr(Draft) draft = g_new(Draft, 1);
    *draft = (Draft){.folder = g_strdup(folder),
                     .draft = g_build_filename(folder, DRAFT_NAME, NULL),
                     .complete = g_build_filename(folder, COMPLETE_NAME, NULL),
                     .lock = -1,
                     .kept = g_ptr_array_new_with_free_func(g_free)};
    return prepare(draft, error) ? g_steal_pointer(&draft) : NULL;
}

void draft_free(Draft *draft) {
    if (!draft)
        return;
    if (draft->lock >= 0) {
        discard(draft);
        close(draft->lock);
    }
    g_ptr_array_unref(draft->kept);
    g_free(draft->folder);
    g_free(draft->draft);
    g_free(draft->complete);
    g_free(draft);
}

const char *draft_folder(const Draft *draft) {
    return draft->draft;
}

const char *draft_destination(const Draft *draft) {
    return draft->folder;
}

// 0, or the number of the error.
static int write_bytes(const char *path, const char *mode, const char *bytes, size_t count) {
    FILE *file = fopen(path, mode);
    if (!file)
        return errno;
    int number = fwrite(bytes, 1, count, file) == count ? 0 : errno;
    return fclose(file) == 0 ? number : errno;
}

bool draft_write(const Draft *draft, const char *name, const char *bytes, size_t count,
                 GError **error) {
    g_autofree char *path = g_build_filename(draft->draft, name, NULL);
    make_subfolder_for(draft->draft, name);
    int number = write_bytes(path, "we", bytes, count);
    if (number != 0)
        g_unlink(path);
    return number == 0 || refuse(draft->folder, number, error);
}

bool draft_is_empty(const Draft *draft) {
    g_autoptr(GPtrArray) names = list_names(draft->draft);
    return names->len == 0;
}

void draft_keep(Draft *draft, const char *name) {
    g_ptr_array_add(draft->kept, g_strdup(name));
}

// A link or a folder under one of our names is never ours.
static bool is_our_file(const char *path, const char *name, FileTest *is_ours) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && is_ours(path, name);
}

bool draft_is_blocked(const Draft *draft, const char *name, FileTest *is_ours) {
    g_autofree char *path = g_build_filename(draft->folder, name, NULL);
    g_autofree char *subfolder = subfolder_of(draft->folder);
    struct stat status;
    if (g_str_has_prefix(name, DRAFT_SUBFOLDER) && lstat(subfolder, &status) == 0 &&
        !S_ISDIR(status.st_mode))
        return true;
    return lstat(path, &status) == 0 && !is_our_file(path, name, is_ours);
}

bool draft_commit(Draft *draft, FileTest *is_ours, GError **error) {
    g_autoptr(GPtrArray) stale = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = list_names(draft->folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(draft->folder, names->pdata[i], NULL);
        g_autofree char *successor = g_build_filename(draft->draft, names->pdata[i], NULL);
        bool ours = is_our_file(path, names->pdata[i], is_ours);
        bool replaced = g_file_test(successor, G_FILE_TEST_EXISTS);
        if (replaced && !ours)
            return folder_refuse_foreign(path, error);
        if (ours && !replaced &&
            !g_ptr_array_find_with_equal_func(draft->kept, names->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(stale, g_steal_pointer(&path));
    }
    if (g_rename(draft->draft, draft->complete) != 0)
        return refuse(draft->folder, errno, error);
    for (guint i = 0; i < stale->len; i++) {
        g_unlink(stale->pdata[i]);
        if (strstr(stale->pdata[i], DRAFT_SUBFOLDER))
            remove_subfolder(draft->folder);
    }
    return move_into_place(draft, error);
}

char *folder_find(const char *folder, const char *name) {
    g_autofree char *waiting = g_build_filename(folder, COMPLETE_NAME, name, NULL);
    if (g_file_test(waiting, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&waiting);
    return g_build_filename(folder, name, NULL);
}

bool folder_is_interrupted(const char *folder) {
    g_autofree char *complete = g_build_filename(folder, COMPLETE_NAME, NULL);
    return g_file_test(complete, G_FILE_TEST_IS_DIR);
}

bool folder_is_same(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// 0, or the number of the error.
static int replace_bytes(const char *path, const char *text) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *temporary = g_strdup_printf("%s.%08x.part", path, g_random_int());
    int number = g_mkdir_with_parents(parent, 0777) == 0 ? 0 : errno;
    if (number == 0)
        number = write_bytes(temporary, "we", text, strlen(text));
    if (number == 0 && g_rename(temporary, path) != 0)
        number = errno;
    g_unlink(temporary);
    return number;
}

// Whether it is a device or a pipe, or stands for a file that is open, as /dev/stdout does. Such a
// file is appended to: it may be a log that the shell opened with >>.
static bool is_stream(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return false;
    return !g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_str_has_prefix(path, "/dev/") ||
           g_str_has_prefix(path, "/proc/");
}

bool file_replace(const char *path, const char *text, GError **error) {
    g_autofree char *target = realpath(path, NULL); // a link stays, and its file is replaced
    int number = is_stream(path) ? write_bytes(path, "ae", text, strlen(text))
                                 : replace_bytes(target ? target : path, text);
    return number == 0 || refuse(path, number, error);
}
