#define BIAS 2.0f
