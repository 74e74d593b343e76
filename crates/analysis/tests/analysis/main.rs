//! The analysis on lists of records, with no driver.

mod bounds;
mod breakdown;
mod distribution;
mod endings;
mod event_costs;
mod excerpts;
mod findings;
mod gaps;
mod memory;
mod model;
mod over_time;
mod own_code;
mod problems;
mod run;
mod sampling;
mod totals;
mod zones;
