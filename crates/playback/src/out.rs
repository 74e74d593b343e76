//! Where the parts of a player send what they make.

use crate::rows::{Rows, Span};
use crate::run::Clock;
use crate::stage::Stage;

pub struct Out<'a> {
    pub stage: &'a mut Stage,
    pub rows: Rows,
    pub clock: Clock,
}

impl Out<'_> {
    pub fn add(&mut self, span: Span) {
        self.rows.add(self.stage, span);
    }
}
