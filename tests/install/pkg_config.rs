//! Make and Meson, through `tracy-opencl.pc`.

use std::path::Path;

use crate::support::{check_shared_and_static, install, project, run, tool};

pub fn check_make_project(prefix: &Path) {
    let project = project("make");
    run(&mut tool("make", project.path(), prefix));
    check_shared_and_static(project.path());
}

#[test]
fn a_make_project_links_the_shared_and_the_static_library() {
    check_make_project(install(&[]).path());
}

#[test]
fn a_meson_project_links_the_shared_and_the_static_library() {
    let (prefix, project) = (install(&[]), project("meson"));
    let meson = || tool("meson", project.path(), prefix.path());
    run(meson().args(["setup", "build"]));
    run(meson().args(["compile", "-C", "build"]));
    check_shared_and_static(&project.path().join("build"));
}

#[test]
fn the_flags_name_our_own_header_folder_and_leave_profiling_to_the_user() {
    let prefix = install(&[]);
    let flags =
        run(tool("pkg-config", prefix.path(), prefix.path()).args(["--cflags", "tracy-opencl"]));
    let folder = Path::new(flags.trim().strip_prefix("-I").unwrap());
    let expected = prefix.path().join("include/tracy-opencl");
    assert_eq!(
        folder.canonicalize().unwrap(),
        expected.canonicalize().unwrap()
    );
}
