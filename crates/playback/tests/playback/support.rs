//! Writes the records of made-up processes, and plays them back.

use std::net::TcpListener;
use std::sync::Arc;

use outputs::timeline::Place;
use record::time::{HostTime, Window};
use record::{Call, CommandKind, Header, Nesting, Process, Record, Timed, Timing, Zone};
use tracy_opencl_playback::{self as playback, Run};
use tracy_opencl_testkit::{Options, Trace, Viewer};

use crate::records;

/// Every call that a script makes takes this long.
pub const CALL_NS: i64 = 100;

pub struct Script<'a> {
    pub rank: u32,
    pub stream: usize,
    pub zones: Option<Arc<Nesting>>,
    commands: u64,
    consume: &'a mut dyn FnMut(usize, &Record<'_>),
}

impl Script<'_> {
    pub fn emit(&mut self, record: Record<'_>) {
        (self.consume)(self.stream, &record)
    }

    pub fn call(&mut self, name: &str, began: i64, duration: i64) {
        let function = records::function(name.bytes().map(u32::from).sum(), name);
        self.emit(Record::Call(&records::call(&function, began, duration)));
    }

    /// A kernel that is enqueued at `called`. The device's own clock does not vouch that it ran alone.
    pub fn launch(&mut self, name: &str, queue: u32, called: i64, times: [i64; 2]) {
        self.launch_with(name, queue, called, times, |timed| {
            timed.timing = timed.timing.map(|timing| Timing {
                overlap_ns: 1,
                ..timing
            })
        });
    }

    pub fn launch_with(
        &mut self,
        name: &str,
        queue: u32,
        called: i64,
        [start, end]: [i64; 2],
        change: impl Fn(&mut Timed<'_>),
    ) {
        self.commands += 1;
        let name = records::name(self.commands as u32, name, CommandKind::Kernel);
        let queue = records::queue(queue, &format!("Queue {queue}"), "GPU", None);
        let (command, zones) = (
            records::command(self.commands, &name, &queue),
            self.zones.clone(),
        );
        let function = records::function(0, "clEnqueueTask");
        let call = Call {
            command: Some(command),
            zones: zones.as_deref(),
            ..records::call(&function, called, CALL_NS)
        };
        let mut timed = Timed {
            zones: call.zones,
            ..records::timed(command, called, start - called, end - start)
        };
        change(&mut timed);
        let mut both = [Record::Call(&call), Record::Timed(&timed)];
        if end < called + CALL_NS {
            both.reverse();
        }
        both.into_iter().for_each(|record| self.emit(record));
    }

    /// `inside` returns when the zone ends.
    pub fn zone(&mut self, name: &str, began: i64, inside: impl FnOnce(&mut Self) -> i64) {
        let nesting = Arc::new(Nesting {
            id: 1,
            name: name.into(),
            outer: self.zones.take(),
        });
        self.zones = Some(nesting.clone());
        let ended = HostTime(inside(self));
        self.zones = nesting.outer.clone();
        let (nesting, began) = (&*nesting, HostTime(began));
        self.emit(Record::Zone(&Zone {
            id: 0,
            nesting,
            began,
            ended,
            shared_ns: 0,
            is_interleaved: false,
        }));
    }
}

pub struct Playback {
    pub options: Options,
    pub ranks: u32,
    pub window: Window,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            options: Options::new(),
            ranks: 1,
            window: Window::default(),
        }
    }
}

impl Playback {
    /// Requires a sound trace. Also returns what the user is told.
    #[track_caller]
    pub fn play(self, write: impl Fn(&mut Script<'_>) + Sync) -> (Trace, Vec<String>) {
        let (window, ranks) = (self.window, self.ranks);
        let replay = |rank, consume: &mut dyn FnMut(usize, &Record<'_>)| {
            let mut script = Script {
                rank,
                stream: 0,
                zones: None,
                commands: 0,
                consume,
            };
            script.emit(Record::Thread(7, "main"));
            write(&mut script);
        };
        let is_wanted = |record: &Record<'_>| {
            record
                .called()
                .is_none_or(|called| window.contains(called.0 as u64))
        };
        let mut run = Run::default();
        for rank in 0..ranks {
            let process = Process {
                pid: 1,
                rank: Some(rank),
                program: "app".into(),
                ..Process::default()
            };
            let mut add = run.add(
                Header {
                    process,
                    ..Header::default()
                },
                Place {
                    window,
                    ..Place::default()
                },
                0,
            );
            replay(rank, &mut |_, record| {
                if is_wanted(record) {
                    add(record)
                }
            });
        }
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let viewer = std::thread::spawn(move || {
            Viewer::attach(port, &self.options).and_then(Viewer::finish)
        });
        let mut trace = playback::Trace::open(&run, listener.accept().unwrap().0).unwrap();
        for rank in 0..ranks {
            let mut player = trace.player(rank as usize);
            replay(rank, &mut |stream, record| {
                player.consume(stream, record, is_wanted(record))
            });
            player.finish(HostTime(1_000_000));
        }
        let notices = trace.finish();
        let trace = viewer.join().unwrap().unwrap();
        trace.check_complete().unwrap();
        (trace, notices.unwrap())
    }
}

/// One process, of which nothing is left out.
#[track_caller]
pub fn play(write: impl Fn(&mut Script<'_>) + Sync) -> Trace {
    let (trace, notices) = Playback::default().play(write);
    assert_eq!(notices, [""; 0]);
    trace
}
