/* Begins as a program does that has a loader without layers linked into it. */
#include <dlfcn.h>
#include <stdlib.h>

int main(void)
{
    void *driver = dlopen(getenv("OCL_ICD_FILENAMES"), RTLD_NOW);
    void *(*look_up)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    return look_up("clIcdGetPlatformIDsKHR") != NULL;
}
