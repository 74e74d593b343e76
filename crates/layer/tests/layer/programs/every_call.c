/* Calls each function that it is given by name, with every argument zero. */
#define _GNU_SOURCE
#include <dlfcn.h>

typedef void Function(long, long, long, long, long, long, long, long, long, long, long, long, long, long);

int main(int argc, char **argv)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    for (int i = 1; i < argc; i++) ((Function *)dlsym(loader, argv[i]))(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    return 0;
}
