#include "harness/jit/source/ptx_outline.h"

#include "harness/jit/source/cxx_name.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$"

// A declaration ends with a semicolon, or with the body of a function.
static const char *skip_declaration(const char *at) {
    bool has_value = at[strcspn(at, "={;")] == '=';
    for (int depth = 0; *at;) {
        char next = *at++;
        depth += (next == '{') - (next == '}');
        if (depth == 0 && (next == ';' || (next == '}' && !has_value)))
            break;
    }
    return at;
}

static void add_declaration(PtxOutline *outline, const GRegex *head, const char *text) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(head, text, 0, &match))
        return;
    g_autofree char *linkage = g_match_info_fetch_named(match, "linkage");
    g_autofree char *kind = g_match_info_fetch_named(match, "kind");
    Declaration declaration = {
        .kind = g_str_equal(kind, "entry")  ? DECLARATION_KERNEL
                : g_str_equal(kind, "func") ? DECLARATION_FUNCTION
                                            : DECLARATION_VARIABLE,
        .name = g_match_info_fetch_named(match, "name"),
        .is_visible = g_str_equal(linkage, ".visible "),
        .is_extern = g_str_equal(linkage, ".extern "),
        .has_body = g_str_has_suffix(text, "}"),
    };
    declaration.text = g_strdup(text + (declaration.is_extern ? 0 : strlen(linkage)));
    g_array_append_val(outline->declarations, declaration);
}

PtxOutline *ptx_outline_new(const char *ptx) {
    g_autoptr(GRegex) comment = g_regex_new("\\s*//.*", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) head =
        g_regex_new("^(?<linkage>\\.(visible|weak|common|extern) |)"
                    "\\.(?|(?<kind>func|entry)\\s*(?:\\([^)]*\\))?\\s*(?<name>[\\w$]+)"
                    "|(?<kind>global|const|shared)[^=;\\[]*\\s(?<name>[\\w$]+)\\s*[=;\\[])",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(comment, ptx, -1, 0, "", 0, NULL);
    const char *at = strstr(g_strchug(bare), ".address_size");
    at = at ? at + strcspn(at, "\n") : bare;
    PtxOutline *outline = g_new(PtxOutline, 1);
    outline->header = g_strndup(bare, (size_t)(at - bare));
    outline->declarations = g_array_new(FALSE, FALSE, sizeof(Declaration));
    for (const char *end; *at; at = end) {
        end = skip_declaration(at);
        g_autofree char *text = g_strndup(at, (size_t)(end - at));
        add_declaration(outline, head, g_strchug(text));
    }
    return outline;
}

static const Declaration *declaration_at(const PtxOutline *outline, guint index) {
    return &g_array_index(outline->declarations, Declaration, index);
}

void ptx_outline_free(PtxOutline *outline) {
    for (guint i = 0; i < outline->declarations->len; i++) {
        g_free(declaration_at(outline, i)->name);
        g_free(declaration_at(outline, i)->text);
    }
    g_array_unref(outline->declarations);
    g_free(outline->header);
    g_free(outline);
}

GPtrArray *ptx_outline_symbols(const PtxOutline *outline, DeclarationKind kind) {
    GPtrArray *symbols = g_ptr_array_new();
    for (guint i = 0; i < outline->declarations->len; i++) {
        const Declaration *declaration = declaration_at(outline, i);
        if (declaration->kind == kind && declaration->has_body &&
            (kind == DECLARATION_KERNEL || declaration->is_visible))
            g_ptr_array_add(symbols, declaration->name);
    }
    return symbols;
}

static void add_words(GHashTable *words, const char *text) {
    while (*(text += strcspn(text, NAME_CHARACTERS))) {
        size_t length = strspn(text, NAME_CHARACTERS);
        g_hash_table_add(words, g_strndup(text, length));
        text += length;
    }
}

// Which declarations `root` names, directly or through others. The caller frees the array.
static bool *find_needed(const PtxOutline *outline, const char *root) {
    bool *needed = g_new0(bool, outline->declarations->len + 1);
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_words(words, root);
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < outline->declarations->len; i++)
            if (!needed[i] && g_hash_table_contains(words, declaration_at(outline, i)->name)) {
                add_words(words, declaration_at(outline, i)->text);
                needed[i] = grew = true;
            }
    }
    return needed;
}

// The driver has the functions behind assert and printf, and the launch gives dynamic shared
// memory.
static bool is_provided(const Declaration *declaration) {
    return g_str_equal(declaration->name, "__assertfail") ||
           g_str_equal(declaration->name, "vprintf") ||
           g_str_has_prefix(declaration->text, ".extern .shared");
}

char *ptx_outline_extract(const PtxOutline *outline, const char *root, const char *path,
                          GError **error) {
    g_autofree bool *needed = find_needed(outline, root);
    g_autoptr(GString) text = g_string_new(outline->header);
    for (guint i = 0; i < outline->declarations->len; i++) {
        const Declaration *declaration = declaration_at(outline, i);
        bool is_kernel = declaration->kind == DECLARATION_KERNEL;
        if (!needed[i] || (is_kernel && !declaration->has_body))
            continue;
        if (declaration->is_extern && !is_provided(declaration)) {
            g_autofree char *name = cxx_name(declaration->name);
            error_format(error, ERROR_INPUT, "%s %s %s, which it does not define", path,
                         declaration->kind == DECLARATION_VARIABLE ? "uses" : "calls", name);
            return NULL;
        }
        g_string_append_printf(text, "\n\n%s%s", is_kernel ? ".visible " : "", declaration->text);
    }
    return g_strconcat(text->str, "\n", NULL);
}
