//! Stands in for a program under the layer: it reports through the same code, with no OpenCL.
//!
//! Its arguments are steps, done in order.

#[path = "../../../record/tests/support/mod.rs"]
mod records;

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;

use nix::sys::signal::{SigHandler, SigSet, Signal, raise};
use outputs::{Reporter};
use settings::{Settings};
use record::CommandKind;

fn main() {
    let steps: Vec<_> = std::env::args().skip(1).collect();
    let (settings, errors) = Settings::from_env();
    assert!(errors.is_empty(), "{errors:?}");
    let header = settings.header(settings::job::this_process());
    let process = &header.process;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let reporter = Reporter::start(
        &settings,
        &header,
        Some(listener.local_addr().unwrap().port()),
    );

    let (saxpy, queue) = (
        records::name(0, "saxpy", CommandKind::Kernel),
        records::queue(1, "", "Stand-in #0", None),
    );
    for ns in [1000, 2000, 3000] {
        reporter.checkpoint(10_000, |news, _| {
            records::launch(news, records::command(0, &saxpy, &queue), 0, 0, ns)
        });
    }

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
                settings::layer_list::restore();
                println!("{}", std::env::var("OPENCL_LAYERS").unwrap());
            }
            "log" => {
                // SAFETY: the default disposition, which C programs have, runs no code.
                unsafe { nix::sys::signal::signal(Signal::SIGPIPE, SigHandler::SigDfl) }.unwrap();
                let log = outputs::Sink::log(
                    settings.log.as_ref().unwrap(),
                    process,
                    settings.run.as_ref(),
                )
                .unwrap();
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
    reporter.finish(10_000, |_| true);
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
