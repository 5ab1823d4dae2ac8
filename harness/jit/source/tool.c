#include "harness/jit/source/tool.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

char *tool_first_error(const char *log) {
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    const char *chosen = lines[0] ? lines[0] : "it gave no reason";
    for (char **line = lines; *line; line++)
        if (g_regex_match_simple("\\b(error|fatal)\\b[^:]*:", *line, G_REGEX_RAW, 0)) {
            chosen = *line;
            break;
        }
    bool lacks_header = g_regex_match_simple(
        "error.*(No such file|file not found|open source file)", chosen, G_REGEX_RAW, 0);
    return g_strconcat(chosen, lacks_header ? "; -I DIR adds a folder of headers" : "", NULL);
}

char *tool_run(const GPtrArray *words, const char *folder, GError **error) {
    g_autofree char **line = g_new0(char *, words->len + 1);
    memcpy(line, words->pdata, words->len * sizeof *line);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    if (folder)
        environment = g_environ_setenv(environment, "TMPDIR", ".", TRUE);
    g_autofree char *output = NULL;
    g_autofree char *log = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!g_spawn_sync(folder, line, environment, G_SPAWN_DEFAULT, NULL, NULL, &output, &log,
                      &status, &failure)) {
        error_format(error, ERROR_ENVIRONMENT, "%s", failure->message);
        return NULL;
    }
    if (status == 0)
        return g_steal_pointer(&output);
    g_autofree char *reason = tool_first_error(*log ? log : output);
    error_format(error, ERROR_INPUT, "%s", reason);
    return NULL;
}

bool tool_check_room(size_t bytes, GError **error) {
    struct statvfs disk;
    // A file system with no limit, such as ramfs, counts no blocks.
    if (statvfs(g_get_tmp_dir(), &disk) != 0 || disk.f_blocks == 0)
        return true;
    return (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >= bytes ||
           error_set(error, ERROR_ENVIRONMENT,
                     "%s is too full for the compiler's files; make room, or set TMPDIR",
                     g_get_tmp_dir());
}

void tool_add(GPtrArray *words, ...) {
    va_list arguments;
    va_start(arguments, words);
    for (const char *word; (word = va_arg(arguments, const char *));)
        g_ptr_array_add(words, g_strdup(word));
    va_end(arguments);
}

static void add_folder(GPtrArray *words, const char *option, const char *folder) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path =
        g_path_is_absolute(folder) ? g_strdup(folder) : g_build_filename(here, folder, NULL);
    g_ptr_array_add(words, g_strconcat(option, path, NULL));
}

void tool_add_source_options(GPtrArray *words, const Subject *subject, const char *last_include) {
    for (const char *const *folder = subject->include_folders; folder && *folder; folder++)
        add_folder(words, "-I", *folder);
    g_autofree char *own_folder = g_path_get_dirname(subject->path);
    add_folder(words, last_include, own_folder);
    for (const char *const *define = subject->defines; define && *define; define++)
        g_ptr_array_add(words, g_strconcat("-D", *define, NULL));
}
