//! Tells from its source whether a function only passes a call on. The user would then change its caller.

use record::Frame;

/// A wrapper has no more lines than this between its head and its end.
pub const WRAPPER_LINES: usize = 8;
/// A statement that begins so only deals with the call's result.
const BOOKKEEPING: [&str; 14] = [
    "if",
    "return",
    "assert",
    "check",
    "cl_int",
    "fprintf",
    "printf",
    "perror",
    "exit",
    "abort",
    "throw",
    "raise",
    "std::cerr",
    "}",
];

/// Whether the frame's function makes one call, and at most checks its result. It goes by the layout of the lines.
///
/// `lines` are those of its file, up to [`WRAPPER_LINES`] after the frame's.
pub fn is_wrapper(lines: &[&str], frame: &Frame) -> bool {
    body(lines, frame).is_some_and(|(body, separator)| {
        let call = lines[frame.line as usize - 1];
        let is_work = |statement: &&str| {
            let is_bookkeeping = BOOKKEEPING
                .iter()
                .any(|start| statement.to_lowercase().starts_with(start));
            let is_call = call.contains(statement.lines().last().unwrap_or_default().trim());
            statement.contains('(')
                && !statement.starts_with(['#', '/', '"'])
                && (!is_bookkeeping || is_call)
        };
        let work = Vec::from_iter(body.split(separator).map(str::trim).filter(is_work));
        let calls = work
            .iter()
            .filter(|its| !its.starts_with("if") || work.len() == 1);
        let mut words = body.split(|letter: char| !letter.is_alphanumeric());
        calls.count() == 1 && !words.any(|word| ["for", "while", "loop"].contains(&word))
    })
}

/// That of the frame's function, if it is short, and what ends its statements.
fn body(lines: &[&str], frame: &Frame) -> Option<(String, char)> {
    let name = frame
        .function
        .split(['(', '<'])
        .next()?
        .rsplit([':', '.', ' '])
        .next()?;
    let at = (frame.line as usize)
        .checked_sub(1)
        .filter(|&at| at < lines.len() && !["", "main"].contains(&name))?;
    let head = (at.saturating_sub(WRAPPER_LINES)..=at)
        .rfind(|&index| lines[index].contains(&format!("{name}(")))?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_inside =
        |line: &str| ["", "{"].contains(&line.trim()) || indent(line) > indent(lines[head]);
    let end = (head + 1..lines.len()).find(|&index| !is_inside(lines[index]));
    let end = end
        .or((lines.len() <= at + WRAPPER_LINES).then_some(lines.len()))
        .filter(|&end| at < end)?;
    let text = lines[head..end].join("\n");
    match text.trim_start().starts_with("def ") {
        true => Some((text.split_once("):")?.1.into(), '\n')),
        false => Some((text.split_once('{')?.1.into(), ';')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_makes_one_call_and_at_most_checks_its_result() {
        for (source, line, expected) in [
            (
                "static void sync(queue q) { CHECK(clFinish(q)); }\nint x;",
                1,
                true,
            ),
            (
                "int sync(queue q)\n{\n  cl_int e = clFinish(q);\n  if (e) {\n    exit(1);\n  }\n  return e;\n}",
                3,
                true,
            ),
            (
                "def sync(queue):\n    return queue.finish()\n\nsync(q)",
                2,
                true,
            ),
            (
                "void sync(queue q) {\n  launch(q);\n  clFinish(q);\n}",
                3,
                false,
            ),
            ("void sync(queue q) { launch(q); clFinish(q); }\n", 1, false),
            ("void sync(queue q) {\n  for (;;) clFinish(q);\n}", 2, false),
            (
                "def sync(queue):\n    launch(queue)\n    queue.finish()\n",
                3,
                false,
            ),
        ] {
            let frame = Frame {
                function: "sync".into(),
                file: "".into(),
                line,
            };
            assert_eq!(
                is_wrapper(&Vec::from_iter(source.lines()), &frame),
                expected,
                "{source}"
            );
        }
    }
}
