#include "harness/measure/subject/host/exports.h"

#include <elf.h>
#include <string.h>

bool exports_is_shared_library(const char *path) {
    return g_regex_match_simple("\\.so(\\.\\w+)*$", path, G_REGEX_RAW, 0);
}

// An array in the file, or NULL unless it is whole and aligned.
static const void *table_at(GBytes *file, size_t offset, size_t element_bytes, size_t count) {
    return offset % sizeof(uint64_t) ? NULL
                                     : g_bytes_get_region(file, element_bytes, offset, count);
}

static bool add_functions(GBytes *file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                          GPtrArray *names) {
    size_t count = table->sh_size / sizeof(Elf64_Sym);
    const Elf64_Sym *symbols = table_at(file, table->sh_offset, sizeof *symbols, count);
    const char *text = g_bytes_get_region(file, 1, strings->sh_offset, strings->sh_size);
    for (size_t i = 0; symbols && text && i < count; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        int type = ELF64_ST_TYPE(symbol->st_info);
        // Functions in assembly language often have no type.
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_name > 0 &&
            symbol->st_name < strings->sh_size &&
            (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE))
            g_ptr_array_add(names, g_strndup(text + symbol->st_name,
                                             strnlen(text + symbol->st_name,
                                                     strings->sh_size - symbol->st_name)));
    }
    return symbols && text;
}

// Why the file cannot be used, or NULL.
static const char *read_functions(GBytes *file, GPtrArray *names) {
    size_t size = 0;
    const char *start = g_bytes_get_data(file, &size);
    const Elf64_Ehdr *header = table_at(file, 0, sizeof *header, 1);
    if (size > 0 && *start != ELFMAG0 && memmem(start, MIN(size, 4096), "GROUP", strlen("GROUP")))
        return "it is a linker script; name the library that it lists, such as libm.so.6";
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_DYN)
        return "it is not a 64-bit shared library";
    const Elf64_Shdr *sections = table_at(file, header->e_shoff, sizeof *sections, header->e_shnum);
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_DYNSYM && sections[i].sh_link < header->e_shnum &&
            add_functions(file, &sections[i], &sections[sections[i].sh_link], names))
            return NULL;
    return "it is truncated, or has no table of symbols";
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char **exports_read(const char *path, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &failure);
    g_autoptr(GBytes) file = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *why = file ? read_functions(file, names) : failure->message;
    if (why) {
        error_format(error, ERROR_INPUT, "cannot use %s: %s", path, why);
        return NULL;
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), FALSE);
}
