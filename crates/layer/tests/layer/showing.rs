//! What the layer records.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;
use tracy_opencl_testkit::{Run, Trace, run_tool};

use crate::support::{Job, assert_contains, compile, succeed};

const POOL: &str = "OpenCL device memory";

/// Each block's size, and whether it was freed.
fn blocks(trace: &Trace) -> Vec<(u64, bool)> {
    let blocks = trace.memory[POOL].iter();
    blocks.map(|one| (one.size, one.freed.is_some())).collect()
}

/// Requires exactly these commands, once each and with these bytes, in Tracy and in the summary.
#[track_caller]
fn expect_commands(job: &Job, scenario: &str, expected: &[(&str, u64)]) -> Run {
    let run = job.watch("", &compile("commands.c"), scenario);
    let summary = job.summary();
    for &(name, bytes) in expected {
        assert_eq!(summary.counts(name), (1, 1), "{name}: {}", run.stderr);
        assert_eq!(summary.command(name)["bytes"], bytes, "{name}");
        assert_eq!(run.trace.count(name), 1, "{name}: {}", run.trace.tree());
    }
    assert_eq!(summary.commands().len(), expected.len());
    assert_eq!(summary["unreleased"], json!({}));
    run
}

#[test]
fn calls_are_cpu_zones_and_commands_are_device_zones_linked_to_them() {
    let job = Job::on_pocl();
    let trace = job.watch("", &compile("showing.c"), "frame").trace;
    let (row, summary) = (trace.only_row(), job.summary());
    let device = summary.command("blur")["device"].as_str().unwrap();
    assert_eq!(row.name, format!("Queue 1 on {device}"));
    assert_eq!(
        row.tree(),
        "clEnqueueWriteBuffer blur*3 sharpen clEnqueueReadBuffer"
    );
    let launches = trace.cpu_zones("clEnqueueNDRangeKernel");
    for (call, zone) in launches.iter().zip(trace.zones("blur")) {
        assert_eq!(call.text, "blur, global 64x4, local 8x2, queue 1");
        assert_eq!(call.thread, zone.thread);
        assert!(call.start <= zone.cpu_begin && zone.cpu_end <= call.end);
        assert!(call.start <= zone.start);
    }
    let write = trace.cpu_zone("clEnqueueWriteBuffer");
    assert_eq!(write.text, "4096 bytes, queue 1");
    for entry in summary["host"].as_array().unwrap() {
        let name = entry["name"].as_str().unwrap();
        assert_eq!(entry["count"], trace.cpu_zones(name).len(), "{name}");
    }
    assert_eq!(trace.cpu_zones("clGetPlatformIDs").len(), 1);
    assert_eq!(trace.cpu_zones("clGetEventProfilingInfo").len(), 0);
}

#[test]
fn every_function_of_the_standards_header_is_a_cpu_zone() {
    let flags = "-E -x c /dev/null -include CL/cl.h -DCL_TARGET_OPENCL_VERSION=300 \
        -DCL_USE_DEPRECATED_OPENCL_1_0_APIS";
    let header = run_tool(Command::new("cc").args(flags.split_whitespace())).unwrap();
    let functions: BTreeSet<_> = header
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("cl") && word[2..].starts_with(char::is_uppercase))
        .collect();
    assert!(functions.len() > 110, "{functions:?}");
    let (job, program) = (Job::scripted(""), compile("every_call.c"));
    let mut command = job.traced("--wait --log log", program.path());
    // The loader reads its list of layers only once it is asked for a platform.
    command.arg("clGetPlatformIDs").args(&functions);
    let trace = job.options().capture(command).trace;
    let traced: BTreeSet<_> = trace.cpu_totals.keys().map(String::as_str).collect();
    assert_eq!(traced, functions);
    assert_eq!(job.text("log").lines().count(), 1 + functions.len());
}

#[test]
fn buffer_commands_are_timed_with_their_bytes() {
    let expected = [
        ("clEnqueueWriteBuffer", 1000),
        ("clEnqueueFillBuffer", 400),
        ("clEnqueueCopyBuffer", 300),
        ("clEnqueueWriteBufferRect", 128),
        ("clEnqueueCopyBufferRect", 128),
        ("clEnqueueReadBufferRect", 128),
        ("clEnqueueMapBuffer", 200),
        ("clEnqueueUnmapMemObject", 0),
        ("clEnqueueMigrateMemObjects", 4096),
        ("clEnqueueReadBuffer", 100),
    ];
    expect_commands(&Job::on_pocl(), "buffers", &expected);
}

#[test]
fn image_commands_are_timed_with_their_bytes() {
    let expected = [
        ("clEnqueueWriteImage", 64),
        ("clEnqueueFillImage", 64),
        ("clEnqueueCopyImage", 64),
        ("clEnqueueCopyImageToBuffer", 64),
        ("clEnqueueCopyBufferToImage", 64),
        ("clEnqueueMapImage", 64),
        ("clEnqueueUnmapMemObject", 0),
        ("clEnqueueReadImage", 64),
    ];
    let trace = expect_commands(&Job::on_pocl(), "images", &expected).trace;
    assert_eq!(blocks(&trace), [(4096, true), (256, true), (256, true)]);
}

#[test]
fn shared_virtual_memory_is_traced() {
    let expected = [
        ("clEnqueueSVMMemFill", 512),
        ("clEnqueueSVMMemcpy", 256),
        ("clEnqueueSVMMap", 128),
        ("clEnqueueSVMUnmap", 0),
    ];
    let trace = expect_commands(&Job::on_pocl(), "svm", &expected).trace;
    assert_eq!(blocks(&trace), [(4096, true), (2048, true)]);
}

#[test]
fn intels_unified_shared_memory_is_traced() {
    let expected = [
        ("clEnqueueMemFillINTEL", 512),
        ("clEnqueueMemcpyINTEL", 256),
    ];
    let trace = expect_commands(&Job::scripted(""), "usm", &expected).trace;
    assert_eq!(blocks(&trace), [(4096, true), (2048, true)]);
}

#[test]
fn a_command_buffer_is_one_command() {
    let expected = [("clEnqueueCommandBufferKHR", 0)];
    expect_commands(&Job::on_pocl(), "command_buffer", &expected);
}

#[test]
fn tasks_native_kernels_and_markers_are_commands_but_an_old_barrier_is_only_a_call() {
    let expected = [
        ("blur", 0),
        ("clEnqueueNativeKernel", 0),
        ("clEnqueueMarkerWithWaitList", 0),
        ("clEnqueueBarrierWithWaitList", 0),
    ];
    let trace = expect_commands(&Job::on_pocl(), "others", &expected).trace;
    assert_eq!(trace.cpu_zones("clEnqueueBarrier").len(), 1);
}

#[test]
fn kernels_have_their_names_however_they_were_made() {
    let run = Job::on_pocl().watch("", &compile("showing.c"), "routes");
    assert_eq!(run.trace.count("blur"), 3);
    assert_eq!(run.trace.count("sharpen"), 6);
}

#[test]
fn a_kernel_at_a_dead_ones_address_has_its_own_name() {
    let run = Job::scripted("reuse_addresses").watch("", &compile("showing.c"), "reuse");
    assert_eq!(run.trace.only_row().tree(), "blur sharpen*2");
}

#[test]
fn a_name_of_any_length_is_whole_in_the_files_and_cut_only_to_what_tracy_can_carry() {
    let program = compile("showing.c");
    for length in [5_000, 100_000] {
        let (job, name) = (Job::scripted(""), "k".repeat(length));
        let mut command = job.scenario("--wait --timeline timeline.json", &program, "named");
        let run = job.options().capture(command.arg(&name));
        assert_eq!(run.trace.count(&name[..length.min(65_000)]), 2);
        assert_eq!(job.summary().counts(&name), (2, 2));
        assert_eq!(job.timeline()["device"][&name], 2);
    }
}

#[test]
fn twin_devices_and_sub_devices_are_told_apart_in_every_output() {
    let job = Job::scripted("devices=2,name=Twin");
    let run = job.watch("--timeline timeline.json", &compile("showing.c"), "devices");
    let (summary, timeline) = (job.summary(), job.timeline());
    let places = [
        ("Twin #0", None),
        ("Twin #1", None),
        ("Twin #1", Some(0)),
        ("Twin #1", Some(1)),
    ];
    for (number, (device, part)) in (1..).zip(places) {
        let suffix = part.map_or(String::new(), |part| format!(", sub-device {part}"));
        let row = format!("Queue {number} on {device}{suffix}");
        assert_eq!(run.trace.row(&row).zones.len(), number);
        assert_eq!(timeline["tracks"][&row], number);
        assert_contains(&run.stderr, &format!("Kernels on {device}{suffix}\n"));
        let mut entries = summary.commands().iter();
        let entry = entries.find(|entry| entry["count"] == number).unwrap();
        assert_eq!(entry["device"], device);
        assert_eq!(entry["sub_device"], json!(part));
    }
}

#[test]
fn threads_that_share_a_queue_lose_nothing() {
    let job = Job::on_pocl();
    let trace = job.watch("", &compile("showing.c"), "threads").trace;
    assert_eq!(trace.count("blur"), 2000);
    assert_eq!(job.summary().counts("blur"), (2000, 2000));
    let launches = trace.threads.iter().filter(|thread| {
        let zones = thread.zones.iter();
        zones.filter(|zone| zone.name.contains("NDRange")).count() == 500
    });
    assert_eq!(launches.count(), 4);
}

#[test]
fn more_queues_than_tracy_has_rows_lose_nothing() {
    let run = Job::scripted("reuse_addresses").watch("", &compile("showing.c"), "many_queues");
    assert_eq!(run.trace.count("blur"), 300);
}

#[test]
fn commands_that_overlap_and_outlast_their_queue_all_show() {
    let (job, program) = (Job::scripted(""), compile("showing.c"));
    let run = job.watch("--timeline timeline.json", &program, "released_while_busy");
    assert_eq!(run.trace.count("blur"), 3, "{}", run.trace.tree());
    assert_contains(&run.trace.tree(), "Queue 2 on Scripted Device (overlap ");
    let timeline = job.timeline();
    assert_eq!(timeline["device"]["blur"], 3);
    assert_eq!(timeline["nested"], 0);
}

#[test]
fn failed_calls_stand_out_and_a_failed_build_shows_its_log() {
    let job = Job::on_pocl();
    let run = job.watch("--log log", &compile("showing.c"), "failures");
    let (summary, log) = (job.summary(), job.text("log"));
    for (function, error) in [
        ("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE"),
        ("clCreateBuffer", "CL_INVALID_BUFFER_SIZE"),
        ("clEnqueueNDRangeKernel", "CL_INVALID_WORK_DIMENSION"),
    ] {
        let zones = run.trace.cpu_zones(function).into_iter();
        let (failed, good): (Vec<_>, Vec<_>) = zones.partition(|zone| zone.text.starts_with(error));
        assert_eq!((failed.len(), good.len()), (1, 1), "{function}");
        assert_ne!(failed[0].color, good[0].color);
        assert_eq!(summary.call(function)["errors"], 1);
        assert_contains(
            &summary["problems"].to_string(),
            &format!("{function} gave {error}"),
        );
        assert_contains(&run.stderr, function);
        assert_contains(&log, &format!(") = {error}"));
    }
    let build = run.trace.cpu_zones("clBuildProgram")[1];
    for text in [&build.text, &run.trace.message_texts().concat(), &log] {
        assert_contains(text, "undeclared_name");
    }
    assert_eq!(summary.counts("blur"), (1, 1));
    assert_eq!(summary["unreleased"], json!({"cl_program": 1}));
}

#[test]
fn a_failed_command_is_counted_and_costs_no_other_its_time() {
    let job = Job::scripted("");
    let run = job.watch("", &compile("showing.c"), "failed_command");
    assert_eq!(run.trace.only_row().tree(), "marker:sharpen blur*10");
    assert_eq!(job.summary().counts("sharpen"), (1, 0));
    assert_eq!(job.summary()["untimed"], json!({"the command failed": 1}));
}

#[test]
fn a_run_of_polls_is_one_zone_with_a_count() {
    let job = Job::scripted("");
    let run = job.watch("--timeline timeline.json", &compile("showing.c"), "polls");
    let zone = run.trace.cpu_zone("clGetEventInfo");
    assert_eq!((zone.value, &*zone.text), (Some(1000), "1000 polls"));
    assert!(zone.children.is_empty());
    assert_eq!(job.summary().call("clGetEventInfo")["count"], 1000);
    assert_eq!(job.timeline()["host"]["clGetEventInfo"], 1);
}

#[test]
fn the_memory_view_follows_last_references_and_leaves_out_sub_buffers() {
    let job = Job::on_pocl();
    let trace = job.watch("", &compile("showing.c"), "memory").trace;
    assert_eq!(blocks(&trace), [(4096, true), (1000, false), (2000, true)]);
    assert_eq!(job.summary()["unreleased"], json!({"cl_mem": 1}));
}

#[test]
fn plots_show_commands_in_flight_and_bytes_moved() {
    let program = compile("showing.c");
    let plot = |scenario, name: &str| -> Vec<f64> {
        let trace = Job::scripted("").watch("", &program, scenario).trace;
        trace.plots[name].iter().map(|point| point.1).collect()
    };
    assert_eq!(plot("frame", "OpenCL bytes moved"), [4096.0, 5120.0]);
    let in_flight = plot("in_flight", "OpenCL commands in flight");
    assert_eq!(in_flight.iter().copied().reduce(f64::max), Some(50.0));
    assert_eq!(in_flight.last(), Some(&0.0));
}

#[test]
fn the_summary_has_the_drivers_own_figures_and_needs_no_viewer() {
    let job = Job::scripted("duration=2ms");
    let exit = succeed(&mut job.scenario("", &compile("showing.c"), "frame"));
    let summary = job.summary();
    assert_eq!(summary["version"], 1);
    assert_eq!(summary["complete"], true);
    assert_eq!(summary.command("blur")["total_ns"], 6_000_000);
    assert_eq!(summary.command("blur")["wait"]["count"], 3);
    assert_eq!(summary["overview"]["device_busy_ns"], 12_000_000);
    assert_eq!(summary["overview"]["transfer_ns"], 4_000_000);
    assert_contains(&exit.stderr, "Where the time went");
    assert_contains(&exit.stderr, "2.05 MB/s");
    let address = format!("is live at 127.0.0.1:{} for Tracy 0.15", job.port());
    assert_contains(&exit.stderr, &address);
}

#[test]
fn every_function_of_the_khronos_registry_is_traced_or_left_out_for_a_reason() {
    // Parts of names, and why such functions are left alone.
    const LEFT_OUT: [(&str, &str); 6] = [
        (
            "D3D DX9 VA_API APPLE",
            "of another system, or a media interface",
        ),
        (
            "ARM IMG QCOM PoCL Accelerator GLTextureFormats MemAllocInfo",
            "one vendor's own",
        ),
        ("Icd ICD Layer", "between the loader and what it loads"),
        (
            "clCommandBarrier clCommandSVM MutableCommand",
            "it holds no memory object",
        ),
        (
            "SVMAllocWithProperties SVMFreeWithProperties GetSVM",
            "provisional",
        ),
        (
            "TerminateContext ImageRequirements SemaphoreHandle ReImportSemaphore",
            "no driver that we test has it",
        ),
    ];
    let tables = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/functions")).unwrap();
    let tables: String = tables
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    let ours = tables
        .lines()
        .filter_map(|line| Some(line.strip_prefix("    ")?.split_once('(')?.0));
    let ours: BTreeSet<_> = ours.filter(|name| name.starts_with("cl")).collect();
    let registry: BTreeSet<_> = include_str!("khronos-functions.txt")
        .lines()
        .skip(1)
        .collect();
    assert_eq!(ours.difference(&registry).collect::<Vec<_>>(), [&""; 0]);
    let has_reason = |name: &str| {
        LEFT_OUT
            .iter()
            .flat_map(|(parts, _)| parts.split(' '))
            .any(|part| name.contains(part))
    };
    let forgotten: Vec<_> = registry
        .difference(&ours)
        .filter(|name| name.starts_with("clEnqueue") || !has_reason(name))
        .collect();
    assert_eq!(forgotten, [&""; 0]);
}
