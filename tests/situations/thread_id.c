/* Counts how often a thread's id is asked of the kernel while zones flow. */
#include "support/fixture.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>

static __thread int times_asked;

long syscall(long number, ...)
{
    long (*real)(long, ...), word[6];
    va_list words;
    va_start(words, number);
    REPEAT(i, 6) word[i] = va_arg(words, long);
    va_end(words);
    times_asked += number == SYS_gettid;
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    return real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

void run(void)
{
    SCENARIO(zones) {
        zones("k", 100);
        finish(queue);
        printf("asked %d\n", times_asked);
    }
}
