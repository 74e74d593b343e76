/* Kernels whose figures are worked out on paper. Each runs with 4,096 work-items, and `y` and `x` have as many floats. */
#include "inspected.h"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define KERNEL(name) kernel void name(global float *y, global const float *x, int n, local float *shared)
#define AXPY(to, a, from) ((to) += (a) * (from))

typedef struct { float x, y, z, w; } point;
constant float weights[3] = {1, 2, 3};

static void store(global float *to, size_t i, float value);

/* For each work-item: 2 flops, 8 bytes read and 4 written. */
KERNEL(saxpy) {
    size_t i = get_global_id(0);
    AXPY(y[i], 3.0f, x[i]); // saxpy
}

KERNEL(constructs) {
    int i = get_global_id(0), quarter = i / 4;
    float sum = squared(x, i) + squared(y, i) * (1.0f / 3); // helpers
    float4 four = vload4(quarter, x) * (float4)(2.0f); // vectors
    sum += ((global const float4 *)x)[quarter].zw.y + ((global const float4 *)x + quarter)->x; // swizzles
    point whole = ((global const point *)x)[quarter]; // structure
    sum = fma(four.x, whole.w, sum) + sqrt(four).y + sizeof(x[i] * 2); // functions
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) // header
        if (round % 5 == 0) continue;
        else sum += weights[round % 3]; // body
    sum += i % 4 == 0 && x[i] >= 0 ? x[i] * 2 : 1; // conditions
    switch (i % 4) {
    case 0: sum--; // first case
    case 1: sum = as_float(as_int(sum) ^ 1); break; // second case
    default: goto last;
    }
    sum /= 2; // skipped
last:
#if defined(cl_khr_fp64) && __OPENCL_VERSION__ >= 120 && !defined(cl_amd_media_ops) && defined(CLK_LOCAL_MEM_FENCE)
    if (i >= 4000) return;
#endif
    store(y, i, sum);
}

static void store(global float *to, size_t i, float value) { to[i] = value; } // store

KERNEL(copies) {
    local float whole[64];
    size_t i = get_local_id(0);
    event_t copied = async_work_group_copy(shared, x + get_group_id(0) * 64, 64, 0); // copy
    wait_group_events(1, &copied);
    float part = fract(shared[63 - i] / 4, whole + i); // second result
    vstore_half(part + whole[i], get_global_id(0), (global half *)y); // half
}

typedef global float global_float;
typedef local float local_float;
typedef float4 pixel;
typedef struct __attribute__((packed)) { float weight; float4 value; } packed;
float halved(float), doubled(float);
float halved(float value) { return value / 2; }
float doubled(float value) { return value * 2; }

KERNEL(oddities) {
    const int sides = 4;
    const float step = 1.0 / sides * sqrt(2.0); // constants
    int i = get_global_id(0), odd = 0;
    global_float *from = (global_float *)x;
    float2 high = ((global const pixel *)x + i / 4)->hi + vload2(i / 2, from); // typedefs
    float4 value = ((global const packed *)x)[i % 800].value; // packed
    if (i % 2 == 0) {} else++odd;
    y[i] = halved(high.x) + doubled(value.y) + step + odd;
}

/* Oclgrind's counts of this one are the source's too, since a compiler has nothing to remove. */
KERNEL(product_2d) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += x[row * n + k] * x[k * n + column];
    y[row * n + column] = sum;
}

KERNEL(padded_2d) {
    local float tile[16][17];
    int column = get_local_id(0), row = get_local_id(1);
    tile[row][column] = x[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[(get_group_id(0) * 16 + row) * n + get_group_id(1) * 16 + column] = tile[column][row];
}

KERNEL(reduction) {
    size_t i = get_local_id(0);
    shared[i] = x[get_global_id(0)];
    for (size_t half_way = get_local_size(0) / 2; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < half_way) shared[i] += shared[i + half_way];
    }
    if (i == 0) atomic_add((global int *)y, (int)shared[0]);
}

KERNEL(points) {
    size_t i = get_global_id(0);
    global const point *own = (global const point *)x + i % 1024;
    y[i] = own->x + own->y + own->z + own->w;
}

KERNEL(transpose_2d) {
    int column = get_global_id(0), row = get_global_id(1);
    float value = x[row * n + column];
    y[column * n + row] = value; // uncoalesced
}

/* The second loop begins when a trace of the usual length is full. */
KERNEL(late) {
    size_t i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 1000; k++) sum += x[(i + 32 * k) % 4096];
    for (int k = 0; k < 1000; k++) sum += x[(i * 64 + k) % 4096]; // late
    y[i] = sum;
}

KERNEL(unpadded_2d) {
    local float tile[16][16];
    int column = get_local_id(0), row = get_local_id(1);
    tile[row][column] = x[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[(get_group_id(0) * 16 + row) * n + get_group_id(1) * 16 + column] = tile[column][row]; // bank-conflict
}

KERNEL(uneven) {
    size_t i = get_global_id(0);
    float value = x[i];
    if (i % 4 == 0) { // divergence
        for (int round = 0; round < 50; round++) value = value * 0.5f + 1;
    }
    y[i] = value;
}

KERNEL(interleaved) {
    size_t i = get_local_id(0);
    shared[i] = x[get_global_id(0)];
    for (int apart = 1; apart < 64; apart *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i % (2 * apart) == 0) shared[i] += shared[i + apart]; // interleaved
    }
    if (i == 0) y[get_group_id(0)] = shared[0];
}

/* The work-items part only after their traces are full. */
KERNEL(long_tail) {
    size_t i = get_global_id(0);
    float value = x[i];
    for (int round = 0; round < (i % 32 ? 1500 : 30000); round++) value = value * 0.5f + 1; // long tail
    y[i] = value;
}

KERNEL(scale) {
    size_t i = get_global_id(0);
    float value = x[i] + 1;
    y[i] = value * 0.1; // double-precision
}

KERNEL(histogram) {
    int bin = (int)x[get_global_id(0)] % 8;
    atomic_inc((global int *)y + bin); // contended-atomics
}

KERNEL(columns) {
    size_t i = get_global_id(0);
    for (int row = 0; row < n; row++)
        y[i] += x[row * n + i % n]; // global-accumulator
}

KERNEL(overruns) {
    local_float own[64], other[64];
    int i = get_global_id(0), j = get_local_id(0);
    global const float *before = x - 2;
    own[j + 1] = before[i]; // local and before
    shared[j * 4 + 4] = 0; // shared
    local float *one = own, *second = other;
    if (n) { one = other; second = own; }
    one[j - 1] = second[j + 1]; // swapped
    store(y, i + 4, 1);
}
