//! Figures as people read them.

/// `850 ns`, `12.3 us`, `1.50 s`.
pub fn duration(ns: u64) -> String {
    scaled(ns as f64, &["ns", "us", "ms", "s"])
}

/// `512 B`, `4.19 MB`: powers of 1000.
pub fn bytes(count: u64) -> String {
    scaled(count as f64, &["B", "kB", "MB", "GB", "TB"])
}

/// `12.0 GB/s`, or `-` if there are no bytes or no time.
pub fn bandwidth(count: u64, ns: u64) -> String {
    if count == 0 || ns == 0 {
        return "-".into();
    }
    let per_second = count as f64 * 1e9 / ns as f64;
    scaled(per_second, &["B/s", "kB/s", "MB/s", "GB/s"])
}

/// `512`, `4.19 M`: a count, in powers of 1000.
pub fn amount(count: u64) -> String {
    scaled(count as f64, &["", "k", "M", "G", "T"])
        .trim_end()
        .into()
}

/// `51.2 Gflop/s`.
pub fn flops_per_second(rate: f64) -> String {
    scaled(
        rate,
        &["flop/s", "kflop/s", "Mflop/s", "Gflop/s", "Tflop/s"],
    )
}

fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut step = 0;
    while value >= 999.5 && step + 1 < units.len() {
        (value, step) = (value / 1000.0, step + 1);
    }
    let decimals = match step {
        0 => 0,
        _ => usize::from(value < 99.95) + usize::from(value < 9.995),
    };
    format!("{value:.decimals$} {}", units.get(step).unwrap_or(&""))
}

/// `12.5%`, or `-` of nothing.
pub fn share(part: u64, whole: u64) -> String {
    match whole {
        0 => "-".into(),
        _ => format!("{:.1}%", part as f64 * 100.0 / whole as f64),
    }
}

/// `1 buffer`, `2 buffers`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
