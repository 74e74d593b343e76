//! Compiling C and C++ test programs.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::system::System;

/// Runs a build tool and returns its stdout. A failure shows the command line and all its output.
pub fn run_tool(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{command:?} failed ({}):\n{stdout}{stderr}",
        output.status
    );
    Ok(stdout.into())
}

/// One call of a compiler, with `-Wall -Wextra -Werror` unless later arguments undo them.
#[derive(Clone, Debug)]
pub struct Compile {
    compiler: OsString,
    source: PathBuf,
    args: Vec<OsString>,
}

impl Compile {
    /// Compiles `source` with `cc` if it ends in `.c`, and with `c++` otherwise.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        let source = source.into();
        let is_c = source.extension().is_some_and(|extension| extension == "c");
        Self {
            compiler: System::current().compiler(is_c).into(),
            source,
            args: Vec::new(),
        }
    }

    pub fn compiler(self, compiler: impl Into<OsString>) -> Self {
        Self {
            compiler: compiler.into(),
            ..self
        }
    }

    /// Adds arguments after the source: flags, more sources, libraries.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn build(&self) -> Result<Binary> {
        let directory = tempfile::tempdir()?;
        let mut name = self
            .source
            .file_stem()
            .context("the source has no name")?
            .to_owned();
        name.push(System::current().suffix());
        let path = directory.path().join(name);
        let mut compiler = Command::new(&self.compiler);
        compiler
            .args(["-Wall", "-Wextra", "-Werror", "-pthread"])
            .args(System::current().flags())
            .arg(&self.source);
        run_tool(compiler.args(&self.args).arg("-o").arg(&path))?;
        Ok(Binary {
            path,
            _directory: directory,
        })
    }
}

/// A compiler's output, named after its source and deleted when dropped.
#[derive(Debug)]
pub struct Binary {
    path: PathBuf,
    _directory: TempDir,
}

impl Binary {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn command(&self) -> Command {
        System::current().command(&self.path)
    }
}
