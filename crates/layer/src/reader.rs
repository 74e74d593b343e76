//! Starts the process that reads our records, and makes every output of them but the live view.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use os::{Detached, say};
use record::text::escape_path;
use recording::channel::{CAPACITY, Greeting, Receiver, Sender};
use recording::{Recorder, folder};
use settings::{LAUNCHER, READ_COMMAND, Settings};

/// It only has to open its files, though perhaps on a slow disk. It is then trusted to come.
const TIME_TO_START: Duration = Duration::from_secs(5);
/// How long an ending process gives its reader, so that the files are there when it has ended. A launcher waits for them itself.
const TIME_TO_FINISH: Duration = Duration::from_secs(30);
const TIME_TO_FINISH_UNDER_LAUNCHER: Duration = Duration::from_millis(100);
const COPY_EVERY: Duration = Duration::from_millis(100);
/// They are meant for the program.
const NOT_INHERITED: [&str; 2] = ["LD_PRELOAD", "LD_AUDIT"];

/// The launcher is beside the layer, where cargo and pip put it, or in the same installed tree. It takes the dynamic linker's lock.
pub fn find(settings: &Settings) -> Option<PathBuf> {
    let layer = os::own_module_path();
    let name = PathBuf::from([LAUNCHER, std::env::consts::EXE_SUFFIX].concat());
    let places = [name.clone(), Path::new("../../bin").join(name)];
    let installed = places.map(|place| Some(layer.as_ref()?.with_file_name(place)));
    let all = [settings.reader.clone()].into_iter().chain(installed);
    all.flatten().find(|path| path.is_file())
}

/// With no reader to be had, it says so, and a thread of ours copies the records to a recording.
pub fn connect(
    program: Option<&Path>,
    settings: &Settings,
    greeting: &Greeting,
) -> io::Result<Sender> {
    let started = program.ok_or_else(|| {
        io::Error::other(format!(
            "{LAUNCHER} is not installed with the layer; name it in TRACY_OPENCL_READER"
        ))
    });
    started.and_then(|program| start(program, greeting)).or_else(|cause| {
        let (sender, receiver) = with_room(|capacity| Sender::private(greeting, capacity))?;
        let process = &greeting.origin.header.process;
        let path = (settings.record.clone()).unwrap_or_else(|| std::env::temp_dir().join(format!("{LAUNCHER}-recording-{}", process.pid)));
        let (path, is_prepared) = (std::path::absolute(path)?, settings.record.is_some() && settings.run.is_some());
        let shown = escape_path(&path);
        say!("{process} is only recorded, since its reader cannot start: {cause}. For the other outputs, run `{LAUNCHER} report {shown}`");
        let keep_last_ns = settings.keep_last_ns;
        os::background::spawn(move || copy(receiver, &path, is_prepared, keep_last_ns))?;
        Ok(sender)
    })
}

fn start(program: &Path, greeting: &Greeting) -> io::Result<Sender> {
    let sender = with_room(|capacity| Sender::shared(greeting, capacity))?;
    let id = sender.id().unwrap_or_default().to_string();
    let variables =
        std::env::vars_os().filter(|(name, _)| !NOT_INHERITED.iter().any(|its| name == its));
    let command = vec![program.into(), READ_COMMAND.into(), id.into()];
    let reader = Detached::start(command, variables)?;
    if sender.wait_until_ready(TIME_TO_START, || reader.has_ended()) || !reader.has_ended() {
        if let Some(reader) = sender.observer() {
            os::allow_reading_by(reader);
        }
        return Ok(sender);
    }
    let program = escape_path(program);
    Err(io::Error::other(format!("{program} has failed")))
}

/// A process may be short of address space.
fn with_room<T>(make: impl Fn(usize) -> io::Result<T>) -> io::Result<T> {
    make(CAPACITY).or_else(|_| make(CAPACITY / 32))
}

fn copy(mut receiver: Receiver, path: &Path, is_prepared: bool, keep_last_ns: Option<u64>) {
    receiver.wait_for_beginning();
    let origin = &receiver.greeting.origin;
    let file = folder::begin(path, origin, is_prepared);
    let mut recorder = file.map(|file| Recorder::new(file, origin, keep_last_ns));
    while !receiver.has_ended() {
        receiver.sleep(COPY_EVERY);
        let wants_mark = (recorder.as_ref()).is_some_and(|its| its.wants_mark(os::now()));
        let round = receiver.next_round(wants_mark);
        recorder.iter_mut().for_each(|its| its.append(&round));
    }
    recorder.map(Recorder::finish);
    receiver.say_done();
}

/// How long an ending process should wait for the reader.
pub fn time_to_finish(settings: &Settings, sender: &Sender) -> Duration {
    let launchers_folder = sender.id().and(settings.run.as_ref());
    match launchers_folder.is_some_and(|folder| folder.exists()) {
        true => TIME_TO_FINISH_UNDER_LAUNCHER,
        false => TIME_TO_FINISH,
    }
}
