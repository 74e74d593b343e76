use std::{
    fs,
    process::{Command, Output},
};

use tracy_opencl_testkit::{Compile, Tracy, client_source, saved_totals};

use crate::latest;

fn zone_table(options: &[&str], script: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zone-table"));
    command
        .args(options)
        .arg("--")
        .arg(latest(script).get_program())
        .arg(script)
        .output()
        .unwrap()
}

#[test]
fn zone_table_prints_what_the_capture_holds() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("run.tracy");
    let output = zone_table(
        &["--output", file.to_str().unwrap()],
        "context 1 zone blur 0 1000 zone blur 1000 4000",
    );
    assert!(output.status.success(), "{output:?}");
    let table = String::from_utf8(output.stdout).unwrap();
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("run.tracy:") && words.contains("blur 2 0.004 2.000 0"),
        "{table}"
    );

    let bytes = fs::read(&file).unwrap();
    fs::write(&file, &bytes[..bytes.len() / 2]).unwrap();
    assert!(saved_totals(&file).is_err());
}

#[test]
fn zone_table_fails_on_a_broken_rule_or_a_failed_program() {
    for (script, cause) in [
        ("context 1 zone a 1 5 zone b 2 3", "SiblingsOverlap"),
        ("nonsense", "the program failed"),
    ] {
        let output = zone_table(&["--no-server", "--counting"], script);
        assert_eq!(output.status.code(), Some(1));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}

#[test]
fn each_client_source_speaks_its_protocol() {
    for tracy in Tracy::ALL {
        let header = client_source(tracy)
            .unwrap()
            .join("common/TracyProtocol.hpp");
        assert!(
            fs::read_to_string(header)
                .unwrap()
                .contains(&format!("ProtocolVersion = {}", tracy.protocol()))
        );
    }
}

#[test]
fn a_failed_compile_shows_the_compilers_words() {
    let directory = tempfile::tempdir().unwrap();
    let source = directory.path().join("broken.c");
    fs::write(&source, "int main(void) { return missing_name; }").unwrap();
    assert!(
        Compile::new(source)
            .build()
            .unwrap_err()
            .to_string()
            .contains("missing_name")
    );
}
