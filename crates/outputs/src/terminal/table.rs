//! Tables and paragraphs that fit a terminal. Users' text is escaped.

use std::fmt;

use record::text::escape;
use textwrap::core::display_width;

pub const WIDTH: usize = 100;
const TOP_ROWS: usize = 10;
/// Names that are longer than their column are not cut below this.
const NARROWEST: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    Top,
    All,
}

impl Rows {
    pub fn all_if(is_all: bool) -> Self {
        if is_all { Self::All } else { Self::Top }
    }

    /// Those that get a row each, and the rest, which is never just one.
    pub(crate) fn split<T>(self, items: &[T]) -> (&[T], &[T]) {
        let is_cut = self == Self::Top && items.len() > TOP_ROWS + 1;
        items.split_at(if is_cut { TOP_ROWS } else { items.len() })
    }
}

/// With its newline. A line after the first is indented by `indent` too, and by `hang` more.
pub fn paragraph(text: &str, indent: usize, hang: usize) -> String {
    let (first, further) = (" ".repeat(indent), " ".repeat(indent + hang));
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(&first)
        .subsequent_indent(&further);
    textwrap::fill(
        &escape(text),
        options.word_splitter(textwrap::WordSplitter::NoHyphenation),
    ) + "\n"
}

/// Leaves out the middle of a text that is wider than `width`.
pub fn shortened(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.into();
    }
    let within = |room: usize| {
        let mut used = 0;
        move |letter: &char| {
            used += display_width(letter.encode_utf8(&mut [0; 4]));
            used <= room
        }
    };
    let half = width.saturating_sub(3) / 2;
    let end: Vec<_> = text
        .chars()
        .rev()
        .take_while(within(width.saturating_sub(3) - half))
        .collect();
    text.chars()
        .take_while(within(half))
        .chain("...".chars())
        .chain(end.into_iter().rev())
        .collect()
}

/// A name, then figures aligned right. One with no rows prints nothing.
#[derive(Debug)]
pub struct Table {
    title: String,
    rows: Vec<Vec<String>>,
    /// With all rows, a name that is too long gets lines of its own.
    keeps_names: bool,
}

impl Table {
    pub fn new(title: &str, headings: &[&str], rows: Rows) -> Self {
        let headings = headings.iter().map(ToString::to_string).collect();
        Self {
            title: title.into(),
            rows: vec![headings],
            keeps_names: rows == Rows::All,
        }
    }

    pub fn row(&mut self, name: &str, figures: impl IntoIterator<Item = String>) {
        let figures = figures
            .into_iter()
            .map(|figure| shortened(&escape(&figure), 24));
        self.rows.push(
            [escape(name).into_owned()]
                .into_iter()
                .chain(figures)
                .collect(),
        );
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [headings, _, ..] = &self.rows[..] else {
            return Ok(());
        };
        let width = |column| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| display_width(cell))
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<_> = (1..headings.len()).map(width).collect();
        let room = WIDTH
            .saturating_sub(2 + widths.iter().map(|width| width + 2).sum::<usize>())
            .max(NARROWEST)
            .min(width(0));
        let padding =
            |text: &str, width: usize| " ".repeat(width.saturating_sub(display_width(text)));
        write!(out, "\n{}", paragraph(&self.title, 0, 2))?;
        for (name, figures) in self.rows.iter().filter_map(|row| row.split_first()) {
            let mut line = shortened(name, room);
            if self.keeps_names && line != *name {
                out.write_str(&paragraph(name, 2, 2))?;
                line.clear();
            }
            line += &padding(&line, room);
            for (figure, &width) in figures.iter().zip(&widths) {
                line.extend(["  ", &padding(figure, width), figure]);
            }
            writeln!(out, "  {}", line.trim_end())?;
        }
        Ok(())
    }
}
