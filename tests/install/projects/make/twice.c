/* Runs the example, waits for the end of stdin, and runs it again. */
#define main pipeline
#include "pipeline.c"
#undef main

int main(void) {
    if (pipeline() != EXIT_SUCCESS) return EXIT_FAILURE;
    puts("waiting");
    fflush(stdout);
    while (getchar() != EOF) {}
    return pipeline();
}
