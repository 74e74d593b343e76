/* Stands in for nvml.dll. Every device is a GPU that draws 250 W. */
int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, const void **gpu) { return *gpu = "gpu", !uuid; }
int nvmlDeviceGetPowerUsage(const void *gpu, unsigned *milliwatts) { return *milliwatts = 250000, !gpu; }
