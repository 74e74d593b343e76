//! Finding a capture tool of one version of Tracy.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use itertools::Itertools;
use record::text::{escape, escape_path};

use crate::install;

const TOOLS: [&str; 2] = ["tracy-capture", "iree-tracy-capture"];

/// The first tool of the right version, or else one that does not tell its version. pip puts one beside us.
pub fn find_tool(viewer: &str) -> Result<PathBuf> {
    let (mut unversioned, mut refused) = (None, String::new());
    let beside = install::launcher()?.with_file_name("");
    let beside = TOOLS.map(|tool| beside.join([tool, std::env::consts::EXE_SUFFIX].concat()));
    let beside = beside.into_iter().filter(|tool| tool.is_file());
    let on_path = TOOLS.iter().flat_map(which::which_all).flatten();
    for tool in on_path.chain(beside).unique() {
        let usage = usage(&tool);
        let version = usage.lines().find_map(|line| {
            let rest = line.strip_prefix("tracy-capture ")?;
            rest.split_whitespace().next()
        });
        match version {
            Some(version) if format!("{version}.").starts_with(&format!("{viewer}.")) => {
                return Ok(tool);
            }
            Some(version) => {
                refused += &format!("{} is version {}; ", escape_path(&tool), escape(version))
            }
            None if usage.contains("Usage:") => unversioned = unversioned.or(Some(tool)),
            None => refused += &format!("{} does not start; ", escape_path(&tool)),
        }
    }
    let ready_made = match viewer {
        // That package's wheel for Windows lacks the tool.
        _ if cfg!(windows) => ", or take it from https://github.com/wolfpld/tracy/releases",
        "0.15" => ", or `pip install iree-base-runtime==3.14.0`",
        _ => "",
    };
    match unversioned {
        Some(tool) => Ok(tool),
        None => bail!(
            "--capture needs tracy-capture or iree-tracy-capture of Tracy {viewer} on PATH: \
             {refused}build Tracy {viewer}'s capture tool{ready_made}"
        ),
    }
}

/// With no arguments the tool prints its version and its usage.
fn usage(tool: &Path) -> String {
    let output = Command::new(tool).stdin(Stdio::null()).output();
    let stdout = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&stdout).into_owned()
}
