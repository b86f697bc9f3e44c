//! Every reader takes any bytes without a panic. The first byte picks the reader.
#![no_main]

use hansard_agents::SOURCES;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((pick, contents)) = bytes.split_first() else { return };
    let mut file = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    std::io::Write::write_all(&mut file, contents).unwrap();
    let _ = (SOURCES[usize::from(*pick) % SOURCES.len()].read)(file.path(), Default::default(), &mut |_| Ok(()));
});
