//! Each kind of bad input gets its own error.

use std::process::Command;

use tracy_opencl_testkit::{Program, Result, scripted_driver};

use crate::project::{Project, ours};

#[test]
fn bad_input_gets_a_typed_error() -> Result<()> {
    let binary = Project::program("bad-input", "bad_input.rs", &ours(&["tracy"]))?.build()?;
    let (scripted, no_drivers) = (scripted_driver(), tempfile::tempdir()?);
    let (scripted, no_drivers) = (scripted.as_path(), no_drivers.path());
    for (drivers, settings, input, error) in [
        (scripted, "devices=1", "null-context", "NullContext: "),
        (scripted, "devices=1", "null-device", "NullDevice: "),
        (
            scripted,
            "devices=2",
            "other-device",
            "DeviceNotInContext: ",
        ),
        (
            scripted,
            "refuse_profiling",
            "first-device",
            "ProfilingRefused { status: -35 }: ",
        ),
        (
            scripted,
            "queue_creation_fails",
            "first-device",
            "OpenCL { call: \"clCreateCommandQueue\", status: -5 }: ",
        ),
        (no_drivers, "", "nothing", "NoPlatform: "),
    ] {
        let mut command = Command::new(&binary);
        command.arg(input).env("TRACY_NO_EXIT", "0");
        command
            .env("OCL_ICD_VENDORS", drivers)
            .env("SCRIPTED_DRIVER", settings);
        let exit = Program::start(command)?.wait()?;
        assert!(exit.status.success() && exit.stderr.is_empty(), "{exit:?}");
        assert!(exit.stdout.starts_with(error), "{error} expected: {exit:?}");
    }
    Ok(())
}

#[test]
fn on_demand_tracy_0_13_is_refused_with_the_reason() -> Result<()> {
    let dependencies = ours(&["tracy-0-18", "ondemand"])
        + r#"tracy-client = { version = "=0.18.4", default-features = false }"#;
    let binary = Project::program("too-old", "bad_input.rs", &dependencies)?.build()?;
    let mut command = Command::new(binary);
    let exit = Program::start(command.arg("first-device").env("TRACY_NO_EXIT", "0"))?.wait()?;
    assert!(
        exit.stdout
            .starts_with("Client(\"on-demand Tracy 0.13 cannot"),
        "{exit:?}"
    );
    Ok(())
}
