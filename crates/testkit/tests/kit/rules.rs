use tracy_opencl_testkit::{
    Options,
    Rule::{self, *},
    Trace,
};

use crate::{PROTOCOLS, latest, scripted};

fn trace_of(script: &str) -> Trace {
    Options::new()
        .standalone()
        .run(latest(&format!("context 1 {script}")))
        .unwrap()
        .trace
}

#[track_caller]
fn assert_breaks(script: &str, rules: &[Rule]) {
    assert_eq!(trace_of(script).broken_rules(), rules, "{script}");
}

#[test]
fn broken_ids_are_found_on_every_protocol() {
    let script = "context 1 context 1 end 0 time 9 1 begin a 2 end 2 row 7 end 0";
    for tracy in PROTOCOLS {
        let run = Options::new()
            .tracy(tracy)
            .standalone()
            .run(scripted(tracy, false, script))
            .unwrap();
        assert_eq!(
            run.trace.broken_rules(),
            [
                DuplicateContext,
                UnknownContext,
                OccupiedQuery,
                UnknownQuery,
                EndWithoutBegin
            ]
        );
        assert!(
            run.check()
                .unwrap_err()
                .to_string()
                .contains("OccupiedQuery: row 1, query 2 (zone \"a\")")
        );
    }
}

#[test]
fn a_query_id_is_free_again_after_its_time_and_the_first_time_is_the_start() {
    let trace = trace_of("begin a 0 time 0 1 end 0 time 0 3 begin b 0 end 1 time 1 5 time 0 9");
    trace.check_complete().unwrap();
    assert_eq!(
        (trace.zone("a").duration(), trace.zone("b").duration()),
        (2, 4)
    );
}

#[test]
fn siblings_must_ascend_and_be_disjoint_whichever_is_timed_first() {
    assert_breaks("zone a 10 20 zone b 19 30", &[SiblingsOverlap]);
    assert_breaks("zone a 10 20 zone b 1 2", &[SiblingsOverlap]);
    assert_breaks(
        "begin a 0 end 1 zone b 19 30 time 0 10 time 1 20",
        &[SiblingsOverlap],
    );
    assert_breaks("begin a 0 end 1 zone b 20 30 time 0 10 time 1 20", &[]);
    assert_breaks("zone a 20 10", &[EndBeforeStart]);
}

#[test]
fn children_must_lie_inside_their_parent_whichever_is_timed_first() {
    assert_breaks(
        "begin p 0 zone c 5 15 end 1 time 0 10 time 1 20",
        &[ChildOutsideParent],
    );
    let parent_first = "begin p 0 begin c 1 end 2 end 3 time 0 10 time 3 20 time 1 10 time 2";
    assert_breaks(&format!("{parent_first} 21"), &[ChildOutsideParent]);
    assert_breaks(&format!("{parent_first} 20"), &[]);
}

#[test]
fn times_must_fit_the_servers_axis() {
    assert_breaks("zone a -900000000000 5", &[NegativeTime]);
    assert_breaks("zone a 1 200000000000000", &[TimeTooLarge]);
    assert_breaks("calibrate", &[BadCalibration]);
}

#[test]
fn a_far_step_back_is_a_wrap_unless_a_sync_comes_between() {
    let long_parent = |sync| {
        format!("begin p 0 zone c 3000000000 3000000001 end 1 {sync} time 0 0 time 1 4000000000")
    };
    assert!(
        trace_of(&long_parent(""))
            .broken_rules()
            .contains(&CounterWrap)
    );
    assert_breaks(&long_parent("sync 0"), &[]);
}

#[test]
fn source_locations_are_limited() {
    assert_breaks("many-static 32765 many-allocated 32767", &[]);
    assert_breaks("many-static 32766", &[TooManySourceLocations]);
    assert_breaks("many-allocated 32768", &[TooManySourceLocations]);
}

#[test]
fn unfinished_zones_are_reported_apart_from_broken_rules() {
    let trace = trace_of("begin a 0 end 1 begin b 2");
    assert_eq!(trace.tree(), "gpu: untimed:a open:b");
    trace.check_rules().unwrap();
    let error = trace.check_complete().unwrap_err().to_string();
    assert!(
        error.contains("\"a\" on row 1 was left untimed")
            && error.contains("\"b\" on row 1 was left open")
    );
}

#[test]
fn cpu_zones_and_memory_must_balance() {
    assert_breaks("enter a enter b leave-outer leave", &[UnbalancedCpuZone]);
    assert_breaks("enter a", &[CpuZoneOpenAtExit]);
    assert_breaks("alloc 8 alloc 8", &[DoubleAlloc]);
    assert_breaks("alloc 8 free 8 free 8", &[FreeWithoutAlloc]);
}

#[test]
fn a_server_that_refuses_or_crashes_fails_the_run_and_the_rule_is_named() {
    for (script, rule) in [
        ("free 8", "FreeWithoutAlloc"),
        ("context 1 time 0 1", "UnknownQuery"),
    ] {
        let error = Options::new().run(latest(script)).unwrap_err().to_string();
        assert!(
            error.contains("the server failed") && error.contains(rule),
            "{error}"
        );
    }
}
