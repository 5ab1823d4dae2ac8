// A model of ptxas, the compiler that a GPU's driver runs on PTX. It takes liberties that change
// results: it fuses products with sums, multiplies by reciprocals, and works out approximate
// instructions on constants exactly. The model takes the same ones, by rewriting the PTX.
//
// The rules were read from the machine code of ptxas 13.0. docs/cpu-device.md lists them, and
// scripts/random_kernels/ checks them against a GPU.
#pragma once

#include "harness/ptx/ptx.h"

// Refuses, as ERROR_INPUT, a version, a target or an instruction's modifiers that ptxas refuses.
bool ptxas_check(const PtxModule *module, GError **error);

// Afterwards each instruction, run as it stands, gives a GPU's bits. New instructions have the line
// and the name of the one that they come from.
void ptxas_rewrite(PtxModule *module);

// After ptxas_rewrite: a sentence on the first place in a kernel or its callees where ptxas may
// choose otherwise than the model did, or NULL. It lives as long as the module.
const char *ptxas_doubt(const PtxFunction *entry);
