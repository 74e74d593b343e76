//! Which macros the driver defines, so that clang takes the same branches of `#if`.
//!
//! Only the driver's compiler knows. So it gets a kernel that tests each name, and writes out those that it has.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use itertools::{Itertools, chain};
use replay::{ExtraBuffer, Session, Trial};
use saved::{Source, options};

use crate::clang::GENERIC;

/// The preprocessor's own, which cannot be defined.
const BUILT_IN: [&str; 10] = [
    "defined",
    "_Pragma",
    "__LINE__",
    "__FILE__",
    "__DATE__",
    "__TIME__",
    "__COUNTER__",
    "__VA_ARGS__",
    "__VA_OPT__",
    "__FUNCTION__",
];
const BYTES_FOR_EACH: u64 = 4096;

/// The names that a driver may define and that can change what the source means.
pub fn names<'a>(source: &'a Source, options: &str) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for text in chain!([&source.text], source.includes.values()) {
        let (mut directive, mut is_continued) = ("", false);
        for line in text.lines() {
            let mut words = line
                .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
                .filter(|its| !its.is_empty());
            if !is_continued {
                directive = line
                    .trim_start()
                    .starts_with('#')
                    .then(|| words.next())
                    .flatten()
                    .unwrap_or_default();
            }
            let is_condition = directive.starts_with("if") || directive.starts_with("elif");
            let is_drivers = |word: &str| {
                word.strip_prefix("__")
                    .is_some_and(|rest| rest.starts_with(char::is_uppercase))
                    || directive == "define"
                        && ["cl_", "CL_", "__opencl_"]
                            .iter()
                            .any(|its| word.starts_with(its))
            };
            names.extend(words.filter(|word| is_condition || is_drivers(word)));
            is_continued = line.trim_end().ends_with('\\');
        }
    }
    names.extend(options.contains("-cl-std=CL3").then_some(GENERIC));
    let given = options::take(options, "-D")
        .0
        .into_iter()
        .flat_map(|its| its.split(['=', '(']).next());
    let given = BTreeSet::from_iter(given.chain(BUILT_IN));
    names.retain(|name| {
        !given.contains(name) && !name.starts_with("__has_") && !name.starts_with(char::is_numeric)
    });
    names
}

/// It defines the kernel `own`.
pub fn kernel(names: &BTreeSet<&str>) -> String {
    let tests = names
        .iter()
        .map(|name| format!("#ifdef {name}\n\"{name} \" TOCL_VALUE(({name})) \"\\n\"\n#endif\n"));
    format!(
        "#define TOCL_TEXT(x) #x\n#define TOCL_VALUE(x) TOCL_TEXT(x)\n\
         __constant char tocl_text[] = \"\\n\"\n{};\n\
         __kernel void own(__global char *tocl_out) {{ for (int tocl_i = 0; tocl_text[tocl_i]; tocl_i++) tocl_out[tocl_i] = tocl_text[tocl_i]; }}\n",
        tests.format("")
    )
}

/// Lines that give clang the same macros. `session` has that [`kernel`], and `options` define none.
pub fn ask(
    session: &mut Session,
    names: &BTreeSet<&str>,
    options: &str,
    scratch: &Path,
) -> Result<String> {
    let file = scratch.join("macros");
    session.run(&Trial {
        options: Some(options.into()),
        extra: vec![ExtraBuffer {
            bytes: BYTES_FOR_EACH * names.len() as u64,
            file: Some(file.clone()),
        }],
        repeats: 0,
        ..Trial::default()
    })?;
    let answer = std::fs::read(file)?;
    let answer = String::from_utf8_lossy(&answer);
    let definitions =
        answer
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, value)| {
                let number = value.trim_matches(['(', ')', ' ']);
                let is_integer = number.trim_start_matches('-').starts_with(char::is_numeric)
                    && number
                        .chars()
                        .all(|its| its.is_ascii_alphanumeric() || its == '-');
                // Any other value is of no use to `#if`, so the name stays for the driver to expand.
                format!(
                    "#define {name} {}\n",
                    if is_integer { number } else { name }
                )
            });
    Ok(chain!(
        names.iter().map(|name| format!("#undef {name}\n")),
        definitions
    )
    .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_conditions_and_reserved_ones_are_asked_for_unless_an_option_gives_them() {
        let text = "#if defined(cl_khr_fp16) && N > 2 || \\\n FP_FAST_FMAF\n#define HAS cl_amd_media_ops other\n\
                    __kernel void k() { int v = __OPENCL_VERSION__ + __LINE__; }\n#endif";
        let source = Source {
            text: text.into(),
            ..Source::default()
        };
        let names = Vec::from_iter(names(&source, "-D N=4"));
        assert_eq!(
            names,
            [
                "FP_FAST_FMAF",
                "__OPENCL_VERSION__",
                "cl_amd_media_ops",
                "cl_khr_fp16"
            ]
        );
    }
}
