// Names from C and CUDA that a formula may use besides its vocabulary's.
#pragma once

// What the name is called here, such as abs for fabs; else the name itself.
const char *names_without_alias(const char *name);

// The literal that a constant such as M_LN2 stands for, or NULL.
const char *names_constant(const char *name);

// The formula in x that a test such as isnan stands for, or NULL.
const char *names_predicate(const char *name);
