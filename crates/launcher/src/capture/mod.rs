//! Tracy's capture tool, saving one trace.

mod file;
mod tool;

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail, ensure};
use outputs::ClaimedFile;
use record::text::{escape, escape_path};

pub use tool::find_tool;

pub struct Capture {
    pub tool: Child,
    pub file: ClaimedFile,
    /// The tool deletes its output first, which would give up the claim on `file`.
    pub draft: PathBuf,
    /// That of `file`, with links resolved.
    real_path: PathBuf,
    /// What the tool prints.
    transcript: PathBuf,
}

impl Capture {
    /// Has the tool connect to a `client`. It may leave a file in the temporary `folder`.
    pub fn start(
        mut tool: Command,
        client: SocketAddr,
        file: ClaimedFile,
        folder: &Path,
    ) -> Result<Self> {
        let (output, transcript): (File, _) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
        let real_path = file.path.canonicalize()?;
        tool.args(["-f", "-a", &client.ip().to_string()]);
        tool.args(["-p", &client.port().to_string()]);
        let draft = name_draft(&mut tool, &real_path, client.port());
        tool.stdin(Stdio::null());
        tool.stderr(output.try_clone()?).stdout(output);
        let cannot_start = format!("cannot start {}", escape_path(tool.get_program().as_ref()));
        Ok(Self {
            tool: tool.spawn().context(cannot_start)?,
            file,
            draft,
            real_path,
            transcript,
        })
    }

    /// Whether the tool, which has ended, has saved a whole file.
    pub fn check(&self, status: ExitStatus) -> Result<()> {
        let is_written = self.draft.metadata().is_ok_and(|file| file.len() > 0);
        if !status.success() || !is_written || self.transcript().contains(" failed!") {
            bail!(
                "the capture tool saved nothing ({status}): {}",
                self.last_words()
            );
        }
        let is_cut_short = file::is_cut_short(&self.draft).unwrap_or(true);
        ensure!(!is_cut_short, "its file was cut short; is the disk full?");
        Ok(())
    }

    /// Gives the file its name. Returns what to tell the user of this capture of `what`.
    pub fn keep(&self, what: &str) -> String {
        if let Err(error) = os::rename_over(&self.draft, &self.real_path) {
            return format!("the capture is in {}: {error}", escape_path(&self.draft));
        }
        let saved = format!(
            "saved the capture of {what} to {}",
            escape_path(&self.file.path)
        );
        match self.failure() {
            Some(failure) => format!("{saved}, but it ends early. {failure}"),
            None => saved,
        }
    }

    /// Why the tool has refused the rest of the trace.
    pub fn failure(&self) -> Option<String> {
        let transcript = self.transcript();
        let failure = transcript
            .lines()
            .find(|line| line.starts_with("Instrumentation failure"));
        failure.map(|failure| escape(failure).into_owned())
    }

    pub fn discard(&self) {
        let _ = fs::remove_file(&self.draft);
        if self.file.path.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = fs::remove_file(&self.file.path);
        }
    }

    pub fn transcript(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.transcript).unwrap_or_default()).into_owned()
    }

    fn last_words(&self) -> String {
        let transcript = self.transcript();
        let lines: Vec<_> = transcript.lines().filter(|line| !line.is_empty()).collect();
        escape(&lines[lines.len().saturating_sub(3)..].join(" ")).into_owned()
    }
}

/// Tells the tool where to write, beside `path`.
fn name_draft(tool: &mut Command, path: &Path, port: u16) -> PathBuf {
    // There the tool gets its arguments in the system's code page, which lacks most letters.
    if cfg!(windows) && !path.as_os_str().is_ascii() {
        let name = format!("tracy-opencl-{}-{port}.part", std::process::id());
        tool.current_dir(path.with_file_name(""))
            .args(["-o", &name]);
        return path.with_file_name(name);
    }
    let mut draft = path.to_owned();
    draft.as_mut_os_string().push(".part");
    tool.arg("-o").arg(&draft);
    draft
}
