use std::time::SystemTime;

use tracy_opencl_testkit::{OPENCL, Options, Total, Trace, capture, saved_totals};

use crate::{PROTOCOLS, latest, scripted};

/// Runs `script` on every protocol, and on the latest also without its server.
fn on_every_viewer(script: &str, check: impl Fn(&Trace)) {
    for tracy in PROTOCOLS {
        check(
            &Options::new()
                .tracy(tracy)
                .capture(scripted(tracy, false, script))
                .trace,
        );
    }
    check(&Options::new().standalone().capture(latest(script)).trace);
}

#[test]
fn device_zones_arrive_as_trees_with_their_locations() {
    let before = SystemTime::now();
    let script = "context 200 begin outer 0 zone a 10 20 begin-allocated b 1 end 2 end 3
        time 0 5 time 1 20 time 2 33 time 3 40 zone k 50 51 zone k 51 52 zone d 60 60";
    on_every_viewer(script, |trace| {
        assert_eq!(trace.tree(), "gpu: outer(a b) k*2 marker:d");
        let row = trace.only_row();
        assert_eq!(
            (row.id, row.kind, row.period, row.thread),
            (200, OPENCL, 1.0, trace.pid)
        );
        let (a, b) = (trace.zone("a"), trace.zone("b"));
        assert_eq!(
            (&*a.function, &*a.file, a.line, a.color),
            ("submit", "a.c", 7, 0x112233)
        );
        assert_eq!(
            (&*b.function, &*b.file, b.line, b.color),
            ("launch", "b.c", 9, 0x445566)
        );
        assert_eq!(
            (a.duration(), b.duration(), b.start - a.start),
            (10, 13, 10)
        );
        assert_eq!((a.thread, a.callstack), (trace.pid, None));
        assert!(a.arrived.unwrap() > before && trace.terminated);
        assert_eq!(
            (trace.count("k"), trace.count("d"), trace.markers("d")),
            (2, 0, 1)
        );
    });
}

#[test]
fn device_and_cpu_zones_share_one_axis_across_other_timed_items() {
    let script =
        "enter first context 1 leave lock alloc 8 plot 1 sleep 5 enter second zone a 0 1 leave
        free 8 enter third sync 1000000 leave zone b 1000000 1000001";
    on_every_viewer(script, |trace| {
        let inside =
            |name, time| (trace.cpu_zone(name).start..=trace.cpu_zone(name).end).contains(&time);
        let (a, b) = (trace.zone("a"), trace.zone("b"));
        assert!(inside("first", a.start) && inside("third", b.start));
        assert!(inside("second", a.cpu_begin) && inside("second", a.cpu_end));
        assert_eq!(trace.only_row().time_syncs, 1);
    });
}

#[test]
fn a_cpu_zone_too_long_for_the_short_time_forms_keeps_its_place() {
    let trace = capture(latest(
        "context 1 enter long sleep 4400 zone a 0 1 leave zone b 1 2",
    ))
    .trace;
    let end = trace.cpu_zone("long").end;
    assert!((trace.zone("a").cpu_end..=trace.zone("b").cpu_begin).contains(&end));
}

#[test]
fn call_stacks_and_cpu_annotations_arrive() {
    // The client's symbol thread does not survive an exit in the middle of its start.
    let script = "context 1 begin-stack deep 0 end 1 time 0 1 time 1 2 enter outer annotated leave sleep 500";
    on_every_viewer(script, |trace| {
        assert_eq!(trace.zone("deep").callstack, Some(2));
        let thread = trace.thread(trace.pid);
        assert_eq!(
            (&*thread.name, &*thread.tree()),
            ("Main thread", "outer(renamed)")
        );
        let zone = trace.cpu_zone("renamed");
        assert_eq!(
            (&*zone.text, zone.value, zone.color, zone.callstack),
            ("one\ntwo", Some(42), 0xabcdef, Some(2))
        );
    });
}

#[test]
fn messages_plots_and_memory_arrive() {
    on_every_viewer(
        "messages plot 3 plot 4 alloc 16 alloc 32 free 16",
        |trace| {
            assert_eq!(
                trace.message_texts(),
                ["literal", "red", &"x".repeat(300), "blue"]
            );
            let colors: Vec<_> = trace.messages.iter().map(|message| message.color).collect();
            assert_eq!(colors, [None, Some(0xff0000), None, Some(0xff)]);
            assert_eq!(trace.app_info, ["info"]);
            assert!(matches!(trace.plots["load"][..], [(_, 3.0), (_, 4.0)]));
            let blocks = trace.memory["pool"]
                .iter()
                .map(|block| (block.address, block.size, block.freed.is_some()));
            assert_eq!(
                blocks.collect::<Vec<_>>(),
                [(16, 5 << 32, true), (32, 5 << 32, false)]
            );
        },
    );
}

#[test]
fn counting_keeps_totals_and_no_zones() {
    let trace = Options::new()
        .standalone()
        .counting()
        .capture(latest("context 1 many 300000"))
        .trace;
    assert_eq!(
        trace.totals["k"],
        Total {
            count: 300_000,
            markers: 0,
            nanoseconds: 2_100_000
        }
    );
    assert_eq!(trace.tree(), "gpu: ");
}

#[test]
fn the_saved_capture_holds_the_times_that_the_kit_computed() {
    // The zones that straddle a sync and a wrap have lengths that depend on the server's arithmetic.
    let script = "messages lock plot 1 alloc 8 enter cpu enter inner leave leave context 1 many 50000 context 2
        begin-allocated synced 0 zone inner 3 3 end 1 time 0 1 sync 0 time 1 500
        context 3 begin wrapped 0 end 1 sync -1799999990000000000 time 0 -1799999990000000000 time 1 -1799999999000000000";
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("run.tracy");
    let trace = Options::new()
        .output(&file)
        .run(latest(script))
        .unwrap()
        .trace;
    assert_eq!(trace.zone("wrapped").duration(), (1 << 34) - 9_000_000_000);
    assert_eq!(trace.rows[0].tree(), "k*50000");
    assert_eq!(saved_totals(&file).unwrap(), trace.totals);
}
