/* Tells the layer of each OpenCL loader that ignores layers, before the program can call that loader.
 *
 * It is preloaded into programs that may have nothing to do with OpenCL. So it stands in for no function, and links
 * no library. It calls none of the functions on text either, whose arguments a sanitizer would check. */

/* A 32-bit process gets an empty library. */
#ifdef __x86_64__

#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>

/* A process may lack them. Before glibc 2.34, those on modules come with the loader, or with whoever opens it. */
#pragma weak dl_iterate_phdr
#pragma weak dlerror
#pragma weak dlopen
#pragma weak dlsym
#pragma weak getenv

enum { MAX_LOADERS = 8 };

struct search {
    /* An address in the only module to look at, or 0 for all. */
    uintptr_t only_at;
    size_t count;
    /* An address in each loader. */
    uintptr_t found[MAX_LOADERS];
};

static bool starts_with(const char *text, const char *start)
{
    while (*start && *text == *start) {
        text++;
        start++;
    }
    return !*start;
}

static const char *file_name(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/') path = at + 1;
    return path;
}

static const char *soname(const struct dl_phdr_info *module, const Elf64_Phdr *dynamic)
{
    uintptr_t names = 0, offset = 0;
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(module->dlpi_addr + dynamic->p_vaddr); entry->d_tag; entry++) {
        if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
        if (entry->d_tag == DT_SONAME) offset = entry->d_un.d_val;
    }
    /* The linker relocates this table only where it is writable. */
    if (!(dynamic->p_flags & PF_W) || names < module->dlpi_addr) names += module->dlpi_addr;
    return offset ? (const char *)(names + offset) : "";
}

static bool mentions(const struct dl_phdr_info *module, const char *text, size_t length)
{
    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD || (part->p_flags & (PF_R | PF_W)) != PF_R) continue;
        const char *bytes = (const char *)(module->dlpi_addr + part->p_vaddr);
        for (size_t at = 0; at + length <= part->p_filesz; at++)
            if (starts_with(bytes + at, text)) return true;
    }
    return false;
}

static int visit(struct dl_phdr_info *module, size_t size, void *data)
{
    static const char name[] = "libOpenCL", sign_of_layers[] = "OPENCL_LAYERS";
    struct search *search = data;
    const Elf64_Phdr *dynamic = NULL;
    bool is_wanted = !search->only_at;
    (void)size;
    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type == PT_DYNAMIC) dynamic = part;
        if (part->p_type == PT_LOAD) is_wanted |= search->only_at - (module->dlpi_addr + part->p_vaddr) < part->p_memsz;
    }
    if (!is_wanted || !dynamic) return 0;
    bool has_name = starts_with(file_name(module->dlpi_name), name) || starts_with(soname(module, dynamic), name);
    if (has_name && !mentions(module, sign_of_layers, sizeof sign_of_layers - 1))
        search->found[search->count++] = module->dlpi_addr + dynamic->p_vaddr;
    return search->only_at || search->count == MAX_LOADERS;
}

/* The one in OPENCL_LAYERS, as a loader with layers would open it. */
static void *open_layer(void)
{
    /* The dynamic linker runs one constructor at a time. */
    static char path[PATH_MAX];
    for (const char *rest = getenv("OPENCL_LAYERS"); rest && *rest; rest += *rest == ':') {
        size_t length = 0;
        for (; *rest && *rest != ':'; rest++)
            if (length < sizeof path - 1) path[length++] = *rest;
        path[length] = 0;
        if (starts_with(file_name(path), "libtracy_opencl_layer")) return dlopen(path, RTLD_LAZY);
    }
    return NULL;
}

static void look_at(uintptr_t only_at)
{
    if (!dl_iterate_phdr || !dlerror || !dlopen || !dlsym || !getenv) return;
    struct search search;
    search.only_at = only_at;
    search.count = 0;
    dl_iterate_phdr(visit, &search);
    for (size_t index = 0; index < search.count; index++) {
        void *layer = open_layer();
        void (*divert)(uintptr_t) = layer ? (void (*)(uintptr_t))dlsym(layer, "tracy_opencl_layer_divert") : NULL;
        if (divert) divert(search.found[index]);
        /* The program must not find an error of ours. */
        else dlerror();
    }
}

/* Every module that is built with glibc calls this before its constructors, if the process defines it. It is meant for gprof. */
void __gmon_start__(void)
{
    look_at((uintptr_t)__builtin_return_address(0));
}

/* For loaders that came first, or whose call went to gprof. */
__attribute__((constructor)) static void look_at_all(void)
{
    look_at(0);
}

#endif
