//! Rows under a header, for a terminal, for Markdown or as CSV. In each, a cell's text stays text.

use dlo_model::document::{Markup, markdown::Markdown};

use crate::{columns, words::inert};

pub struct Sheet {
    pub title: &'static str,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

/// A report in each of its forms.
pub struct Page {
    pub title: String,
    pub notes: Vec<String>,
    /// For people. One that has no rows is left out.
    pub sheets: Vec<Sheet>,
    /// For a spreadsheet.
    pub data: Sheet,
}

impl Page {
    pub fn plain(&self) -> String {
        let text = [&self.title].into_iter().chain(&self.notes).map(|line| inert(line));
        let sheets = self.sheets_with_rows().map(|it| format!("{}\n{}", it.title, it.table()));
        text.chain(sheets).collect::<Vec<_>>().join("\n\n")
    }

    pub fn markdown(&self) -> String {
        let mut parts = vec![format!("# {}", markdown_text(&self.title))];
        parts.extend(self.notes.iter().map(|note| markdown_text(note)));
        parts.extend(
            self.sheets_with_rows().map(|it| format!("## {}\n\n{}", it.title, it.markdown())),
        );
        parts.join("\n\n")
    }

    pub fn sheets_with_rows(&self) -> impl Iterator<Item = &Sheet> {
        self.sheets.iter().filter(|sheet| !sheet.rows.is_empty())
    }
}

impl Sheet {
    fn table(&self) -> String {
        let header = self.header.iter().map(|it| it.to_uppercase());
        let rows = self.rows.iter().map(|row| row.iter().map(|cell| inert(cell)));
        columns::lay_out(header, rows, |position| self.has_numbers_at(position))
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let rule = |position| if self.has_numbers_at(position) { "---:" } else { "---" }.to_owned();
        let mut lines = vec![
            line(self.header.iter().map(|name| (*name).to_owned()).collect()),
            line((0..self.header.len()).map(rule).collect()),
        ];
        let escaped = |row: &Vec<String>| row.iter().map(|cell| markdown_text(cell)).collect();
        lines.extend(self.rows.iter().map(escaped).map(line));
        lines.join("\n")
    }

    pub fn csv(&self) -> anyhow::Result<String> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(&self.header)?;
        for row in &self.rows {
            csv.write_record(row.iter().map(|cell| without_formula(inert(cell))))?;
        }
        Ok(String::from_utf8(csv.into_inner()?)?)
    }

    pub fn has_numbers_at(&self, position: usize) -> bool {
        let is_number = |cell: &String| cell.chars().all(|c| c.is_ascii_digit() || c == ',');
        self.rows.iter().filter_map(|row| row.get(position)).all(is_number)
    }
}

fn markdown_text(text: &str) -> String {
    Markdown::text(&inert(text))
}

/// A spreadsheet runs a cell that starts with one of these, quoted or not.
fn without_formula(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hostile() -> Sheet {
        let row = ["=HYPERLINK(\"x\")", "a|b\n\u{1b}[2J<img>", "1,200"].map(String::from);
        Sheet { title: "Owners", header: vec!["Owner", "What", "Letters"], rows: vec![row.into()] }
    }

    #[test]
    fn a_cell_stays_one_cell_of_text_in_every_format() {
        assert_eq!(
            hostile().csv().unwrap(),
            "Owner,What,Letters\n\"'=HYPERLINK(\"\"x\"\")\",a|b\\u000a\\u001b[2J<img>,\"1,200\"\n"
        );
        assert_eq!(
            hostile().markdown().lines().skip(1).collect::<Vec<_>>(),
            [
                "| --- | --- | ---: |",
                r#"| =HYPERLINK("x") | a\|b\\u000a\\u001b\[2J\<img\> | 1,200 |"#
            ]
        );
        let table = hostile().table();
        assert!(table.lines().count() == 2 && !table.contains('\u{1b}'), "{table}");
    }
}
