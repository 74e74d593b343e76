//! A process gets its arguments as one line, and splits that by its own rules. So the user's part is passed on as it was typed.

use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use windows_sys::Win32::System::Environment::GetCommandLineW;

use crate::system::handles::from_wide;

/// As `cmd` does: in the current folder and then on `PATH`, with or without an ending from `PATHEXT`.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    let here = which::which(Path::new(".").join(name));
    here.or_else(|_| which::which(name)).ok()
}

pub fn command_for(name: &OsStr) -> Command {
    Command::new(find_program(name).map_or_else(|| name.into(), PathBuf::into_os_string))
}

/// `arguments` must be the last of our own.
pub fn add_last_arguments(command: &mut Command, arguments: &[OsString]) {
    // SAFETY: the line is terminated, and lasts.
    let line = Vec::from_iter(unsafe { from_wide(GetCommandLineW()) }.encode_wide());
    let skipped = std::env::args_os().len().saturating_sub(arguments.len());
    debug_assert!(
        std::env::args_os()
            .skip(skipped)
            .eq(arguments.iter().cloned())
    );
    let rest = (0..skipped).fold(&line[..], |rest, index| after_word(rest, index > 0));
    if !arguments.is_empty() {
        command.raw_arg(OsString::from_wide(rest));
    }
}

/// A backslash escapes a quote, except in the program's own name.
fn after_word(line: &[u16], has_escapes: bool) -> &[u16] {
    let is_space = |unit: &u16| matches!(unit, 0x20 | 0x09);
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_in_word = |unit: &&u16| {
        is_quoted ^= **unit == u16::from(b'"') && !is_escaped;
        is_escaped = has_escapes && **unit == u16::from(b'\\') && !is_escaped;
        is_quoted || !is_space(unit)
    };
    let rest = &line[line.iter().take_while(is_in_word).count()..];
    &rest[rest.iter().take_while(|unit| is_space(unit)).count()..]
}

/// As it is typed into `cmd`.
pub fn quoted(word: &str) -> String {
    if !word.is_empty() && !word.contains([' ', '\t', '"', '&', '|', '<', '>', '^', '(', ')']) {
        return word.into();
    }
    // Backslashes count only before a quote.
    let doubled = |part: &str| [part, &part[part.trim_end_matches('\\').len()..]].concat();
    format!(
        "\"{}\"",
        Vec::from_iter(word.split('"').map(doubled)).join("\\\"")
    )
}
