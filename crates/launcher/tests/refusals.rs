//! What is refused before the program starts.

mod support;

use std::net::TcpListener;

use support::{Install, LAYER, VIEWER};

#[test]
fn a_program_that_cannot_start_gives_the_shells_codes() {
    let install = Install::new();
    install
        .sh("tracy-opencl run -- $'no\\nsuch'")
        .expect(127, "cannot run no\\nsuch: program not found");
    install
        .sh("touch plain; tracy-opencl run -- ./plain")
        .expect(126, "cannot run ./plain: Permission denied");
    install
        .sh("echo '#!/no/such' > a; chmod +x a; tracy-opencl run ./a")
        .expect(127, "its interpreter was not found");
}

#[test]
fn bad_options_are_named_and_the_program_does_not_start() {
    let install = Install::new();
    for (options, code, message) in [
        (
            "--summary missing/s.json --",
            125,
            "cannot write the summary to",
        ),
        ("--summary d%r/s.json --", 125, "its folder does not exist"),
        ("--summary - --", 2, "write /dev/stdout"),
        ("--wait 30 --", 125, "needs an equals sign: --wait=30"),
        ("--wait=0 --capture a.tracy --", 125, "leave out --wait=0"),
        ("--timeline bin --", 125, "Is a directory"),
        (
            "--log /proc/log --",
            125,
            "cannot write the log to /proc/log",
        ),
        (
            "--summary a --timeline a --",
            125,
            "the summary and the timeline cannot both go to",
        ),
        (
            "--capture a.tracy --",
            125,
            "--capture needs tracy-capture or iree-tracy-capture",
        ),
        ("--after 1s --", 125, "add --log or --timeline"),
        ("--log file", 125, "put -- before the program"),
        ("--summary %q --", 2, "a % must be followed by"),
        ("--sample 0 --", 2, "expected a whole number"),
        ("--no-live --wait --", 2, "cannot be used with"),
    ] {
        install
            .sh(&format!("tracy-opencl run {options} touch started"))
            .expect(code, message);
    }
    install
        .sh("TRACY_OPENCL_FOR=soon tracy-opencl run touch started")
        .expect(125, "TRACY_OPENCL_FOR=\"soon\": expected");
    install
        .sh(&format!("rm {LAYER}; tracy-opencl run touch started"))
        .expect(125, "the layer is missing");
    assert!(!install.path("started").exists());
}

#[test]
fn a_named_port_in_use_is_an_error_unless_a_sibling_rank_may_hold_it() {
    let (install, taken) = (Install::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    let run = |variables| {
        install.sh(&format!(
            "{variables} tracy-opencl run --port {port} -- true"
        ))
    };
    run("").expect(125, &format!("port {port} is in use"));
    run("SLURM_PROCID=0").expect(125, "is in use");
    run("PMI_RANK=0 PMI_SIZE=2").expect(0, "");
}

#[test]
fn the_version_names_the_viewer() {
    let expected = format!(
        "tracy-opencl {} (needs a Tracy {VIEWER} viewer)\n",
        env!("CARGO_PKG_VERSION")
    );
    assert_eq!(Install::new().sh("tracy-opencl --version").stdout, expected);
}
