#include <TracyOpenCL.h>
#include <stdio.h>

int main(void) { return puts(TracyCLViewerVersion()) < 0; }
