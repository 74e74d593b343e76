//! The reader of saved launches, on the stored sample and on what people and accidents make of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use tracy_opencl_saved::{self as saved, Element, Folder, MANIFEST, Source};

/// Every release must read it. Never change it: a new version gets a folder of its own.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-1");

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn sample() -> (TempDir, Value) {
    let folder = TempDir::new().unwrap();
    copy(SAMPLE.as_ref(), folder.path());
    let manifest = serde_json::from_slice(&fs::read(folder.path().join(MANIFEST)).unwrap());
    (folder, manifest.unwrap())
}

#[track_caller]
fn assert_refused(folder: &Path, part: &str) {
    let error = Folder::open(folder).unwrap_err().to_string();
    assert!(error.contains(part), "no {part:?} in {error}");
}

#[test]
fn version_1_is_read_whole() {
    let (folder, (_, manifest)) = (Folder::open(SAMPLE.as_ref()).unwrap(), sample());
    assert_eq!(serde_json::to_value(&folder.launch).unwrap(), manifest);
    let source = folder.source(folder.main_part()).unwrap();
    assert!(source.includes["bias.h"].contains("BIAS") && source.missing_includes().is_empty());
}

#[test]
fn an_edit_that_cannot_work_names_the_file_and_the_cause() {
    let (folder, manifest) = sample();
    for (place, value, cause) in [
        ("/version", json!(2), "launch.json: it has version 2"),
        (
            "/local",
            json!([4]),
            "`local` has 1 sizes, but `global` has 2",
        ),
        ("/global/0", json!(0), "`global` has a size of 0"),
        (
            "/arguments/0/memory",
            json!(9),
            "argument 0: there is no memory 9",
        ),
        (
            "/arguments/0/offset",
            json!(u64::MAX),
            "argument 0: it ends at byte",
        ),
        (
            "/arguments/3/value",
            json!("2,5"),
            "argument 3: \"2,5\" is not a valid float",
        ),
        (
            "/arguments/3",
            json!({"kind": "local", "byte": 4}),
            "unknown field `byte`",
        ),
        (
            "/memory/0/before",
            json!("gone.bin"),
            "gone.bin: No such file",
        ),
        (
            "/memory/0/before",
            json!("include"),
            "include: it is not a plain file",
        ),
        (
            "/memory/0/before",
            json!("../0-x.before.bin"),
            "not that of a file inside the folder",
        ),
        (
            "/program/parts/0/file",
            json!(format!("{SAMPLE}/source.cl")),
            "not that of a file inside the folder",
        ),
        (
            "/program/parts/0/includes",
            json!({"../bias.h": "source.cl"}),
            "leads out of the folder",
        ),
    ] {
        let mut edited = manifest.clone();
        *edited.pointer_mut(place).unwrap() = value;
        fs::write(folder.path().join(MANIFEST), edited.to_string()).unwrap();
        assert_refused(folder.path(), cause);
    }
}

#[test]
#[cfg(unix)]
fn neither_a_link_nor_an_include_leads_outside() {
    let (folder, _) = sample();
    let include = folder.path().join("include");
    fs::write(include.join("bias.h"), " # include <../../other.h>").unwrap();
    assert_refused(
        folder.path(),
        "bias.h: it includes \"../../other.h\", outside the folder",
    );
    fs::remove_dir_all(&include).unwrap();
    std::os::unix::fs::symlink(Path::new(SAMPLE).join("include"), include).unwrap();
    assert_refused(folder.path(), "a symbolic link");
}

/// Replaces one value, at any depth.
fn mutate(value: &mut Value, others: &[Value], random: &mut fastrand::Rng) {
    let inner = match value {
        Value::Array(all) => random.choice(all.iter_mut()),
        Value::Object(all) => random.choice(all.values_mut()),
        _ => None,
    };
    match inner.filter(|_| random.u8(..8) > 0) {
        Some(inner) => mutate(inner, others, random),
        None => *value = random.choice(others).unwrap().clone(),
    }
}

#[test]
fn whatever_is_done_to_a_folder_it_is_refused_by_name_or_safe_to_replay() {
    let (folder, manifest) = sample();
    let others = json!([
        0,
        1,
        2,
        64,
        -1,
        u64::MAX,
        1e300,
        "",
        "..",
        "/",
        "a\0b",
        "é",
        "source.cl",
        "image",
        "svm",
        "pointer",
        "local",
        "hex",
        "binary",
        null,
        true,
        [],
        [1, 1, 1, 1],
        {}
    ]);
    let others = [
        others.as_array().unwrap(),
        manifest["arguments"].as_array().unwrap(),
    ]
    .map(Vec::as_slice)
    .concat();
    let (source, mut accepted) = (fs::read(folder.path().join("source.cl")).unwrap(), 0);
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1000, |text| text.parse().unwrap());
    for seed in 0..rounds {
        let (mut random, mut edited) = (fastrand::Rng::with_seed(seed), manifest.clone());
        (0..random.u8(..3)).for_each(|_| mutate(&mut edited, &others, &mut random));
        let mut files = [
            (MANIFEST, edited.to_string().into_bytes()),
            ("source.cl", source.clone()),
        ];
        for _ in 0..random.u8(..3) {
            let bytes = &mut files[random.usize(..2)].1;
            let (at, new) = (
                random.usize(..=bytes.len()),
                random.choice(["", "\"", "<", "é", "/*", "(", "\n#include"]),
            );
            bytes.splice(
                at..(at + random.usize(..20)).min(bytes.len()),
                new.unwrap().bytes(),
            );
        }
        files
            .iter()
            .for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        let opened = match Folder::open(folder.path()) {
            Ok(opened) => opened,
            Err(error) => {
                assert!(
                    error.file.starts_with(folder.path()) && !error.cause.is_empty(),
                    "{seed}"
                );
                continue;
            }
        };
        accepted += 1;
        for argument in &opened.launch.arguments {
            let bytes = match argument.value {
                saved::Value::Buffer { bytes, .. } => bytes,
                saved::Value::Image { image, .. } => image.bytes(),
                _ => 0,
            };
            if let Some((memory, offset)) = argument.value.place() {
                let file = opened.bytes(&opened.launch.memory[memory].before).unwrap();
                assert!(offset + bytes <= file.len() as u64, "{seed}");
            }
        }
        let source = opened.source(opened.main_part()).unwrap_or_default();
        let count = source.parameters("scale").map_or(0, |all| all.len());
        assert!(
            count <= source.text.len() && source.element("nonesuch", "").is_none(),
            "{seed}"
        );
    }
    assert!(
        accepted > rounds / 10 && accepted < rounds / 2,
        "{accepted}"
    );
}

#[test]
fn every_value_comes_back_from_its_text() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in [
        "char", "ushort", "int", "ulong", "half", "float", "double", "hex",
    ] {
        for _ in 0..500 {
            let bytes: Vec<_> = (0..random.usize(1..=16))
                .map(|_| random.u8(..) | 0x78)
                .collect();
            let (element, text) = name.parse::<Element>().unwrap().spell(&bytes);
            assert_eq!(element.parse(&text), Ok(bytes));
        }
    }
    assert_eq!(
        Element::Float.spell(&0.1_f32.to_le_bytes()),
        (Element::Float, "0.1".into())
    );
    assert_eq!(Element::Half.number(&0xc100_u16.to_le_bytes()), Some(-2.5));
}

#[test]
fn included_files_are_gathered_under_names_that_stay_inside() {
    let folder = TempDir::new().unwrap();
    let files = [
        ("a/one.h", "#include \"same.h\"\n#include \"../b/same.h\""),
        ("a/same.h", "A"),
        ("b/same.h", "B"),
        ("b/m.h", "M"),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, text))
            .unwrap();
    }
    let options = format!("-I\"{0}/a\" -D THERE={0}/b", folder.path().display());
    let text = "#include <one.h> // first\n#include QUOTE(THERE/m.h)\n#include \"/absent/x.h\"\n";
    let source = Source::gather(text, &options, None, &BTreeMap::new());
    assert_eq!(
        source.text,
        "#include <one.h> // first\n#include \"m.h\"\n#include \"x.h\"\n"
    );
    let expected = [
        ("one.h", "#include \"same.h\"\n#include \"2/same.h\""),
        ("same.h", "A"),
        ("2/same.h", "B"),
        ("m.h", "M"),
    ];
    assert_eq!(
        source.includes,
        expected
            .map(|(name, text)| (name.into(), text.into()))
            .into()
    );
    assert_eq!(source.missing_includes(), ["\"x.h\""]);
}

#[test]
fn a_name_that_fits_different_files_is_ambiguous() {
    let folder = TempDir::new().unwrap();
    for (side, text) in [("a", "A"), ("b", "B")] {
        let path = folder.path().join(side);
        fs::create_dir(&path).unwrap();
        fs::write(path.join("differs.h"), text).unwrap();
        fs::write(path.join("same.h"), "#include \"differs.h\"").unwrap();
    }
    let options = format!("-I {0}/a -I {0}/b", folder.path().display());
    let ambiguous = |text| Source::gather(text, &options, None, &BTreeMap::new()).ambiguous;
    assert_eq!(ambiguous("#include \"differs.h\"").unwrap(), "differs.h");
    // The two are alike, but each includes its own neighbour.
    assert_eq!(ambiguous("#include \"same.h\"").unwrap(), "same.h");
    assert_eq!(ambiguous("#include \"../a/same.h\""), None);
}

#[test]
fn types_are_followed_only_where_the_source_leaves_no_doubt() {
    let text = "typedef float real;\n#if A\n#define T int\n#else\n#define T double\n#endif\n\
        kernel void k(__global const real *restrict x /* in, out */, unsigned int n) {}";
    let source = Source {
        text: text.into(),
        ..Source::default()
    };
    let expected =
        [("x", "real*"), ("n", "unsigned int")].map(|(name, its)| (name.into(), its.into()));
    assert_eq!(source.parameters("k"), Some(expected.into()));
    let elements =
        ["real*", "unsigned int", "T*", "U"].map(|name| source.element(name, "-D U=uchar4"));
    assert_eq!(
        elements,
        [
            Some(Element::Float),
            Some(Element::Uint),
            None,
            Some(Element::Uchar)
        ]
    );
}
