//! Stands in for a program under the layer: it has a reader and records through the same code, with no OpenCL.
//!
//! Its arguments are steps, done in order.

#[path = "../../../record/tests/support/mod.rs"]
mod records;

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;

use nix::sys::signal::{SigSet, Signal, raise};
use record::{CommandKind, Consumer, Record};
use recording::Origin;
use recording::channel::{CAPACITY, Fate, Greeting, Sender};
use settings::Settings;

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(100);

fn main() {
    let steps: Vec<_> = std::env::args().skip(1).collect();
    let (settings, errors) = Settings::from_env();
    assert!(errors.is_empty(), "{errors:?}");
    let header = settings.header(settings::job::this_process());
    let process = header.process.clone();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let greeting = Greeting {
        origin: Origin {
            header,
            ..Origin::default()
        },
        has_view: false,
        python: None,
        port: Some(listener.local_addr().unwrap().port()),
    };
    let sender = Sender::shared(&greeting, CAPACITY).unwrap();
    let reader = settings
        .reader
        .unwrap_or_else(|| which::which("tracy-opencl").unwrap());
    let arguments = vec![
        reader.into(),
        "read".into(),
        sender.id().unwrap().to_string().into(),
    ];
    os::Detached::start(arguments, std::env::vars_os()).unwrap();
    assert!(sender.wait_until_ready(PATIENCE, || false));
    let (began, (mut stream, _)) = (os::now(), sender.thread());
    sender.begin(began);
    let (saxpy, queue) = (
        records::name(0, "saxpy", CommandKind::Kernel),
        records::queue(1, "", "Stand-in #0", None),
    );
    for id in 1..=3 {
        records::launch(
            &mut stream,
            records::command(id, &saxpy, &queue),
            began.0,
            0,
            1000 * id as i64,
        );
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
                let flush = records::function(1, "clFlush");
                (0..20_000).for_each(|_| {
                    stream.consume(&Record::Call(&records::call(&flush, began.0, 1)))
                });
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
    sender.end(os::now(), Fate::Exited);
    assert!(sender.wait_until_done(PATIENCE));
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
