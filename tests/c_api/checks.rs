//! What the C tests and the Rust tests both ask of a running program and its trace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tracy_opencl_testkit::{Program, Result, Trace, run_tool};

/// Compares each zone with the `driver NAME START END` lines of its name. One zone at least must have some.
#[track_caller]
pub fn assert_durations_are_the_drivers(trace: &Trace, stdout: &str) {
    let mut spans = BTreeMap::new();
    for line in stdout.lines() {
        if let ["driver", name, start, end] = line.split(' ').collect::<Vec<_>>()[..] {
            let (start, end): (i64, i64) = (start.parse().unwrap(), end.parse().unwrap());
            spans.entry(name).or_insert((start, end)).1 = end;
        }
    }
    spans.retain(|name, _| trace.count(name) > 0);
    assert!(!spans.is_empty(), "no zone has times in:\n{stdout}");
    for (name, (start, end)) in spans {
        let (shown, real) = (trace.zone(name).duration(), end - start);
        assert!(
            (shown - real).abs() <= 2_000 + real / 500,
            "{name} lasts {shown} ns, and {real} ns by the driver"
        );
    }
}

/// The number of the first line of `source` that contains `text`.
pub fn line_of(source: &str, text: &str) -> u32 {
    source.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

/// Has a program that takes steps on its stdin take these, and waits until it has.
pub fn take_steps(program: &mut Program, steps: &str) -> Result<()> {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let mark = format!("#{}", CALLS.fetch_add(1, Relaxed));
    for step in steps.split_whitespace().chain([mark.as_str()]) {
        program.send_line(step)?;
    }
    program.wait_for_stdout(&format!("did {mark}\n"))
}

/// Two viewers in turn, with a zone that is open and one that is uncollected while they change.
/// The program must have a context named "GPU", on an on-demand client.
pub fn assert_each_viewer_sees_its_own_zones(mut program: Program) -> Result<()> {
    take_steps(&mut program, "zone:before finish collect")?;
    let first = program.connect()?;
    take_steps(&mut program, "zone:first finish collect")?;
    first.wait_until(|trace| trace.count("first") == 1)?;
    take_steps(&mut program, "open zone:pending")?;
    first.wait_until(|trace| trace.all_zones().any(|zone| zone.name == "pending"))?;
    let trace = first.disconnect()?;
    trace.check_rules()?;
    assert!(trace.on_demand);
    assert_eq!(trace.row("GPU").zones[0].name, "first");
    assert_durations_are_the_drivers(&trace, &program.stdout());

    let second = program.connect()?;
    take_steps(&mut program, "close zone:second finish collect destroy")?;
    let run = program.finish(second)?;
    run.check()?;
    assert_eq!(run.trace.row("GPU").tree(), "second");
    assert_eq!(run.trace.total_count(), 1, "{}", run.trace.tree());
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    Ok(())
}

/// A process's UDP sockets and listening TCP sockets, such as `tcp 127.0.0.1:8086`.
pub fn open_ports(pid: u32) -> Result<Vec<String>> {
    const LISTENING: &str = "0A";
    let files: BTreeSet<_> = fs::read_dir(format!("/proc/{pid}/fd"))?
        .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok())
        .collect();
    let mut ports = Vec::new();
    for kind in ["tcp", "tcp6", "udp", "udp6"] {
        // A kernel without IPv6 lacks those tables.
        let table = fs::read_to_string(format!("/proc/{pid}/net/{kind}")).unwrap_or_default();
        for line in table.lines().skip(1) {
            let fields: Vec<_> = line.split_whitespace().collect();
            let is_its = files.contains(Path::new(&format!("socket:[{}]", fields[9])));
            if is_its && (kind.starts_with("udp") || fields[3] == LISTENING) {
                let (address, port) = fields[1].split_once(':').unwrap();
                let address = u32::from_str_radix(address, 16).map_or(address.into(), |raw| {
                    Ipv4Addr::from(raw.to_ne_bytes()).to_string()
                });
                ports.push(format!(
                    "{kind} {address}:{}",
                    u16::from_str_radix(port, 16)?
                ));
            }
        }
    }
    // A table that changes while it is read may repeat a line.
    ports.dedup();
    Ok(ports)
}

/// Where a position-independent program is loaded.
pub fn load_address(pid: u32) -> Result<u64> {
    let program = fs::read_link(format!("/proc/{pid}/exe"))?;
    let maps = fs::read_to_string(format!("/proc/{pid}/maps"))?;
    let first = maps
        .lines()
        .find(|line| line.ends_with(program.to_str().unwrap()));
    Ok(u64::from_str_radix(
        first.unwrap().split('-').next().unwrap(),
        16,
    )?)
}

/// For each call stack, the functions of `program` that its frames lie in, with those inlined there.
pub fn functions_in_stacks(trace: &Trace, program: &Path, loaded_at: u64) -> Result<Vec<String>> {
    let functions = |stack: &Vec<u64>| {
        let offsets = stack.iter().map(|frame| frame.wrapping_sub(loaded_at + 1));
        let mut lookup = Command::new("addr2line");
        lookup.args(["-fiCp", "-e"]).arg(program);
        run_tool(lookup.args(offsets.map(|offset| format!("{offset:#x}"))))
    };
    trace.call_stacks.iter().map(functions).collect()
}
