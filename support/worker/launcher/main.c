// Opens the shared library that its first argument names, whose constructor then turns this process
// into the workers' server (../start.c).
#include <dlfcn.h>

int main(int count, char **arguments) {
    if (count > 1)
        dlopen(arguments[1], RTLD_NOW);
    return 1;
}
