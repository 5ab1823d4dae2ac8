// Where NVIDIA's compilers are. They are looked for wherever libdevice is, and nvcc also on the
// PATH.
#pragma once

// Each gives a path or NULL. The caller frees it.
char *nvcc_find(void);
char *nvrtc_find(void);
