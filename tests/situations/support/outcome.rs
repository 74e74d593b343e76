//! A finished scenario, and what tests assert of it.

use std::collections::BTreeMap;
use std::sync::Once;

use tracy_opencl_testkit::{GpuRow, GpuZone, Run, Trace};

use super::ledger::{self, Entry, POSITION_TOLERANCE};

const STATISTICS: [&str; 9] = [
    "shown",
    "spilled",
    "no_event",
    "no_profiling",
    "failed",
    "bad_times",
    "unfinished",
    "dropped",
    "renamed",
];

pub struct Outcome {
    pub trace: Trace,
    pub ledger: BTreeMap<String, Vec<Entry>>,
    stdout: String,
    stderr: String,
    is_scripted: bool,
}

pub fn is_spill_row(row: &GpuRow) -> bool {
    row.name.contains("(overlap ")
}

impl Outcome {
    /// Requires success, a sound and complete trace, and a clean audit.
    #[track_caller]
    pub fn checked(run: Run, is_scripted: bool) -> Self {
        static NAME_THE_DEVICE: Once = Once::new();
        if let Err(error) = run.check() {
            panic!("{error}");
        }
        let outcome = Self {
            ledger: ledger::parse(&run.stdout),
            trace: run.trace,
            stdout: run.stdout,
            stderr: run.stderr,
            is_scripted,
        };
        if is_scripted {
            assert_eq!(outcome.audit("faults"), 0, "{}", outcome.stderr);
            if outcome.printed_lines("others_run_on").next().is_none() {
                let own_gates = outcome.printed_lines("gates").count() as u64;
                assert_eq!(outcome.audit("live.event"), own_gates, "leaked events");
            }
        } else {
            NAME_THE_DEVICE.call_once(|| println!("device: {}", outcome.printed("device")));
        }
        outcome
    }

    /// The rest of each line on stdout that begins with the word `key`.
    pub fn printed_lines<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.stdout.lines();
        lines.filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '))
    }

    #[track_caller]
    pub fn printed<'a>(&'a self, key: &'a str) -> &'a str {
        self.printed_lines(key).next().expect(key).trim()
    }

    #[track_caller]
    pub fn number(&self, key: &str) -> i64 {
        self.printed(key).parse().unwrap()
    }

    #[track_caller]
    pub fn audit(&self, name: &str) -> u64 {
        let mut items = self.stderr.split_whitespace();
        let count = items.find_map(|item| item.strip_prefix(name)?.strip_prefix('='));
        count.expect(name).parse().unwrap()
    }

    pub fn statistic(&self, name: &str) -> u64 {
        let index = STATISTICS.iter().position(|&known| known == name).unwrap();
        let count = self.printed("statistics").split(' ').nth(index).unwrap();
        count.parse().unwrap()
    }

    /// `expected` lists those that are not zero, such as "shown=2 failed=1".
    #[track_caller]
    pub fn assert_statistics(&self, expected: &str) -> &Self {
        let counts = STATISTICS.map(|name| (name, self.statistic(name)));
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        let counts: Vec<_> = counts.map(|(name, n)| format!("{name}={n}")).collect();
        assert_eq!(counts.join(" "), expected, "{}", self.stderr);
        self
    }

    /// One `name: tree` line for each row.
    #[track_caller]
    pub fn assert_tree(&self, expected: &[&str]) -> &Self {
        let (tree, expected) = (self.trace.tree(), expected.join("\n"));
        assert!(
            tree == expected,
            "expected\n{expected:.2000}\nfound\n{tree:.2000}\n{}",
            self.stderr
        );
        self
    }

    pub fn told_on_stderr(&self) -> Vec<&str> {
        let lines = self.stderr.lines();
        lines.filter(|l| l.starts_with("tracy-opencl: ")).collect()
    }

    /// Requires one message for each list of phrases and no other, alike on stderr and in Tracy.
    #[track_caller]
    pub fn assert_told(&self, expected: &[&[&str]]) -> &Self {
        let (mut printed, mut sent) = (self.told_on_stderr(), self.trace.message_texts());
        printed.sort_unstable();
        sent.sort_unstable();
        assert_eq!(printed, sent);
        assert_eq!(printed.len(), expected.len(), "{printed:#?}");
        for phrases in expected {
            let has_all = |text: &&str| phrases.iter().all(|phrase| text.contains(phrase));
            assert!(
                printed.iter().any(has_all),
                "no {phrases:?} in {printed:#?}"
            );
        }
        self
    }

    /// No cause was told, and that many zones were shown, all on their threads' rows.
    #[track_caller]
    pub fn assert_untroubled(&self, shown: usize) -> &Self {
        self.assert_told(&[])
            .assert_statistics(&format!("shown={shown}"))
    }

    /// Every zone of the ledger that has times shows once, with the driver's own length, and no other.
    #[track_caller]
    pub fn assert_lengths(&self) -> &Self {
        let shown = self.shown_by_name();
        for (name, entries) in &self.ledger {
            let mut zones = shown.get(name.as_str()).cloned().unwrap_or_default();
            let mut timed: Vec<_> = entries.iter().filter(|entry| entry.is_timed()).collect();
            timed.sort_by_key(|entry| (entry.true_start, entry.start));
            assert_eq!(zones.len(), timed.len(), "zones named {name}");
            for (index, entry) in timed.into_iter().enumerate() {
                // Each row has its own anchor, so close neighbours on two rows may change places.
                let (next, rest) = (zones[index], &mut zones[index..]);
                let found = (rest.iter())
                    .take_while(|zone| zone.start - next.start <= POSITION_TOLERANCE)
                    .position(|zone| {
                        entry.has_length(zone.duration())
                            && (std::ptr::eq(*zone, next) || self.row_of(zone) != self.row_of(next))
                    })
                    .unwrap_or_else(|| panic!("{next:?} for {entry:?}"));
                rest[..=found].rotate_right(1);
            }
        }
        self
    }

    /// As [`Self::assert_lengths`], and each zone starts at its true time. A real driver tells
    /// no more of that than that it is after the zone began. Each name must be one thread's.
    #[track_caller]
    pub fn assert_times(&self) -> &Self {
        self.assert_lengths();
        let (shown, places) = (self.shown_by_name(), self.places_by_name());
        for (name, entries) in &self.ledger {
            let places = places.get(name.as_str()).map_or(&[][..], Vec::as_slice);
            assert_eq!(places.len(), entries.len(), "places of {name}");
            let mut timed: Vec<_> = entries.iter().zip(places).collect();
            timed.retain(|(entry, _)| entry.is_timed());
            timed.sort_by_key(|(entry, _)| (entry.true_start, entry.start));
            let zones = shown.get(name.as_str()).into_iter().flatten();
            for (zone, (entry, place)) in zones.zip(timed) {
                let error = if self.is_scripted {
                    entry.position_error(zone.start, place)
                } else {
                    place.cpu_begin - zone.start
                };
                assert!(
                    error <= POSITION_TOLERANCE,
                    "{error} ns off: {zone:?} for {entry:?}"
                );
            }
        }
        self
    }

    /// Zones that have a length, by ascending start.
    pub fn shown_by_name(&self) -> BTreeMap<&str, Vec<&GpuZone>> {
        let shown = self.trace.all_zones().filter(|zone| !zone.is_marker());
        by_name(shown, |zone| zone.start)
    }

    fn row_of(&self, zone: &GpuZone) -> Option<usize> {
        let holds = |row: &GpuRow| row.all_zones().any(|own| std::ptr::eq(own, zone));
        self.trace.rows.iter().position(holds)
    }

    /// What zones left on their threads' rows, markers included, in the order in which they began.
    pub fn places_by_name(&self) -> BTreeMap<&str, Vec<&GpuZone>> {
        let rows = self.trace.rows.iter().filter(|row| !is_spill_row(row));
        by_name(rows.flat_map(GpuRow::all_zones), |zone| zone.cpu_begin)
    }
}

fn by_name<'a>(
    zones: impl Iterator<Item = &'a GpuZone>,
    order: fn(&&GpuZone) -> i64,
) -> BTreeMap<&'a str, Vec<&'a GpuZone>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    zones.for_each(|zone| named.entry(zone.name.as_str()).or_default().push(zone));
    named
        .values_mut()
        .for_each(|zones| zones.sort_by_key(order));
    named
}
