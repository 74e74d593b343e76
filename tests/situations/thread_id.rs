//! A zone makes no system call for its thread's id, as Tracy's client with a manual lifetime would.

use crate::support::{Driver, Scenario};

#[test]
fn the_bundled_client_asks_for_a_threads_id_once() {
    let run = Scenario::new("thread_id", "zones", Driver::Scripted(""))
        .unsanitized()
        .run();
    run.assert_tree(&["GPU: k*100"]);
    // The library asks once too, to know the main thread.
    assert_eq!(run.number("asked"), 2);
}
