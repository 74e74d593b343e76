//! The work-group sizes that `--apply` puts in the place of the program's.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use os::say;
use record::text::escape;
use record::{Applied, CommandName, Device, WorkSize};
use tuned::{Entry, Tuned};

use crate::programs::Program;

pub struct Applying(Vec<Size>);

pub struct Size {
    pub local: [u64; 3],
    entry: Entry,
    applied: Applied,
    program: u64,
    is_used: AtomicBool,
    is_viewed: AtomicBool,
    /// The driver has refused it, or an included file has changed.
    is_given_up: AtomicBool,
}

impl Applying {
    /// It says why if the file cannot be used.
    pub fn read(path: &Path) -> Option<Self> {
        let tuned = Tuned::read(path).map_err(say).ok()?;
        Some(Self(tuned.kernels.into_iter().map(Size::new).collect()))
    }

    /// Call it after each build, since a program's hash does not cover the files that it includes.
    pub fn check_includes(&self, program: &Program) {
        for size in self.0.iter().filter(|size| size.program == program.hash) {
            if let Err(cause) = same_includes(&size.entry, program) {
                size.give_up(&cause);
            }
        }
    }

    pub fn find(&self, kernel: &CommandName, device: &Device, work: WorkSize) -> Option<&Size> {
        let program = kernel.program.as_ref()?.id;
        self.0.iter().find(|size| {
            size.program == program
                && size.entry.name == kernel.text
                && size.entry.device == tuned::device_name(&device.label)
                && size.entry.fits(used(&work.global), used(&work.local))
                && !size.is_given_up.load(Relaxed)
        })
    }
}

impl Size {
    fn new(entry: Entry) -> Self {
        let Entry {
            name,
            program,
            device,
            from,
            local,
            ..
        } = entry.clone();
        Self {
            local: [0, 1, 2].map(|index| local.get(index).copied().unwrap_or(0)),
            program: u64::from_str_radix(&program, 16).unwrap_or(0),
            applied: Applied {
                name,
                program,
                device,
                from,
                local,
            },
            is_used: false.into(),
            is_viewed: false.into(),
            is_given_up: false.into(),
            entry,
        }
    }

    /// The first time, it tells the user and returns what to record.
    pub fn first_use(&self) -> Option<&Applied> {
        let applied = is_first(&self.is_used).then_some(&self.applied);
        applied.inspect(|applied| say(escape(&applied.describe())))
    }

    /// The first time, the message for a viewer.
    pub fn first_view(&self) -> Option<String> {
        is_first(&self.is_viewed).then(|| self.applied.describe())
    }

    pub fn give_up(&self, cause: &str) {
        if is_first(&self.is_given_up) {
            say!(
                "{} keeps its own work-group size: {cause}",
                escape(&self.entry.name)
            );
        }
    }
}

fn same_includes(entry: &Entry, program: &Program) -> Result<(), String> {
    // It is read as saving read it, or the two would find other files.
    let text = saved::Source::decode(program.source.text.as_bytes())?;
    let source = saved::Source::gather(&text, &program.options, None, &BTreeMap::new());
    if let Some(name) = &source.ambiguous {
        return Err(format!(
            "several different files are named {}",
            escape(name)
        ));
    }
    let mut unseen = Vec::from_iter(&entry.includes);
    for (name, text) in &source.includes {
        let hash = tuned::hash_of_file(text);
        if !entry.includes.contains(&hash) {
            return Err(format!("{} has changed since it was tuned", escape(name)));
        }
        unseen.retain(|its| **its != hash);
    }
    match unseen.is_empty() {
        true => Ok(()),
        false => Err("a file that it included when it was tuned was not found again".into()),
    }
}

fn is_first(has_happened: &AtomicBool) -> bool {
    !has_happened.load(Relaxed) && !has_happened.swap(true, Relaxed)
}

fn used(sizes: &[u64; 3]) -> &[u64] {
    let last = sizes.iter().rposition(|&size| size > 0);
    &sizes[..last.map_or(0, |last| last + 1)]
}
