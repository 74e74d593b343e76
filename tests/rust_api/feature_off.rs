//! Without the feature, the same code compiles to nothing.

use std::process::Command;

use tracy_opencl_testkit::{Result, run_tool};

use crate::project::{Project, ours};

#[test]
fn the_same_program_builds_without_warnings_and_without_tracy() -> Result<()> {
    let features = ours(&["ondemand", "broadcast", "flush-on-exit", "only-localhost"]);
    let project = Project::program("forms-off", "forms.rs", &features)?;
    assert_eq!(project.tracy_crates()?, [""; 0]);
    let stdout = run_tool(&mut Command::new(project.build()?))?;
    assert!(stdout.ends_with("shown 0, empty true\n"), "{stdout}");

    let built = project.cargo(&["build"]).output()?;
    let messages = String::from_utf8_lossy(&built.stderr);
    assert!(
        built.status.success() && !messages.contains("warning"),
        "{messages}"
    );
    Ok(())
}

#[test]
fn the_machine_code_is_that_of_no_zones() -> Result<()> {
    let manifest = ours(&[]) + "[features]\nwith-zones = []";
    let project = Project::library("vanishing", "vanishing.rs", &manifest)?;
    let instructions = |features: &str| -> Result<Vec<String>> {
        let output = project.path("launch.s");
        let emit = format!("--emit=asm={}", output.display());
        let flags = ["-Ccodegen-units=1", &emit];
        run_tool(
            project
                .cargo(&["rustc", "--release", "--features", features, "--"])
                .args(flags),
        )?;
        let assembly = std::fs::read_to_string(output)?;
        let indented = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
        Ok(indented
            .filter(|line| !line.starts_with('.'))
            .map(String::from)
            .collect())
    };
    let plain = instructions("")?;
    assert!(plain.len() > 5, "{plain:?}");
    assert_eq!(instructions("with-zones")?, plain);
    Ok(())
}
