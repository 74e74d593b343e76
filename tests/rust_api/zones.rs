//! What each form of `zone!` sends.

use std::process::Command;

use tracy_opencl_testkit::{Program, Result};

use crate::checks::{assert_durations_are_the_drivers, functions_in_stacks, line_of, load_address};
use crate::project::{Project, ours};

const SOURCE: &str = include_str!("programs/forms.rs");
const TEAL: u32 = 0x008080;

#[test]
fn every_form_sends_its_zone() -> Result<()> {
    let binary = Project::program("forms", "forms.rs", &ours(&["tracy"]))?.build()?;
    let mut program = Program::start(Command::new(&binary))?;
    program.wait_for_stdout("shown")?;
    let loaded_at = load_address(program.pid())?;
    let viewer = program.connect()?;
    viewer.wait_until(|trace| trace.total_count() == 13)?;
    // The program is killed, since Tracy's client may crash if it exits while it looks up symbols.
    let (trace, stdout) = (viewer.disconnect()?, program.stdout());
    trace.check_complete()?;
    assert_eq!(
        trace.tree(),
        "GPU: plain color stack all pass0 pass1 outer(batch) method returned closure\n\
         GPU (thread 2): thread\n\
         raw: handles"
    );
    assert_durations_are_the_drivers(&trace, &stdout);
    assert!(stdout.ends_with("shown 13, empty false\n"), "{}", stdout);
    assert_eq!(program.stderr(), "");

    for (name, function, color, has_stack) in [
        ("plain", "forms::options", 0, false),
        ("color", "forms::options", 0x102030, false),
        ("stack", "forms::options", 0, true),
        ("all", "forms::options", TEAL, true),
        ("pass1", "forms::options", TEAL, false),
        ("returned", "forms::here", 0, false),
        ("closure", "forms::main::{{closure}}", 0, false),
        ("handles", "forms::main", 0, false),
    ] {
        let zone = trace.zone(name);
        let line = line_of(SOURCE, &format!("\"{}\"", name.replace('1', "{pass}")));
        assert_eq!(
            (&*zone.function, &*zone.file, zone.line),
            (function, "forms.rs", line)
        );
        assert_eq!(
            (zone.color, zone.callstack.is_some()),
            (color, has_stack),
            "{name}"
        );
    }
    // Releases of Rust print a type's parameters differently.
    let method = &trace.zone("method").function;
    assert!(
        method.starts_with("forms::Filter<") && method.ends_with(">::apply"),
        "{method}"
    );

    let stacks = functions_in_stacks(&trace, &binary, loaded_at)?;
    assert_eq!(stacks.len(), 2);
    assert!(
        stacks.iter().all(|stack| stack.contains("forms::options")),
        "{stacks:#?}"
    );
    Ok(())
}
