//! Random programs never break a rule of the server, and show every finished command.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::bench::{Bench, CALM, OVERDUE, timed};
use crate::entry::Work;
use crate::placement::Urgency;
use record::time::{HostTime, MICROSECOND, Span};

/// All true times are multiples of this, so none is within a timer's granularity of another.
const GRID: i64 = 5 * MICROSECOND;

#[derive(Clone, Copy, Debug)]
struct Launch {
    queue: usize,
    gap: i64,
    length: i64,
}

#[derive(Clone, Copy, Debug)]
enum Op {
    Begin,
    End,
    Leaf(Launch),
    /// Gives a command to any open zone.
    Event(Index, Launch),
    Finish(Index),
    AwaitClock(Index),
    Fail(Index),
    /// The clock fit's error becomes this many percent of the largest.
    Correct(i64),
    Pass,
    /// Zones older than this are overdue.
    Overdue(i64),
    Evict(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Pressure {
    None,
    Overdue,
    Evictions,
}

#[derive(Clone, Copy, Debug)]
struct Setting {
    is_in_order: bool,
    pressure: Pressure,
    clock_error: i64,
}

#[derive(Debug, Default)]
struct Zone {
    parent: Option<usize>,
    has_children: bool,
    events: usize,
    /// The true times of its own finished commands, and of those with its children's.
    own: Vec<(i64, i64)>,
    whole: Option<(i64, i64)>,
}

#[derive(Clone, Copy)]
struct Command {
    handle: u64,
    zone: usize,
    times: (i64, i64),
}

struct Program {
    setting: Setting,
    bench: Bench,
    zones: Vec<Zone>,
    open: Vec<usize>,
    running: Vec<Command>,
    stamped: Vec<Command>,
    queues_free: [i64; 3],
    error: i64,
}

impl Program {
    /// Runs `ops`, and ends the zones that are left open. Some commands stay blocked.
    fn run(bench: Bench, setting: Setting, ops: &[Op]) -> Self {
        let mut program = Self {
            setting,
            bench,
            zones: Vec::new(),
            open: Vec::new(),
            running: Vec::new(),
            stamped: Vec::new(),
            queues_free: [0; 3],
            error: 0,
        };
        ops.iter().for_each(|&op| program.apply(op));
        program.apply(Op::Correct(0));
        (0..program.open.len()).for_each(|_| program.apply(Op::End));
        program
    }

    fn apply(&mut self, op: Op) {
        self.bench.now += GRID;
        let pressure = self.setting.pressure;
        match op {
            Op::Begin => self.begin(),
            Op::End => {
                if self.open.pop().is_some() {
                    self.bench.end();
                }
            }
            Op::Leaf(launch) => {
                self.begin();
                self.launch(self.open.len() - 1, launch);
                self.apply(Op::End);
            }
            Op::Event(_, _) if self.open.is_empty() => {}
            Op::Event(depth, launch) => self.launch(depth.index(self.open.len()), launch),
            Op::Finish(_) | Op::AwaitClock(_) | Op::Fail(_) if self.running.is_empty() => {}
            // Commands come in the order in which they were found, so others wait behind one that does.
            Op::Finish(which) if self.stamped.is_empty() => {
                let command = self.take(which);
                self.time(command);
            }
            Op::Finish(which) | Op::AwaitClock(which) => {
                let command = self.take(which);
                self.stamped.push(command);
            }
            Op::Fail(which) => {
                let command = self.take(which);
                self.bench.settle(command.handle, Work::Untimed);
            }
            Op::Correct(percent) => {
                self.error = self.setting.clock_error * percent / 100;
                for command in std::mem::take(&mut self.stamped) {
                    self.time(command);
                }
            }
            Op::Overdue(age) if pressure >= Pressure::Overdue => {
                let overdue_before = HostTime(self.bench.now - age * GRID);
                self.bench.pass(Urgency {
                    overdue_before,
                    ..CALM
                });
            }
            Op::Evict(count) if pressure >= Pressure::Evictions => {
                let evict_below = self.bench.backlog.first() + count;
                self.bench.pass(Urgency {
                    evict_below,
                    ..CALM
                });
            }
            Op::Pass | Op::Overdue(_) | Op::Evict(_) => self.bench.pass(CALM),
        }
    }

    fn begin(&mut self) {
        let parent = self.open.last().copied();
        if let Some(parent) = parent {
            self.zones[parent].has_children = true;
        }
        self.bench.begin(&self.zones.len().to_string());
        self.open.push(self.zones.len());
        self.zones.push(Zone {
            parent,
            ..Zone::default()
        });
    }

    fn launch(&mut self, depth: usize, launch: Launch) {
        let free = &mut self.queues_free[if self.setting.is_in_order {
            0
        } else {
            launch.queue
        }];
        let start = self.bench.now.max(*free) + launch.gap * GRID;
        *free = start + launch.length * GRID;
        let (handle, zone, times) = (self.bench.event(depth), self.open[depth], (start, *free));
        self.zones[zone].events += 1;
        self.running.push(Command {
            handle,
            zone,
            times,
        });
    }

    fn take(&mut self, which: Index) -> Command {
        let choices = if self.setting.is_in_order {
            1
        } else {
            self.running.len()
        };
        self.running.remove(which.index(choices))
    }

    fn time(&mut self, command: Command) {
        let (start, end) = command.times;
        self.bench
            .settle(command.handle, timed(start, end, self.error));
        self.zones[command.zone].own.push(command.times);
        let mut next = Some(command.zone);
        while let Some(zone) = next.map(|index| &mut self.zones[index]) {
            let so_far = zone.whole.unwrap_or(command.times);
            zone.whole = Some((so_far.0.min(start), so_far.1.max(end)));
            next = zone.parent;
        }
    }

    /// What Destroy does.
    fn close(&mut self) {
        for command in std::mem::take(&mut self.running) {
            self.bench.settle(command.handle, Work::Untimed);
        }
        self.bench.pass(CALM);
        assert!(self.bench.is_complete());
    }

    fn check_times(&self) {
        let tolerance = match self.setting.clock_error {
            0 => 0,
            error => error + MICROSECOND + Span::SLACK,
        };
        for (name, zone) in self.zones.iter().enumerate() {
            let shown = self.bench.shown(&name.to_string());
            let context = format!("zone {name}, {zone:?}, is shown as {shown:?}");
            let Some((start, end)) = zone.whole else {
                assert!(shown.is_empty(), "{context}");
                continue;
            };
            for (start, end) in &zone.own {
                let mut reaches = shown
                    .iter()
                    .map(|zone| zone.start - tolerance..=zone.end + tolerance);
                assert!(
                    reaches.any(|reach| reach.contains(start) && reach.contains(end)),
                    "{context}"
                );
            }
            // Under pressure a zone's start may go out before all of its commands are known.
            assert!(shown.len() <= 1 + zone.own.len(), "{context}");
            if zone.is_plain() || self.setting.pressure == Pressure::None || self.keeps_its_row() {
                assert_eq!(shown.len(), 1, "{context}");
                assert!((shown[0].start - start).abs() <= tolerance, "{context}");
                assert!((shown[0].end - end).abs() <= tolerance, "{context}");
            }
            if zone.is_plain() {
                assert!(
                    (shown[0].end - shown[0].start - (end - start)).abs() <= 2,
                    "{context}"
                );
            }
        }
    }

    fn keeps_its_row(&self) -> bool {
        self.bench.row.holds_places
            && self.setting.is_in_order
            && self.setting.pressure < Pressure::Evictions
    }
}

impl Zone {
    fn is_plain(&self) -> bool {
        self.events == 1 && !self.has_children
    }
}

fn ops() -> impl Strategy<Value = Vec<Op>> {
    let launch = || {
        (0..3_usize, 0..3_i64, 1..30_i64).prop_map(|(queue, gap, length)| Launch {
            queue,
            gap,
            length,
        })
    };
    let op = prop_oneof![
        3 => Just(Op::Begin),
        4 => Just(Op::End),
        4 => launch().prop_map(Op::Leaf),
        4 => (any::<Index>(), launch()).prop_map(|(depth, launch)| Op::Event(depth, launch)),
        7 => any::<Index>().prop_map(Op::Finish),
        1 => any::<Index>().prop_map(Op::AwaitClock),
        1 => any::<Index>().prop_map(Op::Fail),
        2 => (-100..=100_i64).prop_map(Op::Correct),
        3 => Just(Op::Pass),
        2 => (0..20_i64).prop_map(Op::Overdue),
        1 => (1..6_u64).prop_map(Op::Evict),
    ];
    prop::collection::vec(op, 0..100)
}

fn setting(is_in_order: bool, pressures: &'static [Pressure]) -> impl Strategy<Value = Setting> {
    let errors = prop::sample::select(&[0, 1_500, 20_000][..]);
    (prop::sample::select(pressures), errors).prop_map(move |(pressure, clock_error)| Setting {
        is_in_order,
        pressure,
        clock_error,
    })
}

fn any_setting() -> impl Strategy<Value = Setting> {
    any::<bool>().prop_flat_map(|is_in_order| {
        setting(
            is_in_order,
            &[Pressure::None, Pressure::Overdue, Pressure::Evictions],
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_finished_command_shows_at_its_true_time(setting in any_setting(), ops in ops()) {
        let mut program = Program::run(Bench::new(), setting, &ops);
        program.close();
        program.check_times();
    }

    #[test]
    fn a_thread_without_a_row_loses_no_command(setting in any_setting(), ops in ops()) {
        let mut program = Program::run(Bench::without_row(), setting, &ops);
        program.close();
        program.check_times();
    }

    #[test]
    fn one_in_order_queue_never_detaches(
        setting in setting(true, &[Pressure::None, Pressure::Overdue]),
        ops in ops(),
    ) {
        let mut program = Program::run(Bench::new(), setting, &ops);
        program.close();
        prop_assert!(program.bench.overlap_rows.is_empty());
    }

    #[test]
    fn no_finished_zone_waits_for_a_blocked_one(setting in any_setting(), ops in ops()) {
        let mut program = Program::run(Bench::new(), setting, &ops);
        program.bench.pass(OVERDUE);
        for (name, zone) in program.zones.iter().enumerate() {
            if zone.is_plain() && zone.whole.is_some() {
                prop_assert_eq!(program.bench.shown(&name.to_string()).len(), 1, "zone {}", name);
            }
        }
    }

    #[test]
    fn each_empty_zone_is_reported_once(setting in any_setting(), ops in ops()) {
        let mut program = Program::run(Bench::new(), setting, &ops);
        program.close();
        let reported = program.bench.rows().flat_map(|row| &row.without_event);
        let mut reported: Vec<usize> = reported.map(|name| name.parse().unwrap()).collect();
        reported.sort_unstable();
        let is_empty = |&name: &usize| program.zones[name].events == 0 && !program.zones[name].has_children;
        prop_assert_eq!(reported, (0..program.zones.len()).filter(is_empty).collect::<Vec<_>>());
    }
}
