//! The work of the Rust example: edge detection, as kernels and as the host's check of them.

pub const WIDTH: usize = 640;
pub const HEIGHT: usize = 480;
pub const PIXELS: usize = WIDTH * HEIGHT;
pub const FRAMES: usize = 8;
pub const KERNELS: &str = include_str!("kernels.cl");

/// An RGBA pattern that moves from frame to frame.
pub fn draw_frame(frame: usize) -> Vec<u8> {
    let byte = |i: usize| {
        let (x, y, channel) = (i / 4 % WIDTH, i / 4 / WIDTH, i % 4);
        (((x + 8 * frame) ^ y) * (channel + 1)) as u8
    };
    (0..4 * PIXELS).map(byte).collect()
}

pub fn count_wrong_pixels(rgba: &[u8], edges: &[u8]) -> usize {
    let luma =
        |p: &[u8]| (77 * u32::from(p[0]) + 150 * u32::from(p[1]) + 29 * u32::from(p[2])) >> 8;
    let gray: Vec<_> = rgba.chunks(4).map(luma).collect();
    let blurred = filter(&gray, |[here, left, right, up, down]| {
        (4 * here + left + right + up + down) / 8
    });
    let expected = filter(&blurred, |[_, left, right, up, down]| {
        (right.abs_diff(left) + down.abs_diff(up)) / 2
    });
    let pairs = expected.into_iter().zip(edges);
    pairs
        .filter(|&(expected, &got)| expected != u32::from(got))
        .count()
}

/// Applies `rule` to each pixel and its four neighbours.
fn filter(image: &[u32], rule: impl Fn([u32; 5]) -> u32) -> Vec<u32> {
    let pixel = |i: usize| {
        let (x, y) = (i % WIDTH, i / WIDTH);
        rule([
            image[i],
            image[if x > 0 { i - 1 } else { i }],
            image[if x + 1 < WIDTH { i + 1 } else { i }],
            image[if y > 0 { i - WIDTH } else { i }],
            image[if y + 1 < HEIGHT { i + WIDTH } else { i }],
        ])
    };
    (0..PIXELS).map(pixel).collect()
}
