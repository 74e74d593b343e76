//! Writes into each saved launch where it was called. The layer knows only the number of the stack.

use std::collections::BTreeMap;
use std::path::PathBuf;

use record::{Frame, Process, Record};
use saved::{Folder, Site, folders_in};
use settings::Settings;

pub struct SavedSites {
    folder: PathBuf,
    sites: BTreeMap<u32, Frame>,
}

impl SavedSites {
    pub fn new(settings: &Settings) -> Option<Self> {
        let folder = settings.saving.folder.clone().filter(|_| settings.stacks)?;
        let sites = BTreeMap::new();
        Some(Self { folder, sites })
    }

    pub fn consume(&mut self, record: &Record<'_>) {
        if let Record::Stack(stack) = record {
            self.sites
                .extend(stack.site().map(|site| (stack.id, site.clone())));
        }
    }

    pub fn write(&self, process: &Process) {
        for mut folder in folders_in(&self.folder)
            .iter()
            .flat_map(|path| Folder::open(path))
        {
            let origin = &mut folder.launch.origin;
            if (origin.pid, &origin.host) == (process.pid, &process.hostname)
                && let Some(frame) = origin.stack.take().and_then(|stack| self.sites.get(&stack))
            {
                origin.site = Some(Site {
                    file: frame.file.to_string(),
                    line: Some(frame.line).filter(|&line| line > 0),
                    function: frame.function.to_string(),
                });
                // The launch is of use without it.
                let _ = folder.write_manifest();
            }
        }
    }
}
