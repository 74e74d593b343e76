/* Microsoft's headers are not at hand. These three declare what ours take from them. */
#include <stddef.h>
#ifdef __cplusplus
extern "C"
#endif
void *memset(void *to, int value, size_t size);
