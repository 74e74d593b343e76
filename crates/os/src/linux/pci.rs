//! The link between the host and a card.

use std::path::Path;

/// The raw rate a second of the slowest link on the way to a domain, bus, device and function.
///
/// An idle card slows its link down, so it goes by the highest speeds.
pub fn pci_gigabits([domain, bus, device, function]: [u32; 4]) -> Option<f64> {
    let card = format!("/sys/bus/pci/devices/{domain:04x}:{bus:02x}:{device:02x}.{function:x}");
    let card = Path::new(&card).canonicalize().ok()?;
    let least = |name: &str| {
        let texts = card
            .ancestors()
            .filter_map(|hop| std::fs::read_to_string(hop.join(name)).ok());
        let numbers = texts.filter_map(|text| text.split_whitespace().next()?.parse::<f64>().ok());
        numbers.filter(|&number| number > 0.0).reduce(f64::min)
    };
    Some(least("max_link_speed")? * least("current_link_width")?)
}
