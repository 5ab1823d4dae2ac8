// Formulas: C-like expressions over arguments and named scalars. A catalog op is a formula of one
// call, so everything that is measured or used as a reference is one of these.
#pragma once

#include "reference/functions/function.h"
#include "reference/number/sample.h"
#include "support/error.h"

enum { FORMULA_MAX_LENGTH = 65536, FORMULA_MAX_NODES = 2048, FORMULA_MAX_DEPTH = 256 };

// Of functions other than plain arithmetic. Each is compiled in line.
enum { FORMULA_MAX_CALLS = 100 };

typedef enum NodeKind {
    NODE_ARGUMENT, // `index`: 0 is x
    NODE_SCALAR,   // `index` into the scalars
    NODE_LITERAL,  // `literal`; never negative
    NODE_PI,
    NODE_E,
    NODE_CALL, // `function`. + - * / and unary minus are calls of add, sub, mul, div and neg
    NODE_CAST, // rounds its operand to `format`, a float format
    // These give 1 or 0, and take anything but 0 as true, as in C. a > b is parsed as b < a.
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_EQUAL,
    NODE_NOT_EQUAL,
    NODE_AND,
    NODE_OR,
    NODE_NOT,
    NODE_SELECT, // condition ? second : third
} NodeKind;

typedef struct Node {
    NodeKind kind;
    int operand_count;
    int operands[MAX_OPERANDS]; // indices of earlier nodes
    int index;
    char *literal; // as written, without a suffix: a decimal or hex float, inf or nan
    const Function *function;
    const Format *format;
} Node;

// Operands come before their users, every node is used, and the last one is the result. A
// temporary, or anything else that is written twice, is one node with several users.
typedef struct Formula {
    char *text;
    Node *nodes;
    int count;
    // A formula to run may end in several results, as in `t = exp(x); t + 1, t - 1`. These are
    // their nodes, and each as a formula of its own. Otherwise the count is 0.
    int result_count, results[MAX_OUTPUTS];
    char *parts[MAX_OUTPUTS];
    int arity; // counts up to the last argument that it uses, and is at least 1
} Formula;

// A formula in x, y and z that a call stands for.
typedef struct Definition {
    const char *text; // NULL: there is none
    int arity;
} Definition;

// The names a formula may use. kernels/ops.h has the catalog's.
typedef struct Vocabulary {
    // NULL, with an error that suggests the nearest name, for an unknown function.
    const Function *(*function)(const char *name, GError **error);
    Definition (*definition)(const char *name);
    const char *const *scalars;   // ends with NULL; may be NULL
    const char *const *arguments; // their names in order, then NULL; NULL for x, y, z
} Vocabulary;

// The name of an argument, given a Vocabulary's `arguments`. NULL just past the last.
const char *formula_argument_name(const char *const *arguments, int index);

// A syntax error gives its column.
Formula *formula_parse(const char *text, const Vocabulary *vocabulary, GError **error);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

// Keeps only what the node `result` needs, and makes that node the last. Several results stay too.
void formula_prune(Formula *formula, int result);

// The format that a name such as f16 or float casts to; NULL for other names.
const Format *formula_cast_format(const char *name);

// Makes it, and its text, the same formula over the reals: casts no longer round.
void formula_drop_casts(Formula *formula);

// The node of a result, of which there is one unless `result_count` says more.
int formula_result(const Formula *formula, int index);

// The function, if the formula is just that function of its arguments in order; else NULL.
const Function *formula_single_call(const Formula *formula);

// The bits of a literal, pi or e, rounded once to a float format.
uint64_t formula_constant(const Node *node, const Format *format);

// The doubles next below and above a literal, pi or e; the same one twice if it is a double.
void formula_constant_bounds(const Node *node, double *low, double *high);
