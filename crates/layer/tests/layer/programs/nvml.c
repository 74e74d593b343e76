// Stands in for libnvidia-ml, with one GPU: the scripted driver's discrete device.
#include <stdio.h>
#include <string.h>

enum { NOT_FOUND = 6, DRAM_BANDWIDTH = 10, FP32 = 12 };

typedef struct {
    unsigned version, count;
    void *samples[2];
    struct {
        unsigned id, status;
        double value;
        const char *words[3];
    } metrics[];
} Question;

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **gpu)
{
    *gpu = "gpu";
    return strcmp(uuid, "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f") ? NOT_FOUND : 0;
}

int nvmlDeviceGetPowerUsage(const void *gpu, unsigned *milliwatts) { return *milliwatts = 250000, !gpu; }
int nvmlGpmSampleAlloc(const void **sample) { return *sample = "sample", 0; }
int nvmlGpmSampleGet(const void *gpu, const void *sample) { return !gpu || !sample; }
int nvmlGpmSampleFree(const void *sample) { return !sample; }

int nvmlGpmMetricsGet(Question *question)
{
    int dram_percent = 0, fp32_percent = 0;
    FILE *use = fopen("use", "r");
    if (!use || (fscanf(use, "%d %d", &dram_percent, &fp32_percent) != 2) | fclose(use)) return NOT_FOUND;
    for (unsigned i = 0; i < question->count; i++) {
        unsigned id = question->metrics[i].id;
        question->metrics[i].value = id == DRAM_BANDWIDTH ? dram_percent : id == FP32 ? fp32_percent : 0;
        for (int word = 0; word < 3; word++) question->metrics[i].words[word] = "";
    }
    return 0;
}
