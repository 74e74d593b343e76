//! Stands in for a program under the layer: it reports through the same code, with no OpenCL.
//!
//! Its arguments are steps, done in order.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;

use nix::sys::signal::{SigSet, Signal, raise};
use tracy_opencl_outputs::summary::{CommandKind, CommandTally, DeviceEntry};
use tracy_opencl_outputs::{Process, Reporter, Settings, Summary};

fn main() {
    let steps: Vec<_> = std::env::args().skip(1).collect();
    let (settings, errors) = Settings::from_env();
    assert!(errors.is_empty(), "{errors:?}");
    let process = Process::current();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let reporter = Reporter::start(
        &settings,
        &process,
        Some(listener.local_addr().unwrap().port()),
    );

    let mut tally = CommandTally {
        count: 3,
        ..CommandTally::default()
    };
    [1000, 2000, 3000]
        .into_iter()
        .for_each(|ns| tally.time.record(ns));
    let mut summary = Summary::new(&process, &settings);
    summary.device.push(DeviceEntry::new(
        "saxpy",
        "Stand-in #0",
        None,
        CommandKind::Kernel,
        &tally,
    ));
    summary.add_up(10_000, 0);
    reporter.checkpoint(&summary);

    let mut viewer = None;
    for (index, step) in steps.iter().enumerate() {
        match step.as_str() {
            "serve" => write!(
                viewer.insert(listener.accept().unwrap().0),
                "trace of {}",
                process.pid
            )
            .unwrap(),
            "list-signals" => list_signals(),
            "restore-layers" => {
                tracy_opencl_outputs::layer_list::restore();
                println!("{}", std::env::var("OPENCL_LAYERS").unwrap());
            }
            "log" => {
                // SAFETY: the default disposition, which C programs have, runs no code.
                unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
                let log = tracy_opencl_outputs::Sink::log(&settings, &process).unwrap();
                (0..200_000).for_each(|_| log.flush(&mut b"a line\n".to_vec()));
            }
            "ready" => println!("ready"),
            "hold" => drop(std::io::stdin().read_line(&mut String::new())),
            "die" => raise(Signal::SIGKILL).unwrap(),
            "exec" => panic!(
                "{}",
                std::process::Command::new(std::env::current_exe().unwrap())
                    .args(&steps[index + 1..])
                    .exec()
            ),
            other => panic!("no step {other}"),
        }
    }
    summary.complete = true;
    reporter.finish(&summary);
}

/// Prints each signal as it comes, up to SIGTERM.
fn list_signals() {
    let signals: SigSet = Signal::SIGINT | Signal::SIGUSR1 | Signal::SIGTERM;
    signals.thread_block().unwrap();
    println!("ready");
    loop {
        let signal = signals.wait().unwrap();
        println!("{signal}");
        if signal == Signal::SIGTERM {
            return;
        }
    }
}
