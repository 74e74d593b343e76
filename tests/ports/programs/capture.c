/* Stands in for tracy-capture.exe, of which there is no package. Like that, it takes its arguments in the system's code page.
 * It waits for the file that SERVED names and saves that. The address that it was given goes to the file in ADDRESS. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    const char *options[128] = {0};
    if (count == 1) return puts("tracy-capture 0.15.0 / 0\n\nUsage: capture"), 1;
    for (int letter; (letter = getopt(count, arguments, "a:o:p:f")) > 0;) options[letter] = optarg;
    FILE *served, *saved;
    while (!(served = fopen(getenv("SERVED"), "rb"))) usleep(10000);
    if (!(saved = fopen(options['o'], "wb"))) return puts("Saving trace... failed!"), 0;
    for (int byte; (byte = getc(served)) != EOF;) putc(byte, saved);
    FILE *address = fopen(getenv("ADDRESS"), "wb");
    fprintf(address, "%s:%s", options['a'], options['p']);
    return 0;
}
