#include "harness/measure/subject/host/exports.h"

#include <elf.h>
#include <string.h>

bool exports_is_shared_library(const char *path) {
    return g_regex_match_simple("\\.so(\\.\\w+)*$", path, G_REGEX_RAW, 0);
}

// An array in the file, or NULL unless it is whole and aligned.
static const void *table_at(GBytes *file, size_t offset, size_t element_bytes, size_t count) {
    return offset % MIN(element_bytes, sizeof(uint64_t))
               ? NULL
               : g_bytes_get_region(file, element_bytes, offset, count);
}

// The first section of this type, or NULL.
static const Elf64_Shdr *find_section(const Elf64_Shdr *sections, size_t count, Elf64_Word type) {
    for (size_t i = 0; sections && i < count; i++)
        if (sections[i].sh_type == type)
            return &sections[i];
    return NULL;
}

// Says whether a symbol is to be listed. `version` is its entry in the table of versions, or 0.
typedef bool SymbolTest(const Elf64_Sym *symbol, Elf64_Versym version);

// A hidden version is kept for programs that were linked long ago, and dlsym does not find it.
// Functions in assembly language often have no type.
static bool is_export(const Elf64_Sym *symbol, Elf64_Versym version) {
    enum { HIDDEN = 0x8000 };
    int type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && !(version & HIDDEN) &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

static bool is_import(const Elf64_Sym *symbol, Elf64_Versym version G_GNUC_UNUSED) {
    return symbol->st_shndx == SHN_UNDEF;
}

static bool add_symbols(GBytes *file, const Elf64_Ehdr *header, SymbolTest *test,
                        GPtrArray *names) {
    const Elf64_Shdr *sections = table_at(file, header->e_shoff, sizeof *sections, header->e_shnum);
    const Elf64_Shdr *table = find_section(sections, header->e_shnum, SHT_DYNSYM);
    if (!table || table->sh_link >= header->e_shnum)
        return false;
    const Elf64_Shdr *strings = &sections[table->sh_link];
    const Elf64_Shdr *versioned = find_section(sections, header->e_shnum, SHT_GNU_versym);
    size_t count = table->sh_size / sizeof(Elf64_Sym);
    const Elf64_Sym *symbols = table_at(file, table->sh_offset, sizeof *symbols, count);
    const Elf64_Versym *versions =
        versioned ? table_at(file, versioned->sh_offset, sizeof *versions, count) : NULL;
    const char *text = g_bytes_get_region(file, 1, strings->sh_offset, strings->sh_size);
    for (size_t i = 0; symbols && text && i < count; i++) {
        size_t start = symbols[i].st_name;
        if (start > 0 && start < strings->sh_size && test(&symbols[i], versions ? versions[i] : 0))
            g_ptr_array_add(
                names, g_strndup(text + start, strnlen(text + start, strings->sh_size - start)));
    }
    return symbols && text;
}

// Why the file cannot be used, or NULL.
static const char *read_symbols(GBytes *file, SymbolTest *test, GPtrArray *names) {
    size_t size = 0;
    const char *start = g_bytes_get_data(file, &size);
    const Elf64_Ehdr *header = table_at(file, 0, sizeof *header, 1);
    if (size > 0 && *start != ELFMAG0 && memmem(start, MIN(size, 4096), "GROUP", strlen("GROUP")))
        return "it is a linker script; name the library that it lists, such as libm.so.6";
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_DYN)
        return "it is not a 64-bit shared library";
    return add_symbols(file, header, test, names) ? NULL
                                                  : "it is truncated, or has no table of symbols";
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static char **list_symbols(const char *path, SymbolTest *test, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &failure);
    g_autoptr(GBytes) file = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *why = file ? read_symbols(file, test, names) : failure->message;
    if (why) {
        error_format(error, ERROR_INPUT, "cannot use %s: %s", path, why);
        return NULL;
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), FALSE);
}

char **exports_read(const char *path, GError **error) {
    return list_symbols(path, is_export, error);
}

char **exports_read_imports(const char *path, GError **error) {
    return list_symbols(path, is_import, error);
}
