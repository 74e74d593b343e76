//! Units and tables.

use std::fmt;

use record::text::escape;

/// `850 ns`, `12.3 us`, `1.50 s`.
pub fn duration(ns: u64) -> String {
    scaled(ns as f64, &["ns", "us", "ms", "s"])
}

/// `512 B`, `4.19 MB`: powers of 1000.
pub fn bytes(count: u64) -> String {
    scaled(count as f64, &["B", "kB", "MB", "GB", "TB"])
}

/// `12.0 GB/s`, or `-` if there are no bytes or no time.
pub fn bandwidth(count: u64, ns: u64) -> String {
    if count == 0 || ns == 0 {
        return "-".into();
    }
    scaled(
        count as f64 * 1e9 / ns as f64,
        &["B/s", "kB/s", "MB/s", "GB/s"],
    )
}

fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut step = 0;
    while value >= 999.5 && step + 1 < units.len() {
        (value, step) = (value / 1000.0, step + 1);
    }
    let decimals = if step == 0 {
        0
    } else {
        usize::from(value < 99.95) + usize::from(value < 9.995)
    };
    format!("{value:.decimals$} {}", units.get(step).unwrap_or(&""))
}

/// Figures aligned right, then a name, which comes last so that no length of it disturbs the columns.
///
/// Every cell is escaped. A table with no rows prints nothing.
#[derive(Debug)]
pub struct Table {
    title: String,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: &str, headings: &[&str]) -> Self {
        let mut table = Self {
            title: escape(title).into_owned(),
            rows: Vec::new(),
        };
        table.row(headings);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(
            cells
                .into_iter()
                .map(|cell| escape(cell.as_ref()).into_owned())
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
                .map(|cell: &String| cell.chars().count())
                .max()
        };
        // The formatter refuses widths beyond 16 bits.
        let widths: Vec<_> = (0..headings.len())
            .map(|column| width(column).unwrap_or(0).min(200))
            .collect();
        writeln!(out, "\n{}", self.title)?;
        for (name, figures) in self.rows.iter().filter_map(|row| row.split_last()) {
            for (figure, &width) in figures.iter().zip(&widths) {
                write!(out, "  {figure:>width$}")?;
            }
            writeln!(out, "  {name}")?;
        }
        Ok(())
    }
}
