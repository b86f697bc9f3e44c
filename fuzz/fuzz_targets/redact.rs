//! Whatever surrounds a token, it goes.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let token = format!("ghp_{}", "Zq7x".repeat(9));
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let clean = hansard_core::home::redact::Redactor::default().cleaned(&format!("{before} {token} {after}"));
    assert!(text.contains("Zq7x") || !clean.contains("Zq7xZq7x"));
});
