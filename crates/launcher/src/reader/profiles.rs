//! The reader's side of Python's `profile()`.

use std::collections::BTreeMap;

use analysis::{Analysis, Excerpt};
use outputs::terminal::{self, Rows};
use record::{ProfileMark, ProfileStep, Record};
use recording::channel::{Answer, Receiver};

#[derive(Default)]
pub struct Profiles {
    /// Those that take records, each with its id.
    open: Vec<(u64, Excerpt)>,
    /// By id, those that have ended and have no unfinished command.
    whole: BTreeMap<u64, Excerpt>,
    /// The questions of this round, and of the one before. The names of their stacks come a round after those.
    new_questions: Vec<ProfileMark>,
    questions: Vec<ProfileMark>,
    /// Those that there has been no room for.
    unsent: Vec<Answer>,
}

impl Profiles {
    #[inline]
    pub fn consume(&mut self, stream: usize, record: &Record<'_>, analysis: &Analysis) {
        match *record {
            Record::Profile(mark) => self.mark(mark, analysis),
            _ => self
                .open
                .iter_mut()
                .for_each(|(_, excerpt)| excerpt.consume(stream, record)),
        }
    }

    fn mark(&mut self, mark @ ProfileMark { id, at, step }: ProfileMark, analysis: &Analysis) {
        match step {
            ProfileStep::Begin => {
                // A loop of blocks must not give each record to all earlier ones.
                self.close_whole(analysis);
                self.open.push((id, analysis.excerpt(at)));
            }
            ProfileStep::End => {
                if let Some((_, excerpt)) = self.open.iter_mut().find(|its| its.0 == id) {
                    excerpt.end(at);
                }
            }
            ProfileStep::Ask | ProfileStep::Take => self.new_questions.push(mark),
            ProfileStep::Discard => _ = self.remove(id),
        }
    }

    fn close_whole(&mut self, analysis: &Analysis) {
        for (id, mut excerpt) in self.open.extract_if(.., |(_, excerpt)| excerpt.is_whole()) {
            excerpt.close(analysis);
            self.whole.insert(id, excerpt);
        }
    }

    fn remove(&mut self, id: u64) -> Option<Excerpt> {
        let open = self.open.extract_if(.., |its| its.0 == id).next();
        open.map(|(_, excerpt)| excerpt)
            .or_else(|| self.whole.remove(&id))
    }

    pub fn is_asked(&self) -> bool {
        !self.questions.is_empty()
    }

    /// Call it after each round.
    pub fn answer(&mut self, receiver: &mut Receiver, analysis: &Analysis, rows: Rows) {
        self.close_whole(analysis);
        let new_questions = std::mem::take(&mut self.new_questions);
        for ProfileMark { id, step, .. } in std::mem::replace(&mut self.questions, new_questions) {
            let unfinished = match self.open.iter().find(|its| its.0 == id) {
                Some((_, excerpt)) if step == ProfileStep::Ask => excerpt.unfinished(),
                _ => 0,
            };
            let finished = (unfinished == 0).then(|| self.remove(id)).flatten();
            let summary = finished.map(|excerpt| {
                let summary = excerpt.summary(analysis, receiver.greeting.origin.began());
                let json = String::from_utf8_lossy(&summary.to_json()).into_owned();
                (json, terminal::summary(&summary, rows))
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
