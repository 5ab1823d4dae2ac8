// How a result folder names the user's files, so that a copy of a project finds its own.
//
// A file inside the project is stored by its path from the project's top, which is the Git checkout
// that holds the folder, or else the current directory. It is looked for from the result folder,
// from each folder above that, and last from the current directory. So the project may be moved or
// copied, and the result folder may be moved within it. A file that one copy lacks is never taken
// from another.
#pragma once

// The caller frees both.
char *project_path_store(const char *path, const char *folder);
char *project_path_find(const char *stored, const char *folder);

// The path to `folder` from that of `file`, so that it follows the file into a copy of the project.
// An absolute path outside the file's checkout and the current directory stays as it is.
char *project_path_beside(const char *file, const char *folder);
