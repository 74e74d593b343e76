//! CMake, through `find_package` and `FetchContent`.

use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{Client, Tracy, client_source};

use crate::support::{
    assign, cargo_cache, check_shared_and_static, check_zones, install, project, repository, run,
    tool,
};

fn build(cmake: impl Fn() -> Command, definitions: &[String]) {
    run(cmake().args(["-B", "the build"]).args(definitions));
    run(cmake().args(["--build", "the build"]));
}

fn check_programs(project: &Path) {
    let build = project.join("the build");
    check_shared_and_static(&build);
    let symbols = run(Command::new("nm").arg(build.join("off")));
    assert!(
        symbols.contains("clFinish") && !symbols.contains("tracy_opencl"),
        "{symbols}"
    );
}

pub fn check_find_package(prefix: &Path) {
    let project = project("cmake");
    build(|| tool("cmake", project.path(), prefix), &[]);
    check_programs(project.path());
}

#[test]
fn find_package_gives_a_shared_and_a_static_target() {
    check_find_package(install(&[]).path());
}

#[test]
fn find_package_refuses_a_request_for_another_series() {
    let (prefix, project) = (install(&[]), project("cmake"));
    let mut cmake = tool("cmake", project.path(), prefix.path());
    let output = cmake
        .args(["-B", "build", "-DWANTED=0.0"])
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("not accepted"),
        "{output:?}"
    );
}

#[test]
fn fetch_content_from_a_git_url_gives_the_same_targets() {
    let (repository, project) = (repository(), project("cmake"));
    let cmake = || {
        let mut cmake = Command::new("cmake");
        cmake.current_dir(&project).env_remove("MAKEFLAGS");
        // Not optimized, to be quick.
        cmake.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        cmake
    };
    let definitions = [
        format!("-DURL=file://{}", repository.path().display()),
        assign(
            "-DTRACY_OPENCL_CARGO_TARGET_DIR",
            &cargo_cache("fetch-content"),
        ),
    ];
    build(cmake, &definitions);
    check_programs(project.path());
}

#[test]
fn our_header_wins_beside_tracys_target_which_gets_the_zones() {
    let (prefix, project) = (install(&[]), project("beside-tracy"));
    // Another version than the bundled client's, so only the program's own can answer this viewer.
    let tracy = Tracy::V0_14_1;
    let definitions = [
        assign("-DTRACY_SOURCE", &client_source(tracy).unwrap()),
        assign("-DTRACY_OBJECT", &Client::build(tracy, &[]).unwrap().object),
    ];
    build(
        || tool("cmake", project.path(), prefix.path()),
        &definitions,
    );
    for program in ["tracy-first", "tracy-last"] {
        let run = check_zones(&project.path().join("the build").join(program), tracy);
        assert_eq!(run.trace.cpu_zones("start").len(), 1);
    }
}

#[test]
fn the_switch_wins_where_link_order_does_not_and_fails_the_build_where_it_cannot() {
    let (prefix, project, tracy) = (install(&[]), project("switch"), Tracy::V0_14_1);
    let cmake = || tool("cmake", project.path(), prefix.path());
    let definitions = [
        assign("-DTRACY_SOURCE", &client_source(tracy).unwrap()),
        assign("-DTRACY_OBJECT", &Client::build(tracy, &[]).unwrap().object),
    ];
    build(cmake, &definitions);
    for program in ["linked-first", "through-a-library", "on-the-path"] {
        check_zones(&project.path().join("the build").join(program), tracy);
    }
    let failure = cmake()
        .args(["--build", "the build", "--target", "full-path"])
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&failure.stderr).contains("Tracys_own_TracyOpenCL_hpp_was_found"),
        "{failure:?}"
    );
}
