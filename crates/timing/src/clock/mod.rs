//! Turns a device's stamps into host time. Plain data in, data out.

mod bounds;
mod causes;
mod fit;
mod history;
mod line;
mod shortcut;
#[cfg(test)]
mod tests;
mod unit;

use std::collections::VecDeque;

pub use causes::CauseAndEffect;
use fit::Fit;
pub use line::Line;
pub use shortcut::Shortcut;
pub use unit::Unit;

use record::time::{DeviceTime, HostTime, MICROSECOND, MILLISECOND, SECOND, Span};

/// This many samples in a row that agree with each other, and not with the fit, are a step.
const SAMPLES_OF_A_STEP: u32 = 3;
/// How many steps a command may have waited or run through.
const STEPS_KEPT: usize = 8;
/// The extrapolation error up to which a span needs no newer sample.
const SURE_WITHIN: i64 = 2 * MICROSECOND;
/// The rate is trusted once no sample has contradicted the fit for this long.
const SETTLING_TIME: i64 = SECOND;
/// What a stamp may lie outside its window by, beyond the fit's own error.
const WINDOW_TOLERANCE: i64 = 10 * MICROSECOND;

/// The device read `stamp` at some host time from `earliest` to `latest`.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub stamp: DeviceTime,
    pub earliest: HostTime,
    pub latest: HostTime,
}

/// A finished command's START and END, and the host times that it must lie between.
#[derive(Clone, Copy, Debug)]
pub struct Stamps {
    pub start: DeviceTime,
    pub end: DeviceTime,
    pub not_before: HostTime,
    pub not_after: HostTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Located {
    Sure(Span),
    /// Too far past the newest sample to be promised.
    Extrapolated(Span),
    /// The stamps are wrong, or the clock has stepped since the newest sample.
    OutsideWindow,
}

impl Located {
    pub fn span(self) -> Option<Span> {
        match self {
            Self::Sure(span) | Self::Extrapolated(span) => Some(span),
            Self::OutsideWindow => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Clock {
    /// The timer's resolution: a stamp may be this much older than its reading.
    tick: i64,
    current: Option<Fit>,
    /// The fits that steps have ended, newest first.
    earlier: VecDeque<Fit>,
    /// A fit of the latest samples that `current` refused, and their number.
    next: Option<(Fit, u32)>,
    last_refused: Option<HostTime>,
}

impl Clock {
    pub fn new(tick: u64) -> Self {
        Self {
            tick: tick.min(MILLISECOND as u64) as i64,
            ..Self::default()
        }
    }

    pub fn observe(&mut self, sample: Sample) {
        let sample = Sample {
            earliest: sample.earliest - self.tick,
            ..sample
        };
        let Some(current) = &mut self.current else {
            self.current = Some(Fit::new(sample, 0.0));
            return;
        };
        if current.has_passed(sample) {
            return;
        }
        if current.accept(sample) {
            // A slow call may agree with both sides of a small step, and so settles nothing.
            self.next.take_if(|(fit, _)| !fit.accept(sample));
            return;
        }
        self.last_refused = Some(sample.earliest);
        let next = self.next.take();
        let agreed =
            next.and_then(|(mut fit, count)| fit.accept(sample).then_some((fit, count + 1)));
        match agreed {
            Some((fit, SAMPLES_OF_A_STEP)) => {
                self.earlier.truncate(STEPS_KEPT - 1);
                self.earlier.push_front(std::mem::replace(current, fit));
            }
            Some(agreed) => self.next = Some(agreed),
            None => self.next = Some((Fit::new(sample, current.line.rate()), 1)),
        }
    }

    /// Takes in that a command with this END was seen finished at `seen`.
    pub fn observe_end(&mut self, end: DeviceTime, seen: HostTime) {
        if let Some(fit) = &mut self.current {
            fit.limit(end, seen);
        }
    }

    pub fn tick(&self) -> i64 {
        self.tick
    }

    pub fn line(&self) -> Option<Line> {
        self.current.as_ref().map(|fit| fit.line)
    }

    /// `None` while samples contradict each other, as coarse stamps do. They fit almost any rate.
    pub fn settled_rate(&self) -> Option<f64> {
        let fit = self.current.as_ref()?;
        self.last_refused
            .is_none_or(|refused| fit.sampled - refused > SETTLING_TIME)
            .then(|| fit.line.rate())
    }

    pub fn shortcut(&self) -> Shortcut {
        let Some(fit) = &self.current else {
            return Shortcut::default();
        };
        let (from, until) = fit.reach(SURE_WITHIN);
        let before = self.earlier.front();
        Shortcut {
            line: fit.line,
            from,
            until,
            since: before.map_or(HostTime::default(), |before| before.sampled),
        }
    }

    pub fn has_sample_after(&self, time: HostTime) -> bool {
        matches!(&self.current, Some(fit) if fit.sampled + self.tick >= time)
    }

    pub fn locate(&self, stamps: Stamps) -> Located {
        let start = self.offset_in_window(stamps.start, &stamps);
        let end = self.offset_in_window(stamps.end, &stamps);
        let (Some((offset, start_error)), Some((end_offset, error))) = (start, end) else {
            return Located::OutsideWindow;
        };
        // Short commands keep the device's own length; long ones take up the drift.
        let drift = end_offset.saturating_sub(offset);
        let mut stretch = drift - drift.clamp(-Span::SLACK, Span::SLACK);
        // A rate that has not settled is believed up to a tenth of the limit, as far as real clocks go.
        let trusted = self.settled_rate().map_or(10, |_| 1);
        let most = leeway((stamps.end - stamps.start) / trusted);
        // Coarse stamps look like small steps of the clock, which must change no length.
        if drift.saturating_abs() <= 2 * MILLISECOND {
            stretch = stretch.clamp(-most, most);
        }
        let length = (stamps.end - stamps.start).saturating_add(stretch);
        if length < 0 {
            return Located::OutsideWindow;
        }
        let span = stretched(offset, length.max(1), &stamps);
        let doubt = error.saturating_sub(start_error).min(most + Span::SLACK);
        let span = confined(span, doubt, &stamps);
        if error <= SURE_WITHIN {
            Located::Sure(span)
        } else {
            Located::Extrapolated(span)
        }
    }

    /// Places a command by the one stamp `anchor`, read just after its window opened.
    pub fn locate_alone(stamps: Stamps, anchor: DeviceTime) -> Option<Span> {
        let offset = stamps.not_before - HostTime(anchor.0);
        let span = stretched(offset, (stamps.end - stamps.start).max(1), &stamps);
        let drift = (stamps.not_after - stamps.not_before) / 1000;
        let fits =
            anchor <= stamps.start && span.end <= stamps.not_after + drift + WINDOW_TOLERANCE;
        let span = confined(span, span.length() / 1000, &stamps);
        fits.then(|| span.shifted((stamps.not_before - span.start).max(0)))
    }

    /// The offset, and its extrapolation error, of the fit that puts `stamp` inside the window.
    fn offset_in_window(&self, stamp: DeviceTime, window: &Stamps) -> Option<(i64, i64)> {
        let under = |fit: &Fit, since: HostTime| {
            let (offset, error) = (fit.offset_at(stamp), fit.extrapolation_error(stamp));
            // A stamp far in the future must not widen its own tolerance.
            let drift = error.min((window.not_after - fit.sampled).max(0) / 1000);
            let slack = drift + self.tick + WINDOW_TOLERANCE;
            let tolerance = fit.width().saturating_add(slack);
            let allowed = window.not_before.max(since) - tolerance..=window.not_after + tolerance;
            let is_inside = allowed.contains(&(HostTime(stamp.0) + offset));
            is_inside.then_some((offset, error))
        };
        let mut fit = self.current.as_ref()?;
        for before in &self.earlier {
            if let Some(found) = under(fit, before.sampled) {
                return Some(found);
            }
            fit = before;
        }
        under(fit, window.not_before)
    }
}

/// How far a length can be off by drift alone, beyond the slack.
pub fn leeway(length: i64) -> i64 {
    (length / 1000 - Span::SLACK).max(0)
}

fn stretched(offset: i64, length: i64, stamps: &Stamps) -> Span {
    let start = HostTime(stamps.start.0) + offset;
    let end = start + length;
    Span {
        start,
        end,
        offset,
        end_offset: end - HostTime(stamps.end.0),
    }
}

/// Keeps the fit's error from making a span end after it was seen finished. It is shortened
/// as far as that is in `doubt`, and for the rest it moves back.
fn confined(span: Span, doubt: i64, window: &Stamps) -> Span {
    let late = span.end - window.not_after;
    if late <= 0 {
        return span;
    }
    let cut = late.min(doubt).min(span.length());
    let most = leeway(span.length());
    let cut = cut.saturating_sub(Span::SLACK).clamp(0, most);
    span.shortened(cut).shifted(cut - late)
}
