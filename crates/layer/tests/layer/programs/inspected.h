/* It is included by inspected.cl. */
inline float squared(global const float *from, size_t i) { return from[i] * from[i]; } // squared
