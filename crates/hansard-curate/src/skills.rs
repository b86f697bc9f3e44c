//! Lists the skills that the curator has drafted, and installs them. A draft is a note until the user installs it.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hansard_agents::default_skills_folder;
use hansard_model::{Note, NoteKind, Ref};
use hansard_notes::Notes;
use hansard_recall::{NoteFilter, Recaller};
use hansard_request::{Page, Paging, Refusal};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::curator::Curator;

const MOST_NAME_WORDS: usize = 6;
const MOST_NAME_BYTES: usize = 64;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Skill {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub name: String,
    pub description: String,
    pub author: Option<String>,
    /// The whole SKILL.md.
    pub markdown: String,
}

impl Skill {
    /// The note's title is the name, and its body is the description and then the steps.
    fn of(note: &Note) -> Self {
        let name = name_of(note);
        let (description, steps) = note.body.split_once('\n').unwrap_or((&note.body, ""));
        // A JSON string is also a YAML one, whatever characters the description holds.
        let quoted = Value::from(description);
        let markdown = format!("---\nname: {name}\ndescription: {quoted}\n---\n\n{}\n", steps.trim());
        Self {
            reference: note.reference(),
            name,
            description: description.to_owned(),
            author: note.author.clone(),
            markdown,
        }
    }
}

/// A name that is safe for a folder: the first words of the title, or else the note's ref.
fn name_of(note: &Note) -> String {
    let words = note.title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.take(MOST_NAME_WORDS).collect::<Vec<_>>().join("-").to_lowercase();
    if name.is_empty() || name.len() > MOST_NAME_BYTES { note.reference().to_string() } else { name }
}

impl Curator<'_> {
    pub fn skills(&self, paging: &Paging) -> Result<Page<Skill>> {
        let filter = NoteFilter { all: true, kind: Some(NoteKind::Skill), ..NoteFilter::default() };
        let drafts = Recaller::of(self.store).notes(&filter, paging)?;
        // The notice would say that there are notes of other kinds, which does not concern a list of skills.
        Page { notice: None, ..drafts }.try_map(|view| Ok(Skill::of(&view.note)))
    }

    pub fn skill(&self, reference: &str) -> Result<Skill> {
        let note = Notes::of(self.store).note_called(reference)?;
        if note.kind != NoteKind::Skill {
            return Err(Refusal::invalid(format!("{reference} is not a skill; `hansard skills` lists the drafts")));
        }
        Ok(Skill::of(&note))
    }

    /// Writes `NAME/SKILL.md` below `folder`, by default Claude Code's. It never overwrites.
    pub fn install_skill(&self, reference: &str, folder: Option<&Path>) -> Result<PathBuf> {
        let skill = self.skill(reference)?;
        let all_skills = match folder {
            Some(folder) => folder.to_owned(),
            None => default_skills_folder(&self.store.home.environment),
        };
        let folder = all_skills.join(&skill.name);
        let path = folder.join("SKILL.md");
        write_new(&folder, &path, &skill.markdown).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

fn write_new(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    File::create_new(path)?.write_all(text.as_bytes())
}
