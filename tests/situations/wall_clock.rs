//! The bundled client's timer must not be calibrated against the wall clock, as Tracy's is by default.

use crate::support::{Driver, Scenario};

#[test]
fn a_slewed_wall_clock_moves_no_zone() {
    Scenario::new("wall_clock", "long_beside_short", Driver::Scripted(""))
        .unsanitized()
        .run()
        .assert_tree(&["GPU: marker:long short*100", "GPU (overlap 1): long"])
        .assert_times();
}
