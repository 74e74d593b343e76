//! Which kernel it is, and what there is to know about it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::time::SystemTime;

use serde_json::json;
use tracy_opencl_testkit::{Library, Tracy, saved_text};

use crate::support::*;

#[test]
fn kernels_of_one_name_differ_by_source_and_options() {
    let job = Job::on_pocl();
    let run = job.watch("", &compile("variants.c"), "variants");
    let summary = job.summary();
    assert_eq!(summary.counts("work"), (14, 14));
    let variants = summary.command("work")["variants"].as_array().unwrap();
    let of = |count: u64| variants.iter().find(|its| its["count"] == count).unwrap();
    let facts = |count| ["options", "local_bytes"].map(|key| of(count)[key].clone());
    assert_eq!(
        json!([variants.len(), facts(7), facts(5), facts(2)]),
        json!([3, ["-DN=64", 256], ["-DN=128", 512], ["-DN=64", 0]])
    );
    assert_contains(of(7)["source"].as_str().unwrap(), "local int shared[N];");
    let shapes = of(7)["shapes"].as_array().unwrap().iter();
    let mut shapes: Vec<_> = shapes
        .map(|its| json!([its["global"], its["local"], its["count"]]).to_string())
        .collect();
    shapes.sort();
    assert_eq!(shapes, ["[[16],[2],4]", "[[8],[2],3]"]);

    for variant in variants {
        let id = variant["id"].as_str().unwrap();
        assert_contains(&run.stderr, &format!("  work [{}] ", &id[..6]));
    }
    let mut by_location = BTreeMap::new();
    for zone in run.trace.zones("work") {
        *by_location.entry((&zone.file, zone.line)).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = by_location
        .into_iter()
        .map(|((_, line), count)| (count, line))
        .collect();
    counts.sort();
    assert_eq!(counts, [(2, 1), (5, 2), (7, 2)]);
}

#[test]
fn the_first_launch_is_apart_from_the_steady_state() {
    let job = Job::scripted("duration=1ms");
    succeed(&mut job.scenario("--no-live", &compile("variants.c"), "first"));
    let summary = job.summary();
    let variant = &summary.command("blur")["variants"][0];
    assert_eq!(
        [&variant["first"]["device_ns"], &variant["steady_mean_ns"]],
        [9_000_000, 1_000_000]
    );
    // The second kernel's wait behind the first is not its own delay.
    let delay = |name| {
        summary.command(name)["variants"][0]["first"]["delay_ns"]
            .as_u64()
            .unwrap()
    };
    assert!(delay("blur") > 29_000_000 && delay("sharpen") <= delay("blur") + 5_000_000);
}

#[test]
fn a_mangled_name_is_shown_demangled_and_stored_as_it_is() {
    let (job, shown) = (Job::scripted(""), "scale<float>(float*)");
    let run = job.watch("", &compile("variants.c"), "mangled");
    assert_eq!(job.summary().command("_Z5scaleIfEvPT_")["demangled"], shown);
    assert_eq!(run.trace.count(shown), 1);
    assert_contains(&run.stderr, shown);
}

#[test]
fn the_server_gets_a_kernels_source_and_no_file() {
    let job = Job::on_pocl();
    let mut secret = File::create(job.path("secret.txt")).unwrap();
    secret.write_all(b"not for any viewer").unwrap();
    // The client would refuse a file that is newer than the program anyway.
    secret.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let library = Library::build(Tracy::default(), false);
    let program = library.link(compiler("secret.c")).build().unwrap();
    let capture = job.path("app.tracy");
    let mut command = job.scenario("--wait", &program, "zone");
    let run = job
        .options()
        .output(&capture)
        .capture(command.env("TRACY_NO_EXIT", "0"));
    assert_eq!(run.trace.zone("zone").file, "secret.txt");
    let saved = saved_text(&capture).unwrap();
    assert!(saved.contains("kernel void blur(global int *a)"));
    assert!(!saved.contains("not for any viewer"));
}
