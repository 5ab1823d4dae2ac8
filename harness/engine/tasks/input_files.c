#include "harness/engine/tasks/input_files.h"

#include "harness/files/npy.h"
#include "harness/measure/inputs/inputs.h"
#include "reference/number/value.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL = 1 << 16 };

// A file that gets its name only once it is whole.
typedef struct InputFile {
    const char *path;
    char *draft;
    FILE *stream;
} InputFile;

// One CSV file, or a .npy file for each argument.
typedef struct InputFiles {
    bool csv;
    int count;
    InputFile files[MAX_ARGUMENTS];
} InputFiles;

static void input_files_clear(InputFiles *all) {
    for (InputFile *file = all->files; file < all->files + MAX_ARGUMENTS; file++) {
        if (file->stream)
            (void)fclose(file->stream);
        if (file->draft)
            unlink(file->draft);
        g_free(file->draft);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputFiles, input_files_clear)

static bool cannot_write(const InputFile *file, ErrorKind kind, GError **error) {
    return error_set(error, kind, "cannot write %s: %s", file->path, g_strerror(errno));
}

static bool open_draft(InputFile *file, GError **error) {
    if (g_file_test(file->path, G_FILE_TEST_EXISTS) &&
        !g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INPUT, "%s is not a regular file", file->path);
    g_autofree char *draft = g_strconcat(file->path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return cannot_write(file, ERROR_INPUT, error);
    file->draft = g_steal_pointer(&draft);
    file->stream = fdopen(descriptor, "w");
    return file->stream || cannot_write(file, ERROR_ENVIRONMENT, error);
}

static bool finish_files(InputFiles *all, GError **error) {
    for (InputFile *file = all->files; file < all->files + all->count; file++)
        if (fclose(g_steal_pointer(&file->stream)) != 0)
            return cannot_write(file, ERROR_ENVIRONMENT, error);
    for (InputFile *file = all->files; file < all->files + all->count; file++) {
        if (rename(file->draft, file->path) != 0)
            return cannot_write(file, ERROR_ENVIRONMENT, error);
        g_clear_pointer(&file->draft, g_free);
    }
    return true;
}

// Decimal, which every system reads, with the digits to give this very value in a double too.
static void write_row(FILE *stream, const Subject *subject, const Sample *sample) {
    for (int i = 0; i < subject->arity; i++) {
        const Format *format = subject_argument(subject, i);
        ValueText text = value_text(format, sample->arguments[i]);
        if (format->is_float && !format_is_nan(format, sample->arguments[i]))
            g_ascii_formatd(text.text, sizeof text.text, "%.17g",
                            format_to_double(format, sample->arguments[i]));
        (void)fprintf(stream, "%s%c", text.text, i + 1 < subject->arity ? ',' : '\n');
    }
}

static bool write_values(const InputFiles *all, const Case *c, const Inputs *inputs, uint64_t count,
                         const Observer *observer, GError **error) {
    for (uint64_t index = 0; index < count; index++) {
        if (index % PROGRESS_INTERVAL == 0 &&
            !observer_progress(observer, "writing", (double)index / (double)count, error))
            return false;
        Sample sample = inputs_at(inputs, index);
        for (int i = 0; i < all->count; i++) {
            FILE *stream = all->files[i].stream;
            const Format *format = subject_argument(&c->subject, i);
            uint64_t bits = GUINT64_TO_LE(format_to_element(format, sample.arguments[i]));
            if (all->csv)
                write_row(stream, &c->subject, &sample);
            else
                (void)fwrite_unlocked(&bits, format_bytes(format), 1, stream);
            if (ferror_unlocked(stream))
                return cannot_write(&all->files[i], ERROR_ENVIRONMENT, error);
        }
    }
    return true;
}

static void write_header(FILE *stream, const Subject *subject) {
    for (int i = 0; i < subject->arity; i++)
        (void)fprintf(stream, "%s%c", formula_argument_name(subject->argument_names, i),
                      i + 1 < subject->arity ? ',' : '\n');
}

bool input_files_write(const Context *context, const Case *c, const char *const *paths,
                       GError **error) {
    uint64_t count = 0;
    g_auto(InputFiles) all = {.csv = g_str_has_suffix(paths[0], ".csv")};
    g_autoptr(Inputs) inputs = inputs_count(c, &count, error) ? inputs_new(c, error) : NULL;
    if (!inputs)
        return false;
    for (; paths[all.count]; all.count++) {
        InputFile *file = &all.files[all.count];
        file->path = paths[all.count];
        if (!open_draft(file, error))
            return false;
        if (all.csv)
            write_header(file->stream, &c->subject);
        else
            npy_header_write(file->stream, subject_argument(&c->subject, all.count), count);
    }
    return write_values(&all, c, inputs, count, context_observer(context), error) &&
           finish_files(&all, error);
}
