//! The layout of every table in the terminal.

use comfy_table::{CellAlignment, Row, Table, presets};

/// Columns with no borders. Those at a position that `is_number` are aligned to the right.
pub fn lay_out(
    header: impl Into<Row>,
    rows: impl IntoIterator<Item = impl Into<Row>>,
    is_number: impl Fn(usize) -> bool,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if is_number(position) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
