//! Tables and paragraphs that fit a terminal. Users' text is escaped.

use analysis::cells::Cell;
use itertools::chain;
use record::text::escape;
use textwrap::core::display_width;

const WIDTH: usize = 100;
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

/// Whether a part is large enough for its row to tell a reader something.
pub fn is_telling(part: u64, whole: u64) -> bool {
    part > 0 && part >= whole / 200
}

/// With its newline. A line after the first is indented by `indent` too, and by `hang` more.
pub fn paragraph(text: &str, indent: usize, hang: usize) -> String {
    let (first, further) = (" ".repeat(indent), " ".repeat(indent + hang));
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(&first)
        .subsequent_indent(&further)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&escape(text), options) + "\n"
}

/// Each begins a line, and its further lines are indented.
pub fn paragraphs(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let texts = texts.into_iter();
    texts.map(|text| paragraph(text.as_ref(), 0, 2)).collect()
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
    let room = width.saturating_sub(3);
    let start = text.chars().take_while(within(room / 2));
    let end = Vec::from_iter(text.chars().rev().take_while(within(room - room / 2)));
    chain!(start, "...".chars(), end.into_iter().rev()).collect()
}

/// A name, then figures aligned right. One with no rows prints nothing.
pub struct Table {
    title: String,
    /// The headings first.
    lines: Vec<Vec<String>>,
    rows: Rows,
}

impl Table {
    /// `names` heads the first column.
    pub fn new(title: &str, names: &str, headings: &[&str], rows: Rows) -> Self {
        let headings = chain!([&names], headings).map(ToString::to_string);
        let (title, lines) = (title.into(), vec![headings.collect()]);
        Self { title, lines, rows }
    }

    pub fn row(&mut self, name: &str, cells: impl IntoIterator<Item = Cell>) {
        let mut line = vec![escape(name).into()];
        for cell in cells {
            line.push(shortened(&escape(&cell.text), 24));
        }
        self.lines.push(line);
    }

    /// The row that stands for those that get none.
    pub fn rest<T>(&mut self, rest: &[T], cells: impl IntoIterator<Item = Cell>) {
        if !rest.is_empty() {
            self.row(&format!("{} more (see --all)", rest.len()), cells);
        }
    }

    /// The text, with the first `items` and one row for the rest. `cells` gives the sums of some.
    pub fn of<T, C: IntoIterator<Item = Cell>>(
        self,
        items: &[T],
        name: impl Fn(&T) -> String,
        cells: impl Fn(&[T]) -> C,
    ) -> String {
        self.of_telling(items, |_| true, name, cells)
    }

    /// The same, where only the first few may be worth a row. If none is, there is no table.
    pub fn of_telling<T, C: IntoIterator<Item = Cell>>(
        mut self,
        items: &[T],
        tells: impl Fn(&T) -> bool,
        name: impl Fn(&T) -> String,
        cells: impl Fn(&[T]) -> C,
    ) -> String {
        let top = self
            .rows
            .split(items)
            .0
            .iter()
            .take_while(|item| self.rows == Rows::All || tells(item));
        let (top, rest) = match top.count() {
            0 => return String::new(),
            count => items.split_at(if count + 1 == items.len() {
                items.len()
            } else {
                count
            }),
        };
        for item in top {
            self.row(&name(item), cells(std::slice::from_ref(item)));
        }
        self.rest(rest, cells(rest));
        self.text()
    }

    pub fn text(&self) -> String {
        let [headings, _, ..] = &self.lines[..] else {
            return String::new();
        };
        let width = |column: usize| {
            let cells = self.lines.iter().filter_map(|line| line.get(column));
            cells.map(|cell| display_width(cell)).max().unwrap_or(0)
        };
        let widths: Vec<_> = (1..headings.len()).map(width).collect();
        let taken = 2 + widths.iter().map(|width| width + 2).sum::<usize>();
        let room = WIDTH.saturating_sub(taken).max(NARROWEST).min(width(0));
        let padding =
            |text: &str, width: usize| " ".repeat(width.saturating_sub(display_width(text)));
        let mut text = format!("\n{}", paragraph(&self.title, 0, 2));
        for (name, figures) in self.lines.iter().filter_map(|line| line.split_first()) {
            let mut line = shortened(name, room);
            // With all rows, a name that is too long gets lines of its own.
            if self.rows == Rows::All && line != *name {
                text += &paragraph(name, 2, 2);
                line.clear();
            }
            line += &padding(&line, room);
            for (figure, &width) in figures.iter().zip(&widths) {
                line.extend(["  ", &padding(figure, width), figure]);
            }
            text.extend(["  ", line.trim_end(), "\n"]);
        }
        text
    }
}
