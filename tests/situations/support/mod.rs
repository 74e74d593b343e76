//! Builds and runs the C scenarios, and checks what holds for all of them.

mod build;
mod ledger;
mod outcome;
mod scenario;

pub use build::{library, source};
pub use ledger::Entry;
pub use outcome::{Outcome, is_spill_row};
pub use scenario::{Driver, Running, Scenario};

/// Makes tests of functions that take a [`Driver`], in the modules `real_driver` and `scripted_driver`.
macro_rules! on_both_drivers {
    ($($test:ident),* $(,)?) => {
        mod real_driver {
            $(#[test]
            fn $test() {
                super::$test(crate::support::Driver::Real);
            })*
        }

        mod scripted_driver {
            $(#[test]
            fn $test() {
                super::$test(crate::support::Driver::Scripted(""));
            })*
        }
    };
}
pub(crate) use on_both_drivers;
