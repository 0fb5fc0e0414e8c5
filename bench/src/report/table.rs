//! Text in columns.

/// Lines up rows of equal length: the first cell of each to the left, and the others to the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let pad = |(column, cell): (usize, &String)| match column {
        0 => format!("{cell:<0$}", width(column)),
        _ => format!("   {cell:>0$}", width(column)),
    };
    rows.iter().map(|row| row.iter().enumerate().map(pad).collect::<String>() + "\n").collect()
}
