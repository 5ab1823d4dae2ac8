// Our declarations of the Driver API against the toolkit's header, where one is installed.
#include "harness/device/cuda/driver.h"
#include "tests/support/test.h"

#if __has_include(<cuda.h>)
#include <cuda.h>
#elif __has_include("/usr/local/cuda/include/cuda.h")
#include "/usr/local/cuda/include/cuda.h"
#endif

#ifdef CUDA_VERSION

// The header renames some functions to later versions with the same parameters.
#define CHECK_FUNCTION(name, ...)                                                                  \
    require(__builtin_types_compatible_p(__typeof__(name), DriverStatus(__VA_ARGS__)),             \
            "%s is declared otherwise", #name);

#define CHECK_CONSTANT(name, theirs, value) assert_int_equal(name, theirs);

TEST(declarations_match_the_toolkit){DRIVER_FUNCTIONS(CHECK_FUNCTION)
                                         DRIVER_CONSTANTS(CHECK_CONSTANT)}

#else

TEST(declarations_match_the_toolkit) {
    skip();
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_toolkit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
