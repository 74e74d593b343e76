//! Copies of records, which borrow nothing. They lose their zones, since they will not count for any.

use std::rc::Rc;
use std::sync::LazyLock;

use record::time::HostTime;
use record::*;
use rustc_hash::FxHashMap;

/// So many of each are shared. Beyond that they are copied anew.
const MAX_SHARED: usize = 4096;

/// Makes the copies, and lets them share what many records name.
#[derive(Default)]
pub struct Copier {
    functions: FxHashMap<u32, Rc<Function>>,
    names: FxHashMap<u32, Rc<CommandName>>,
    queues: FxHashMap<u32, Rc<Queue>>,
    count: u64,
}

type Named = (Rc<CommandName>, Rc<Queue>);

/// A record that belongs to its thread's next call.
#[derive(Clone)]
pub enum Announcement {
    Made(Object),
    Released(Object),
    Region(Region),
    Waits(Box<[u64]>),
    /// Its id, its hash and its source.
    ProgramText(u64, u64, Box<str>),
}

pub struct OwnedCall {
    /// Later calls have higher ones.
    pub order: u64,
    /// Those that tell its arguments.
    before: Box<[Announcement]>,
    function: Rc<Function>,
    command: Option<(Named, Command<'static>)>,
    arguments: Box<[u64]>,
    text: Box<str>,
    note: Box<str>,
    /// Its other fields.
    plain: Call<'static>,
}

pub struct OwnedTimed(Named, Timed<'static>);

pub struct OwnedKernel(Named, Box<str>, Kernel<'static>);

/// These stand in the place of what is kept beside the record.
static NO_FUNCTION: LazyLock<Function> = LazyLock::new(|| Function::new(0, "", Vec::new()));
static NO_NAME: LazyLock<CommandName> = LazyLock::new(CommandName::default);
static NO_QUEUE: LazyLock<Queue> = LazyLock::new(Queue::default);

fn shared<T: Clone>(all: &mut FxHashMap<u32, Rc<T>>, id: u32, value: &T) -> Rc<T> {
    if all.len() >= MAX_SHARED {
        all.clear();
    }
    let entry = all.entry(id).or_insert_with(|| value.clone().into());
    entry.clone()
}

impl Copier {
    fn named(&mut self, name: &CommandName, queue: &Queue) -> Named {
        let name = shared(&mut self.names, name.id, name);
        (name, shared(&mut self.queues, queue.number, queue))
    }

    pub fn call(&mut self, call: &Call<'_>, before: &[Announcement]) -> Rc<OwnedCall> {
        let is_argument =
            |its: &&_| matches!(its, Announcement::Region(_) | Announcement::Waits(_));
        self.count += 1;
        let command = call.command.map(|its| {
            let (name, queue) = (&*NO_NAME, &*NO_QUEUE);
            (
                self.named(its.name, its.queue),
                Command { name, queue, ..its },
            )
        });
        Rc::new(OwnedCall {
            order: self.count,
            before: before.iter().filter(is_argument).cloned().collect(),
            function: shared(&mut self.functions, call.function.id, call.function),
            command,
            arguments: call.arguments.into(),
            text: call.text.into(),
            note: call.note.into(),
            plain: Call {
                function: &NO_FUNCTION,
                command: None,
                arguments: &[],
                text: "",
                note: "",
                zones: None,
                ..*call
            },
        })
    }

    pub fn timed(&mut self, timed: &Timed<'_>) -> OwnedTimed {
        let plain = Timed {
            name: &NO_NAME,
            queue: &NO_QUEUE,
            zones: None,
            ..*timed
        };
        OwnedTimed(self.named(timed.name, timed.queue), plain)
    }

    pub fn kernel(&mut self, its: &Kernel<'_>) -> OwnedKernel {
        let plain = Kernel {
            name: &NO_NAME,
            queue: &NO_QUEUE,
            source: "",
            ..*its
        };
        OwnedKernel(self.named(its.name, its.queue), its.source.into(), plain)
    }
}

impl Announcement {
    pub fn tell(&self, tell: &mut impl FnMut(&Record<'_>)) {
        match *self {
            Self::Made(object) => tell(&Record::Made(object)),
            Self::Released(object) => tell(&Record::Released(object)),
            Self::Region(region) => tell(&Record::Region(region)),
            Self::Waits(ref events) => tell(&Record::Waits(events)),
            Self::ProgramText(id, hash, ref source) => {
                tell(&Record::ProgramText(&ProgramText { id, hash, source }))
            }
        }
    }
}

impl OwnedCall {
    /// Unless it `is_in_flight`, its command is marked as left out, since its times will not come again.
    pub fn tell(&self, is_in_flight: impl Fn(u64) -> bool, tell: &mut impl FnMut(&Record<'_>)) {
        let command = self.command.as_ref().map(|((name, queue), its)| {
            let selection = if is_in_flight(its.id) {
                its.selection
            } else {
                Selection::LeftOut
            };
            Command {
                name,
                queue,
                selection,
                ..*its
            }
        });
        self.before.iter().for_each(|its| its.tell(tell));
        tell(&Record::Call(&Call {
            function: &self.function,
            command,
            arguments: &self.arguments,
            text: &self.text,
            note: &self.note,
            ..self.plain
        }));
    }
}

impl OwnedTimed {
    pub fn ended(&self) -> HostTime {
        self.1
            .timing
            .map_or(self.1.enqueued, |timing| timing.span.end)
    }

    pub fn tell(&self, tell: &mut impl FnMut(&Record<'_>)) {
        let Self((name, queue), plain) = self;
        tell(&Record::Timed(&Timed {
            name,
            queue,
            ..*plain
        }));
    }
}

impl OwnedKernel {
    pub fn tell(&self, tell: &mut impl FnMut(&Record<'_>)) {
        let Self((name, queue), source, plain) = self;
        tell(&Record::Kernel(&Kernel {
            name,
            queue,
            source,
            ..*plain
        }));
    }
}
