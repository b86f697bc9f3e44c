//! What a member signed may still be anything, before and after decompression.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = hansard_core::sync::read_bundle(bytes);
    let _ = hansard_core::sync::read_lines(bytes);
});
