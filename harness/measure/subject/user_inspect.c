#include "harness/measure/subject/user_inspect.h"

enum { BLOCK = 256 };

static bool inspect(const Lab *lab, const char *name, Inspection job, GError **error) {
    JitRequest request = {
        .templates = (const char *[]){"inspect", NULL},
        .kernels = (const char *[]){"find_poison", "find_changes", NULL},
        .specialization = job.format,
        .specialization_size = sizeof *job.format,
    };
    Module *module = lab_load_shared(lab, &request, error);
    Launch launch = {
        .kernel = module ? device_kernel(lab->device, module, name, error) : NULL,
        .groups = (job.count - 1) / BLOCK + 1,
        .block = BLOCK,
        .arguments = (void *[]){&job.array, &job.other, &job.count, &job.first, &job.sightings},
    };
    return launch.kernel && device_launch(lab->device, &launch, error);
}

bool inspect_poison(const Lab *lab, Inspection inspection, GError **error) {
    return inspect(lab, "find_poison", inspection, error);
}

bool inspect_changes(const Lab *lab, Inspection inspection, GError **error) {
    return inspect(lab, "find_changes", inspection, error);
}
