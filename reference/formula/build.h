// Adds nodes to a formula, and gives them their types by C's rules: an operation on integers is one
// on integers, and any other is real. One rule differs: numbers such as 1/2 or 2*3 are real until
// they meet an integer or an operator that only takes integers.
//
// Each function gives the index of a node, or FAILED with `problem` set. Operands are never FAILED.
#pragma once

#include "reference/formula/names.h"

enum { FAILED = -1 };

typedef struct Builder {
    Formula *formula;
    GHashTable *known; // a node's description to its index, so that equal ones are one node
    struct NodeTraits *traits;
    const char *problem;
} Builder;

// The formula must have its scope, and room for FORMULA_MAX_NODES.
Builder builder_new(Formula *formula);
void builder_clear(Builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

// An argument, a scalar, pi or e.
int build_leaf(Builder *builder, NodeKind kind, int index);

// A number as C writes it, with any suffix; or inf or nan.
int build_literal(Builder *builder, const char *text);

int build_call(Builder *builder, const Function *function, const int *operands);
int build_integer(Builder *builder, IntegerOp op, const int *operands);

// A comparison, NODE_AND, NODE_OR, NODE_NOT or NODE_SELECT.
int build_condition(Builder *builder, NodeKind kind, const int *operands);

int build_cast(Builder *builder, Cast cast, int operand);

// The last step of a result, which makes an integer of it where the scope asks for one.
int build_result(Builder *builder, int operand);

// The format that suits a result where none is asked for.
const Format *build_natural_format(const Builder *builder, int result);
