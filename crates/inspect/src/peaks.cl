/* One of three kernels, as the options choose. VECTOR is the type to work in, and SCALAR that of its elements. */

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(READS)

/* Each group reads one stretch of the buffer, with its work-items side by side. */
kernel void own(global VECTOR *zeros)
{
    global VECTOR *next = zeros + get_group_id(0) * get_local_size(0) * READS + get_local_id(0), *first = next;
    VECTOR sum = 0;
#pragma unroll
    for (int i = 0; i < READS; i++, next += get_local_size(0)) sum += *next;
    /* This never happens, which the compiler cannot know. */
    if (any(sum != 0)) *first = sum;
}

#elif defined(ROUNDS)

/* Twelve chains of multiply-adds that do not depend on each other, so that no unit waits for a result. */
#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)
#define BEGIN(n) VECTOR value##n = start + (SCALAR)n;
#define STEP(n) value##n = value##n * factor + factor;
#define ADD(n) +value##n

kernel void own(global VECTOR *out)
{
    VECTOR start = out[get_local_id(0)], factor = start + (SCALAR)0.5f;
    EACH(BEGIN)
#pragma unroll 16
    for (int round = 0; round < ROUNDS; round++) { EACH(STEP) }
    out[get_local_size(0) + get_local_id(0)] = EACH(ADD);
}

#else

kernel void own(global char *unused) {}

#endif
