//! A Rust program under `--stacks`.

use std::process::Command;

use tracy_opencl_testkit::{Result, Tracy, launcher, run_tool};

use crate::project::{Project, ours};

#[test]
fn a_site_is_outside_opencl3_and_has_its_rust_name() -> Result<()> {
    let manifest = ours(&[]) + "[profile.dev.package.lines]\ndebug = true\n";
    let project = Project::program("lines", "lines.rs", &manifest)?;
    run_tool(
        Command::new(launcher(Tracy::default()))
            .args(["run", "--no-live", "--stacks", "--summary"])
            .args([project.path("summary.json"), "--".into(), project.build()?]),
    )?;
    let summary: serde_json::Value =
        serde_json::from_slice(&std::fs::read(project.path("summary.json"))?)?;
    let mut sites = summary["sites"].as_array().unwrap().iter();
    let site = sites.find(|site| site["name"] == "clFinish").unwrap();
    assert!(
        site["file"].as_str().unwrap().ends_with("/lines.rs"),
        "{site}"
    );
    assert_eq!(
        (&site["function"], &site["line"]),
        (&"lines::wait".into(), &4.into())
    );
    Ok(())
}
