//! A connection that sees some projects only.

use crate::{Record, Result};

impl Record {
    /// Hides all that is outside the addresses with these keys, global notes and facts included, from every later read.
    ///
    /// A temporary view takes the name of each table that holds content, so no query can forget to ask.
    pub fn confine(&self, keys: &[String]) -> Result<()> {
        let mut ids = Vec::new();
        for key in keys {
            ids.extend(self.address(key)?.map(|address| address.id.to_string()));
        }
        let within = format!("IN ({})", ids.join(","));
        let holds = |thread: &str| {
            format!(
                "EXISTS (SELECT 1 FROM main.threads h CROSS JOIN main.sessions o ON o.id = h.session
                 WHERE h.id = {thread} AND o.project {within})"
            )
        };
        let stayed = "EXISTS (SELECT 1 FROM main.revisions c WHERE c.note = x.note AND c.current AND c.project";
        let conditions = [
            ("projects", format!("id {within}")),
            ("folders", format!("project {within}")),
            ("sessions", format!("project {within}")),
            ("threads", holds("x.id")),
            ("events", holds("x.thread")),
            ("revisions", format!("project {within} AND {stayed} {within})")),
            ("facts", format!("project {within}")),
        ];
        let closed = ["tombstones", "erasures", "files", "cursors", "unread", "jobs", "calls"];
        let mut views: String = (conditions.into_iter().chain(closed.map(|table| (table, "0".to_owned()))))
            .map(|(table, condition)| {
                format!("CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} x WHERE {condition};")
            })
            .collect();
        if !self.awaits_upgrade() {
            // A project that is best known by a hidden address goes by the key and the name of one that is not.
            views += &format!(
                "CREATE TEMP VIEW ties AS
                   SELECT x.address, x.project, p.key, iif(p.key = x.key, x.name, p.name) AS name
                   FROM main.ties x JOIN main.projects p ON p.id = (
                     SELECT y.address FROM main.ties y JOIN main.projects q ON q.id = y.address
                     WHERE y.project = x.project AND y.address {within} ORDER BY q.key != y.key, q.id
                   ) WHERE x.address {within};
                 CREATE TEMP VIEW clues AS SELECT * FROM main.clues WHERE address {within};
                 CREATE TEMP VIEW decisions AS SELECT * FROM main.decisions WHERE 0;"
            );
        }
        Ok(self.connection.execute_batch(&format!("PRAGMA temp_store = MEMORY; {views}"))?)
    }
}
