// A function as ptxas sees it: which value each instruction reads, once copies are seen through and
// constants are worked out, and which instructions use each result.
#pragma once

#include "harness/ptx/ptxas/editor.h"

typedef struct GraphNode GraphNode;

typedef enum Constancy {
    VARIABLE,
    CONSTANT,
    CONSTANT_UNKNOWN, // ptxas knows its value, and the model does not
} Constancy;

// What an operand holds. All zero: a value from one of several instructions, or from none.
typedef struct Source {
    GraphNode *node;        // the instruction that computes it
    unsigned part;          // 0 for its whole result, or 1 + which of its results or halves
    const PtxType *negated; // the type as which it was negated since, or NULL
    const GraphNode *flush; // the instruction with .ftz that it has passed since, or NULL
    bool is_magnitude;      // whether it is a square that has passed through abs since
    Constancy constancy;
    uint64_t bits; // of a constant
} Source;

struct GraphNode {
    const PtxInstruction *instruction;
    size_t index;
    // Nodes of one stretch are in one basic block of the machine code.
    size_t stretch;
    bool is_in_arm; // whether it is in the first stretch of one side of an if
    bool is_guarded;
    Source sources[3]; // its first operands after the result; of a mov, the halves that it packs
    Source result;     // the node itself, unless it copies a value or gives a constant
    GArray *reads;     // of Source: all that it reads from other nodes
    GPtrArray *users;  // of GraphNode: one for each read that is needed; may be NULL
    bool merges;       // whether a reader may get either this result or another
    // The flush that all its uses pass through; else itself, or NULL if it is unused.
    const GraphNode *only_way_out;
    GraphNode *next_round; // an earlier instruction that reads it in a loop's next round, or NULL
    bool is_fused;         // whether a sum has taken in this product
    bool is_scaled; // whether its factor, a power of two, has moved into the product before it
};

typedef struct Graph {
    Editor *editor;
    GraphNode *nodes;
    size_t count;
    bool has_constant_branch;
} Graph;

// graph.c
// False if the function is too large to follow. The caller clears the graph either way.
bool graph_build(Graph *graph, Editor *editor);
void graph_clear(Graph *graph);
// Whether the node is one of `opcodes` on floats, with one type and `sources` operands to read.
bool node_is(const GraphNode *node, const char *opcodes, size_t sources);
const PtxType *node_type(const GraphNode *node);
bool node_has(const GraphNode *node, const char *modifier);
// Whether it has .rn, .rz, .rm or .rp.
bool node_names_rounding(const GraphNode *node);
// The only instruction that uses its result, or NULL.
GraphNode *node_only_user(const GraphNode *node);
// The instruction whose whole result this is, as it gave it; else NULL.
GraphNode *source_plain(const Source *source);
bool source_equal(const Source *a, const Source *b);

// constants.c
Source constant_literal(const PtxOperand *literal, const PtxType *type);
// The value of a constant of a float type; NaN for any other source or type.
double constant_value(const Source *source, const PtxType *type);
// Sets the result of a node whose sources are all constants, if ptxas works it out.
void constant_fold(Graph *graph, GraphNode *node);

// copies.c
// Sets the result of a node that only passes a value on, as it is or negated.
void copy_see_through(Graph *graph, GraphNode *node);
// Half `part`, 1 or 2, of a value of `bits` bits.
Source copy_half(const Source *whole, unsigned bits, unsigned part);

// patterns.c
void patterns_replace(Graph *graph);

// fusion.c
void fusion_apply(Graph *graph);
// Whether ptxas is free to leave out the rounding of this mul, or to give this add or sub a product
// that is not rounded.
bool fusion_is_product(const GraphNode *node);
bool fusion_is_sum(const GraphNode *node);

// doubts.c
void doubts_find(Graph *graph);
