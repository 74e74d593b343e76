//! `inspect`, on kernels whose figures are worked out on paper.

use std::fs;

use serde_json::{Value, json};
use tracy_opencl_testkit::{Exit, Program, workspace_root};

use crate::support::*;

const KERNELS: &str = "inspected.cl";
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const ITEMS: u64 = 4096;

/// With these kernels in `saved`.
fn with_saved(kernels: &str) -> Job {
    let job = Job::on_pocl();
    let mut command = job.traced("--no-live --quiet --save-launches saved", "python3");
    command.env("PYOPENCL_NO_CACHE", "1");
    succeed(command.arg(source("inspected.py")).args(kernels.split(' ')));
    job
}

fn inspect(job: &Job, arguments: &str) -> Exit {
    let mut command = job.untraced(job.launcher());
    // The tests share the peaks, which take seconds to measure.
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command.args(["inspect", "--json", "kernels.json"]);
    command.args(arguments.split(' '));
    Program::start(command).and_then(Program::wait).unwrap()
}

/// What it printed, and the kernels by their names.
#[track_caller]
fn report(job: &Job, arguments: &str, code: i32) -> (String, Value) {
    let exit = inspect(job, arguments);
    assert_eq!(exit.status.code(), Some(code), "{exit:#?}");
    let report: Value = serde_json::from_str(&job.text("kernels.json")).unwrap();
    assert_eq!(report["version"], 1);
    let kernels = report["kernels"].as_array().unwrap().iter();
    let named = |its: &Value| (its["name"].as_str().unwrap().to_owned(), its.clone());
    (exit.stdout, Value::Object(kernels.map(named).collect()))
}

#[track_caller]
fn line<'a>(kernel: &'a Value, mark: &str) -> &'a Value {
    let mut lines = kernel["lines"].as_array().unwrap().iter();
    let is_it = |its: &&Value| {
        its["source"]
            .as_str()
            .unwrap()
            .ends_with(&format!("// {mark}"))
    };
    lines
        .find(is_it)
        .unwrap_or_else(|| panic!("no line {mark} in {kernel:#}"))
}

fn fields<const N: usize>(of: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| {
        of[name]
            .as_u64()
            .unwrap_or_else(|| panic!("no {name} in {of:#}"))
    })
}

/// Executions, flops, and bytes read and written in global memory.
fn figures(line: &Value) -> [u64; 4] {
    fields(
        line,
        [
            "executions",
            "flops",
            "global_read_bytes",
            "global_written_bytes",
        ],
    )
}

fn kinds_and_lines(list: &Value) -> Value {
    let all = list.as_array().unwrap().iter();
    all.map(|its| json!([its["kind"], its["line"]])).collect()
}

#[test]
fn counts_are_those_of_the_source_through_macros_helpers_vectors_and_jumps() {
    let job = with_saved("constructs copies oddities");
    let (_, kernels) = report(&job, "saved", 0);
    let (kernel, n) = (&kernels["constructs"], ITEMS);
    for (mark, expected) in [
        ("squared", [2 * n, 2 * n, 16 * n, 0]),
        ("helpers", [n, 2 * n, 0, 0]),
        ("vectors", [n, 4 * n, 16 * n, 0]),
        ("swizzles", [n, 2 * n, 8 * n, 0]),
        ("structure", [n, 0, 16 * n, 0]),
        ("functions", [n, 4 * n, 0, 0]),
        ("header", [11 * n, 0, 0, 0]),
        ("body", [8 * n, 8 * n, 0, 0]),
        ("conditions", [n, n + n / 4, 2 * n, 0]),
        ("first case", [n / 4, n / 4, 0, 0]),
        ("second case", [n / 2, 0, 0, 0]),
        ("skipped", [n / 2, n / 2, 0, 0]),
        ("store", [4000, 0, 0, 16_000]),
    ] {
        assert_eq!(figures(line(kernel, mark)), expected, "{mark}");
    }
    let helper = line(kernel, "squared");
    assert_eq!(
        json!([helper["file"], helper["line"]]),
        json!(["inspected.h", 2])
    );
    assert_eq!(line(kernel, "body")["line"], marked_line(KERNELS, "body"));
    assert_eq!(
        fields(
            kernel,
            [
                "single_flops",
                "maths_functions",
                "constant_read_bytes",
                "distinct_read_bytes",
                "distinct_written_bytes"
            ]
        ),
        [24 * n, 4 * n, 32 * n, 8 * n, 16_000]
    );

    for (mark, expected) in [
        ("constants", [n, 0, 0, 0]),
        ("typedefs", [n, 2 * n, 16 * n, 0]),
        ("packed", [n, 0, 16 * n, 0]),
    ] {
        assert_eq!(
            figures(line(&kernels["oddities"], mark)),
            expected,
            "{mark}"
        );
    }
    let bytes = [
        "global_read_bytes",
        "global_written_bytes",
        "local_read_bytes",
        "local_written_bytes",
    ];
    for (mark, expected) in [
        ("copy", [4, 0, 0, 4]),
        ("second result", [0, 0, 4, 4]),
        ("half", [0, 2, 4, 0]),
    ] {
        assert_eq!(
            fields(line(&kernels["copies"], mark), bytes),
            expected.map(|its| its * n),
            "{mark}"
        );
    }
}

#[test]
fn a_program_gets_its_counts_its_limit_and_a_page_and_oclgrind_agrees() {
    let job = Job::on_pocl();
    let program = source("inspected.py");
    let arguments = format!(
        "--html page.html --save-launches kept -- python3 {} product_2d",
        program.display()
    );
    let (printed, kernels) = report(&job, &arguments, 0);
    let kernel = &kernels["product_2d"];
    let [flops, read, written, distinct] = fields(
        kernel,
        [
            "flops",
            "global_read_bytes",
            "global_written_bytes",
            "distinct_read_bytes",
        ],
    );
    assert_eq!(
        [flops, read, written, distinct],
        [128, 512, 4, 4].map(|its| its * ITEMS)
    );
    assert_eq!(
        (&kernel["findings"], &kernel["share"]),
        (&json!([]), &json!(1.0))
    );
    let (limit, time_ns) = (&kernel["limit"], kernel["time_ns"].as_f64().unwrap());
    let reached =
        flops as f64 * 1e9 / time_ns / limit["peaks"]["single_flops_per_second"].as_f64().unwrap();
    assert!(
        (reached / limit["arithmetic_share"].as_f64().unwrap() - 1.0).abs() < 1e-6,
        "{limit}"
    );
    assert_contains(&printed, "y[row * n + column] = sum;");

    let seen = crate::page::browse(&job, "");
    assert_contains(&seen["sections"]["roofline"].to_string(), "product_2d: ");
    assert_contains(
        &seen["sections"]["kernel1"].to_string(),
        "k < n; k++) sum += x[row * n + k]",
    );

    let mut oclgrind = job.untraced(job.launcher());
    oclgrind.envs([("OCL_ICD_VENDORS", OCLGRIND), ("OCLGRIND_INST_COUNTS", "1")]);
    let counted = succeed(oclgrind.args(["replay", "kept/product_2d", "--repeats", "1"])).stderr;
    assert_contains(&counted, &format!("load global ({read} bytes)"));
    assert_contains(&counted, &format!("store global ({written} bytes)"));
    assert_contains(&counted, &format!("{} - call llvm.fmuladd", flops / 2));
}

#[test]
fn each_finding_is_at_its_line_and_a_sound_kernel_has_none() {
    let flawed = [
        ("transpose_2d", "uncoalesced", "uncoalesced"),
        ("late", "uncoalesced", "late"),
        ("unpadded_2d", "bank-conflict", "bank-conflict"),
        ("uneven", "divergence", "divergence"),
        ("interleaved", "divergence", "interleaved"),
        ("long_tail", "divergence", "long tail"),
        ("scale", "double-precision", "double-precision"),
        ("histogram", "contended-atomics", "contended-atomics"),
        ("columns", "global-accumulator", "global-accumulator"),
    ];
    let sound = ["saxpy", "padded_2d", "reduction", "points"];
    let job = with_saved(&[&flawed.map(|its| its.0)[..], &sound].concat().join(" "));
    let (printed, kernels) = report(&job, "saved", 0);
    for (name, kind, mark) in flawed {
        let expected = json!([[kind, marked_line(KERNELS, mark)]]);
        assert_eq!(
            kinds_and_lines(&kernels[name]["findings"]),
            expected,
            "{:#}",
            kernels[name]
        );
    }
    for name in sound {
        assert_eq!(
            json!([kernels[name]["findings"], kernels[name]["reason"]]),
            json!([[], null]),
            "{name}"
        );
    }
    assert_eq!(
        figures(line(&kernels["saxpy"], "saxpy")),
        [1, 2, 8, 4].map(|its| its * ITEMS)
    );
    let sectors = &line(&kernels["transpose_2d"], "uncoalesced")["sectors_per_request"];
    assert_eq!(*sectors, json!({"mean": 16.0, "fewest": 4.0}));
    let passes = &line(&kernels["unpadded_2d"], "bank-conflict")["bank_passes_per_request"];
    assert_eq!(*passes, json!({"mean": 8.0, "fewest": 1.0}));
    assert_contains(&printed, "The findings concern GPUs");
}

#[test]
fn each_access_outside_is_named_even_where_another_buffer_lies_behind() {
    let job = with_saved("overruns");
    let (printed, kernels) = report(&job, "saved/overruns", 1);
    let problems = kernels["overruns"]["problems"].as_array().unwrap().iter();
    let names = [
        "kind",
        "line",
        "argument",
        "access",
        "count",
        "work_item",
        "bytes_before",
        "bytes_past",
    ];
    let found: Value = problems
        .map(|its| json!(names.map(|name| &its[name])))
        .collect();
    let [store, both, shared, swapped] =
        ["store", "local and before", "shared", "swapped"].map(|its| marked_line(KERNELS, its));
    let expected = json!([
        ["out-of-bounds", store, "y", "write", 4, [4092], 0, 16],
        ["out-of-bounds", both, "x", "read", 2, [0], 8, 0],
        ["out-of-bounds", both, "own", "write", 64, [63], 0, 4],
        ["out-of-bounds", shared, "shared", "write", 64, [63], 0, 4],
        ["out-of-bounds", swapped, "own", "read", 64, [63], 0, 4],
        ["out-of-bounds", swapped, "other", "write", 64, [0], 4, 0],
    ]);
    assert_eq!(found, expected);
    assert_contains(
        &printed,
        "4 writes went outside `y`, up to 16 bytes past its end.",
    );
    assert_eq!(
        kernels["overruns"]["distinct_written_bytes"],
        4 * ITEMS - 16
    );
}

#[test]
fn what_cannot_be_inspected_gets_its_reason_and_no_counts() {
    let job = Job::on_pocl();
    let sample = workspace_root().join("crates/saved/tests/version-1");
    for copy in ["whole", "edited", "binary"] {
        succeed(
            std::process::Command::new("cp")
                .arg("-r")
                .arg(&sample)
                .arg(job.path(copy)),
        );
    }
    let edit = |file: &str, old: &str, new: &str| {
        assert_contains(&job.text(file), old);
        fs::write(job.path(file), job.text(file).replace(old, new)).unwrap();
    };
    edit("edited/launch.json", "\"2.5\"", "\"3\"");
    edit(
        "binary/launch.json",
        "\"kind\": \"source\"",
        "\"kind\": \"binary\"",
    );
    let (_, kernels) = report(&job, "whole", 0);
    assert_eq!(
        kernels["scale"]["distinct_is_estimate"], true,
        "it has images"
    );
    for (folder, reason) in [
        ("edited", "does not give the saved outputs"),
        ("binary", "no source"),
    ] {
        let kernel = &report(&job, folder, 2).1["scale"];
        assert_contains(kernel["reason"].as_str().unwrap(), reason);
        assert_eq!(json!([kernel["flops"], kernel["lines"]]), json!([null, []]));
    }

    let mut without_clang = job.untraced(job.launcher());
    without_clang
        .env("TRACY_OPENCL_CLANG", "missing")
        .args(["inspect", "whole"]);
    let exit = Program::start(without_clang)
        .and_then(Program::wait)
        .unwrap();
    assert_eq!(exit.status.code(), Some(2));
    assert_contains(&exit.stderr, "apt install clang");
    assert_contains(&inspect(&job, "./app").stderr, "put `--` before it");
    assert_contains(
        &job.replay("whole --cuda").stderr,
        "--cuda needs a GPU with NVIDIA's driver",
    );
}
