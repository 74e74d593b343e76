//! The reader's side of Python's `profile()`.

use std::collections::BTreeMap;

use analysis::{Analysis, Excerpt};
use outputs::terminal::{self, Rows};
use record::time::HostTime;
use record::{ProfileMark, ProfileStep, Record};
use recording::Origin;
use recording::channel::{Answer, Receiver};
use settings::Settings;

pub struct Profiles {
    first_call: HostTime,
    rows: Rows,
    /// Those that take records, each with its id and whether its block has ended.
    open: Vec<(u64, Excerpt, bool)>,
    /// By id, those that have ended and have no unfinished command.
    whole: BTreeMap<u64, Excerpt>,
    /// The questions of this round, and of the one before. The names of their stacks come a round after those.
    new_questions: Vec<ProfileMark>,
    questions: Vec<ProfileMark>,
    /// Those that there has been no room for.
    unsent: Vec<Answer>,
}

impl Profiles {
    pub fn new(settings: &Settings, origin: &Origin) -> Self {
        let (open, whole, new_questions, questions, unsent) = Default::default();
        Self {
            first_call: origin.began(),
            rows: Rows::all_if(settings.all),
            open,
            whole,
            new_questions,
            questions,
            unsent,
        }
    }

    #[inline]
    pub fn consume(&mut self, stream: usize, record: &Record<'_>, analysis: &Analysis) {
        match *record {
            Record::Profile(mark) => self.mark(mark, analysis),
            _ => self
                .open
                .iter_mut()
                .for_each(|(_, excerpt, _)| excerpt.consume(stream, record)),
        }
    }

    fn mark(&mut self, mark @ ProfileMark { id, at, step }: ProfileMark, analysis: &Analysis) {
        match step {
            ProfileStep::Begin => {
                // A loop of blocks must not give each record to all earlier ones.
                self.close_whole();
                self.open.push((id, analysis.excerpt(at), false));
            }
            ProfileStep::End => {
                if let Some((_, excerpt, has_ended)) = self.open.iter_mut().find(|its| its.0 == id)
                {
                    excerpt.end(at);
                    *has_ended = true;
                }
            }
            ProfileStep::Ask | ProfileStep::Take => self.new_questions.push(mark),
            ProfileStep::Discard => _ = self.remove(id),
        }
    }

    fn close_whole(&mut self) {
        let whole = self.open.extract_if(.., |(_, excerpt, has_ended)| {
            *has_ended && excerpt.unfinished() == 0
        });
        self.whole
            .extend(whole.map(|(id, excerpt, _)| (id, excerpt)));
    }

    fn remove(&mut self, id: u64) -> Option<Excerpt> {
        let open = self.open.extract_if(.., |its| its.0 == id).next();
        open.map(|(_, excerpt, _)| excerpt)
            .or_else(|| self.whole.remove(&id))
    }

    pub fn is_asked(&self) -> bool {
        !self.questions.is_empty()
    }

    /// Call it after each round.
    pub fn answer(&mut self, receiver: &mut Receiver, analysis: &Analysis) {
        self.close_whole();
        for ProfileMark { id, step, .. } in
            std::mem::replace(&mut self.questions, std::mem::take(&mut self.new_questions))
        {
            let open = self
                .open
                .iter()
                .find(|its| its.0 == id && step == ProfileStep::Ask);
            let unfinished = open.map_or(0, |(_, excerpt, _)| excerpt.unfinished());
            let summary = (unfinished == 0)
                .then(|| self.remove(id))
                .flatten()
                .map(|excerpt| {
                    let summary = excerpt.summary(analysis, self.first_call);
                    (
                        String::from_utf8_lossy(&summary.to_json()).into_owned(),
                        terminal::summary(&summary, self.rows),
                    )
                });
            self.unsent.push(Answer {
                profile: id,
                unfinished,
                summary,
            });
        }
        self.unsent.retain(|answer| !receiver.answer(answer));
    }
}
