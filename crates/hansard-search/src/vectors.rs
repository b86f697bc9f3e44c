//! The vector index: a flat file of 4-bit codes that is mapped and scanned.
//!
//! Rows are only appended. A small state file, replaced atomically, says how many count and which stretches of the
//! record they cover, so a kill loses at most the rows after it. Removing rows writes a new file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use hansard_model::{Kind, Seq, Time, Watermark, fault};
use serde::{Deserialize, Serialize};

use crate::code::{Probe, width};
use crate::{Code, Error, Filter, PassageKey, Position, Result, words};

/// PassageKey, time and kind, session, scale.
const HEADER_BYTES: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Near {
    pub place: Position,
    pub cosine: f32,
}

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
    tokenizer: u32,
    file: u32,
    width: usize,
    rows: usize,
    checksum: u64,
    coverage: Coverage,
}

pub struct Vectors {
    folder: PathBuf,
    state: State,
    map: Option<memmap2::Mmap>,
}

#[inline(always)]
fn checksum(rows: &[u8]) -> u64 {
    rows.as_chunks().0.iter().fold(0, |sum, word| sum.wrapping_add(u64::from_le_bytes(*word)))
}

#[inline(always)]
fn place(row: &[u8]) -> Option<(Position, f32)> {
    let (&[key, stamp, rest, ..], _) = row.as_chunks::<8>() else { return None };
    let (stamp, rest) = (i64::from_le_bytes(stamp), u64::from_le_bytes(rest));
    let place = Position {
        key: PassageKey(u64::from_le_bytes(key)),
        session: rest as u32,
        kind: Kind::from_repr(stamp as u8)?,
        time: Time(stamp >> 8),
    };
    Some((place, f32::from_bits((rest >> 32) as u32)))
}

impl Vectors {
    /// An index with nothing in it. The folder's contents are replaced at the first write.
    pub fn empty(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            state: State { tokenizer: words::VERSION, file: fastrand::u32(..1 << 30), ..State::default() },
            map: None,
        }
    }

    pub fn open(folder: &Path) -> Result<Self> {
        // A removal can replace the file between reading the state and opening it.
        Self::open_once(folder).or_else(|_| Self::open_once(folder))
    }

    fn open_once(folder: &Path) -> Result<Self> {
        let state = match fs::read(folder.join("state.json")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::empty(folder)),
            bytes => serde_json::from_slice::<State>(&bytes?).ok().filter(|state| state.tokenizer == words::VERSION),
        };
        let mut vectors =
            Self { state: state.ok_or(Error::Damaged("the vectors' state is unreadable"))?, ..Self::empty(folder) };
        vectors.remap()?;
        Ok(vectors)
    }

    #[expect(unsafe_code, reason = "rows that count are never changed or cut off while their file has its name")]
    fn remap(&mut self) -> Result<()> {
        self.map =
            (self.state.rows > 0).then(|| unsafe { memmap2::Mmap::map(&File::open(self.path())?) }).transpose()?;
        let is_whole = self.map.as_ref().map_or(0, |map| map.len()) >= self.state.rows.saturating_mul(self.row_bytes());
        is_whole.then_some(()).ok_or(Error::Damaged("the vectors' file is cut short"))
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.bin", self.state.file))
    }

    fn row_bytes(&self) -> usize {
        HEADER_BYTES + self.state.width
    }

    fn bytes(&self) -> &[u8] {
        self.map.as_ref().map_or(&[], |map| &map[..self.state.rows * self.row_bytes()])
    }

    pub fn count(&self) -> usize {
        self.state.rows
    }

    pub fn coverage(&self) -> &Coverage {
        &self.state.coverage
    }

    pub fn verify(&self) -> Result<()> {
        (checksum(self.bytes()) == self.state.checksum)
            .then_some(())
            .ok_or(Error::Damaged("the vectors fail their checksum"))
    }

    pub fn keys(&self) -> impl Iterator<Item = PassageKey> {
        self.bytes().chunks_exact(self.row_bytes()).filter_map(|row| Some(place(row)?.0.key))
    }

    /// Every row from the one numbered `first` on, in the order in which they were added.
    pub fn rows(&self, first: usize) -> impl Iterator<Item = (Position, Code)> {
        let rows = self.bytes().chunks_exact(self.row_bytes()).skip(first);
        rows.filter_map(|row| {
            place(row).map(|(place, scale)| (place, Code { scale, nibbles: row[HEADER_BYTES..].to_vec() }))
        })
    }

    /// The `limit` passages nearest to a unit vector among those that pass the filter.
    pub fn nearest(&self, query: &[f32], filter: &Filter, limit: usize) -> Result<Vec<Near>> {
        if self.count() == 0 {
            return Ok(Vec::new());
        } else if width(query.len()) != self.state.width {
            return Err(Error::Damaged("the vectors were made by another model"));
        }
        let (near, sum) = scan(self.bytes(), self.row_bytes(), &Probe::of(query), filter, limit);
        (sum == self.state.checksum).then_some(near).ok_or(Error::Damaged("the vectors fail their checksum"))
    }

    /// Adds rows, and records the coverage that they complete. The caller must be the only writer.
    pub fn append(&mut self, rows: &[(Position, Code)], coverage: Coverage) -> Result<()> {
        let mut state = State { coverage, ..self.state.clone() };
        let mut bytes = Vec::new();
        for (place, code) in rows {
            state.width = if state.rows == 0 { code.nibbles.len() } else { state.width };
            if code.nibbles.len() != state.width || !state.width.is_multiple_of(32) {
                return Err(Error::Damaged("a vector has the wrong size"));
            }
            let rest = u64::from(code.scale.to_bits()) << 32 | u64::from(place.session);
            bytes.extend(
                [place.key.0, (place.time.0 << 8 | place.kind as i64) as u64, rest]
                    .iter()
                    .flat_map(|word| word.to_le_bytes()),
            );
            bytes.extend(&code.nibbles);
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
        let is_gone = |row: &&[u8]| place(row).is_none_or(|(place, _)| gone.contains(&place.key.seq()));
        if gone.is_empty() || !self.bytes().chunks_exact(self.row_bytes()).any(|row| is_gone(&row)) {
            return self.append(&[], coverage);
        }
        self.verify()?;
        let mut state = State { file: self.state.file + 1, rows: 0, checksum: 0, coverage, ..self.state.clone() };
        let mut file = BufWriter::new(File::create(self.folder.join(format!("{}.bin", state.file)))?);
        for row in self.bytes().chunks_exact(self.row_bytes()).filter(|row| !is_gone(row)) {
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
        fs::rename(draft, self.folder.join("state.json"))?;
        self.state = state;
        self.remap()?;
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

/// The `limit` nearest rows that pass the filter, and the checksum of all.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn scan(rows: &[u8], row_bytes: usize, probe: &Probe, filter: &Filter, limit: usize) -> (Vec<Near>, u64) {
    let (mut near, mut least, mut sum) = (Vec::with_capacity(2 * limit), 0.0, 0_u64);
    let keep_best = |near: &mut Vec<Near>| {
        let least = near.select_nth_unstable_by(limit, |a, b| b.cosine.total_cmp(&a.cosine)).1.cosine;
        near.truncate(limit);
        least
    };
    for row in rows.chunks_exact(row_bytes) {
        sum = sum.wrapping_add(checksum(row));
        if let Some((place, scale)) = place(row).filter(|(place, _)| filter.allows(place)) {
            let cosine = probe.cosine(&row[HEADER_BYTES..], scale);
            if cosine > least {
                near.push(Near { place, cosine });
                if near.len() > 2 * limit {
                    least = keep_best(&mut near);
                }
            }
        }
    }
    if near.len() > limit {
        keep_best(&mut near);
    }
    (near, sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cosines_survive_quantising_and_rows_can_be_removed() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7));
        let mut unit = || {
            let vector: Vec<f32> = (0..384).map(|_| (0..6).map(|_| random.f32() - 0.5).sum()).collect();
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
            vector.iter().map(|value| value / length).collect::<Vec<f32>>()
        };
        let all: Vec<Vec<f32>> = (0..200).map(|_| unit()).collect();
        let place =
            |at: usize| Position { key: PassageKey::new(at as Seq, 0), session: 1, kind: Kind::Prompt, time: Time(5) };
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
