//! `--html`, in a real browser that has no network.

use std::process::Command;

use serde_json::{Value, json};
use tracy_opencl_testkit::{Binary, run_tool};

use crate::support::*;

const DEVICE: &str = "<iframe src=//127.0.0.1>";
const MS: u64 = 1_000_000;

fn program() -> Binary {
    compiler("paged.c").args(["-g"]).build().unwrap()
}

/// Does the `jobs` of `browse.py`. The page loads nothing, breaks no rule, and has no element that a user's text made.
#[track_caller]
pub fn browse(job: &Job, jobs: &str) -> Value {
    let mut browser = Command::new("python3");
    browser.arg(source("browse.py")).arg(job.path("page.html"));
    browser.args(jobs.split_whitespace());
    let seen: Value = serde_json::from_str(&run_tool(&mut browser).unwrap()).unwrap();
    assert_eq!(
        json!([seen["troubles"], seen["requests"], seen["foreign"]]),
        json!([[], 1, 0])
    );
    seen
}

#[track_caller]
fn assert_reads(seen: &Value, text: &str) {
    assert_contains(seen.as_str().unwrap(), text);
}

#[track_caller]
fn assert_shows(seen: &Value, section: &str, text: &str) {
    assert_reads(&seen["sections"][section], text);
}

/// The names before sorting, after it and when reversed. The first order must have come back.
#[track_caller]
fn orders(table: &Value) -> [&Value; 3] {
    assert_eq!(table["restored"], table["at_first"]);
    ["at_first", "sorted", "reversed"].map(|when| &table[when]["names"])
}

#[track_caller]
fn assert_fits_a_phone(seen: &Value) {
    let narrow = &seen["narrow"];
    assert_eq!(
        json!([narrow["width"], narrow["keeps_names"]]),
        json!([400, true])
    );
    assert_reads(&narrow["notice"], "Scroll right for");
}

/// A stored summary in which kernels of these lengths ran, and the host then computed for as long.
fn stored(kernels: &[(&str, u64)]) -> Value {
    let busy_ns: u64 = kernels.iter().map(|(_, ns)| ns).sum();
    let entry = |(name, ns): &(&str, u64)| json!({"name": name, "device": "GPU", "kind": "kernel", "count": 1, "timed": 1, "total_ns": ns});
    let series = |values| json!({"step_ns": busy_ns, "values": values});
    json!({
        "version": 1, "hostname": "node", "pid": 1, "program": "app", "host": [],
        "device": Vec::from_iter(kernels.iter().map(entry)),
        "overview": {"wall_ns": 2 * busy_ns, "device_busy_ns": busy_ns},
        "breakdown": [{
            "device": "GPU", "wall_ns": 2 * busy_ns, "kernels_ns": busy_ns, "own_code_ns": busy_ns,
            "kernels_over_time": series([busy_ns, 0]),
            "others_over_time": {"own_code": series([0, busy_ns])},
        }],
    })
}

fn store(job: &Job, name: &str, summary: &Value) {
    std::fs::create_dir_all(job.path(name).parent().unwrap()).unwrap();
    std::fs::write(job.path(name), summary.to_string()).unwrap();
}

#[test]
fn the_page_of_a_run_answers_and_keeps_text_as_text() {
    let job = Job::scripted(&format!("name={DEVICE}"));
    succeed(&mut job.scenario("--no-live --stacks --html page.html", &program(), "page"));
    let seen = browse(&job, "charts kernels flame colours narrow");
    assert_shows(&seen, "findings", "too-few-groups");
    assert_shows(&seen, "findings", "// <blink>narrow</blink>");
    assert_shows(&seen, "breakdown", DEVICE);
    assert_shows(&seen, "memory", "clCreateBuffer");
    assert_contains(&seen["charts"][0]["pointed"].to_string(), "busy in kernels");
    assert_reads(&seen["charts"][1]["caption"], "Device memory");
    assert_fits_a_phone(&seen);

    let kernels = &seen["kernels"];
    assert_eq!(
        json!([
            orders(kernels),
            kernels["at_first"]["marked"],
            kernels["histograms"]
        ]),
        json!([
            [
                ["odd", "sharpen", "blur"],
                ["sharpen", "blur", "odd"],
                ["odd", "blur", "sharpen"]
            ],
            ["total"],
            3
        ])
    );
    assert_eq!(
        kernels["reversed"]["words"],
        "Sorted by count, smallest first."
    );
    assert_reads(&kernels["opened"], "-DA=\"><marquee>");
    assert_reads(
        &kernels["marked"],
        "</pre></script><img src=x onerror=alert(1)>",
    );
    assert_eq!(kernels["shows_mark"], true);

    let frames = |when: &str| seen["flame"][when].to_string();
    assert_contains(&frames("at_first"), "blur: 18.0 ms");
    assert_contains(&frames("chosen"), "narrow (paged.c:6): 80.0 ms");
    assert_contains(&frames("chosen"), "programs/paged.c");
    assert_contains(&frames("zoomed"), "odd: 80.0 ms");
    assert!(!frames("zoomed").contains("blur"));
    assert_eq!(frames("left"), frames("at_first"));

    let is_bright = |scheme: &str, part: usize| seen["colours"][scheme][part].as_u64() > Some(128);
    assert!(is_bright("light", 0) && !is_bright("light", 1));
    assert!(!is_bright("dark", 0) && is_bright("dark", 1));
}

#[test]
fn the_verdict_and_the_problems_come_first_and_variants_are_grouped() {
    let job = Job::scripted("discrete");
    succeed(&mut job.scenario("--no-live --stacks --html page.html", &program(), "answers"));
    let seen = browse(&job, "problems variants");
    assert_reads(
        &seen["header"],
        job.summary()["verdict"]["text"].as_str().unwrap(),
    );
    assert_eq!(seen["order"][0], "problems");
    assert_shows(&seen, "problems", "// <blink>leak</blink>");
    assert_reads(&seen["problems"], "main (");
    assert_shows(&seen, "kernels", "fill (2 variants)");
    for text in [
        "30.0 ms in 1 launch, 75.0% of this kernel's time -DN=1",
        "a[0] = N;",
        "-DN=2",
    ] {
        assert_reads(&seen["variants"], text);
    }
    assert_shows(&seen, "builds", "fill [");
    assert_shows(&seen, "builds", "Shares are of the wall time");
    assert_shows(&seen, "host-memory", "the peak, 2.00 MB");
    assert_shows(&seen, "memory", "the peak, 13.1 MB");
}

#[test]
fn charts_share_an_axis_and_give_their_values() {
    let (job, mut summary) = (Job::scripted(""), stored(&[("blur", 450 * MS)]));
    let counter = |name, values: [u64; 9]| json!({"device": "GPU", "name": name, "unit": "%", "mean": 9, "unsampled": [[0, 1]], "over_time": {"step_ns": 100 * MS, "values": values}});
    summary["metrics"] = json!([
        counter("occupancy", [0, 9, 9, 9, 9, 9, 9, 9, 9]),
        counter("DRAM bandwidth", [0, 3, 6, 9, 12, 15, 18, 21, 24]),
    ]);
    store(&job, "1.json", &summary);
    job.report("1.json --html page.html");
    let seen = browse(&job, "charts");
    assert_shows(&seen, "over-time", "Steady on GPU: occupancy 9%.");
    let [device, counter] = &seen["charts"].as_array().unwrap()[..] else {
        panic!("{seen}");
    };
    assert_reads(&device["Home"], "busy in kernels\n100.0%");
    assert_reads(&device["End"], "its own code\n100.0%");
    assert_eq!(counter["scale"], "30%\n0");
    assert_reads(&counter["Home"], "not measured");
    for (tick, label, when, value) in [
        (1, "200 ms", "200 to 300 ms", "6%"),
        (4, "800 ms", "800 to 900 ms", "24%"),
    ] {
        let pointed = &counter["pointed"][tick];
        assert_eq!(pointed[0], label);
        assert_reads(&pointed[1], when);
        assert_reads(&pointed[1], value);
    }
}

#[test]
fn hundreds_of_ranks_show_the_slowest_and_the_incomplete() {
    let job = Job::scripted("");
    for rank in 0..400 {
        let length = if rank == 277 { 900 } else { 500 - rank };
        let mut summary = stored(&[("blur", length * MS)]);
        (summary["rank"], summary["complete"]) = (json!(rank), json!(rank != 399));
        if rank != 7 {
            summary["findings"] = json!([{"cause": "repeated-build", "cost_ns": 100 * MS}]);
        }
        store(&job, &format!("{rank}.json"), &summary);
    }
    let files = Vec::from_iter((0..400).map(|rank| format!("{rank}.json")));
    job.report(&format!("{} --html page.html", files.join(" ")));
    let seen = browse(&job, "findings ranks narrow");
    assert_reads(&seen["header"], "Incomplete, 1 of 400 processes: rank 399.");
    assert_reads(&seen["header"], "The slowest is rank 277");
    assert_reads(&seen["header"], "wall\n1.80 s");
    assert_reads(&seen["findings"], "ranks 0 to 6, ranks 8 to 399");
    assert_shows(&seen, "breakdown", "rank 277: GPU");
    assert_shows(&seen, "over-time", "rank 277: GPU");
    assert_fits_a_phone(&seen);

    let ranks = &seen["ranks"];
    assert_eq!(
        orders(ranks).map(|names| &names[0]),
        ["rank 277", "rank 277", "rank 399 incomplete"]
    );
    assert_reads(&ranks["opened"], "its own code\n900 ms\n50.0%");
    let rows = |when: &str| ranks[when]["names"].as_array().unwrap().len();
    assert_eq!([rows("at_first"), rows("unfolded")], [15, 400]);
}

#[test]
fn a_sampled_run_marks_its_estimates_and_has_its_zones() {
    let job = Job::scripted("duration=50us");
    let flags = "--no-live --sample 2 --html page.html";
    succeed(&mut job.scenario(flags, &crate::zones::PROGRAM, "phases"));
    let seen = browse(&job, "");
    assert_reads(&seen["header"], "one command in 2 was timed");
    assert_shows(&seen, "breakdown", "~");
    assert_shows(&seen, "over-time", "only some commands were timed");
    assert_shows(&seen, "zones", "frame");
    assert_shows(&seen, "zones", "no <commands>");
}

#[test]
fn a_comparison_explains_its_sides_and_its_verdicts() {
    let job = Job::scripted("");
    for run in 0..5 {
        for (side, [main, quicker, tiny]) in [("before", [900, 200, 1]), ("after", [900, 100, 2])] {
            let kernels = [
                ("main", (main + run) * MS),
                ("quicker", quicker * MS),
                ("tiny", tiny * MS),
            ];
            store(&job, &format!("{side}/{run}.json"), &stored(&kernels));
        }
    }
    let compare = |sides: &str| {
        let arguments = format!("compare {sides} --fail-above 10% --html page.html");
        job.untraced(job.launcher())
            .args(arguments.split(' '))
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(compare("before after"), Some(0));
    let seen = browse(&job, "verdicts narrow");
    for text in [
        "Passed",
        "base\nbefore (5 runs)\nnew\nafter (5 runs)",
        "could be by chance",
    ] {
        assert_reads(&seen["header"], text);
    }
    let verdicts = &seen["verdicts"];
    assert_eq!(*orders(verdicts)[1], json!(["tiny", "main", "quicker"]));
    let cells = |row: usize| {
        let cells = Vec::from_iter(verdicts["rows"][row].as_str().unwrap().split('\t'));
        [cells[0], cells[1], cells[7]]
    };
    assert_eq!(
        [0, 1, 2].map(cells),
        [
            ["quicker", "faster", "yes"],
            ["tiny", "slower", "no"],
            ["main", "within noise", "yes"]
        ]
    );
    assert_fits_a_phone(&seen);
    assert_eq!(seen["narrow"]["second_column"], "verdict");

    assert_eq!(compare("after/0.json before/0.json"), Some(1));
    let seen = browse(&job, "");
    assert_shows(&seen, "kernels", "quicker\tslower, fails");
    assert_reads(&seen["header"], "the noise is not known");
}
