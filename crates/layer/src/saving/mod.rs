//! `--save-launches`: copies a launch, with all that it needs, into a folder.
//!
//! The `calls` that set a launch up leave `recipes` and a `setup`, and `choice` picks the launches.
//! A `plan` says what one uses.
//! A `save` reads that memory around the launch, and `files` stores it.
//!
//! Our commands go straight to the driver, so they get no records, and our time is recorded as overhead. Each
//! `unsafe` function here needs its handles to be live, and its arguments to be those that the program gave.

mod blocks;
mod calls;
mod choice;
mod files;
mod kernel_calls;
mod launching;
mod numbers;
mod plan;
mod program_calls;
mod reading;
mod recipes;
mod save;
mod setup;
mod waiting;
mod watch;

use std::path::PathBuf;
use std::sync::atomic::{AtomicIsize, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once};

use os::locks::lock;
use os::say;
use record::text::StatusName;
use saved::Skipped;
use settings::Settings;

use choice::{Choice, Chosen};
use recipes::Recipes;
use setup::Setup;
use waiting::Waiting;
pub use watch::Watch;

/// Why a launch cannot be saved, as the end of a sentence.
type Reason = String;

pub struct Saver {
    folder: PathBuf,
    limit: u64,
    /// Of the limit, what has been written or set aside.
    used: AtomicU64,
    /// No launcher will read out what was skipped.
    speaks: bool,
    /// These three are leaves.
    choice: Mutex<Choice>,
    recipes: Mutex<Recipes>,
    setup: Mutex<Setup>,
    waiting: Waiting,
    /// How many user events have no status yet.
    user_events: AtomicIsize,
    command_buffers: Once,
}

impl Saver {
    pub fn new(settings: &Settings) -> Option<Box<Self>> {
        Some(Box::new(Self {
            // The program may change its folder.
            folder: std::path::absolute(settings.saving.folder.as_ref()?).ok()?,
            limit: settings.saving.limit_bytes(),
            used: 0.into(),
            speaks: settings.run.is_none(),
            choice: Choice::new(settings.saving.launches.clone()).into(),
            recipes: Mutex::default(),
            setup: Mutex::default(),
            waiting: Waiting::default(),
            user_events: 0.into(),
            command_buffers: Once::new(),
        }))
    }

    fn set_aside(&self, bytes: u64) -> Result<(), Reason> {
        let add = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= self.limit);
        let [needed, limit] = [bytes, self.limit].map(|bytes| bytes.div_ceil(1_000_000));
        match self.used.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(()),
            Err(_) => Err(format!(
                "a further {needed} MB would pass the limit of {limit} MB, which --save-limit raises"
            )),
        }
    }

    fn skip(&self, chosen: &Chosen, reason: &str) {
        let is_first = lock(&self.choice).try_again(chosen);
        self.note(&chosen.skipped(reason), is_first);
    }

    /// The note does not count if the launch, or a later one, is saved after all.
    fn note_unsaved(&self, chosen: &Chosen, reason: &str) {
        self.note(&chosen.skipped(reason), false);
    }

    fn skip_command_buffers(&self) {
        self.command_buffers.call_once(|| {
            let skipped = Skipped {
                kernel: "a command buffer".into(),
                reason: "only kernels that are launched directly can be".into(),
                pid: std::process::id(),
                ..Skipped::default()
            };
            self.note(&skipped, true);
        });
    }

    /// The launcher reads the notes out at the end. Without one, or without a note, we say what `is_news`.
    fn note(&self, skipped: &Skipped, is_news: bool) {
        let folder = saved::create_private_folder(&self.folder, true);
        let noted = folder.and_then(|()| skipped.append_to(&self.folder));
        if is_news && (self.speaks || noted.is_err()) {
            say!("{skipped}");
        }
    }
}

/// What a failed call of ours means for the launch.
fn refused(what: &'static str) -> impl Fn(i32) -> Reason {
    move |status| format!("{what} gave {}", StatusName(status))
}

/// A function of the table below, which an old loader may lack.
fn offered<T>(function: Option<T>) -> Result<T, Reason> {
    function.ok_or_else(|| "the OpenCL loader is too old".into())
}
