mod support;

use std::fs::{self, File};

use serde_json::{Value, json};
use support::Install;

const STORED: &str = include_str!("../../outputs/tests/data/summary-v1.json");

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_thousand_ranks_merge_with_their_spread() {
    let install = Install::new();
    for rank in 0..1000 {
        let mut summary: Value = serde_json::from_str(STORED).unwrap();
        summary["rank"] = json!(rank);
        summary["hostname"] = json!(format!("node{}", rank / 4));
        summary["complete"] = json!(rank != 5);
        if rank == 617 {
            summary["device"][0]["total_ns"] = json!(100_400_000);
        }
        fs::write(
            install.path(&format!("out-{rank}.json")),
            summary.to_string(),
        )
        .unwrap();
    }
    let report = words(
        &install
            .sh("tracy-opencl report out-*.json out-0.json")
            .expect(0, "counted once")
            .stdout,
    );
    for expected in [
        "Processes: 1000, hosts: 250, devices: 500",
        "ended abruptly: rank 5 Sampled",
        "saxpy ~500 ms ~83.3% 21000 - ~23.8 us",
        "saxpy 1000 ~400 us ~100 ms rank 617",
        "saxpy 250 ~1.60 ms ~102 ms node154",
        "clBuildProgram 5.00 s 50.0% 2000 2.50 ms",
        "CL_BUILD_PROGRAM_FAILURE from clBuildProgram 1000",
    ] {
        assert!(report.contains(expected), "no {expected:?} in {report}");
    }
}

#[test]
fn each_unusable_file_is_named_with_its_cause_and_nothing_is_reported() {
    let install = Install::new();
    let cases = [
        ("cut", &STORED[..STORED.len() / 2], "the file is cut short"),
        ("empty", "", "the file is empty"),
        (
            "newer",
            r#"{"host": 1, "version": 2}"#,
            "the summary is of version 2, newer",
        ),
        (
            "other",
            r#"{"version": 1}"#,
            "not a summary: missing field `host`",
        ),
        ("timeline", "[{\"ph\": \"M\"}", "not a summary"),
        ("large", "", "too large"),
    ];
    cases
        .iter()
        .for_each(|(name, content, _)| fs::write(install.path(name), content).unwrap());
    File::create(install.path("large"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    fs::write(install.path("good"), STORED).unwrap();
    let outcome = install
        .sh("tracy-opencl report good cut empty newer other timeline large gone")
        .expect(1, "gone: No such file");
    for (name, _, cause) in cases {
        assert!(
            outcome.stderr.contains(&format!("{name}: {cause}")),
            "{outcome:#?}"
        );
    }
    assert_eq!(outcome.stdout, "");
}

#[test]
fn a_summary_that_an_editor_saved_again_reads_the_same() {
    let install = Install::new();
    let report = |bytes: &[u8]| {
        fs::write(install.path("s.json"), bytes).unwrap();
        install
            .sh("tracy-opencl report s.json")
            .expect(0, "")
            .stdout
    };
    let indented = format!(
        "\u{feff}{:#}\n\n",
        serde_json::from_str::<Value>(STORED).unwrap()
    )
    .replace('\n', "\r\n");
    let utf16: Vec<_> = indented.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let original = report(STORED.as_bytes());
    assert_eq!(
        [report(indented.as_bytes()), report(&utf16)],
        [original.clone(), original]
    );
}

#[test]
fn names_cannot_act_on_the_terminal() {
    let install = Install::new();
    let hostile = ["saxpy", "node1", "Café", "cl_mem", "clFinish"]
        .iter()
        .fold(STORED.to_owned(), |json, name| {
            json.replace(name, r"\u001b[2J\n")
        });
    fs::write(install.path("s.json"), hostile).unwrap();
    let report = install
        .sh("tracy-opencl report s.json")
        .expect(0, "")
        .stdout;
    assert!(
        report.contains(r"\u{1b}[2J\n") && !report.contains('\u{1b}'),
        "{report}"
    );
}

#[test]
fn a_summary_of_nearly_the_largest_size_needs_less_than_a_gigabyte() {
    let install = Install::new();
    let time = r#"{"count":2,"total_ns":9,"min_ns":1,"max_ns":9,"histogram":[[1,1],[9000000000000000000,1]]}"#;
    let entry = |name| {
        format!(
            r#"{{"name":"k{name}","device":"d","count":2,"total_ns":9,"time":{time},"wait":{time}}}"#
        )
    };
    let entries: Vec<_> = (0..240_000).map(entry).collect();
    fs::write(
        install.path("s.json"),
        format!(
            r#"{{"version":1,"host":[],"device":[{}]}}"#,
            entries.join(",")
        ),
    )
    .unwrap();
    install
        .sh("ulimit -v 1000000; tracy-opencl report --all s.json | grep -o ' k[0-9]* ' | sort -u | grep -c 'k[0-9]' >&2")
        .expect(0, "240000");
}
