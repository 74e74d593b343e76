//! Writing a summary, within the size that `report` reads.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use record::text::truncated;
use serde::Serialize;

use super::breakdown::OTHER_DEVICES;
use super::{DeviceEntry, Limited, Summary, Variant};

const MIB: usize = 1 << 20;
/// No stored summary is larger.
pub const MAX_JSON_BYTES: usize = 64 * MIB;
/// The rows that stand for the rest fit in this.
const RESERVE: usize = 4 * MIB;
/// So many rows of `(other kernels)` and the like name their device.
const NAMED_PLACES: usize = 1000;
/// An upper bound of a variant's size with no details.
const BARE_VARIANT_BYTES: usize = 800;

impl Summary {
    /// The stored form. One that would be too large is abridged.
    pub fn to_json(&self) -> Vec<u8> {
        let mut json = json(self);
        if json.len() >= MAX_JSON_BYTES {
            json = self::json(&self.clone().abridged());
        }
        json.push(b'\n');
        json
    }

    /// Each list keeps what fits its share, and the commands get all that is left.
    fn abridged(mut self) -> Self {
        self.abridged = true;
        self.sort();
        add_up_rest(&mut self.stacks, 8 * MIB);
        add_up_rest(&mut self.own_stacks, 4 * MIB);
        add_up_rest(&mut self.own_code, MIB);
        add_up_rest(&mut self.sites, 4 * MIB);
        add_up_rest(&mut self.zones, 4 * MIB);
        add_up_rest(&mut self.breakdown, 8 * MIB);
        cut(&mut self.processes, 8 * MIB);
        cut(&mut self.metrics, 2 * MIB);
        cut(&mut self.host, 4 * MIB);
        add_up_rest(&mut self.builds, MIB);
        cut(&mut self.findings, MIB);
        cut(&mut self.problems, MIB);
        cut(&mut self.untraced, MIB);
        cut(&mut self.unreturned, MIB);
        cut(&mut self.errors, MIB);
        cut(&mut self.applied, MIB);
        for memory in [&mut self.memory, &mut self.host_memory] {
            cut(&mut memory.blocks, MIB);
            // Only summaries that we did not write can make these large.
            cut(&mut memory.over_time.values, MIB);
        }
        for counts in [&mut self.unreleased, &mut self.untimed] {
            let mut all = Vec::from_iter(std::mem::take(counts));
            cut(&mut all, MIB);
            counts.extend(all);
        }
        let process = &mut self.process;
        let texts = [&mut process.script, &mut self.kernels, &mut self.zone];
        let names = [&mut process.hostname, &mut process.program];
        for text in texts.into_iter().flatten().chain(names) {
            *text = truncated(text, 1 << 16).into();
        }

        let entries = std::mem::take(&mut self.device);
        let room = MAX_JSON_BYTES.saturating_sub(json(&self).len() + RESERVE);
        self.device = fitted(entries, room);
        self.sort();
        self
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    // Serializing fails only for maps whose keys are not strings.
    serde_json::to_vec(value).unwrap_or_default()
}

/// Takes from `room` what the value needs in a list, if that fits.
fn fits(value: &impl Serialize, more: usize, room: &mut usize) -> bool {
    let left = room.checked_sub(json(value).len() + 1 + more);
    left.inspect(|&left| *room = left).is_some()
}

/// How many items from the start of the list fit.
fn fitting(list: &[impl Serialize], mut room: usize) -> usize {
    let kept = list.iter().take_while(|its| fits(its, 0, &mut room));
    kept.count()
}

fn cut<T: Serialize>(list: &mut Vec<T>, room: usize) {
    list.truncate(fitting(list, room));
}

fn add_up_rest<T: Limited + Serialize>(list: &mut Vec<T>, room: usize) {
    T::limit(list, fitting(list, room));
}

/// The most expensive rows keep their details, in a quarter of the room. The cheapest are added up.
fn fitted(mut entries: Vec<DeviceEntry>, room: usize) -> Vec<DeviceEntry> {
    let mut rows = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        let variants = std::mem::take(&mut entry.variants);
        // An entry needs room for the variant that stands for its others.
        let more = BARE_VARIANT_BYTES * usize::from(variants.len() > 1);
        rows.push((entry.total_ns, index, more, None));
        for variant in variants {
            let total_ns = variant.total_ns.min(entry.total_ns);
            rows.push((total_ns, index, more, Some(variant)));
        }
    }
    rows.sort_by_key(|&(total_ns, ..)| Reverse(total_ns));

    let (mut detailed, mut bare) = (room / 4, room - room / 4);
    let (mut is_kept, mut other_variants) = (vec![false; entries.len()], BTreeMap::new());
    for (_, index, more, variant) in rows {
        let entry = &mut entries[index];
        match variant {
            None if entry.name == DeviceEntry::others(entry.kind) => {}
            None => {
                is_kept[index] = fits(entry, more, &mut detailed) || {
                    entry.drop_details();
                    fits(entry, more, &mut bare)
                }
            }
            Some(mut variant) if is_kept[index] => {
                // That is for the field's own name.
                let has_room = variant.id != Variant::OTHERS
                    && (fits(&variant, 16, &mut detailed) || {
                        variant.drop_details();
                        fits(&variant, 16, &mut bare)
                    });
                if has_room {
                    entry.variants.push(variant);
                } else if more > 0 {
                    variant.drop_details();
                    let others = other_variants.entry(index).or_insert_with(|| Variant {
                        id: Variant::OTHERS.into(),
                        ..Variant::default()
                    });
                    others.merge(&variant);
                }
            }
            Some(_) => {}
        }
    }
    for (index, others) in other_variants {
        entries[index].variants.push(others);
    }

    let (mut kept, mut others) = (Vec::new(), BTreeMap::new());
    for (entry, is_kept) in entries.into_iter().zip(is_kept) {
        if is_kept {
            kept.push(entry);
            continue;
        }
        let device = truncated(&entry.device, 256).to_owned();
        let mut place = (device, entry.sub_device, entry.kind);
        if others.len() >= NAMED_PLACES && !others.contains_key(&place) {
            place = (OTHER_DEVICES.into(), None, entry.kind);
        }
        let all = others.entry(place).or_insert_with_key(|place| DeviceEntry {
            name: DeviceEntry::others(entry.kind).into(),
            device: place.0.clone(),
            sub_device: place.1,
            kind: entry.kind,
            ..DeviceEntry::default()
        });
        all.merge(&entry);
        all.drop_details();
        all.demangled = None;
    }
    kept.extend(others.into_values());
    kept
}
