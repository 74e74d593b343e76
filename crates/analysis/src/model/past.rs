//! The commands that are known to be over before some point.

/// Beyond so many entries the oldest are forgotten, and what they said is in doubt.
const KEPT: usize = 64;

/// Which command it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// From 1, in the order of the calls.
    pub serial: u64,
    /// No other queue has it, even at the same address.
    pub queue: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Past {
    /// Each with all earlier commands of its queue.
    prefixes: Vec<Stamp>,
    /// Commands of out-of-order queues, ascending.
    singles: Vec<u64>,
    /// Any command up to this serial may be among them too.
    pub doubt: u64,
    /// The user events that lie in it, unless they had been set already.
    pub gates: Vec<u64>,
}

impl Past {
    pub fn has(&self, command: Stamp) -> bool {
        let covers = |last: &Stamp| last.queue == command.queue && last.serial >= command.serial;
        self.prefixes.iter().any(covers) || self.singles.binary_search(&command.serial).is_ok()
    }

    pub fn may_have(&self, command: Stamp) -> bool {
        command.serial <= self.doubt || self.has(command)
    }

    pub fn add_prefix(&mut self, last: Stamp) {
        match self.prefixes.iter_mut().find(|its| its.queue == last.queue) {
            Some(known) => known.serial = known.serial.max(last.serial),
            None => self.prefixes.push(last),
        }
        if self.prefixes.len() > KEPT {
            self.doubt = self.doubt.max(self.prefixes.remove(0).serial);
        }
    }

    pub fn add_single(&mut self, serial: u64) {
        if let Err(at) = self.singles.binary_search(&serial) {
            self.singles.insert(at, serial);
        }
        if self.singles.len() > KEPT {
            self.doubt = self.doubt.max(self.singles.remove(0));
        }
    }

    pub fn join(&mut self, other: &Self) {
        other
            .prefixes
            .iter()
            .for_each(|&last| self.add_prefix(last));
        other
            .singles
            .iter()
            .for_each(|&serial| self.add_single(serial));
        self.doubt = self.doubt.max(other.doubt);
        for gate in &other.gates {
            if self.gates.len() < KEPT && !self.gates.contains(gate) {
                self.gates.push(*gate);
            }
        }
    }

    /// Keeps its room, since this is done for each command.
    pub fn clear(&mut self) {
        self.prefixes.clear();
        self.singles.clear();
        self.gates.clear();
        self.doubt = 0;
    }
}
