//! What adds up over records, and the summary that is made of it.

mod calls;
mod commands;
mod conclusions;
mod estimate;
mod figures;
mod findings;
mod magnitudes;
mod overhead;
mod places;
mod rows;
mod summarize;
mod uses;
mod zones;

pub use conclusions::Conclusions;
pub use figures::Tally;
pub use rows::Rows;
