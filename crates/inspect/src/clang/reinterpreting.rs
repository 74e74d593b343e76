//! `as_float` and its kin, declared as functions.
//!
//! Clang's header makes them macros, and then a syntax tree does not tell where their arguments end.

use itertools::{Itertools, iproduct};

const SCALARS: [(&str, u32); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];
const WIDTHS: [(&str, u32); 6] = [("", 1), ("2", 2), ("3", 4), ("4", 4), ("8", 8), ("16", 16)];

/// Of those that `text` uses.
pub fn declarations(text: &str, has_doubles: bool) -> String {
    let scalars = SCALARS
        .iter()
        .filter(|its| has_doubles || its.0 != "double");
    let types = iproduct!(scalars, WIDTHS)
        .map(|((name, bytes), (width, lanes))| (format!("{name}{width}"), bytes * lanes));
    let types = types.collect_vec();
    let mut lines = vec!["#pragma OPENCL EXTENSION cl_khr_fp16 : enable".to_string()];
    for (to, size) in types
        .iter()
        .filter(|(to, _)| text.contains(&format!("as_{to}")))
    {
        lines.push(format!("#undef as_{to}"));
        let sources = types.iter().filter(|its| its.1 == *size);
        lines.extend(
            sources.map(|(from, _)| format!("{to} __attribute__((overloadable)) as_{to}({from});")),
        );
    }
    lines.push("#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n".into());
    lines.join("\n")
}
