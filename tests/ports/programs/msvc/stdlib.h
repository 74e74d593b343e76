#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
int atexit(void (*handler)(void));
void exit(int status);
#ifdef __cplusplus
}
#endif
