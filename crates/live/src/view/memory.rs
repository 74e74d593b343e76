//! Device memory, in Tracy's memory view.

use std::sync::Mutex;

use os::locks::lock;
use record::Object;
use record::viewer::MEMORY_POOL;
use rustc_hash::FxHashMap;

use super::host::Host;
use crate::client::{Client, Connection};
use crate::shedding::Load;

/// Its size, and the viewer that has been told of it.
type Block = (u64, Option<Connection>);

/// By handle.
#[derive(Default)]
pub struct Blocks(Mutex<FxHashMap<u64, Block>>);

impl Blocks {
    pub fn add(&self, client: &Client, host: &Host, object: Object) {
        let mut blocks = lock(&self.0);
        let block = blocks.entry(object.handle).or_insert((object.bytes, None));
        tell(client, host, object.handle, block);
    }

    pub fn remove(&self, client: &Client, host: &Host, object: Object) {
        let mut blocks = lock(&self.0);
        if let Some((_, told @ Some(_))) = blocks.remove(&object.handle)
            && told == client.connection()
        {
            host.free(MEMORY_POOL, object.handle);
        }
    }

    pub fn tell_all(&self, client: &Client, host: &Host) {
        for (&handle, block) in lock(&self.0).iter_mut() {
            tell(client, host, handle, block);
        }
    }
}

fn tell(client: &Client, host: &Host, handle: u64, (size, told): &mut Block) {
    let viewer = client.connection();
    if viewer.is_some() && viewer != *told && !client.shedding.sheds(Load::Calls) {
        host.allocate(MEMORY_POOL, handle, *size);
        // Asked again: a viewer that hears of one address twice ends its capture.
        *told = client.connection();
    }
}
