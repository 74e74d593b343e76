//! A device's own counters.

use crate::command::Device;
use crate::time::HostTime;

numbered! {
    /// Each with its name and its unit.
    pub enum Metric(&str, &str) {
        Utilisation("utilisation", "%"),
        CoreClock("core clock", "MHz"),
        MemoryClock("memory clock", "MHz"),
        Power("power", "W"),
        Memory("memory used", "MB"),
        Occupancy("occupancy", "%"),
        DramBandwidth("DRAM bandwidth", "%"),
        Fp32("FP32 use", "%"),
        Fp64("FP64 use", "%"),
        Integer("integer use", "%"),
    }
}

impl Metric {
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
