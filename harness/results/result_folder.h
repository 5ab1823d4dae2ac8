// Result folders: docs/results.md describes their files. report_save() writes one whole.
#pragma once

#include "harness/files/folder.h"
#include "harness/results/result_set.h"

enum { RESULT_FOLDER_FORMAT = 1 };

// Whether the folder itself holds results.
bool result_folder_exists(const char *folder);

// Reads folders, such as the shards of one run, as one. `folders` ends with NULL. A folder with no
// results of its own stands for the result folders directly inside it. A damaged file is refused.
ResultSet *result_folder_read(const char *const *folders, GError **error);

// The same, but accuracy.csv and speed.csv may have lost rows at their ends: for a caller that
// reports missing cases itself.
ResultSet *result_folder_read_partial(const char *const *folders, GError **error);

// What becomes of the measurements that a folder holds already.
typedef enum SaveMode {
    SAVE_GUARDED, // the run is refused unless it measures every one of them again
    SAVE_ADD,     // those that the run does not measure again stay
    SAVE_REPLACE, // they are dropped
    SAVE_SCRATCH, // they are dropped even by a run that stops early
    SAVE_UPDATE,  // the results were made from them, and take their place
} SaveMode;

// Fails now if a run of the cases in `planned` could not be saved there, or would lose measurements
// that the mode does not give up. Every writer calls it first. Changes nothing.
bool result_folder_check(const char *folder, const ResultSet *planned, SaveMode mode,
                         GError **error);

// Where results that are meant for `folder` go: into it, or into its subfolder `incomplete` if
// their run stopped early and it holds a whole one. The caller frees it.
char *result_folder_destination(const char *folder, const ResultSet *results, SaveMode mode);

// Writes the CSV files, and gives all that they hold: the results, and the earlier ones that stay.
// An addition or an update leaves a file as it is if its data has not changed.
ResultSet *result_folder_write(const ResultSet *results, SaveMode mode, Draft *draft,
                               GError **error);

// Whether a file is one of those, and so may be replaced or removed.
bool result_folder_owns(const char *path, const char *name);
