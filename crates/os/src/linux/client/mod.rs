//! Stand-ins for C library calls of the bundled Tracy client. `scripts/seal.sh` puts each `__wrap_`
//! function in place of its call. C functions carry no data, so their state is static.

mod files;
mod queue;
mod shutdown;
mod sockets;
mod thread_id;
mod thread_locals;

pub use files::{serve, serve_no_files};
pub use queue::queue_gauge;
pub use shutdown::{note_worker_ended, wait_for_worker};
pub use sockets::{CONNECTIONS, has_sent_within, offer};
