#include "support/image.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>

const struct link_map *image_of(const void *code) {
    Dl_info info;
    struct link_map *image = NULL;
    dladdr1(code, &info, (void **)&image, RTLD_DL_LINKMAP);
    return image;
}

char *image_path(const void *code) {
    const char *name = image_of(code)->l_name;
    char *path = realpath(*name ? name : "/proc/self/exe", NULL);
    return path ? path : g_canonicalize_filename(name, NULL);
}

typedef struct BuildIdSearch {
    const struct link_map *image;
    GString *id;
} BuildIdSearch;

// A note is a header, an owner's name and a value. Each of the three starts at an aligned offset.
static void read_notes(const char *notes, const ElfW(Phdr) * segment, GString *id) {
    size_t alignment = MAX(segment->p_align, 4);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz; at += -at % alignment) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        bool is_id = note->n_type == NT_GNU_BUILD_ID && g_str_equal(note + 1, ELF_NOTE_GNU);
        at += sizeof *note + note->n_namesz;
        at += -at % alignment;
        for (size_t i = 0; is_id && i < note->n_descsz; i++)
            g_string_append_printf(id, "%02x", (unsigned char)notes[at + i]);
        at += note->n_descsz;
    }
}

static int visit_image(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED, void *context) {
    const BuildIdSearch *search = context;
    if (info->dlpi_name != search->image->l_name)
        return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            read_notes((const char *)(info->dlpi_addr + segment->p_vaddr), segment, search->id);
    }
    return 1;
}

char *image_build_id(const void *code) {
    BuildIdSearch search = {image_of(code), g_string_new("")};
    dl_iterate_phdr(visit_image, &search);
    return g_string_free(search.id, FALSE);
}
