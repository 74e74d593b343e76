//! `failed-call`: calls that the driver refused, and commands that failed on the device.

use std::collections::BTreeMap;

use record::text::truncated;
use record::{Action, Call, Fault, Role, Timed};

use crate::evidence::{Key, Place};
use crate::limits;
use crate::model::Model;

/// So much of a compiler's log is kept.
const MAX_LOG_LINES: usize = 4;
const MAX_REASON: usize = 600;
/// `CL_INVALID_KERNEL_DEFINITION` and `CL_INVALID_KERNEL_NAME`.
const ABOUT_THE_NAME: [i32; 2] = [-47, -46];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub place: Place,
    pub status: i32,
    pub kernel: Option<String>,
    pub is_on_device: bool,
}

/// Each with its count, and the reason of the first.
#[derive(Debug, Default)]
pub struct Failures(pub BTreeMap<Failure, (u64, String)>);

impl Failures {
    pub fn add_call(&mut self, call: &Call<'_>, model: &Model) {
        let (named, said) = call.note.split_once(": ").unwrap_or((call.note, ""));
        let kernel = match call.function.action {
            action if action.is_query() || releases_nothing(call) => return,
            Action::Launch | Action::SetArgument => named,
            Action::MakeKernel if ABOUT_THE_NAME.contains(&call.status) => call.text,
            _ => "",
        };
        let failure = Failure {
            place: Place::of(call),
            status: call.status,
            kernel: (!kernel.is_empty()).then(|| truncated(kernel, MAX_REASON).into()),
            is_on_device: false,
        };
        self.add(failure, || match call.function.action {
            _ if call.function.role == Role::Builds => errors_in(call.note),
            Action::Launch => said.into(),
            Action::SetArgument => argument(call).unwrap_or_default(),
            Action::Read | Action::Write | Action::Fill | Action::Map => {
                overrun(call, model).unwrap_or_default()
            }
            _ => call.note.into(),
        });
    }

    pub fn add_time(&mut self, command: &Timed<'_>) {
        if let Err(Fault::Failed(status)) = command.timing {
            let failure = Failure {
                place: Place::of_command(Key::of(command.name, command.queue), command.stack),
                status,
                kernel: None,
                is_on_device: true,
            };
            self.add(failure, String::new);
        }
    }

    fn add(&mut self, failure: Failure, reason: impl FnOnce() -> String) {
        if self.0.len() < limits::PROBLEMS || self.0.contains_key(&failure) {
            let new = || (0, truncated(&reason(), MAX_REASON).into());
            self.0.entry(failure).or_insert_with(new).0 += 1;
        }
    }
}

/// That is as harmless as `free(NULL)`.
fn releases_nothing(call: &Call<'_>) -> bool {
    call.function.name.starts_with("clRelease") && call.arguments.first() == Some(&0)
}

/// The lines that name an error, or else the first ones.
fn errors_in(log: &str) -> String {
    let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
    let errors = Vec::from_iter(
        lines()
            .filter(|line| line.to_lowercase().contains("error"))
            .take(MAX_LOG_LINES),
    );
    match errors.is_empty() {
        true => Vec::from_iter(lines().take(MAX_LOG_LINES)).join(" | "),
        false => errors.join(" | "),
    }
}

fn argument(call: &Call<'_>) -> Option<String> {
    let (index, size) = call.argument("index").zip(call.argument("size"))?;
    Some(format!(
        "argument {index} was given a value of {size} bytes"
    ))
}

fn overrun(call: &Call<'_>, model: &Model) -> Option<String> {
    let (offset, size) = call.argument("offset").zip(call.argument("size"))?;
    let bytes = model.bytes_of(call.argument("buffer")?)?;
    (offset.saturating_add(size) > bytes)
        .then(|| format!("it asks for {size} bytes at offset {offset}, and the buffer has {bytes}"))
}
