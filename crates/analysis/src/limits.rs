//! What keeps the analysis bounded. `docs/reference/summary-format.md` says what becomes of the rest.

/// Commands that differ in name, program or device.
pub const VARIANTS: usize = 20_000;
/// Beyond those, further names whose programs are not told apart.
pub const FURTHER_NAMES: usize = 10_000;
/// For kernels' source, for their names and options, and for zones' names, each.
pub const TEXT_BYTES: usize = 64 << 20;
/// Different frames in all stacks.
pub const FRAMES: usize = 500_000;
/// Combinations of a command with a stack and a size, for one variant and in all.
pub const USES_OF_A_VARIANT: usize = 1024;
pub const USES: usize = 250_000;
/// Names of zones.
pub const ZONES: usize = 20_000;
/// Combinations of a mistake with a call and its stack.
pub const CHARGES: usize = 250_000;
/// Builds that are remembered, for their table and to tell when one is repeated.
pub const BUILDS: usize = 100_000;
/// Different failures, and different races.
pub const PROBLEMS: usize = 1000;
/// Lines of source, for the frames of all stacks.
pub const LINES: usize = 100_000;
/// Rows of `sites`, and of `stacks`.
pub const SITES: usize = 10_000;
pub const STACKS: usize = 1000;
/// Rows of `own_code`.
pub const OWN_CODE: usize = 1000;
