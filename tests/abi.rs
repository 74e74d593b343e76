//! The committed C declarations are those of `src/ffi.rs`. `make header` rewrites them.

use std::path::Path;

#[test]
fn the_committed_declarations_are_those_of_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(root.join("crates/tables/src/program.rs"))
        .with_src(root.join("src/ffi.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let header = root.join("include/TracyOpenCLAbi.h");
    if std::env::var_os("REWRITE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(header).unwrap();
    assert_eq!(
        committed,
        String::from_utf8(generated).unwrap(),
        "run `make header`"
    );
}
