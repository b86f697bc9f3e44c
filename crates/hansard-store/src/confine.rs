//! Confines a connection, so that it sees some projects only.

use crate::error::Result;
use crate::record::Record;

/// The tables of which a confined connection sees no row.
const HIDDEN_TABLES: &[&str] = &["tombstones", "erasures", "files", "cursors", "unread", "jobs", "calls"];

impl Record {
    /// Hides all that is outside the addresses with these keys, global notes and facts included, from every later read.
    ///
    /// A temporary view takes the name of each table that holds content, so no query can forget to ask.
    pub fn confine(&self, keys: &[String]) -> Result<()> {
        let mut ids = Vec::new();
        for key in keys {
            if let Some(address) = self.address(key)? {
                ids.push(address.id.to_string());
            }
        }
        let within = format!("IN ({})", ids.join(","));
        let mut views = content_views(&within);
        for table in HIDDEN_TABLES {
            views += &view(table, "0");
        }
        // Before the upgrade, the names of these tables are taken by their empty stand-ins.
        if !self.awaits_upgrade() {
            views += &project_views(&within);
        }
        Ok(self.connection.execute_batch(&format!("PRAGMA temp_store = MEMORY; {views}"))?)
    }
}

/// A view of the rows that meet a condition, in which the table is called `x`.
fn view(table: &str, condition: &str) -> String {
    format!("CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} x WHERE {condition};")
}

/// `within` is the end of a condition that the id of every visible address meets.
fn content_views(within: &str) -> String {
    let is_visible = |thread: &str| {
        format!(
            "EXISTS (SELECT 1 FROM main.threads h CROSS JOIN main.sessions o ON o.id = h.session
             WHERE h.id = {thread} AND o.project {within})"
        )
    };
    // A note that has moved to a hidden address takes its earlier revisions out of sight too.
    let note_is_still_here =
        format!("EXISTS (SELECT 1 FROM main.revisions c WHERE c.note = x.note AND c.current AND c.project {within})");
    [
        view("projects", &format!("id {within}")),
        view("folders", &format!("project {within}")),
        view("sessions", &format!("project {within}")),
        view("threads", &is_visible("x.id")),
        view("events", &is_visible("x.thread")),
        view("revisions", &format!("project {within} AND {note_is_still_here}")),
        view("facts", &format!("project {within}")),
    ]
    .concat()
}

/// A project that is best known by a hidden address goes by the key and the name of a visible one.
fn project_views(within: &str) -> String {
    format!(
        "CREATE TEMP VIEW ties AS
           SELECT x.address, x.project, p.key, iif(p.key = x.key, x.name, p.name) AS name
           FROM main.ties x JOIN main.projects p ON p.id = (
             SELECT y.address FROM main.ties y JOIN main.projects q ON q.id = y.address
             WHERE y.project = x.project AND y.address {within} ORDER BY q.key != y.key, q.id
           ) WHERE x.address {within};
         CREATE TEMP VIEW clues AS SELECT * FROM main.clues WHERE address {within};
         CREATE TEMP VIEW decisions AS SELECT * FROM main.decisions WHERE 0;"
    )
}
