//! `--stacks` where the program's threads cannot be sampled.

use std::fs::File;
use std::io::ErrorKind;

use recording::channel::Receiver;
use settings::Settings;

use super::symbols::Symbols;

pub enum HostSamples {}

pub fn ask_for_access(_settings: &Settings, _receiver: &Receiver) {}

impl HostSamples {
    /// Says so once for all processes of a run.
    pub fn start(settings: &Settings, _receiver: &Receiver) -> Option<Self> {
        let mark = |run: &std::path::PathBuf| File::create_new(run.join("told-of-samples")).err();
        let was_told = || {
            (settings.run.as_ref().and_then(mark))
                .is_some_and(|error| error.kind() == ErrorKind::AlreadyExists)
        };
        if settings.stacks && !settings.quiet && !was_told() {
            os::say(
                "on Windows --stacks finds the line behind each OpenCL call, but does not sample the program's own code",
            );
        }
        None
    }

    pub fn stop(&mut self) {}

    pub fn add_to(&mut self, _receiver: &mut Receiver, _symbols: &mut Symbols) {}
}
