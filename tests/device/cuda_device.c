// The CUDA device's promises. All but the first test need a GPU.
#include "harness/device/cuda/cuda.h"
#include "tests/support/test.h"

#include <dlfcn.h>
#include <stdatomic.h>

static const char ptx[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry increment(.param .u64 word) {\n"
                          "    .reg .b64 address;\n"
                          "    ld.param.u64 address, [word];\n"
                          "    red.global.add.u32 [address], 1;\n"
                          "    ret;\n"
                          "}\n"
                          ".visible .entry linger(.param .u64 nanoseconds) {\n"
                          "    .reg .b64 length, now, end;\n"
                          "    .reg .pred again;\n"
                          "    ld.param.u64 length, [nanoseconds];\n"
                          "    mov.u64 end, %globaltimer;\n"
                          "    add.u64 end, end, length;\n"
                          "poll:\n"
                          "    mov.u64 now, %globaltimer;\n"
                          "    setp.lt.u64 again, now, end;\n"
                          "    @again bra poll;\n"
                          "    ret;\n"
                          "}\n";

static Device *open_gpu(DeviceOptions options) {
    g_autoptr(GError) error = NULL;
    if (cuda_count(NULL) == 0)
        skip();
    Device *device = cuda_open(0, &options, &error);
    assert_succeeds(device, error);
    return device;
}

// The module goes with the device.
static Kernel *load(Device *device, const char *name) {
    g_autoptr(GError) error = NULL;
    Module *module = device_load(device, ptx, &error);
    assert_succeeds(module, error);
    Kernel *kernel = device_kernel(device, module, name, &error);
    assert_succeeds(kernel, error);
    return kernel;
}

// Runs a kernel with one parameter, and gives the error that waiting for it ends in.
static GError *failure_of(Device *device, const char *name, uint64_t parameter) {
    GError *error = NULL;
    DeviceAddress word = 0;
    uint32_t value = 0;
    Launch launch = {load(device, name), 1, 1, (void *[]){&parameter}, 0};
    assert_succeeds(device_allocate(device, sizeof value, &word, &error), error);
    assert_succeeds(device_launch(device, &launch, &error), error);
    require(!device_download(device, &value, word, sizeof value, &error), "the wait succeeded");
    device_release(device, word);
    return error;
}

TEST(a_gpu_that_is_not_there_is_an_error) {
    g_autoptr(GError) error = NULL;
    require(!device_open("cuda:999", &(DeviceOptions){0}, &error), "it opened");
    assert_int_equal(error->code, ERROR_ENVIRONMENT);
    assert_contains(error->message, cuda_count(NULL) ? "cuda:999" : "NVIDIA driver");
}

TEST(work_takes_effect_in_order) {
    g_autoptr(Device) device = open_gpu((DeviceOptions){.timeout_seconds = 60});
    g_autoptr(GError) error = NULL;
    DeviceAddress words = 0;
    uint32_t values[2] = {7, 0};
    assert_succeeds(device_allocate(device, sizeof values, &words, &error), error);
    assert_succeeds(device_fill(device, words, 0x11, sizeof values, &error), error);
    assert_succeeds(device_upload(device, words, values, sizeof values[0], &error), error);
    Launch launches[2] = {{load(device, "increment"), 3, 5, (void *[]){&words}, 0}};
    launches[1] = launches[0];
    for (int i = 0; i < 2000; i++)
        assert_succeeds(device_launch(device, launches, &error), error);
    double microseconds = 0;
    assert_succeeds(device_time(device, launches, 2, &microseconds, &error), error);
    assert_true(microseconds > 0);
    assert_succeeds(device_download(device, values, words, sizeof values, &error), error);
    assert_int_equal(values[0], 7 + 2002 * 15);
    assert_int_equal(values[1], 0x11111111);
    device_release(device, words);
}

TEST(bad_requests_leave_the_gpu_usable) {
    g_autoptr(Device) device = open_gpu((DeviceOptions){.timeout_seconds = 60});
    g_autoptr(GError) syntax = NULL, symbol = NULL, memory = NULL;
    g_autoptr(GString) broken = g_string_new(ptx);
    g_string_replace(broken, "red.global", "rot.global", 1);
    require(!device_load(device, broken->str, &syntax), "it compiled");
    assert_int_equal(syntax->code, ERROR_INPUT);
    assert_contains(syntax->message, "line 7");
    require(!device_kernel(device, device_load(device, ptx, NULL), "absent", &symbol), "found");
    assert_contains(symbol->message, "'absent'");
    DeviceAddress address = 0;
    require(!device_allocate(device, (size_t)1 << 42, &address, &memory), "it fits");
    assert_contains(memory->message, "out of memory");
    assert_true(device_recover(device));
}

static bool is_set(void *flag) {
    return atomic_load((atomic_bool *)flag);
}

TEST(a_wait_ends_on_interruption) {
    atomic_bool interrupted = true;
    g_autoptr(Device) device = open_gpu((DeviceOptions){
        .timeout_seconds = 60, .observer = {.interrupted = is_set, .context = &interrupted}});
    g_autoptr(GError) error = failure_of(device, "linger", 300000000);
    assert_int_equal(error->code, ERROR_INTERRUPTED);
    atomic_store(&interrupted, false);
    assert_true(device_recover(device));
}

TEST(a_wait_ends_at_the_timeout) {
    g_autoptr(Device) device = open_gpu((DeviceOptions){.timeout_seconds = 0.05});
    g_autoptr(GError) error = failure_of(device, "linger", 500000000);
    assert_contains(error->message, "did not end within 0.05 s");
    while (!device_recover(device))
        g_usleep(G_USEC_PER_SEC / 20);
    assert_non_null(load(device, "increment"));
}

static gpointer increment_many_times(gpointer device) {
    g_autoptr(GError) error = NULL;
    DeviceAddress word = 0;
    uint32_t value = 0;
    Launch launch = {load(device, "increment"), 1, 1, (void *[]){&word}, 0};
    bool done = device_allocate(device, sizeof value, &word, &error) &&
                device_fill(device, word, 0, sizeof value, &error);
    for (int i = 0; done && i < 3000; i++)
        done = device_launch(device, &launch, &error);
    done = done && device_download(device, &value, word, sizeof value, &error);
    device_release(device, word);
    return GUINT_TO_POINTER(done ? value : 0);
}

TEST(two_devices_work_side_by_side) {
    g_autoptr(Device) first = open_gpu((DeviceOptions){.timeout_seconds = 60});
    g_autoptr(Device) second = open_gpu((DeviceOptions){.timeout_seconds = 60});
    GThread *other = g_thread_new("second", increment_many_times, second);
    assert_int_equal(GPOINTER_TO_UINT(increment_many_times(first)), 3000);
    assert_int_equal(GPOINTER_TO_UINT(g_thread_join(other)), 3000);
    g_clear_pointer(&second, device_close);
    assert_int_equal(GPOINTER_TO_UINT(increment_many_times(first)), 3000);
}

TEST(the_current_context_is_left_as_it_was) {
    Device *device = open_gpu((DeviceOptions){.timeout_seconds = 60});
    int (*current)(void **) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
    assert_int_equal(GPOINTER_TO_UINT(increment_many_times(device)), 3000);
    void *context = &context;
    assert_int_equal(current(&context), 0);
    assert_null(context);
    device_close(device);
    assert_int_equal(current(&context), 0);
    assert_null(context);
}

// Last, since the driver may refuse this process any more work.
TEST(a_fault_is_reported) {
    g_autoptr(Device) device = open_gpu((DeviceOptions){.timeout_seconds = 60});
    g_autoptr(GError) error = failure_of(device, "increment", 0);
    assert_int_equal(error->code, ERROR_ENVIRONMENT);
    assert_contains(error->message, "CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_false(device_recover(device));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_that_is_not_there_is_an_error),
        cmocka_unit_test(work_takes_effect_in_order),
        cmocka_unit_test(bad_requests_leave_the_gpu_usable),
        cmocka_unit_test(a_wait_ends_on_interruption),
        cmocka_unit_test(a_wait_ends_at_the_timeout),
        cmocka_unit_test(two_devices_work_side_by_side),
        cmocka_unit_test(the_current_context_is_left_as_it_was),
        cmocka_unit_test(a_fault_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
