// Finds where the members of a struct are, when a kernel takes one by value.
#include "harness/measure/subject/user_launch.h"
#include "harness/measure/subject/user_signature.h"

#include <string.h>

// Three sizes are tried for each, so the search stays under a few milliseconds.
enum { MAX_UNSIZED_MEMBERS = 10 };

typedef struct StructSearch {
    size_t bytes;                        // of the struct
    uint8_t loaded[SIGNATURE_MAX_BYTES]; // how many bytes the kernel loads at each offset
    const Binding *members;
    size_t count;
    Binding tried[SIGNATURE_MAX_BINDINGS], best[SIGNATURE_MAX_BINDINGS];
    int best_score; // -1 until some layout fits
} StructSearch;

const PtxType *signature_loaded_type(const PtxFunction *entry, const PtxVariable *parameter,
                                     size_t offset) {
    for (guint i = 0; i < entry->instructions->len; i++) {
        const PtxInstruction *load = entry->instructions->pdata[i];
        if (!g_str_equal(load->opcode, "ld") || load->operand_count < 2 || load->type_count == 0 ||
            load->operands[1].variable != parameter)
            continue;
        size_t size = load->types[0]->bits / 8, start = load->operands[1].value;
        for (size_t element = 0; element < MAX(load->operands[0].element_count, 1); element++)
            if (start + element * size == offset)
                return load->types[0];
    }
    return NULL;
}

// Places the members from `index` on, after `end` bytes. A layout scores for each member that the
// kernel loads where it lies, and more if it loads just that many bytes. Among equals the first
// wins.
static void place(StructSearch *search, size_t index, size_t end, size_t alignment, int score) {
    if (end > search->bytes)
        return;
    if (index == search->count) {
        if (round_up(end, alignment) == search->bytes && score > search->best_score) {
            search->best_score = score;
            memcpy(search->best, search->tried, search->count * sizeof(Binding));
        }
        return;
    }
    static const size_t sizes[] = {4, 8, 2};
    const Binding *member = &search->members[index];
    size_t choices = member->bytes ? 1 : member->kind == BINDING_COUNT ? 2 : G_N_ELEMENTS(sizes);
    for (size_t i = 0; i < choices; i++) {
        Binding *tried = &search->tried[index];
        *tried = *member;
        tried->bytes = member->bytes ? member->bytes : sizes[i];
        tried->offset = round_up(end, tried->bytes);
        size_t loaded = tried->offset < search->bytes ? search->loaded[tried->offset] : 0;
        place(search, index + 1, tried->offset + tried->bytes, alignment,
              score + (loaded > 0) + (loaded == tried->bytes));
    }
}

bool signature_lay_out(const PtxFunction *entry, const PtxVariable *parameter, Binding *members,
                       size_t count, GError **error) {
    size_t unsized = 0;
    for (size_t i = 0; i < count; i++)
        unsized += members[i].bytes == 0;
    if (unsized > MAX_UNSIZED_MEMBERS)
        return error_set(error, ERROR_INPUT,
                         "a struct may have %d numbers without a type; write others as in 1:i32",
                         MAX_UNSIZED_MEMBERS);
    g_autofree StructSearch *search = g_new(StructSearch, 1);
    *search = (StructSearch){
        .bytes = parameter->bytes, .members = members, .count = count, .best_score = -1};
    for (size_t offset = 0; offset < parameter->bytes; offset++) {
        const PtxType *type = signature_loaded_type(entry, parameter, offset);
        search->loaded[offset] = type ? type->bits / 8 : 0;
    }
    place(search, 0, 0, MAX(parameter->alignment, 1), 0);
    if (search->best_score < 0)
        return error_set(error, ERROR_INPUT,
                         "the members in braces do not make up a struct of %zu bytes; list them "
                         "all, and give a number its type as in n:i64",
                         parameter->bytes);
    memcpy(members, search->best, count * sizeof *members);
    return true;
}
