//! Search by meaning, with the real model. It is downloaded once into the build folder.

use std::fs;
use std::path::PathBuf;

use crate::support::{Sandbox, eventually, files, string};

fn models() -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("models")
}

fn with_model(config: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    fs::write(sandbox.store.join("config.toml"), config).unwrap();
    sandbox.variables.extend(std::env::vars().filter(|(name, _)| {
        name.starts_with("SSL_CERT_") || name == "HF_ENDPOINT" || name.eq_ignore_ascii_case("https_proxy")
    }));
    sandbox.variables.push(("HF_HOME".into(), models().display().to_string()));
    sandbox.transcript().turn("The suite froze, blocked on stdin.", "A confirmation dialog was expecting a keypress.");
    sandbox.transcript().turn("Invoices show the wrong currency symbol.", "The locale was hard-coded to en_US.");
    sandbox
}

const PARAPHRASE: &str = "tests hung waiting for keyboard input";

#[test]
fn a_paraphrase_is_found_and_nonsense_is_not() {
    let sandbox = with_model("");
    sandbox.run(&["ingest", "--embed"]);
    assert!(sandbox.search(PARAPHRASE, &["--lexical"]).is_empty());
    let hits = sandbox.search(PARAPHRASE, &["--explain"]);
    assert!(
        hits.len() == 1
            && hits[0]["explain"]["meaning"].as_f64() > Some(0.3)
            && !string(&hits[0]["snippet"]).contains("locale"),
        "{hits:?}"
    );
    assert!(
        sandbox.search("xqzv kjwp fnrl", &[]).is_empty()
            && sandbox.search("penguins migrating across antarctica", &[]).is_empty()
    );
    assert!(sandbox.search(PARAPHRASE, &["--project", "/no/history"]).is_empty());
    assert_eq!(sandbox.json(&["search", "hard-coded to en_US"])["semantic"], false);

    sandbox.run(&["forget", "--yes", &string(&hits[0]["session"])]);
    assert!(string(&sandbox.json(&["status"])["meaning_search"]).ends_with(" 2 passages"));
}

#[test]
fn the_worker_embeds_and_a_new_model_is_built_beside_the_old() {
    let sandbox = with_model("[semantic]\nthreads = 2");
    sandbox.run(&["ingest"]);
    eventually(|| !sandbox.search(PARAPHRASE, &[]).is_empty());
    sandbox.run(&["ingest", "--embed"]);

    let local = sandbox.home.join("model");
    fs::create_dir(&local).unwrap();
    for (name, file) in [("tokenizer.json", "tokenizer.json"), ("model.onnx", "model_quantized.onnx")] {
        fs::hard_link(files(&models()).iter().find(|path| path.ends_with(file)).unwrap(), local.join(name)).unwrap();
    }
    fs::write(sandbox.store.join("config.toml"), format!("[semantic]\nmodel = '{}'", local.display())).unwrap();
    assert!(!sandbox.search(PARAPHRASE, &[]).is_empty());
    sandbox.run(&["ingest", "--embed"]);
    assert!(!sandbox.search(PARAPHRASE, &[]).is_empty());
    assert_eq!(files(&sandbox.store).iter().filter(|path| path.ends_with("state.json")).count(), 1);
}

#[test]
fn damaged_or_deleted_vectors_are_reported_and_made_again_unasked() {
    let sandbox = with_model("");
    for (ending, is_deleted) in [("bin", false), ("json", true)] {
        sandbox.run(&["ingest", "--embed"]);
        let is_it = |file: &PathBuf| {
            file.to_string_lossy().contains("/vectors-") && file.extension().is_some_and(|end| end == ending)
        };
        let file = files(&sandbox.store).into_iter().find(is_it).unwrap();
        if is_deleted { fs::remove_file(file) } else { fs::write(file, [7; 4096]) }.unwrap();
        let results = sandbox.json(&["search", PARAPHRASE]);
        // A worker that is still running may have been quicker.
        assert!(results["notices"].to_string().contains("by word only") || results["semantic"] == true, "{results}");
        eventually(|| !sandbox.search(PARAPHRASE, &[]).is_empty());
    }
}

#[test]
fn without_a_model_words_still_work_and_status_says_why() {
    let mut sandbox = with_model("");
    sandbox.variables = vec![("HF_HUB_OFFLINE".into(), "1".into())];
    assert!(sandbox.fails(&["ingest", "--embed"]).contains("HF_HUB_OFFLINE"));
    assert!(sandbox.finds("currency") && sandbox.run(&["status"]).contains("HF_HUB_OFFLINE"));
}

#[test]
fn a_download_that_fails_its_checksum_is_not_kept() {
    let mut sandbox = with_model("");
    let (url, _requests) = crate::curation::serve(vec!["200 OK\r\n\r\n{}".into()]);
    sandbox.variables = vec![("HF_ENDPOINT".into(), url)];
    assert!(sandbox.fails(&["ingest", "--embed"]).contains("checksum"));
    assert!(files(&sandbox.home.join(".cache")).is_empty());
}

#[test]
fn embedding_again_leaves_the_vectors_as_they_were() {
    let sandbox = with_model("");
    let _no_worker = sandbox.without_worker();
    let sizes = [(); 3].map(|()| {
        for transcript in files(&sandbox.home.join(".claude")) {
            fs::write(&transcript, fs::read(&transcript).unwrap()).unwrap();
        }
        sandbox.run(&["ingest", "--embed"]);
        sandbox.run(&["reindex"]);
        sandbox.json(&["status"])["disk"]["vectors"].as_u64().unwrap()
    });
    assert!(sizes[0] > 0 && sizes == [sizes[0]; 3], "{sizes:?}");
}
