//! Clang, which we run as a program: once to expand the macros, and once to parse the result.
//!
//! Its library has no way to give the expanded text, and only that can be rewritten inside a macro.

mod ast;
mod expanded;
mod reinterpreting;
mod typedefs;
mod types;

use std::fs::{self, File};
use std::io::{BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use record::text::escape_path;
use saved::{Source, options};
use serde::Deserialize;

pub use ast::{Node, balanced_end};
pub use expanded::{Expanded, Place};
use typedefs::Typedefs;
pub use types::{Space, Type};

/// Where OpenCL C 3.0 lacks this, a pointer with no address space is private.
pub const GENERIC: &str = "__opencl_c_generic_address_space";
const VARIABLE: &str = "TRACY_OPENCL_CLANG";
/// The first that declares OpenCL's functions without a header of 17,000 lines.
const OLDEST: u32 = 13;
const NEWEST: u32 = 40;
const INSTALL: &str = "install it with `apt install clang`, `dnf install clang`, `conda install -c conda-forge clang` \
    or LLVM's installer, or name it in TRACY_OPENCL_CLANG";
/// The syntax tree of this much takes clang and us several gigabytes.
const MAX_EXPANDED_BYTES: usize = 8 << 20;

pub struct Clang(PathBuf);

/// How the driver sees a source.
pub struct Dialect<'a> {
    /// The program's build options.
    pub options: &'a str,
    /// Lines that define the macros of the driver.
    pub prelude: &'a str,
    pub has_doubles: bool,
}

impl Clang {
    /// The error says what to install.
    pub fn find() -> Result<Self> {
        if let Some(name) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            let found = which::which(&name).ok().and_then(Self::checked);
            let name = escape_path(name.as_ref());
            return found.ok_or_else(|| {
                anyhow!("{VARIABLE} is {name}, which is not clang {OLDEST} or later; {INSTALL}")
            });
        }
        let numbered = (OLDEST..=NEWEST)
            .rev()
            .map(|major| format!("clang-{major}"));
        let mut found = numbered.chain(["clang".into()]).flat_map(which::which);
        let found = found.find_map(Self::checked);
        found.ok_or_else(|| {
            anyhow!("`inspect` needs clang {OLDEST} or later to parse kernels; {INSTALL}")
        })
    }

    fn checked(path: PathBuf) -> Option<Self> {
        let printed = Command::new(&path)
            .arg("-dumpversion")
            .output()
            .ok()?
            .stdout;
        let major: u32 = String::from_utf8_lossy(&printed)
            .split_once('.')?
            .0
            .parse()
            .ok()?;
        (major >= OLDEST).then_some(Self(std::path::absolute(path).ok()?))
    }

    /// The text without macros, and its declarations. `scratch` is an empty folder.
    pub fn parse(
        &self,
        source: &Source,
        dialect: &Dialect<'_>,
        scratch: &Path,
    ) -> Result<(Expanded, Vec<Node>)> {
        let expanded = self.expand(source, dialect, scratch)?;
        let size = expanded.text.len();
        ensure!(
            size <= MAX_EXPANDED_BYTES,
            "its source has more than 8 MiB once the macros are expanded"
        );
        let prelude = scratch.join("reinterpreting.h");
        fs::write(
            &prelude,
            reinterpreting::declarations(&expanded.text, dialect.has_doubles),
        )?;
        let parse = |standard: &str| {
            let mut command = self.command(dialect, standard);
            command.arg("-include").arg(&prelude);
            command.args(["-fsyntax-only", "-Xclang", "-ast-dump=json"]);
            run(command, &expanded.text, scratch)
        };
        // Some drivers take a later standard than 1.2 when none is named.
        let tree = match standard(dialect.options) {
            Some(standard) => parse(standard),
            None => parse("CL1.2").or_else(|error| parse("CL2.0").map_err(|_| error)),
        };
        let tree = tree.map_err(|error| {
            anyhow!(
                "clang cannot parse it: {}",
                expanded.relocated(&error.to_string())
            )
        })?;
        let mut reader = serde_json::Deserializer::from_reader(BufReader::new(tree));
        reader.disable_recursion_limit();
        let mut declarations = Node::deserialize(&mut reader)
            .context("cannot read clang's syntax tree")?
            .inner;
        Typedefs::default().resolve(&mut declarations);
        declarations.retain(Node::is_in_source);
        declarations
            .iter_mut()
            .for_each(|its| its.mend(&expanded.text));
        Ok((expanded, declarations))
    }

    /// OpenCL's own macros stay, since each driver has its own values for them.
    fn expand(&self, source: &Source, dialect: &Dialect<'_>, scratch: &Path) -> Result<Expanded> {
        let (folder, prelude) = (scratch.join("include"), scratch.join("driver.h"));
        source.write_includes(&folder, expanded::with_true_lines)?;
        fs::write(&prelude, dialect.prelude)?;
        let mut command = self.command(dialect, standard(dialect.options).unwrap_or("CL1.2"));
        command.current_dir(folder).arg("-include").arg(prelude);
        command.args(["-E", "-cl-no-stdinc", "-nostdinc", "-I", "."]);
        for flag in ["-D", "-U"] {
            let values = options::take(dialect.options, flag).0;
            command.args(
                values
                    .iter()
                    .map(|its| format!("{flag}{}", options::unquoted(its))),
            );
        }
        let printed = run(command, &expanded::with_true_lines(&source.text), scratch);
        let printed = printed.context("clang cannot expand its macros")?;
        Ok(Expanded::new(&std::io::read_to_string(printed)?, source))
    }

    fn command(&self, dialect: &Dialect<'_>, standard: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.args([
            "-x",
            "cl",
            "-target",
            "spir64",
            "-w",
            "-fno-caret-diagnostics",
        ]);
        // Drivers with an older compiler let these pass.
        command.args([
            "-Wno-incompatible-pointer-types",
            "-Wno-int-conversion",
            "-Wno-implicit-int",
        ]);
        command.arg(format!("-cl-std={standard}"));
        command.args(
            options::words(dialect.options).filter(|&its| its == "-cl-single-precision-constant"),
        );
        if !dialect.has_doubles {
            command.args(["-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64"]);
        }
        if !dialect.prelude.contains(&format!("#define {GENERIC} ")) {
            let features =
                format!("-cl-ext=-{GENERIC},-__opencl_c_pipes,-__opencl_c_device_enqueue");
            command.args(["-Xclang", &features]);
        }
        command
    }
}

/// Versions before 1.2 count as none, since our own code needs that.
pub fn standard(options: &str) -> Option<&str> {
    let named = options::take(options, "-cl-std=").0.pop();
    named.filter(|its| !matches!(&*its.to_uppercase(), "CL1.0" | "CL1.1"))
}

/// What it printed, or else its first error.
fn run(mut command: Command, input: &str, scratch: &Path) -> Result<File> {
    let (mut stdin, mut stdout) = (
        tempfile::tempfile_in(scratch)?,
        tempfile::tempfile_in(scratch)?,
    );
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.arg("-").stdin(stdin).stdout(stdout.try_clone()?);
    let ended = command.stderr(Stdio::piped()).output()?;
    if !ended.status.success() {
        let errors = String::from_utf8_lossy(&ended.stderr);
        match errors.lines().find(|line| line.contains("error")) {
            Some(first) => bail!("{first}"),
            None => bail!("it ended with {}", ended.status),
        }
    }
    stdout.rewind()?;
    Ok(stdout)
}
