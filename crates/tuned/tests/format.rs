use tracy_opencl_tuned::{Entry, Tuned, device_name};

/// Every release must read this file as it is.
const SAMPLE: &str = include_str!("data/tuned-v1.json");

fn sample() -> Tuned {
    Tuned::from_bytes(SAMPLE.as_bytes()).unwrap()
}

#[test]
fn the_sample_of_version_1_is_read_whole() {
    let blur = Entry {
        name: "blur".into(),
        program: "5f0c1d2e3a4b6978".into(),
        includes: vec!["00a1b2c3d4e5f607".into()],
        device: "NVIDIA H200".into(),
        global: None,
        from: vec![32, 8],
        local: vec![8, 4],
        speedup: Some(2.41),
        site: Some("/home/me/café/main.c:88 in filter".into()),
    };
    let edges = Entry {
        name: "edges".into(),
        program: blur.program.clone(),
        device: blur.device.clone(),
        global: Some(vec![1 << 20]),
        local: vec![128],
        ..Entry::default()
    };
    assert_eq!(sample().kernels, [blur, edges]);
    let written = sample().to_json();
    assert_eq!(Tuned::from_bytes(written.as_bytes()), Ok(sample()));
}

#[test]
fn it_is_read_as_windows_saves_it_and_with_fields_of_later_releases() {
    let marked = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let later = SAMPLE.replace("\"name\"", "\"later\": [{}], \"name\"");
    for bytes in [marked.into_bytes(), wide, later.into_bytes()] {
        assert_eq!(Tuned::from_bytes(&bytes), Ok(sample()));
    }
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let edited = |from, to| SAMPLE.replacen(from, to, 1);
    for (text, cause) in [
        (" \n".into(), "empty"),
        ("[1]".into(), "not a JSON object"),
        (SAMPLE[..90].into(), "cut short"),
        (edited(": 1,", ": 2,"), "of version 2"),
        (edited("\"from\": [32, 8],", ""), "missing field `from`"),
        (edited("[8, 4]", "[8, -4]"), "at line 10"),
        (edited("[8, 4]", "[8, 0]"), "entry 1 (blur): `local`"),
        (edited("[8, 4]", "[8]"), "entry 1 (blur): `from`"),
        (
            edited("[128]", "[100]"),
            "entry 2 (edges): `local` must divide",
        ),
        (edited("5f0c", "5f"), "16 hexadecimal digits"),
    ] {
        let error = Tuned::from_bytes(text.as_bytes()).unwrap_err();
        assert!(error.contains(cause), "no {cause:?} in {error:?}");
    }
}

#[test]
fn an_entry_fits_only_the_launches_that_it_was_made_for() {
    let [blur, edges] = &sample().kernels[..] else {
        panic!()
    };
    assert!(blur.fits(&[64, 8], &[32, 8]));
    assert!(!blur.fits(&[64, 8], &[16, 8]));
    assert!(!blur.fits(&[64, 8], &[]));
    assert!(!blur.fits(&[64, 10], &[32, 8]));
    assert!(edges.fits(&[1 << 20], &[]));
    assert!(!edges.fits(&[1 << 19], &[]));
    assert!(!edges.fits(&[1 << 20, 1], &[]));
    assert_eq!(device_name("NVIDIA H200 #3"), "NVIDIA H200");
    assert_eq!(device_name("Card #A"), "Card #A");
}
