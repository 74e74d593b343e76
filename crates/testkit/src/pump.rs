//! The threads that move one connection's bytes.

use std::{
    io::{BufReader, ErrorKind, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant, SystemTime},
};

use anyhow::Result;

use crate::{
    process::lock,
    record::Recorder,
    wait::POLL,
    wire::{Frames, QUERY_SIZE, Query},
};

/// How long a client that has said goodbye may be silent inside a CPU zone.
const OPEN_ZONE_GRACE: Duration = Duration::from_secs(2);

/// What a viewer and its pump share.
pub struct Shared {
    pub recorder: Mutex<Recorder>,
    pub stalled: AtomicBool,
    pub leaving: AtomicBool,
}

/// Who asks the client for names.
enum Asker {
    /// The real server. The channel tells which source locations it has asked for.
    Server(TcpStream, mpsc::Receiver<u64>),
    /// The kit, from a thread of its own so that a full socket never stops the reading.
    Kit(mpsc::Sender<Query>),
}

struct Pump {
    client: TcpStream,
    asker: Asker,
    shared: Arc<Shared>,
}

/// Records the client's stream until either side ends it, and passes it on to `server`.
pub fn start(
    client: TcpStream,
    server: Option<TcpStream>,
    shared: Arc<Shared>,
) -> Result<JoinHandle<Result<()>>> {
    client.set_read_timeout(Some(4 * POLL))?;
    let mut to_client = client.try_clone()?;
    let asker = if let Some(server) = server {
        let (asked, locations) = mpsc::channel();
        let from_server = server.try_clone()?;
        thread::spawn(move || relay_queries(from_server, to_client, &asked));
        Asker::Server(server, locations)
    } else {
        let (sender, queries) = mpsc::channel::<Query>();
        thread::spawn(move || {
            queries
                .iter()
                .try_for_each(|query| to_client.write_all(&query.encode()))
        });
        Asker::Kit(sender)
    };
    let mut pump = Pump {
        client,
        asker,
        shared,
    };
    Ok(thread::spawn(move || pump.run()))
}

fn relay_queries(server: TcpStream, mut client: TcpStream, asked: &mpsc::Sender<u64>) {
    let mut server = BufReader::new(server);
    let mut packet = [0; QUERY_SIZE];
    // Keep reading after the client has gone, so that the server never blocks on a query.
    while server.read_exact(&mut packet).is_ok() {
        if let Some(address) = Query::source_location_in(&packet) {
            asked.send(address).ok();
        }
        client.write_all(&packet).ok();
    }
    client.shutdown(Shutdown::Write).ok();
}

impl Shared {
    /// Whether every name has come. The real server does not ask for every thread's.
    pub fn has_all_names(recorder: &Recorder) -> bool {
        recorder
            .names
            .unanswered()
            .all(|query| matches!(query, Query::ThreadName(_)))
    }
}

impl Pump {
    fn run(&mut self) -> Result<()> {
        let mut frames = Frames::default();
        let mut buffer = vec![0; 1 << 16];
        let mut last_heard = Instant::now();
        loop {
            let read = self.client.read(&mut buffer);
            // After the read, which may have been under way when the stall began.
            while self.shared.stalled.load(Relaxed) {
                thread::sleep(POLL);
            }
            match read {
                Ok(0) => return Ok(()),
                Ok(size) => {
                    frames.push(&buffer[..size]);
                    while let Some(frame) = frames.pop()? {
                        self.pass_on(frame.raw, frame.plain)?;
                    }
                    last_heard = Instant::now();
                }
                Err(error) => match error.kind() {
                    ErrorKind::WouldBlock | ErrorKind::Interrupted => {}
                    ErrorKind::ConnectionReset => return Ok(()),
                    _ => return Err(error.into()),
                },
            }
            if self.is_done(last_heard) {
                return Ok(());
            }
        }
    }

    fn pass_on(&mut self, raw: &[u8], plain: &[u8]) -> Result<()> {
        let arrived = SystemTime::now();
        if let Asker::Server(server, _) = &mut self.asker {
            // A server that has died is reported by its exit status.
            server.write_all(raw).ok();
        }
        let mut recorder = lock(&self.shared.recorder);
        if let Asker::Server(_, asked) = &self.asker {
            recorder.names.asked_locations.extend(asked.try_iter());
        }
        recorder.frame(plain, arrived)?;
        let to_ask = std::mem::take(&mut recorder.names.to_ask);
        if let Asker::Kit(queries) = &self.asker {
            for query in to_ask {
                if let Query::SourceLocation(address) = query {
                    recorder.names.asked_locations.push_back(address);
                }
                queries.send(query).ok();
            }
            if recorder.terminated
                && recorder.names.unanswered().next().is_none()
                && !recorder.has_open_cpu_zones()
            {
                queries.send(Query::Terminate).ok();
            }
        }
        Ok(())
    }

    fn is_done(&self, last_heard: Instant) -> bool {
        let recorder = lock(&self.shared.recorder);
        if recorder.terminated
            && recorder.has_open_cpu_zones()
            && last_heard.elapsed() > OPEN_ZONE_GRACE
        {
            return true;
        }
        self.shared.leaving.load(Relaxed) && Shared::has_all_names(&recorder)
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        let mut recorder = lock(&self.shared.recorder);
        if recorder.terminated {
            recorder.give_up_on_cpu_zones();
        }
        self.client.shutdown(Shutdown::Both).ok();
        if let Asker::Server(server, _) = &self.asker {
            server.shutdown(Shutdown::Write).ok();
        }
    }
}
