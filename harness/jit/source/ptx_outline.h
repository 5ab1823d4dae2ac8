// The PTX that a CUDA compiler wrote for a whole file, cut into its functions and variables. Their
// bodies are not parsed, so the rest of a file may use instructions that ulpbench does not know.
#pragma once

#include "support/error.h"

typedef enum DeclarationKind {
    DECLARATION_VARIABLE,
    DECLARATION_FUNCTION,
    DECLARATION_KERNEL,
} DeclarationKind;

typedef struct Declaration {
    DeclarationKind kind;
    char *name;
    char *text; // without comments, .visible and .weak
    bool is_visible, is_extern, has_body;
} Declaration;

typedef struct PtxOutline {
    char *header;         // the lines .version, .target and .address_size
    GArray *declarations; // of Declaration
} PtxOutline;

PtxOutline *ptx_outline_new(const char *ptx);
void ptx_outline_free(PtxOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxOutline, ptx_outline_free)

// The symbols of the kernels, or of the exported functions. They belong to the outline.
GPtrArray *ptx_outline_symbols(const PtxOutline *outline, DeclarationKind kind);

// The header, `root`, and whatever that needs. Only a kernel stays visible, so that the driver
// inlines the rest. Something that the file leaves undefined is an error about `path`.
char *ptx_outline_extract(const PtxOutline *outline, const char *root, const char *path,
                          GError **error);
