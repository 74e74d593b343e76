//! The reader of one traced process. Its layer starts it, and it outlives that process and the launcher.
//!
//! It is `report` on a recording that is still growing. It also adds to that recording what is better found
//! out from outside the program: the names of stacks, samples of its threads, the devices' counters, what an
//! event costs, and which builds have missed the driver's cache.

mod additions;
mod build_cache;
mod files;
#[cfg_attr(windows, path = "no_host_samples.rs")]
mod host_samples;
mod metrics;
mod profiles;
mod saved_sites;
mod source;
mod symbols;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::chain;
use outputs::run_folder::ProcessFolder;
use outputs::terminal::Rows;
use record::Record;
use recording::channel::{Fate, Receiver};
use recording::{Ending, Recorder, Replay};
use settings::Settings;

use crate::stored::{Outputs, Part};
use additions::Additions;
use files::Claimed;
use profiles::Profiles;
use saved_sites::SavedSites;

/// The pause between two rounds grows with the time since the last record, within these limits.
const PAUSE: (Duration, Duration) = (Duration::from_millis(20), Duration::from_millis(200));

pub fn read(channel: i32) -> Result<ExitCode> {
    let inheritance = os::Inheritance::note();
    let mut receiver =
        Receiver::attach(channel).context("cannot read the traced process's records")?;
    // The layer has said what is wrong with them.
    let (mut settings, _) = Settings::from_env();
    // On Windows the reader leaves the program's working folder, so that the program can delete it.
    let working_folder = std::env::current_dir().unwrap_or_default();
    for folder in chain!(&mut settings.record, &mut settings.saving.folder) {
        *folder = working_folder.join(&folder);
    }
    os::set_clock_rate(receiver.greeting.origin.clock_rate);
    let mut claimed = Claimed::for_process(&settings, &receiver.greeting);
    inheritance.give_up();
    host_samples::ask_for_access(&settings, &receiver);
    receiver.say_ready();
    watch_for_end(&receiver, claimed.folder().cloned());

    receiver.wait_for_beginning();
    let origin = receiver.greeting.origin.clone();
    let (mut files, mut recording) = claimed.begin(&origin);
    let part = Part {
        boundary: Some(&settings.boundary),
        ..Part::whole(origin.began())
    };
    let mut outputs = Outputs::new(&origin, part, &mut files);
    let ending = follow(
        &mut receiver,
        &settings,
        working_folder,
        &mut outputs,
        &mut recording,
    )?;
    let recording = recording.map(Recorder::finish);
    let mut summary = outputs.summary(ending, false);
    if let Some(file) = &recording {
        summary.name_recording(&file.path);
    }
    claimed.finish(&summary, files, recording);
    receiver.say_done();
    Ok(ExitCode::SUCCESS)
}

/// Takes round after round, until the process has ended and nothing is left to add.
fn follow(
    receiver: &mut Receiver,
    settings: &Settings,
    working_folder: PathBuf,
    outputs: &mut Outputs<'_>,
    recording: &mut Option<Recorder>,
) -> Result<Ending> {
    let (mut replay, mut last_record) = (Replay::new(&receiver.greeting.origin), Instant::now());
    let mut additions = Additions::new(settings, working_folder, receiver);
    let (mut profiles, mut saved_sites) = (Profiles::default(), SavedSites::new(settings));
    loop {
        additions.add_host_samples(receiver);
        let wants_mark = (recording.as_ref()).is_some_and(|its| its.wants_mark(os::now()));
        let round = receiver.next_round(replay.holds_back() || wants_mark);
        let mut has_news = false;
        recording.iter_mut().for_each(|file| file.append(&round));
        replay.add(&round, |stream, record| {
            has_news |= !matches!(record, Record::ThreadSample(_) | Record::SampledFrame(_));
            outputs.consume(stream, record);
            profiles.consume(stream, record, &outputs.analysis);
            saved_sites.iter_mut().for_each(|its| its.consume(record));
            additions.consume(record, receiver);
        })?;
        additions.add_samples(receiver);
        profiles.answer(receiver, &outputs.analysis, Rows::all_if(settings.all));
        if receiver.has_ended() {
            if !replay.holds_back() && !additions.add_last(receiver) {
                saved_sites.inspect(|its| its.write(&receiver.greeting.origin.header.process));
                return Ok(replay.end(|stream, record| outputs.consume(stream, record))?);
            }
        } else if !profiles.is_asked() {
            outputs.flush();
            if has_news {
                last_record = Instant::now();
            }
            receiver.sleep((last_record.elapsed() / 4).clamp(PAUSE.0, PAUSE.1));
        }
    }
}

/// The reader itself may be far behind, or held up by a pipe that nobody reads.
fn watch_for_end(receiver: &Receiver, folder: Option<ProcessFolder>) {
    let fate = receiver.watcher();
    let _ = os::background::spawn(move || {
        while fate().is_none() {
            std::thread::sleep(PAUSE.1);
        }
        folder.inspect(ProcessFolder::note_end);
        if fate() != Some(Fate::Exited) {
            os::give_up_on_full_pipes();
        }
    });
}
