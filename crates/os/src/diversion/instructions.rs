//! The few x86-64 instructions that compilers begin a function with. Any other is refused.

pub const JUMP_BYTES: usize = 5;

const JUMP: u8 = 0xe9;
const CALL: u8 = 0xe8;
const BREAKPOINT: u8 = 0xcc;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    GoesOn,
    /// It returns, or jumps for good.
    Leaves,
    Padding,
}

struct Instruction {
    /// As it is to be written elsewhere. A short branch has become a long one.
    bytes: Vec<u8>,
    /// As it was.
    length: usize,
    /// Where in `bytes` it has four that count from its end.
    distance_at: Option<usize>,
    flow: Flow,
}

/// `None` if that is too far.
pub fn jump(from: usize, to: usize) -> Option<[u8; JUMP_BYTES]> {
    let [a, b, c, d] = distance(from + JUMP_BYTES, to)?;
    Some([JUMP, a, b, c, d])
}

fn distance(from: usize, to: usize) -> Option<[u8; 4]> {
    let distance = i32::try_from(to.wrapping_sub(from) as isize).ok()?;
    Some(distance.to_le_bytes())
}

/// Code for the address `to`, which does what the function at `from` does once a jump lies over its `start`.
pub fn moved_start(start: &[u8], from: usize, to: usize) -> Option<Vec<u8>> {
    let (mut moved, mut taken, mut has_left) = (Vec::new(), 0, false);
    while taken < JUMP_BYTES {
        let mut next = decode(start.get(taken..)?)?;
        // What follows a short function may be another one. A breakpoint within one is a debugger's.
        let is_refused = match has_left {
            true => next.flow != Flow::Padding,
            false => next.bytes == [BREAKPOINT],
        };
        (!is_refused).then_some(())?;
        taken += next.length;
        if let Some(at) = next.distance_at {
            let end = to + moved.len() + next.bytes.len();
            let field: &mut [u8; 4] = next.bytes.get_mut(at..)?.first_chunk_mut()?;
            let target = (from + taken).wrapping_add_signed(i32::from_le_bytes(*field) as isize);
            (!(from..from + JUMP_BYTES).contains(&target)).then_some(())?;
            *field = distance(end, target)?;
        }
        if !has_left {
            moved.extend(next.bytes);
        }
        has_left |= next.flow == Flow::Leaves;
    }
    moved.extend(jump(to + moved.len(), from + taken)?);
    Some(moved)
}

fn decode(code: &[u8]) -> Option<Instruction> {
    let is_prefix = |byte: &&u8| matches!(byte, 0x2e | 0x64 | 0x65 | 0x66 | 0xf2 | 0xf3);
    let prefixes = code.iter().take_while(is_prefix).count();
    let rex = Some(*code.get(prefixes)?).filter(|byte| byte & 0xf0 == 0x40);
    let opcode_at = prefixes + usize::from(rex.is_some());
    let is_wide = rex.is_some_and(|rex| rex & 8 != 0);
    let full = if code[..prefixes].contains(&0x66) && !is_wide {
        2
    } else {
        4
    };
    let plain = |length: usize, distance_at, flow| {
        Some(Instruction {
            bytes: code.get(..length)?.into(),
            length,
            distance_at,
            flow,
        })
    };
    let lengthened = |opcode: &[u8], distance: u8, flow| {
        Some(Instruction {
            bytes: [opcode, &i32::from(distance as i8).to_le_bytes()].concat(),
            length: opcode_at + 2,
            distance_at: Some(opcode.len()),
            flow,
        })
    };
    let with_operand = |opcode_length: usize, immediate: usize, flow| {
        let at = opcode_at + opcode_length;
        let (length, is_relative) = operand(code.get(at..)?)?;
        plain(at + length + immediate, is_relative.then_some(at + 1), flow)
    };
    let after = opcode_at + 1;
    match *code.get(opcode_at..)? {
        // push, pop
        [0x50..=0x5f, ..] => plain(after, None, Flow::GoesOn),
        // nop, int3, ret
        [0x90 | BREAKPOINT, ..] => plain(after, None, Flow::Padding),
        [0x0f, 0x1f, ..] => with_operand(2, 0, Flow::Padding),
        [0xc3, ..] => plain(after, None, Flow::Leaves),
        // Arithmetic, test, mov and lea, without and with a constant.
        [opcode @ ..0x40, ..] if opcode & 7 < 4 => with_operand(1, 0, Flow::GoesOn),
        [0x63 | 0x84 | 0x85 | 0x88..=0x8b | 0x8d, ..] => with_operand(1, 0, Flow::GoesOn),
        [0x80 | 0x83 | 0xc6, ..] => with_operand(1, 1, Flow::GoesOn),
        [0x81 | 0xc7, ..] => with_operand(1, full, Flow::GoesOn),
        [0xb8..=0xbf, ..] => plain(after + if is_wide { 8 } else { full }, None, Flow::GoesOn),
        [0xf6, mode, ..] if mode >> 3 & 7 == 0 => with_operand(1, 1, Flow::GoesOn),
        [0xf7, mode, ..] if mode >> 3 & 7 == 0 => with_operand(1, full, Flow::GoesOn),
        // endbr64, moves of vectors, conditional and widening moves.
        [
            0x0f,
            0x10
            | 0x11
            | 0x1e
            | 0x28
            | 0x29
            | 0x40..=0x4f
            | 0x57
            | 0x6e
            | 0x6f
            | 0xb6
            | 0xb7
            | 0xef,
            ..,
        ] => with_operand(2, 0, Flow::GoesOn),
        // Branches: short, long, and through a pointer.
        [opcode @ 0x70..=0x7f, to, ..] => lengthened(&[0x0f, opcode + 0x10], to, Flow::GoesOn),
        [0xeb, to, ..] => lengthened(&[JUMP], to, Flow::Leaves),
        [0x0f, 0x80..=0x8f, ..] => plain(after + 5, Some(after + 1), Flow::GoesOn),
        [CALL, ..] => plain(after + 4, Some(after), Flow::GoesOn),
        [JUMP, ..] => plain(after + 4, Some(after), Flow::Leaves),
        [0xff, mode, ..] if mode >> 3 & 7 == 4 => with_operand(1, 0, Flow::Leaves),
        _ => None,
    }
}

/// The length of a ModRM byte with what belongs to it, and whether it counts from the instruction's end.
fn operand(code: &[u8]) -> Option<(usize, bool)> {
    let (mode, register) = (code.first()? >> 6, code[0] & 7);
    let has_index = mode != 3 && register == 4;
    let base = if has_index {
        code.get(1)? & 7
    } else {
        register
    };
    let displacement = match (mode, base) {
        (0, 5) | (2, _) => 4,
        (1, _) => 1,
        _ => 0,
    };
    let length = 1 + usize::from(has_index) + displacement;
    Some((length, (mode, register) == (0, 5)))
}

#[cfg(test)]
mod tests {
    /// As hexadecimal text, when a function at 0x1000 moves to 0x2000.
    fn moved(start: &str) -> Option<String> {
        let byte = |text| u8::from_str_radix(text, 16).unwrap();
        let start = Vec::from_iter(start.split(' ').map(byte));
        let moved = super::moved_start(&start, 0x1000, 0x2000)?;
        Some(Vec::from_iter(moved.iter().map(|byte| format!("{byte:02x}"))).join(" "))
    }

    #[test]
    fn moved_code_reaches_what_it_did_and_goes_on_in_the_function() {
        for (start, expected) in [
            // test rdi, rdi; je 0x1010
            (
                "48 85 ff 74 0b",
                "48 85 ff 0f 84 07 f0 ff ff e9 f7 ef ff ff",
            ),
            // cmp qword [0x1108], 0
            (
                "48 83 3d 00 01 00 00 00",
                "48 83 3d 00 f1 ff ff 00 e9 fb ef ff ff",
            ),
            // test byte [0x1107], 4
            (
                "f6 05 00 01 00 00 04",
                "f6 05 00 f1 ff ff 04 e9 fb ef ff ff",
            ),
            // mov [rsp + 8], rbx
            ("48 89 5c 24 08 57", "48 89 5c 24 08 e9 fb ef ff ff"),
            // endbr64; push rbp
            ("f3 0f 1e fa 55 53", "f3 0f 1e fa 55 e9 fb ef ff ff"),
            // xor eax, eax; ret; padding
            ("31 c0 c3 0f 1f 00", "31 c0 c3 e9 fe ef ff ff"),
        ] {
            assert_eq!(moved(start).as_deref(), Some(expected), "{start}");
        }
    }

    #[test]
    fn a_start_that_cannot_be_moved_safely_is_refused() {
        let followed_by_another_function = "31 c0 c3 55 53";
        let (with_breakpoint, loops, unknown) =
            ("cc 85 ff 74 0b", "48 85 ff 75 fb", "0f 05 90 90 90");
        for start in [
            followed_by_another_function,
            with_breakpoint,
            loops,
            unknown,
            "48 89",
        ] {
            assert_eq!(moved(start), None, "{start}");
        }
    }
}
