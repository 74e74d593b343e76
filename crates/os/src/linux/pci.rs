//! The link between the host and a card.

use std::path::Path;

/// The raw rate a second of the slowest link on the way to a domain, bus, device and function.
///
/// An idle card slows its link down, so it goes by the highest speeds.
pub fn pci_gigabits([domain, bus, device, function]: [u32; 4]) -> Option<f64> {
    let card = format!("/sys/bus/pci/devices/{domain:04x}:{bus:02x}:{device:02x}.{function:x}");
    gigabits(&Path::new(&card).canonicalize().ok()?)
}

fn gigabits(card: &Path) -> Option<f64> {
    let text = |hop: &Path, name| std::fs::read_to_string(hop.join(name)).unwrap_or_default();
    let number = |hop: &Path, name| {
        let number = text(hop, name).split_whitespace().next()?.parse().ok();
        number.filter(|&number: &f64| number > 0.0)
    };
    // Intel's Arc cards and the bridge inside them report PCIe 1.0 x1, whatever the real link.
    let is_inside_arc = |hop: &&Path| {
        text(hop, "vendor").trim() == "0x8086"
            && (number(hop, "max_link_speed"), number(hop, "max_link_width"))
                == (Some(2.5), Some(1.0))
    };
    let inner = card.ancestors().take(2).take_while(is_inside_arc).count();
    let least = |name| {
        let hops = card.ancestors().skip(inner);
        hops.filter_map(|hop| number(hop, name)).reduce(f64::min)
    };
    Some(least("max_link_speed")? * least("current_link_width")?)
}

#[cfg(test)]
mod tests {
    use std::fs;

    /// Each hop's vendor, speed and width, from the root port to the card.
    fn gigabits(hops: &[(&str, f64, u32)]) -> Option<f64> {
        let root = std::env::temp_dir().join(format!("tracy-opencl-pci-{}", std::process::id()));
        let mut folder = root.clone();
        for (vendor, speed, width) in hops {
            folder.push("hop");
            fs::create_dir_all(&folder).unwrap();
            let write = |name, text: String| fs::write(folder.join(name), text + "\n").unwrap();
            write("vendor", vendor.to_string());
            write("max_link_speed", format!("{speed:.1} GT/s PCIe"));
            write("max_link_width", width.to_string());
            write("current_link_width", width.to_string());
        }
        let found = super::gigabits(&folder);
        fs::remove_dir_all(root).unwrap();
        found
    }

    #[test]
    fn the_slowest_link_counts_unless_it_is_inside_an_arc_card() {
        let (port, inner) = (("0x8086", 16.0, 8), ("0x8086", 2.5, 1));
        assert_eq!(gigabits(&[port, port, inner, inner]), Some(128.0));
        assert_eq!(gigabits(&[inner, port, inner, inner]), Some(2.5));
        assert_eq!(gigabits(&[inner, ("0x10de", 16.0, 16)]), Some(2.5));
    }
}
