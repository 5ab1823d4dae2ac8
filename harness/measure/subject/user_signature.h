// What a whole kernel is given in each of its parameters, as --args says.
#pragma once

#include "harness/ptx/ptx.h"
#include "kernels/subject.h"

enum { SIGNATURE_MAX_PARAMETERS = 64, SIGNATURE_MAX_BINDINGS = 128, SIGNATURE_MAX_BYTES = 4096 };

// How every refusal of a kernel that is not elementwise ends.
#define SIGNATURE_USE_PYTHON                                                                       \
    "to check a kernel that broadcasts or packs rows, launch it yourself and use the Python "      \
    "package ulpbench (docs/python.md)"

typedef enum BindingKind {
    BINDING_CONSTANT, // the bits in `value`; a null pointer too
    BINDING_ARRAY,    // the address of number `value` of the SubjectArrays
    BINDING_COUNT,    // the count of elements, divided by `value`
    BINDING_SCALAR,   // scalar number `value`, in `format`
} BindingKind;

// A parameter, or a member of a struct that is one.
typedef struct Binding {
    BindingKind kind;
    uint64_t value;
    const Format *format; // of a scalar, and of anything else that --args gives a type
    const char *number;   // a constant as it was written, while --args is being read
    size_t offset, bytes; // among the bytes of all parameters
} Binding;

typedef struct KernelSignature {
    const PtxFunction *entry; // lives as long as its module
    Binding bindings[SIGNATURE_MAX_BINDINGS];
    size_t binding_count;
    size_t offsets[SIGNATURE_MAX_PARAMETERS]; // of each parameter
    int outputs;                              // the subject's, and then one for each `_`
    // For each output, the argument that its array holds when the kernel starts, or -1.
    int replaced[MAX_OUTPUTS];
    unsigned passed;    // a bit for each argument that the kernel is given
    uint64_t vector;    // what n is divided by: 1, unless it counts vectors
    size_t count_bytes; // of n; 0 if the kernel is not told the count
    uint32_t block;     // threads in a block
} KernelSignature;

// Finds the subject's kernel in its parsed file and binds the parameters.
bool signature_bind(const PtxModule *module, const Subject *subject, KernelSignature *signature,
                    GError **error);

// What the parameters are bound to: --args, or else the inputs, the outputs and n. The caller frees
// it.
char *signature_arguments(const Subject *subject);

// The name of one of the SubjectArrays in --args.
const char *signature_array_name(const Subject *subject, int array);

// Gives `count` members of a struct their `bytes`, and their `offset` from its start. PTX says only
// how large the struct is, so each member whose `bytes` is 0 gets the size that best fits both C's
// rules of layout and the kernel's loads.
bool signature_lay_out(const PtxFunction *entry, const PtxVariable *parameter, Binding *members,
                       size_t count, GError **error);

// The type that the kernel loads from an offset in a parameter, or NULL.
const PtxType *signature_loaded_type(const PtxFunction *entry, const PtxVariable *parameter,
                                     size_t offset);
