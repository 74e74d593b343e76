//! `repeated-upload` and `wasted-memory`: what a buffer holds, and whether anything can have read it.

use record::{Call, Detail};

use crate::SharedMap;
use crate::evidence::{Evidence, Ledger, Place, Transfers};
use crate::model::{Block, Effects, Model, Range, Step, Use, covers, overlap};
use crate::summary::Mistake;

const MAX_UPLOADS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// By block, those whose bytes it may still hold.
    uploads: SharedMap<u64, Vec<Upload>>,
    /// The ids of the last block so far, and of the first that was made in the scope.
    last_block: u64,
    first_in_scope: u64,
}

#[derive(Clone, Debug)]
struct Upload {
    range: Range,
    hash: Option<u64>,
    /// Of its command, or of the last one before the creation that it came with.
    serial: u64,
    place: Place,
    /// `None` for the copy that came with the creation.
    transfers: Option<Transfers>,
}

impl Upload {
    fn new(call: &Call<'_>, range: Range, serial: u64) -> Self {
        Self {
            range,
            hash: match call.detail {
                Detail::Uploads(hash) => Some(hash),
                _ => None,
            },
            serial,
            place: Place::of(call),
            transfers: Transfers::of(call),
        }
    }
}

impl Contents {
    pub fn carried_over(&self) -> Self {
        Self {
            first_in_scope: self.last_block + 1,
            ..self.clone()
        }
    }

    /// Returns whether the call is a repeated upload.
    pub fn add(
        &mut self,
        call: &Call<'_>,
        effects: &Effects,
        model: &Model,
        ledger: &mut Ledger,
    ) -> bool {
        for block in &effects.freed {
            self.end(
                block,
                call.duration_ns() / effects.freed.len() as u64,
                model,
                ledger,
            );
        }
        if let Some(block) = &effects.allocated {
            self.last_block = block.id;
            if ledger.is_closed {
                self.first_in_scope = block.id + 1;
            }
            let copy =
                (call.bytes > 0).then(|| Upload::new(call, (0, call.bytes), block.made_after));
            self.uploads.insert_mut(block.id, Vec::from_iter(copy));
        }
        match &effects.step {
            Some(step @ Step { uses, .. })
                if uses.first().is_some_and(|its| its.touch.is_upload()) =>
            {
                self.upload(call, step, &uses[0], ledger)
            }
            _ => false,
        }
    }

    fn upload(&mut self, call: &Call<'_>, step: &Step, target: &Use, ledger: &mut Ledger) -> bool {
        let Some(uploads) = self.uploads.get_mut(&target.block) else {
            return false;
        };
        let mut new = Upload::new(call, target.touch.range, step.stamp.serial);
        // The bytes were hashed when the call returned, and a write that does not block reads them later.
        let is_blocking = call.command.is_some_and(|command| command.is_blocking);
        new.hash
            .take_if(|_| !is_blocking && (step.is_source_pending || step.is_gated));
        let (last, mut is_repeated) = (target.last, false);
        for old in uploads.extract_if(.., |old| overlap(old.range, new.range)) {
            let is_same = new.hash.is_some() && (old.range, old.hash) == (new.range, new.hash);
            if !target.is_followed {
                continue;
            } else if is_same && last.changed <= old.serial {
                let mistake = match last.perhaps_changed <= old.serial {
                    true => Mistake::RepeatedUpload,
                    false => Mistake::RepeatedUploadToConst,
                };
                ledger.charge(
                    mistake.at(new.place, new.transfers),
                    Evidence::one(0, new.range.1 - new.range.0),
                );
                is_repeated = true;
            } else if covers(new.range, old.range) && last.read <= old.serial {
                // Without a command of its own, the copy took at most what its replacement takes.
                let replacement = new.transfers.filter(|_| old.range == new.range);
                let charge =
                    Mistake::OverwrittenUpload.at(old.place, old.transfers.or(replacement));
                ledger.charge(charge, Evidence::one(0, old.range.1 - old.range.0));
            }
        }
        if uploads.len() >= MAX_UPLOADS {
            uploads.remove(0);
        }
        // A command that is held back may run after later ones.
        uploads.extend((!step.is_gated).then_some(new));
        is_repeated
    }

    /// Nothing more will happen to it.
    pub fn end(&mut self, block: &Block, release_ns: u64, model: &Model, ledger: &mut Ledger) {
        if block.id >= self.first_in_scope && model.is_unused(block) {
            let evidence = Evidence::one(block.create_ns.saturating_add(release_ns), block.bytes);
            ledger.add(Mistake::UnusedBuffer, block.made, evidence);
            let upload = Evidence {
                cases: 1,
                ..Evidence::default()
            };
            for transfers in self
                .uploads
                .get(&block.id)
                .into_iter()
                .flatten()
                .filter_map(|its| its.transfers)
            {
                ledger.charge(
                    Mistake::UnusedBuffer.at(block.made, Some(transfers)),
                    upload,
                );
            }
        }
        self.uploads.remove_mut(&block.id);
    }
}
