// Our declarations of OpenCL against Khronos's headers, where they are installed.
#include "harness/device/opencl/loader.h"
#include "tests/support/test.h"

#if __has_include(<CL/cl_ext.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>

#define CHECK_FUNCTION(result, name, ...)                                                          \
    require(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)),                   \
            "%s is declared otherwise", #name);

#define CHECK_CONSTANT(name, value) assert_int_equal(OPENCL_##name, CL_##name);

TEST(declarations_match_the_headers) {
    LOADER_FUNCTIONS(CHECK_FUNCTION);
    LOADER_CONSTANTS(CHECK_CONSTANT);
}

#else

TEST(declarations_match_the_headers) {
    skip();
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_headers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
