//! The kit against Tracy's real clients and its real server.

mod reading;
mod rules;
mod tools;
mod viewers;

use std::{collections::BTreeMap, path::PathBuf, process::Command, sync::Mutex};

use tracy_opencl_testkit::{Client, Compile, Tracy};

/// One release for each protocol.
const PROTOCOLS: [Tracy; 3] = [Tracy::V0_13_1, Tracy::V0_14_1, Tracy::V0_15];

/// A command that runs `script`, whose words `scripted.cpp` explains.
fn scripted(tracy: Tracy, on_demand: bool, script: &str) -> Command {
    static BUILT: Mutex<BTreeMap<(Tracy, bool), PathBuf>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap();
    let program = built.entry((tracy, on_demand)).or_insert_with(|| {
        let flags: &[&str] = if on_demand {
            &["-DTRACY_ON_DEMAND"]
        } else {
            &[]
        };
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kit/scripted.cpp");
        let binary = Compile::new(source)
            .client(&Client::build(tracy, flags).unwrap())
            .build()
            .unwrap();
        let kept = format!(
            "{}/scripted-{tracy}-{on_demand}",
            env!("CARGO_TARGET_TMPDIR")
        );
        // Copied by another process: a file that this one writes is busy while any thread forks.
        tracy_opencl_testkit::run_tool(Command::new("install").arg(binary.path()).arg(&kept))
            .unwrap();
        kept.into()
    });
    let mut command = Command::new(program);
    command.arg(script);
    command
}

fn latest(script: &str) -> Command {
    scripted(Tracy::V0_15, false, script)
}
