#define W ((int)get_global_size(0))
#define H ((int)get_global_size(1))
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define AT(dx, dy) in[clamp(Y + dy, 0, H - 1) * W + clamp(X + dx, 0, W - 1)]

kernel void gray(global const uchar4 *in, global uchar *out) {
    out[Y * W + X] = (77 * AT(0, 0).x + 150 * AT(0, 0).y + 29 * AT(0, 0).z) >> 8;
}

kernel void blur(global const uchar *in, global uchar *out) {
    out[Y * W + X] = (4 * AT(0, 0) + AT(-1, 0) + AT(1, 0) + AT(0, -1) + AT(0, 1)) / 8;
}

kernel void edges(global const uchar *in, global uchar *out) {
    out[Y * W + X] = (abs(AT(1, 0) - AT(-1, 0)) + abs(AT(0, 1) - AT(0, -1))) / 2;
}
