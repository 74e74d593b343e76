//! Measures a device's peaks with the kernels of `peaks.cl`.

use std::time::Duration;

use anyhow::{Context, Result};
use inspected::Peaks;
use replay::{Device, ExtraBuffer, Session, Trial};
use saved::Element;

pub const SOURCE: &str = include_str!("peaks.cl");
const READS: u64 = 16;
const ROUNDS: u64 = 512;
const FLOPS_IN_A_ROUND: u64 = 24;
/// Far more than any cache holds.
const BUFFER_BYTES: u64 = 1 << 30;
/// The work grows until a launch takes this long.
const LONG_ENOUGH_NS: u64 = 20_000_000;
const MAX_ITEMS: u64 = 1 << 26;

/// `session` has the kernel of [`SOURCE`].
pub fn measure(session: &mut Session) -> Result<Peaks> {
    let device = session.device().clone();
    let mut bench = Bench {
        group: 1 << device.max_group.clamp(1, 256).ilog2(),
        session,
        device: &device,
    };
    let mut flops = |element, extension| {
        let is_offered = device.extensions.split(' ').any(|its| its == extension);
        is_offered.then(|| bench.flops(element).ok()).flatten()
    };
    let (half_flops_per_second, double_flops_per_second) = (
        flops(Element::Half, "cl_khr_fp16"),
        flops(Element::Double, "cl_khr_fp64"),
    );
    let cached = Peaks::SMALL_BUFFERS.map(|bytes| bench.bandwidth(bytes).unwrap_or(0.0));
    Ok(Peaks {
        half_flops_per_second,
        double_flops_per_second,
        single_flops_per_second: bench.flops(Element::Float)?,
        bytes_per_second: bench.bandwidth(BUFFER_BYTES)?,
        cached_bytes_per_second: cached,
        empty_kernel_ns: bench.best_ns("", bench.group, 1, 50)?,
    })
}

struct Bench<'a> {
    session: &'a mut Session,
    device: &'a Device,
    group: u64,
}

impl Bench<'_> {
    fn bandwidth(&mut self, bytes: u64) -> Result<f64> {
        let lanes = if self.device.is_gpu { 4 } else { 16 };
        let bytes = 1 << bytes.min(self.device.max_allocation.max(1 << 20)).ilog2();
        let options = format!("-D READS={READS} -D VECTOR=float{lanes}");
        let ns = self.best_ns(&options, bytes / (4 * lanes * READS), bytes, 20)?;
        Ok(bytes as f64 * 1e9 / ns as f64)
    }

    fn flops(&mut self, element: Element) -> Result<f64> {
        let lanes = (4 * self.device.float_lanes / element.size() as u64)
            .clamp(1, 16)
            .next_power_of_two();
        let width = if lanes > 1 {
            lanes.to_string()
        } else {
            String::new()
        };
        let options = format!("-D ROUNDS={ROUNDS} -D SCALAR={element} -D VECTOR={element}{width}");
        let (bytes, mut items) = (
            2 * self.group * lanes * element.size() as u64,
            4 * self.group,
        );
        while items < MAX_ITEMS && self.best_ns(&options, items, bytes, 2)? < LONG_ENOUGH_NS / 2 {
            items *= 4;
        }
        let ns = self.best_ns(&options, items, bytes, 20)?;
        Ok((items * lanes * ROUNDS * FLOPS_IN_A_ROUND) as f64 * 1e9 / ns as f64)
    }

    /// The shortest, since whatever else runs on the device can only make a launch longer.
    fn best_ns(&mut self, options: &str, items: u64, bytes: u64, repeats: u32) -> Result<u64> {
        let outcome = self.session.run(&Trial {
            options: Some(options.into()),
            global: Some(vec![items]),
            local: Some(vec![self.group]),
            extra: vec![ExtraBuffer { bytes, file: None }],
            check: None,
            repeats,
            budget: Duration::from_millis(600),
            ..Trial::default()
        })?;
        outcome
            .times_ns
            .into_iter()
            .filter(|&ns| ns > 0)
            .min()
            .context("the driver gives no times")
    }
}
