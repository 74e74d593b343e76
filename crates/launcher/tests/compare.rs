mod support;

use std::fs;

use serde_json::{Value, json};
use support::Install;

/// Some runs, each a little longer than the last. Kernels take the given milliseconds.
fn store(install: &Install, folder: &str, runs: u64, step_percent: u64, kernels: &[(&str, u64)]) {
    fs::create_dir_all(install.path(folder)).unwrap();
    for run in 0..runs {
        let ns = |ms: u64| ms * 10_000 * (100 + run * step_percent);
        let entry = |&(name, ms): &(&str, u64)| json!({"name": name, "device": "GPU", "kind": "kernel", "count": 4, "timed": 4, "total_ns": ns(ms)});
        let summary = json!({
            "version": 1, "complete": true, "program": "app", "pid": run,
            "overview": {"wall_ns": ns(1000), "device_busy_ns": ns(400)},
            "host": [{"name": "clFinish", "count": 1, "total_ns": ns(500)}],
            "device": Vec::from_iter(kernels.iter().map(entry)),
        });
        fs::write(
            install.path(&format!("{folder}/{run}.json")),
            summary.to_string(),
        )
        .unwrap();
    }
}

fn change(install: &Install, file: &str, field: &str, value: Value) {
    let mut summary: Value = serde_json::from_str(&install.read(file)).unwrap();
    summary[field] = value;
    fs::write(install.path(file), summary.to_string()).unwrap();
}

/// The last word of the row with that name.
#[track_caller]
fn verdict<'a>(printed: &'a str, name: &str) -> &'a str {
    let row = printed
        .lines()
        .find(|line| line.starts_with(&format!("  {name} ")));
    row.unwrap_or_else(|| panic!("no {name} in {printed}"))
        .rsplit(' ')
        .next()
        .unwrap()
}

#[test]
fn it_tells_what_is_slower_faster_new_and_gone() {
    let install = Install::new();
    store(
        &install,
        "base",
        5,
        1,
        &[("a", 100), ("b", 100), ("c", 100), ("d", 100)],
    );
    store(
        &install,
        "new",
        5,
        1,
        &[("a", 130), ("b", 70), ("c", 101), ("e", 100)],
    );
    let printed = install
        .sh("tracy-opencl compare base new")
        .expect(0, "")
        .stdout;
    assert_eq!(
        ["a", "b", "c", "d", "e"].map(|name| verdict(&printed, name)),
        ["slower", "faster", "4", "gone", "new"]
    );
    let gate = |limit| {
        install.sh(&format!(
            "tracy-opencl compare base new --fail-above {limit}"
        ))
    };
    assert!(gate("10%").expect(1, "").stdout.contains("10%: a +30.0%."));
    assert!(gate("35%").expect(0, "").stdout.contains("Passed"));
}

#[test]
fn a_slowdown_within_the_noise_or_of_a_trifle_passes() {
    let install = Install::new();
    store(&install, "base", 5, 15, &[("a", 100), ("trifle", 1)]);
    store(&install, "new", 5, 15, &[("a", 115), ("trifle", 5)]);
    install
        .sh("tracy-opencl compare base new --fail-above 10%")
        .expect(0, "");
}

#[test]
fn a_command_fails_only_if_it_adds_half_of_what_the_limit_allows_the_device() {
    let install = Install::new();
    store(&install, "base", 5, 1, &[("a", 40)]);
    for (ms, status) in [(59, 0), (61, 1)] {
        store(&install, "new", 5, 1, &[("a", ms)]);
        install
            .sh("tracy-opencl compare base new --fail-above 10%")
            .expect(status, "");
    }
}

#[test]
fn one_cold_run_hides_no_slowdown() {
    let install = Install::new();
    store(&install, "base", 5, 1, &[("a", 100)]);
    store(&install, "base", 1, 1, &[("a", 900)]);
    store(&install, "new", 5, 1, &[("a", 130)]);
    install
        .sh("tracy-opencl compare base new --fail-above 10%")
        .expect(1, "");
}

#[test]
fn single_runs_are_held_to_the_limit_alone() {
    let install = Install::new();
    store(&install, "base", 1, 0, &[("a", 300)]);
    store(&install, "new", 1, 0, &[("a", 333)]);
    let printed = install
        .sh("tracy-opencl compare base/0.json new/0.json --fail-above 10%")
        .expect(1, "")
        .stdout;
    assert!(printed.contains("the noise is not known"), "{printed}");
}

#[test]
fn the_processes_of_a_run_are_no_repeats_of_each_other() {
    // The released launcher numbers the files. A newer one also names the run, whatever the files are called.
    for (second, names_runs) in [(".2", false), (".2", true), ("-worker", true)] {
        let install = Install::new();
        for (side, ms) in [("base", 100), ("new", 500)] {
            store(&install, side, 3, 1, &[("a", 1)]);
            store(&install, "workers", 3, 1, &[("a", ms)]);
            for run in 0..3 {
                let worker = format!("{side}/{run}{second}.json");
                fs::rename(
                    install.path(&format!("workers/{run}.json")),
                    install.path(&worker),
                )
                .unwrap();
                change(&install, &worker, "pid", json!(100 + run));
                for file in [format!("{side}/{run}.json"), worker]
                    .iter()
                    .filter(|_| names_runs)
                {
                    change(&install, file, "run", json!(format!("{side}{run}")));
                }
            }
        }
        let printed = install
            .sh("tracy-opencl compare base new --fail-above 10%")
            .expect(1, "")
            .stdout;
        assert!(
            printed.contains("new (3 runs) against base (3 runs)"),
            "{printed}"
        );
        if second == ".2" {
            install
                .sh("tracy-opencl compare base/0.json new/0.json --fail-above 10%")
                .expect(1, "");
        }
    }
}

#[test]
fn a_change_within_the_noise_is_not_called_faster() {
    let install = Install::new();
    store(&install, "base", 5, 15, &[("a", 100)]);
    store(&install, "new", 5, 15, &[("a", 75)]);
    let printed = install
        .sh("tracy-opencl compare base new")
        .expect(0, "")
        .stdout;
    assert!(
        printed.contains("-25.0%") && verdict(&printed, "a") != "faster",
        "{printed}"
    );
}

#[test]
fn what_cannot_be_judged_is_an_error_with_its_cause() {
    let install = Install::new();
    for folder in ["good", "crashed", "ranks", "cut"] {
        store(&install, folder, 2, 1, &[("a", 100)]);
    }
    store(&install, "empty", 0, 0, &[]);
    change(&install, "crashed/1.json", "complete", json!(false));
    change(&install, "ranks/1.json", "rank", json!(1));
    fs::write(install.path("cut/1.json"), "{\"version\": 1,").unwrap();
    for (arguments, cause) in [
        ("gone", "gone: No such file"),
        ("empty", "has no summary"),
        ("cut", "1.json: the file is cut short"),
        ("ranks", "several ranks"),
        ("crashed --fail-above 5%", "incomplete run"),
        ("good --fail-above lots", "lots"),
        ("good --html good/0.json", "0.json"),
        (
            "good --markdown nowhere/review.md",
            "cannot write nowhere/review.md",
        ),
    ] {
        install
            .sh(&format!("tracy-opencl compare good {arguments}"))
            .expect(2, cause);
    }
    assert_eq!(install.summary("good/0.json").process.program, "app");
}

#[test]
fn names_stay_text_in_markdown() {
    let install = Install::new();
    store(
        &install,
        "base",
        1,
        0,
        &[("a|b\n<img> *c* [d](e) `f`", 100)],
    );
    let printed = install
        .sh("tracy-opencl compare base base --markdown")
        .expect(0, "")
        .stdout;
    assert!(
        printed.contains(r"| a\|b\\n&lt;img> \*c\* \[d\](e) \`f\` |"),
        "{printed}"
    );
    install
        .sh("tracy-opencl compare base base --markdown review.md")
        .expect(0, "");
    assert_eq!(install.read("review.md"), printed);
}
