//! A device's own counters.

use crate::command::Device;
use crate::time::HostTime;

/// The numbers are stored, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    Utilisation,
    CoreClock,
    MemoryClock,
    Power,
    Memory,
    Occupancy,
    DramBandwidth,
    Fp32,
    Fp64,
    Integer,
}

impl Metric {
    /// Each with its name and its unit, by number.
    pub const ALL: [(Self, &str, &str); 10] = [
        (Self::Utilisation, "utilisation", "%"),
        (Self::CoreClock, "core clock", "MHz"),
        (Self::MemoryClock, "memory clock", "MHz"),
        (Self::Power, "power", "W"),
        (Self::Memory, "memory used", "MB"),
        (Self::Occupancy, "occupancy", "%"),
        (Self::DramBandwidth, "DRAM bandwidth", "%"),
        (Self::Fp32, "FP32 use", "%"),
        (Self::Fp64, "FP64 use", "%"),
        (Self::Integer, "integer use", "%"),
    ];

    /// `NVIDIA H100: power (W)`.
    pub fn plot_name(self, device: &Device) -> String {
        let (_, name, unit) = Self::ALL[self as usize];
        format!("{}: {name} ({unit})", device.label)
    }
}

#[derive(Debug)]
pub struct Sample<'a> {
    pub device: &'a Device,
    /// The stretch that its means cover.
    pub began: HostTime,
    pub ended: HostTime,
    /// By metric, in whole units.
    pub values: [Option<u32>; Metric::ALL.len()],
}

impl Sample<'_> {
    pub fn known(&self) -> impl Iterator<Item = (Metric, u32)> {
        let values = Metric::ALL.iter().zip(self.values);
        values.filter_map(|(&(metric, ..), value)| Some((metric, value?)))
    }
}
