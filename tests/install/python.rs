//! The Python package, as the wheel installs it. The scripts make most of the assertions.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tracy_opencl_testkit::{Options, Port, workspace_root};

use crate::pip::WITH_WHEEL;
use crate::support::{files_under, read, run};

/// Runs `words` from the environment's `bin`, which is not on PATH.
fn command(folder: &Path, port: &Port, words: &str) -> Command {
    let scripts = workspace_root().join("tests/install/python");
    let mut words = words.split(' ').map(|word| match word {
        "python" | "tracy-opencl" => WITH_WHEEL.join(word),
        _ if word.ends_with(".py") => scripts.join(word),
        _ => word.into(),
    });
    let mut command = Command::new(words.next().unwrap());
    command
        .args(words)
        .current_dir(folder)
        .env("PYTHONPATH", &scripts)
        .env("TRACY_OPENCL_PORT", port.number().to_string());
    command
}

fn check(words: &str) {
    run(&mut command(
        tempfile::tempdir().unwrap().path(),
        &Port::reserve().unwrap(),
        words,
    ));
}

#[test]
fn a_profile_holds_its_block_and_nothing_else() {
    check("python blocks.py one_block");
    check("tracy-opencl run --stacks -- python blocks.py one_block");
    check("python blocks.py nested_blocks_and_threads");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_loader_that_ignores_layers_is_profiled_also_in_children() {
    let loader = tracy_opencl_testkit::target_dir().join("old-loader/libOpenCL.so.1");
    for when in ["before", "after"] {
        let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
        let mut python = command(folder.path(), &port, "python ignored_layers.py");
        run(python
            .arg(when)
            .arg(&loader)
            .env("XDG_CACHE_HOME", folder.path()));
    }
}

#[test]
fn no_interrupt_is_lost_and_none_leaves_a_zone_open() {
    check("python blocks.py interrupts");
}

#[test]
fn a_profile_times_or_counts_the_commands_that_outlast_it() {
    check("python blocks.py commands_that_outlast_the_block");
    check("python blocks.py earlier_command");
    check("python blocks.py beside_a_busy_thread");
}

#[test]
fn zones_that_cannot_be_shown_are_told_of_and_the_program_goes_on() {
    let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    let told = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    let words = "python blocks.py too_many_open_zones";
    let traced = told(&mut command(
        folder.path(),
        &port,
        &format!("tracy-opencl run -- {words}"),
    ));
    assert_eq!(
        traced.matches("\"request\" is not shown").count(),
        1,
        "{traced}"
    );
    let gone = folder.path().join("libtracy_opencl_layer.so");
    let untraced = told(command(folder.path(), &port, words).env("OPENCL_LAYERS", gone));
    assert!(untraced.contains("zones are off"), "{untraced}");
}

#[test]
fn a_profile_of_a_sampled_run_times_each_name() {
    check("tracy-opencl run --sample 100000 -- python blocks.py short_block_of_a_sample");
}

#[test]
fn a_suspended_function_covers_no_command_of_others() {
    check("python blocks.py generators_and_coroutines");
}

#[test]
fn with_tracing_off_nothing_is_loaded_and_a_late_start_says_what_to_do() {
    check("python blocks.py tracing_off");
}

#[test]
fn zones_reach_the_viewer_with_their_line() {
    let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    let traced = command(
        folder.path(),
        &port,
        "tracy-opencl run --wait -- python blocks.py zones_alone",
    );
    let trace = Options::new().port(port.number()).capture(traced).trace;
    assert_eq!(
        trace.only_row().tree(),
        "<größe>\\0(advance*3 decorated(other*2))"
    );
    let zone = trace.zone("decorated");
    assert!(zone.file.ends_with("blocks.py") && zone.function == "decorated" && zone.line == 15);
}

#[test]
fn the_cell_magic_shows_the_page_in_a_real_kernel() {
    let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    run(command(folder.path(), &port, "python notebook.py").env("IPYTHONDIR", folder.path()));
}

#[test]
fn workers_are_whole_and_named_after_the_script_however_they_start() {
    for method in ["fork", "fork in-a-zone", "spawn", "forkserver"] {
        let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
        let words =
            format!("tracy-opencl run --no-live --summary %p.json -- python workers.py {method}");
        run(&mut command(folder.path(), &port, &words));
        let (mut timed, mut without_commands) = (0, 0);
        for file in files_under(folder.path()) {
            let summary: Value = serde_json::from_str(&read(folder.path().join(file))).unwrap();
            assert_eq!(summary["complete"], true, "{method}");
            assert_eq!(summary["script"], "workers.py", "{method}");
            match summary["device"][0]["timed"].as_u64() {
                Some(count) => timed += count,
                None => without_commands += 1,
            }
        }
        // A parent that opens a zone has a summary too.
        assert_eq!(
            without_commands,
            u32::from(method.contains("zone")),
            "{method}"
        );
        assert_eq!(timed, 11 + 23 + 31 + 47, "{method}");
    }
}
