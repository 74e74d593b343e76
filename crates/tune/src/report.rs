//! What tuning came to, for a terminal.

use analysis::cells::Cell;
use analysis::units::{counted, duration};
use itertools::Itertools;
use outputs::terminal::{Rows, Table, paragraph};
use tuned::{Entry, Tuned};

use crate::check::{self, Check};
use crate::gain::Gain;
use crate::kernel::Tuning;

pub struct Report {
    /// The most expensive first.
    pub(crate) kernels: Vec<Tuning>,
    pub(crate) check: Check,
}

impl Report {
    pub fn tuned(&self) -> Tuned {
        check::tuned(&self.kernels)
    }

    /// `command` is the one that applies the sizes.
    pub fn text(&self, command: &str) -> String {
        let devices = self.kernels.iter().map(|its| &its.target.kernel.device);
        let title = format!("tracy-opencl: tuning on {}", devices.unique().join(", "));
        let mut text = paragraph(&title, 0, 2);
        text += &self.section("Left as they are", |kernel| self.why_left(kernel));
        text += &self.table();
        text += &self.section("What to change in the program", change);
        text += &self.section("Build options, which --apply does not add", option);
        text += "\n";
        if self.kernels.iter().all(|kernel| kernel.size.is_err()) {
            return text + "No work-group size was found that makes the program faster.\n";
        }
        text + &paragraph(&self.whole_run(), 0, 0)
            + &format!("To use these sizes with no change to the program:\n  {command}\n")
    }

    fn section(&self, title: &str, line: impl Fn(&Tuning) -> Option<String>) -> String {
        let lines = self.kernels.iter().filter_map(line).unique();
        match &*lines.map(|line| paragraph(&line, 2, 2)).join("") {
            "" => String::new(),
            lines => format!("\n{title}\n{lines}"),
        }
    }

    /// The same line for all variants and sizes of a kernel that have the same reason.
    fn why_left(&self, kernel: &Tuning) -> Option<String> {
        let (name, why) = (&kernel.target.shown, kernel.size.as_ref().err()?);
        let is_alike = |its: &&Tuning| its.target.shown == *name && its.size == kernel.size;
        let share: f64 = self
            .kernels
            .iter()
            .filter(is_alike)
            .map(|its| its.target.share)
            .sum();
        Some(format!(
            "{name} ({:.0}% of the kernels' time): {why}.",
            share * 100.0
        ))
    }

    fn table(&self) -> String {
        let runs = counted(self.check.runs as u64, "run");
        let title =
            format!("Faster kernels: their time in the whole program, from {runs} each way");
        let headings = ["local size", "new size", "before", "after", "faster by"];
        let mut table = Table::new(&title, "kernel", &headings, Rows::All);
        for kernel in &self.kernels {
            let Ok((entry, gain)) = &kernel.size else {
                continue;
            };
            let from = match entry.from.is_empty() {
                true => "driver's".into(),
                false => entry.from.iter().join("x"),
            };
            let [before, after] = [gain.before_ns, gain.after_ns].map(duration);
            let cells = [
                from,
                entry.local.iter().join("x"),
                before,
                after,
                factor(*gain),
            ];
            let over = entry
                .global
                .iter()
                .map(|its| format!(" over {}", its.iter().join("x")));
            let name = kernel.target.shown.clone() + &over.collect::<String>();
            table.row(&name, cells.map(|text| Cell::new(text, 0.0)));
        }
        table.text()
    }

    fn whole_run(&self) -> String {
        let Some(gain) = self.check.gain else {
            return match self.check.is_cut_short {
                true => {
                    "The time limit ended each run early, so the whole run's gain is not known."
                }
                false => "No time was left to measure the whole run with just these sizes.",
            }
            .into();
        };
        let [before, after] = [gain.before_ns, gain.after_ns].map(duration);
        let verdict = match gain.noise {
            None => "One run each way does not tell that from noise.".into(),
            _ if gain.is_real() => format!("That is {} as fast.", factor(gain)),
            _ => "That is within the noise of the run's time.".into(),
        };
        format!("The whole run takes {after} with the new sizes, and {before} without. {verdict}")
    }
}

fn change(kernel: &Tuning) -> Option<String> {
    let (
        Entry {
            local,
            from,
            global,
            ..
        },
        _,
    ) = kernel.size.as_ref().ok()?;
    let listed = |sizes: &[u64]| format!("{{{}}}", sizes.iter().join(", "));
    let own = if from.is_empty() {
        "NULL".into()
    } else {
        listed(from)
    };
    let at = kernel
        .site
        .as_ref()
        .map(|site| format!(", launched at {site}"));
    let condition = match global {
        Some(global) => format!(", where the global size is {}", listed(global)),
        None if kernel.target.coverage(local) < 1.0 => ", where it divides the global size".into(),
        None => String::new(),
    };
    let (name, at, local) = (&kernel.target.shown, at.unwrap_or_default(), listed(local));
    Some(format!(
        "{name}{at}: give the local size {local} in place of {own}{condition}."
    ))
}

fn option(kernel: &Tuning) -> Option<String> {
    let (option, gain) = kernel.option?;
    Some(format!(
        "{}: {option} makes its saved launch {} as fast, with outputs within the tolerance. \
         It acts on all kernels of the program.",
        kernel.target.shown,
        factor(gain)
    ))
}

fn factor(gain: Gain) -> String {
    match gain.factor() {
        factor @ ..10.0 => format!("{factor:.2}x"),
        factor => format!("{factor:.1}x"),
    }
}
