// Replaces the files that bench wrote in a folder, all or nothing, and touches no others.
//
// New files go to a draft inside the folder. One rename marks the draft complete, and its files are
// then moved into place. A kill before that rename leaves the earlier files; after it, folder_find
// gives the new ones, and the next draft finishes the move. The folder itself is never replaced, so
// it may be the working directory, a link or a mount point.
#pragma once

#include "support/error.h"

// Whether bench wrote the file at `path`, which is `name` within its folder.
typedef bool FileTest(const char *path, const char *name);

// The name of a file may start with this, the one subfolder that drafts know.
#define DRAFT_SUBFOLDER "charts/"

typedef struct Draft Draft;

// Fails if a draft could not be made there, and changes nothing.
bool folder_check_writable(const char *folder, GError **error);

// Makes the folder if need be. Waits while another process has a draft there.
Draft *draft_begin(const char *folder, GError **error);

// Discards what was not committed.
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

// Where a helper program may put files for the draft.
const char *draft_folder(const Draft *draft);

// The folder that it is for.
const char *draft_destination(const Draft *draft);

// A file that could not be written whole is left out of the draft.
bool draft_write(const Draft *draft, const char *name, const char *bytes, size_t count,
                 GError **error);

// Whether nothing has been written to it.
bool draft_is_empty(const Draft *draft);

// Whether a file of this name would go through a link, or in place of a file that is not ours.
bool draft_is_blocked(const Draft *draft, const char *name, FileTest *is_ours);

// Has the commit leave one of the folder's files as it is.
void draft_keep(Draft *draft, const char *name);

// Puts the draft's files in place of all that pass `is_ours`. Refuses to overwrite another.
bool draft_commit(Draft *draft, FileTest *is_ours, GError **error);

// The error for a file that is in the way. Is false.
bool folder_refuse_foreign(const char *path, GError **error);

// The path of a file's newest committed version. The caller frees it.
char *folder_find(const char *folder, const char *name);

// Whether a commit was interrupted, so that files of the run before it may be left.
bool folder_is_interrupted(const char *folder);

// Whether two paths lead to one folder that exists.
bool folder_is_same(const char *a, const char *b);

// Writes one file of the user's choice, such as a report, all or nothing. A stream, such as
// /dev/stdout, keeps what it has.
bool file_replace(const char *path, const char *text, GError **error);
