//! Turns a row's raw times into trace times with the server's arithmetic.

const WRAP_THRESHOLD: i64 = 1 << 31;

pub struct GpuClock {
    period: f32,
    offset: i64,
    calibration: Option<Calibration>,
    wrap: Wrap,
}

struct Calibration {
    device: i64,
    host: i64,
    rate: f64,
}

#[derive(Default)]
struct Wrap {
    last_raw: i64,
    span: i64,
    turns: i64,
}

impl GpuClock {
    pub fn new(period: f32, calibrated: bool, raw: i64, host: i64) -> Self {
        let mut clock = Self {
            period,
            offset: 0,
            calibration: None,
            wrap: Wrap::default(),
        };
        clock.sync(raw, host);
        clock.calibration = calibrated.then(|| Calibration {
            device: clock.scaled(raw),
            host,
            rate: 1.0,
        });
        clock
    }

    pub fn sync(&mut self, raw: i64, host: i64) {
        self.offset = host.wrapping_sub(self.scaled(raw));
        self.wrap = Wrap::default();
    }

    /// Returns whether the server could use this calibration.
    pub fn calibrate(&mut self, raw: i64, host: i64, host_step: i64) -> bool {
        let device = self.scaled(raw);
        match &mut self.calibration {
            Some(last) if last.device != device => {
                let rate = host_step as f64 / device.wrapping_sub(last.device) as f64;
                *last = Calibration { device, host, rate };
                true
            }
            _ => false,
        }
    }

    /// The trace time, and whether the server takes `raw` for a counter that wrapped.
    pub fn convert(&mut self, raw: i64) -> (i64, bool) {
        let wrap = &mut self.wrap;
        let wrapped = raw < wrap.last_raw.saturating_sub(WRAP_THRESHOLD);
        if wrapped {
            if wrap.span == 0 {
                wrap.span = 1i64.wrapping_shl(i64::BITS - wrap.last_raw.leading_zeros());
            }
            wrap.turns += 1;
        }
        wrap.last_raw = raw;
        let raw = raw.wrapping_add(wrap.span.wrapping_mul(wrap.turns));
        let time = match &self.calibration {
            None => self.scaled(raw).wrapping_add(self.offset),
            Some(anchor) => {
                let elapsed = if self.period == 1.0 {
                    raw.wrapping_sub(anchor.device) as f64
                } else {
                    f64::from(self.period) * raw as f64 - anchor.device as f64
                };
                (elapsed * anchor.rate + anchor.host as f64) as i64
            }
        };
        (time, wrapped)
    }

    fn scaled(&self, raw: i64) -> i64 {
        if self.period == 1.0 {
            raw
        } else {
            (f64::from(self.period) * raw as f64) as i64
        }
    }
}
