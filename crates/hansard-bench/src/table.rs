//! Prints the results as a Markdown table.

pub fn header() {
    println!("| What | Figure | Beside |\n|-|-|-|");
}

/// `beside` compares the figure with another from the same run, and can be empty.
pub fn row(what: &str, figure: &str, beside: &str) {
    println!("| {what} | {figure} | {beside} |");
}
