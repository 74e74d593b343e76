#include "bias.h"

kernel void scale(global const float *x, global float *y, global int *counts, float factor,
                  read_only image2d_t image, sampler_t sampler, local int *scratch, global int *copy)
{
    int i = get_global_id(1) * 8 + get_global_id(0);
    int l = get_local_id(1) * get_local_size(0) + get_local_id(0);
    y[i] = x[i] * factor + BIAS;
    counts[i] += STEP;
    scratch[l] = read_imagei(image, sampler, (int2)(i, 0)).x;
    copy[i] = scratch[l];
}
