//! Lists of records, played back to Tracy's real server. The test kit reads along, and checks the server's rules.

mod limits;
#[path = "../../../record/tests/support/mod.rs"]
mod records;
mod showing;
mod support;
