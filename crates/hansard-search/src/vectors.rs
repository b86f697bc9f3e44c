//! The vector index: a flat file of 4-bit codes that is mapped and scanned.
//!
//! Rows are only appended. A small state file, replaced atomically, says how many count and which stretches of the
//! record they cover, so a kill loses at most the rows after it. Removing rows writes a new file.

mod row;
mod scan;

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::slice::ChunksExact;

use foldhash::HashSet;
use hansard_model::{Seq, Watermark, fault};
use serde::{Deserialize, Serialize};

use self::row::{HEADER_BYTES, Row, checksum, write_row};
pub use self::scan::Near;
use self::scan::scan;
use crate::code::{Code, Probe, REGISTER_BYTES, width};
use crate::filter::Filter;
use crate::passage::{PassageKey, Position};
use crate::{Error, Result, words};

const STATE_FILE: &str = "state.json";

/// Which part of the record has vectors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Edits and deletions are applied up to here.
    pub mark: Watermark,
    /// The stretches up to the mark that still lack vectors, each above its first number and up to its second.
    pub gaps: Vec<(Seq, Seq)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    /// The tokenizer's version, which also stands for how texts are cut into passages.
    tokenizer: u32,
    /// The number that names the file of rows.
    file: u32,
    /// Bytes per code.
    width: usize,
    rows: usize,
    checksum: u64,
    coverage: Coverage,
}

pub struct Vectors {
    folder: PathBuf,
    state: State,
    /// None while there are no rows.
    map: Option<memmap2::Mmap>,
}

impl Vectors {
    /// An index with nothing in it. The folder's contents are replaced at the first write.
    pub fn empty(folder: &Path) -> Self {
        // The number is random so that the first write does not change a file that a search has mapped.
        let state = State { tokenizer: words::VERSION, file: fastrand::u32(..1 << 30), ..State::default() };
        Self { folder: folder.to_owned(), state, map: None }
    }

    pub fn open(folder: &Path) -> Result<Self> {
        // A removal can replace the file between reading the state and opening it.
        Self::open_once(folder).or_else(|_| Self::open_once(folder))
    }

    fn open_once(folder: &Path) -> Result<Self> {
        let bytes = match fs::read(folder.join(STATE_FILE)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::empty(folder)),
            Err(error) => return Err(error.into()),
        };
        let state = match serde_json::from_slice::<State>(&bytes) {
            Ok(state) if state.tokenizer == words::VERSION => state,
            _ => return Err(Error::Damaged("the vectors' state is unreadable")),
        };
        let mut vectors = Self { folder: folder.to_owned(), state, map: None };
        vectors.remap()?;
        Ok(vectors)
    }

    #[expect(unsafe_code, reason = "rows that count are never changed or cut off while their file has its name")]
    fn remap(&mut self) -> Result<()> {
        if self.state.rows == 0 {
            self.map = None;
            return Ok(());
        }
        let file = File::open(self.path())?;
        let mapped_bytes = self.map.insert(unsafe { memmap2::Mmap::map(&file)? }).len();
        if mapped_bytes < self.state.rows.saturating_mul(self.row_bytes()) {
            return Err(Error::Damaged("the vectors' file is cut short"));
        }
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.path_of(self.state.file)
    }

    fn path_of(&self, file: u32) -> PathBuf {
        self.folder.join(format!("{file}.bin"))
    }

    fn row_bytes(&self) -> usize {
        HEADER_BYTES + self.state.width
    }

    /// The rows that count. A killed writer may have left more in the file.
    fn bytes(&self) -> &[u8] {
        self.map.as_ref().map_or(&[], |map| &map[..self.state.rows * self.row_bytes()])
    }

    fn raw_rows(&self) -> ChunksExact<'_, u8> {
        self.bytes().chunks_exact(self.row_bytes())
    }

    pub fn count(&self) -> usize {
        self.state.rows
    }

    pub fn coverage(&self) -> &Coverage {
        &self.state.coverage
    }

    pub fn verify(&self) -> Result<()> {
        self.compare_checksum(checksum(self.bytes()))
    }

    fn compare_checksum(&self, actual: u64) -> Result<()> {
        if actual != self.state.checksum {
            return Err(Error::Damaged("the vectors fail their checksum"));
        }
        Ok(())
    }

    pub fn keys(&self) -> impl Iterator<Item = PassageKey> {
        self.raw_rows().filter_map(Row::read).map(|row| row.place.key)
    }

    /// Every row from the one numbered `first` on, in the order in which they were added.
    pub fn rows(&self, first: usize) -> impl Iterator<Item = (Position, Code)> {
        let rows = self.raw_rows().skip(first).filter_map(Row::read);
        rows.map(|row| (row.place, Code { scale: row.scale, nibbles: row.nibbles.to_vec() }))
    }

    /// The `limit` passages nearest to a unit vector among those that pass the filter.
    pub fn nearest(&self, query: &[f32], filter: &Filter, limit: usize) -> Result<Vec<Near>> {
        if self.count() == 0 {
            return Ok(Vec::new());
        }
        if width(query.len()) != self.state.width {
            return Err(Error::Damaged("the vectors were made by another model"));
        }
        let scan = scan(self.bytes(), self.row_bytes(), &Probe::of(query), filter, limit);
        self.compare_checksum(scan.checksum)?;
        Ok(scan.nearest)
    }

    /// Adds rows, and records the coverage that they complete. The caller must be the only writer.
    pub fn append(&mut self, rows: &[(Position, Code)], coverage: Coverage) -> Result<()> {
        let mut state = State { coverage, ..self.state.clone() };
        let mut bytes = Vec::new();
        for (place, code) in rows {
            if state.rows == 0 {
                state.width = code.nibbles.len();
            }
            if code.nibbles.len() != state.width || !state.width.is_multiple_of(REGISTER_BYTES) {
                return Err(Error::Damaged("a vector has the wrong size"));
            }
            write_row(place, code, &mut bytes);
            state.rows += 1;
        }
        fs::create_dir_all(&self.folder)?;
        if !bytes.is_empty() {
            let mut file = File::options().create(true).write(true).truncate(false).open(self.path())?;
            file.seek(SeekFrom::Start(self.bytes().len() as u64))?;
            file.write_all(&bytes)?;
            file.sync_data()?;
            state.checksum = state.checksum.wrapping_add(checksum(&bytes));
        }
        self.commit(state)
    }

    /// Drops the rows of these events and notes. The caller must be the only writer.
    pub fn remove(&mut self, gone: &HashSet<Seq>, coverage: Coverage) -> Result<()> {
        let stays = |bytes: &[u8]| Row::read(bytes).is_some_and(|row| !gone.contains(&row.place.key.seq()));
        if gone.is_empty() || self.raw_rows().all(stays) {
            return self.append(&[], coverage);
        }
        // The new file gets a new checksum, which would hide damage to the old.
        self.verify()?;
        let mut state = State { file: self.state.file + 1, rows: 0, checksum: 0, coverage, ..self.state.clone() };
        let mut file = BufWriter::new(File::create(self.path_of(state.file))?);
        for row in self.raw_rows().filter(|row| stays(row)) {
            file.write_all(row)?;
            state.rows += 1;
            state.checksum = state.checksum.wrapping_add(checksum(row));
        }
        file.into_inner().map_err(io::Error::from)?.sync_data()?;
        self.commit(state)
    }

    fn commit(&mut self, state: State) -> Result<()> {
        let draft = self.folder.join("state.new");
        let mut file = File::create(&draft)?;
        file.write_all(&serde_json::to_vec(&state).map_err(io::Error::from)?)?;
        file.sync_data()?;
        fault::point()?;
        fs::rename(draft, self.folder.join(STATE_FILE))?;
        self.state = state;
        self.remap()?;
        self.delete_old_files()
    }

    fn delete_old_files(&self) -> Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "bin") && path != self.path() {
                // Windows refuses while a search has it mapped. The next commit tries again.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use hansard_model::{Kind, SessionId, Time};

    use super::*;

    #[test]
    fn cosines_survive_quantising_and_rows_can_be_removed() {
        let folder = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(7);
        let mut unit = || {
            let vector: Vec<f32> = (0..384).map(|_| (0..6).map(|_| random.f32() - 0.5).sum()).collect();
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
            vector.iter().map(|value| value / length).collect::<Vec<f32>>()
        };
        let all: Vec<Vec<f32>> = (0..200).map(|_| unit()).collect();
        let place = |at: usize| Position {
            key: PassageKey::new(at as Seq, 0),
            session: Some(SessionId(1)),
            kind: Kind::Prompt,
            time: Time(5),
        };
        let rows: Vec<_> = all.iter().enumerate().map(|(at, vector)| (place(at), Code::of(vector))).collect();
        Vectors::empty(folder.path()).append(&rows, Coverage::default()).unwrap();
        let mut vectors = Vectors::open(folder.path()).unwrap();
        let near = vectors.nearest(&all[3], &Filter::default(), 20).unwrap();
        assert!(near.len() == 20 && near.iter().any(|found| found.place.key.seq() == 3));
        for found in near {
            let exact: f32 = all[3].iter().zip(&all[found.place.key.seq() as usize]).map(|(a, b)| a * b).sum();
            assert!((found.cosine - exact).abs() < 0.025, "{} against {exact}", found.cosine);
        }
        vectors.remove(&HashSet::from_iter([3]), Coverage::default()).unwrap();
        assert!(vectors.nearest(&all[3], &Filter::default(), 20).unwrap().iter().all(|found| found.cosine < 0.5));
    }
}
