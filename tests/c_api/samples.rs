//! The fenced code blocks of README.md and docs/.

use std::fs;

use tracy_opencl_testkit::{Result, workspace_root};

pub struct Sample {
    /// Its file and line.
    pub place: String,
    pub code: String,
}

/// The blocks whose fence names one of `languages`.
pub fn samples(languages: &[&str]) -> Result<Vec<Sample>> {
    let mut found = Vec::new();
    let mut entries = Vec::new();
    for folder in [".", "docs/guides", "docs/reference", "docs/contributing"] {
        entries.extend(fs::read_dir(workspace_root().join(folder))?);
    }
    for entry in entries {
        let page = entry?.path();
        if page.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let text = fs::read_to_string(&page)?;
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some(info) = line.trim().strip_prefix("```") else {
                continue;
            };
            let block = lines.by_ref().take_while(|(line, _)| line.trim() != "```");
            let code = block.flat_map(|(line, _)| [line, "\n"]).collect();
            if languages.contains(&info.split([',', ' ']).next().unwrap_or(info)) {
                let place = format!("{}:{number}", page.display());
                found.push(Sample { place, code });
            }
        }
    }
    assert!(!found.is_empty(), "no sample is in any of {languages:?}");
    Ok(found)
}
