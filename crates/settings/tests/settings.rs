use std::time::Duration;

use record::time::Window;
use tracy_opencl_settings::{KernelFilter, LogTarget, Settings, parse};

fn read(variables: &[(&str, &str)]) -> (Settings, Vec<String>) {
    let find = |name: &str| {
        variables
            .iter()
            .find(|(short, _)| name == format!("TRACY_OPENCL_{short}"))
    };
    let (settings, errors) = Settings::from_variables(|name| Some(find(name)?.1.into()));
    (settings, errors.iter().map(ToString::to_string).collect())
}

#[test]
fn every_setting_survives_the_trip_through_the_environment() {
    let (settings, errors) = read(&[
        ("PORT", "9000"),
        ("LISTEN", "::1"),
        ("LIVE", "0"),
        ("JOIN", "1"),
        ("WAIT", "2.5"),
        ("SUMMARY", "s-%r.json"),
        ("LOG", "-"),
        ("TIMELINE", "t%%.json"),
        ("VIEWER_BUFFER", "64"),
        ("RECORD", "run1"),
        ("KEEP_LAST", "30s"),
        ("SAVE_LAUNCHES", "saved"),
        ("LAUNCH", "3, blur:17"),
        ("SAVE_LIMIT", "100"),
        ("APPLY", "tuned.json"),
        ("AFTER", "200ms"),
        ("FOR", "1.5s"),
        ("KERNELS", "a*, b?"),
        ("SAMPLE", "7"),
        ("OVERHEAD", "2.5%"),
        ("STACKS", "1"),
        ("SKIP", "util_*, gpu.c"),
        ("FOCUS", "solve"),
        ("HASH_TRANSFERS", "1"),
        ("METRICS", "1"),
        ("ALL", "1"),
        ("QUIET", "1"),
        ("RUN", "/run/folder"),
        ("READER", "/bin/reader"),
    ]);
    assert_eq!(errors, [""; 0]);
    assert_eq!(
        (settings.port, settings.live, &settings.log),
        (9000, false, &Some(LogTarget::Stderr))
    );
    let written = settings.to_variables();
    assert!(written.iter().all(|(_, value)| value.is_some()));
    let (again, _) =
        Settings::from_variables(|name| written.iter().find(|(key, _)| *key == name)?.1.clone());
    assert_eq!(again, settings);
}

#[test]
fn a_bad_value_is_named_and_the_other_settings_still_apply() {
    let (settings, errors) = read(&[
        ("PORT", "0"),
        ("SUMMARY", "%x"),
        ("SAMPLE", "1\n2"),
        ("QUIET", "1"),
        ("LOG", ""),
    ]);
    assert_eq!(
        settings,
        Settings {
            quiet: true,
            ..Settings::default()
        }
    );
    assert_eq!(
        errors,
        [
            "TRACY_OPENCL_PORT=\"0\": expected a port from 1 to 65535",
            "TRACY_OPENCL_SUMMARY=\"%x\": a % must be followed by p (process), h (host), r (rank) or %",
            "TRACY_OPENCL_SAMPLE=\"1\\n2\": expected a whole number from 1 to 4294967295",
        ]
    );
}

#[test]
fn durations_take_units_and_refuse_nonsense() {
    for (text, ms) in [
        ("3", 3000),
        ("1.5s", 1500),
        ("200ms", 200),
        ("2m", 120_000),
        ("1 min", 60_000),
        ("4000us", 4),
    ] {
        assert_eq!(
            parse::duration(text),
            Ok(Duration::from_millis(ms)),
            "{text}"
        );
    }
    for text in ["", "s", "-1", "nan", "inf", "1e99", "1,5", "3 days"] {
        assert!(parse::duration(text).is_err(), "{text}");
    }
}

#[test]
fn a_window_includes_its_start_and_not_its_end() {
    let window = Window {
        after_ns: 10,
        for_ns: Some(5),
    };
    assert_eq!(
        [9, 10, 14, 15].map(|ns| window.contains(ns)),
        [false, true, true, false]
    );
    assert!(Window::default().contains(u64::MAX));
}

#[test]
fn kernel_patterns_match_whole_names() {
    let filter: KernelFilter = "gemm_*,ax?y".parse().unwrap();
    assert_eq!(
        ["gemm_nn", "axpy", "saxpy", "gemm"].map(|name| filter.matches(name)),
        [true, true, false, false]
    );
    assert!("a,,b".parse::<KernelFilter>().is_err() && "a[".parse::<KernelFilter>().is_err());
}
