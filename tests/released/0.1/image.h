/* The work of the C and C++ examples: edge detection, as kernels and as the host's check of them. */
#ifndef IMAGE_H
#define IMAGE_H

#include <stdint.h>
#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480, PIXELS = WIDTH * HEIGHT, FRAMES = 8 };

static const char *const KERNELS =
    "#define W ((int)get_global_size(0))\n"
    "#define H ((int)get_global_size(1))\n"
    "#define X ((int)get_global_id(0))\n"
    "#define Y ((int)get_global_id(1))\n"
    "#define AT(dx, dy) in[clamp(Y + dy, 0, H - 1) * W + clamp(X + dx, 0, W - 1)]\n"
    "kernel void gray(global const uchar4 *in, global uchar *out) {\n"
    "    out[Y * W + X] = (77 * AT(0, 0).x + 150 * AT(0, 0).y + 29 * AT(0, 0).z) >> 8;\n"
    "}\n"
    "kernel void blur(global const uchar *in, global uchar *out) {\n"
    "    out[Y * W + X] = (4 * AT(0, 0) + AT(-1, 0) + AT(1, 0) + AT(0, -1) + AT(0, 1)) / 8;\n"
    "}\n"
    "kernel void edges(global const uchar *in, global uchar *out) {\n"
    "    out[Y * W + X] = (abs(AT(1, 0) - AT(-1, 0)) + abs(AT(0, 1) - AT(0, -1))) / 2;\n"
    "}\n";

/* Fills 4 * PIXELS bytes with a pattern that moves from frame to frame. */
static inline void draw_frame(uint8_t *rgba, int frame) {
    for (int i = 0; i < 4 * PIXELS; i++) {
        int x = i / 4 % WIDTH, y = i / 4 / WIDTH, channel = i % 4;
        rgba[i] = (uint8_t)(((x + 8 * frame) ^ y) * (channel + 1));
    }
}

static inline int within(int value, int size) { return value < 0 ? 0 : value < size ? value : size - 1; }

static inline int gray_at(const uint8_t *rgba, int x, int y) {
    const uint8_t *pixel = rgba + 4 * (within(y, HEIGHT) * WIDTH + within(x, WIDTH));
    return (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
}

static inline int blur_at(const uint8_t *rgba, int x, int y) {
    x = within(x, WIDTH);
    y = within(y, HEIGHT);
    int around = gray_at(rgba, x - 1, y) + gray_at(rgba, x + 1, y) + gray_at(rgba, x, y - 1) + gray_at(rgba, x, y + 1);
    return (4 * gray_at(rgba, x, y) + around) / 8;
}

static inline int count_wrong_pixels(const uint8_t *rgba, const uint8_t *edges) {
    int wrong = 0;
    for (int i = 0; i < PIXELS; i++) {
        int x = i % WIDTH, y = i / WIDTH;
        int across = blur_at(rgba, x + 1, y) - blur_at(rgba, x - 1, y);
        int down = blur_at(rgba, x, y + 1) - blur_at(rgba, x, y - 1);
        wrong += edges[i] != (abs(across) + abs(down)) / 2;
    }
    return wrong;
}

#endif
