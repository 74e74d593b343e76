//! What the largest part of the run was, and what to try next.

use std::cmp::Reverse;

use record::text::truncated;
use record::{Action, CommandKind, Role};
use serde::{Deserialize, Serialize};

use super::site::Location;
use super::{Breakdown, DeviceEntry, HostEntry, Mistake, OwnCode, Summary, Trouble, sum};
use crate::units::{bytes, counted, duration, share};

const LONGEST_NAME: usize = 80;
/// No driver takes this long to start a command that is ready.
const LONG_DELAY_NS: u64 = 1_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// The largest field in the breakdown of the busiest device.
    pub part: String,
    pub text: String,
}

/// When the program ran its own code while no device had work.
#[derive(Debug, Default)]
pub(crate) struct IdleTimes {
    pub before_first_ns: u64,
    pub after_last_ns: u64,
    /// The command before which most of the rest lay, and how much.
    pub between: Option<(Location, u64)>,
}

impl Verdict {
    pub(crate) fn of(summary: &Summary, idle: &IdleTimes) -> Option<Self> {
        let device = summary
            .breakdown
            .iter()
            .max_by_key(|its| sum([its.kernels_ns, its.transfers_ns, its.other_commands_ns]))?;
        let (part, ns) = Breakdown::FIELDS
            .into_iter()
            .zip(device.parts())
            .rev()
            .max_by_key(|&(_, ns)| ns)?;
        let facts = Facts {
            summary,
            device,
            ns,
        };
        let (what, next) = match part {
            _ if ns == 0 => return None,
            "kernels" => facts.kernels(),
            "transfers" => facts.transfers(),
            "other_commands" => facts.other_commands(),
            "queued" => facts.queued(),
            "building" => facts.building(),
            "allocating" => facts.allocating(),
            "other_calls" => facts.other_calls(),
            "own_code" => facts.own_code(idle),
            "tracing" => facts.tracing(),
            _ => facts.unknown(),
        };
        Some(Self {
            part: format!("{part}_ns"),
            text: format!("{what}. {next}"),
        })
    }
}

/// Each method says what the time was, and what to try next.
struct Facts<'a> {
    summary: &'a Summary,
    device: &'a Breakdown,
    /// Of the largest part.
    ns: u64,
}

impl Facts<'_> {
    fn time(&self) -> String {
        format!(
            "{} ({} of the run)",
            duration(self.ns),
            share(self.ns, self.device.wall_ns)
        )
    }

    fn tracing(&self) -> (String, String) {
        /// Timing a command costs far less, so more than this is work on its memory or its stack.
        const MAX_NS_FOR_COMMAND: u64 = 100_000;
        let commands = sum(self.summary.device.iter().map(|its| its.count));
        let what = format!("Tracing itself took {}", self.time());
        if self.ns / commands.max(1) > MAX_NS_FOR_COMMAND {
            let next = "To see the program as it is, leave out flags such as --save-launches, --hash-transfers and --stacks.";
            return (what, next.into());
        }
        let next = "Run with --overhead 2% to see the program as it is, and put more work into each command.";
        (
            format!("{what}, since the commands are so short"),
            next.into(),
        )
    }

    fn commands(&self, kind: CommandKind) -> impl Iterator<Item = &DeviceEntry> {
        let place = (&self.device.device, self.device.sub_device, kind);
        self.summary
            .device
            .iter()
            .filter(move |its| (&its.device, its.sub_device, its.kind) == place)
    }

    /// The largest entry, unless most of the time is of commands that are not listed, as those from before `--after`.
    fn leading(&self, kind: CommandKind) -> Option<&DeviceEntry> {
        let listed_ns = sum(self.commands(kind).map(|its| its.total_ns));
        self.commands(kind)
            .next()
            .filter(|_| listed_ns >= self.ns / 2)
    }

    /// Such as `, led by blur with 1.20 s in 30 launches`.
    fn leader(&self, kind: CommandKind, noun: &str) -> String {
        let describe = |its: &DeviceEntry| {
            let name = truncated(its.shown(), LONGEST_NAME);
            format!(
                ", led by {name} with {} in {}",
                duration(its.total_ns),
                counted(its.count, noun)
            )
        };
        self.leading(kind).map(describe).unwrap_or_default()
    }

    fn longest_calls(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&HostEntry> {
        self.summary.host.iter().find(|its| is_wanted(&its.name))
    }

    fn calls(&self, is_wanted: impl Fn(&str) -> bool) -> String {
        let describe = |its: &HostEntry| {
            format!(
                ", led by {} with {}",
                its.name,
                counted(its.time.count(), "call")
            )
        };
        self.longest_calls(is_wanted)
            .map(describe)
            .unwrap_or_default()
    }

    /// Points to the first finding of these causes that explains a tenth of the time, or else gives the `general` advice.
    fn next(&self, explains: impl Fn(Mistake) -> bool, general: &str) -> String {
        let mut findings = self.summary.findings.iter();
        match findings.find(|its| explains(its.cause) && its.cost_ns >= self.ns / 10) {
            Some(finding) => format!("Start with the finding {}.", finding.kind),
            None => general.into(),
        }
    }

    fn kernels(&self) -> (String, String) {
        let bound = self
            .leading(CommandKind::Kernel)
            .and_then(|its| its.variants.first()?.bound.as_deref());
        let general = match bound {
            Some("memory") => {
                "It is limited by memory: let neighbouring work-items read neighbouring addresses, and reuse what they read."
            }
            Some(_) => {
                "It is limited by arithmetic: try fewer operations, single precision, or -cl-fast-relaxed-math."
            }
            None => {
                "Only a faster kernel will help much: let neighbouring work-items read neighbouring addresses."
            }
        };
        let explains = |cause: Mistake| {
            cause.is_about_one_kernel()
                || matches!(cause, Mistake::AllocationChurn | Mistake::DevicesTakeTurns)
        };
        let tune = match self.summary.applied.is_empty() {
            true => {
                " `tracy-opencl tune -- PROGRAM` measures whether other work-group sizes are faster, and `tracy-opencl inspect -- PROGRAM` shows what each line costs."
            }
            false => " `tracy-opencl inspect -- PROGRAM` shows what each line costs.",
        };
        (
            format!(
                "Kernels took {}{}",
                self.time(),
                self.leader(CommandKind::Kernel, "launch")
            ),
            self.next(explains, general) + tune,
        )
    }

    fn transfers(&self) -> (String, String) {
        let moved = bytes(sum(self
            .commands(CommandKind::Transfer)
            .map(|its| its.bytes)));
        let general = "Keep data on the device between kernels, and move only what the host needs. --hash-transfers finds uploads that change nothing.";
        let explains =
            |cause: Mistake| cause.is_about_transfers() || cause == Mistake::TransfersTakeTurns;
        (
            format!(
                "Transfers of {moved} took {}{}",
                self.time(),
                self.leader(CommandKind::Transfer, "call")
            ),
            self.next(explains, general),
        )
    }

    fn other_commands(&self) -> (String, String) {
        let what = format!(
            "Commands that are no kernel or transfer took {}{}",
            self.time(),
            self.leader(CommandKind::Other, "call")
        );
        (what, "Drivers do not time what lies inside those, so enqueue a command buffer's kernels one by one to see them.".into())
    }

    fn queued(&self) -> (String, String) {
        let variants = self
            .commands(CommandKind::Kernel)
            .flat_map(|its| &its.variants);
        let first_ns = sum(variants.map(|its| its.first.delay_ns)).min(self.ns);
        let what = format!("Commands waited {} to start on an idle device", self.time());
        if let Some(stuck) = self.stuck() {
            (what, stuck)
        } else if first_ns >= self.ns / 2 {
            let general = "The driver compiles or uploads there. A second run is faster if it caches that; if not, use fewer different kernels and local sizes.";
            let explains = |cause| {
                matches!(
                    cause,
                    Mistake::SimilarBuilds | Mistake::ColdCache | Mistake::CacheOff
                )
            };
            (
                format!(
                    "{what}, {} of it before kernels' first launches",
                    duration(first_ns)
                ),
                self.next(explains, general),
            )
        } else {
            let count = sum(self.summary.device.iter().map(|its| its.count));
            let general = match self.ns / count.max(1) {
                ..LONG_DELAY_NS => "Put more work into each command, and wait less often.",
                _ => {
                    "That is more than a launch takes: look for a user event that is set late, a missing clFlush, or a new local size for which the driver compiles."
                }
            };
            (
                format!("{what}, over {}", counted(count, "command")),
                self.next(
                    |cause| cause.is_wait() || cause == Mistake::AllocationChurn,
                    general,
                ),
            )
        }
    }

    fn building(&self) -> (String, String) {
        let builds = counted(
            sum(self.summary.builds.iter().map(|its| its.count)),
            "build",
        );
        let is_building = |name: &str| matches!(Role::of(name), Role::Builds | Role::MayBuild);
        let longest = self.longest_calls(is_building).map_or("", |its| &its.name);
        let unused_ns = sum(self
            .summary
            .builds
            .iter()
            .filter(|its| its.kernels.is_empty() && !its.id.is_empty())
            .map(|its| its.total_ns));
        let is_compiled = self.summary.builds.iter().any(|its| its.is_compiled);
        let general = match longest {
            "clGetProgramInfo" => {
                "The driver compiles every kernel when it is asked for a binary, so ask only if a later run will load it."
            }
            _ if unused_ns >= self.ns / 2 && !self.summary.device.is_empty() => {
                "Most of it was for programs that no launch used, so build each program when it is first needed."
            }
            _ if is_compiled => {
                "Store the binaries and load those in the next run, or do more work in each run."
            }
            _ => {
                "These were binaries already, so load each only when it is needed, or do more work in each run."
            }
        };
        let explains = |cause| (Mistake::RepeatedBuild..=Mistake::KernelChurn).contains(&cause);
        let mostly = match longest {
            "clBuildProgram" | "" => String::new(),
            function => format!(" and mostly in {function}"),
        };
        (
            format!("Building took {}, in {builds}{mostly}", self.time()),
            self.stuck().unwrap_or_else(|| self.next(explains, general)),
        )
    }

    fn allocating(&self) -> (String, String) {
        let is_allocating = |name: &str| matches!(Role::of(name), Role::Allocates | Role::Frees);
        let general = match self.longest_calls(is_allocating).map_or(0, |its| its.bytes) {
            0 => "Make buffers once, and use them again.",
            _ => {
                "That includes copying the host's data into new buffers, so keep them, or fill them from pinned memory."
            }
        };
        let explains = |cause| matches!(cause, Mistake::AllocationChurn | Mistake::UnusedBuffer);
        (
            format!(
                "Allocating and releasing memory took {}{}",
                self.time(),
                self.calls(is_allocating)
            ),
            self.next(explains, general),
        )
    }

    fn other_calls(&self) -> (String, String) {
        let contexts = self
            .summary
            .host
            .iter()
            .filter(|its| Action::of(&its.name) == Action::MakeContext);
        let (contexts, contexts_ns) = (
            sum(contexts.map(|its| its.time.count())),
            self.device.of_which.contexts_ns,
        );
        let what = format!(
            "The device was idle for {} while the host was in OpenCL calls",
            self.time()
        );
        if let Some(stuck) = self.stuck() {
            return (what, stuck);
        } else if contexts_ns >= self.ns / 3 {
            let next = match contexts {
                ..=1 => {
                    "Every process pays that once, so do more work in each run, or create the context on a thread of its own while the input loads."
                }
                _ => "Create one context, and keep it.",
            };
            return (
                format!(
                    "{what}, {} of it creating and releasing {}",
                    duration(contexts_ns),
                    counted(contexts, "context")
                ),
                next.into(),
            );
        }
        let is_other = |name: &str| Role::of(name) == Role::Other;
        match self.longest_calls(is_other).filter(|its| its.time.total_ns() >= self.ns / 3) {
            Some(calls) if Action::of(&calls.name).is_query() && calls.time.count() < 1000 => (
                format!("{what}{}", self.calls(is_other)),
                "The driver starts up there. Every process pays that once, so do more work in each run.".into(),
            ),
            Some(_) => (format!("{what}{}", self.calls(is_other)), "Make those calls once, outside the loop.".into()),
            None => (
                format!("{what}, mostly enqueueing commands and returning from waits"),
                self.next(Mistake::is_wait, "Put more work into each command, and wait less often."),
            ),
        }
    }

    fn own_code(&self, idle: &IdleTimes) -> (String, String) {
        let between = idle.between.as_ref().map(|(location, ns)| {
            (
                *ns,
                format!("between commands, before {}", location.describe()),
            )
        });
        let ends = [
            (idle.before_first_ns, "before the first command".into()),
            (idle.after_last_ns, "after the last command".into()),
        ];
        let longest = ends
            .into_iter()
            .chain(between)
            .min_by_key(|&(ns, _)| Reverse(ns));
        let longest =
            longest.filter(|(ns, _)| *ns >= self.ns / 10 && !self.summary.device.is_empty());
        let when = longest
            .map(|(ns, when)| format!(", {} of it {when}", duration(ns.min(self.ns))))
            .unwrap_or_default();
        if let Some(sentences) = OwnCode::sentences(&self.summary.own_code) {
            let what = format!(
                "The device was idle for {} while the host was in its own code{when}",
                self.time()
            );
            return (what, format!("{sentences} {}", self.after_samples()));
        }
        match self.device.of_which.asleep_ns {
            asleep_ns if asleep_ns >= self.ns / 2 => (
                format!("The device was idle for {} while the host was in its own code, where it slept or waited for {}", self.time(), duration(asleep_ns)),
                "If the program is paced, that is as it should be. Otherwise it waits for input, for another thread or process, or for a free processor, and faster kernels will not help.".into(),
            ),
            _ => (
                format!("The device was idle for {} while the host ran its own code{when}", self.time()),
                "Faster kernels will not help much: make that code faster, or run it while the device works.".into(),
            ),
        }
    }

    fn after_samples(&self) -> String {
        let running_ns = sum(self.summary.own_code.iter().map(|its| its.time.running_ns));
        match self.summary.overview.device_busy_ns {
            _ if running_ns < self.ns / 2 => "If the program is paced, that is as it should be. Otherwise, shorten that wait: faster kernels will not help.".into(),
            0 => "Make that code faster.".into(),
            busy_ns => format!("Make that code faster. {}", OwnCode::overlap(self.ns, busy_ns)),
        }
    }

    fn unknown(&self) -> (String, String) {
        let summary = self.summary;
        let cause = summary
            .untimed
            .iter()
            .max_by_key(|&(_, count)| count)
            .map(|(cause, _)| &**cause);
        let (why, next) = match (summary.untraced.first(), cause) {
            (Some(function), _) => (
                format!("since commands from {function} cannot be traced"),
                "The vendor's own profiler may show them.",
            ),
            _ if summary.lost_records > 0 => (
                "since records were lost".into(),
                "Run it with --sample 100, which makes fewer.",
            ),
            _ if summary.sample > 1 || summary.budget_ppm > 0 || summary.kernels.is_some() => (
                format!(
                    "since only some commands were timed{}",
                    self.calls(|name| Role::of(name) != Role::Waits)
                        .replace(", led by", "; the host's calls were led by")
                ),
                "Time every command to see why the device was idle.",
            ),
            (_, cause) => (
                format!(
                    "since commands have no times: {}",
                    cause.unwrap_or("their calls did not return")
                ),
                "See the host's calls instead.",
            ),
        };
        (
            format!(
                "What the device did for {} is not known, {why}",
                self.time()
            ),
            self.stuck().unwrap_or(next.into()),
        )
    }

    fn stuck(&self) -> Option<String> {
        let stuck = self
            .summary
            .problems
            .iter()
            .find(|its| its.cause <= Trouble::StuckInDriver && its.for_ns >= self.ns / 2)?;
        Some(format!(
            "A thread was stuck waiting in {}: start with that problem.",
            stuck.location.name
        ))
    }
}
