//! Sharing through a real S3 server. `e2e/s3/run` starts one and runs the tests that are ignored here.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::thread;

use super::{Device, copy_folder};
use crate::support::{filler, string};

/// Stands between the devices and the server. It counts requests, and goes away once its budget of bytes is spent.
#[derive(Default)]
struct Wire {
    requests: AtomicU64,
    budget: AtomicI64,
}

impl Wire {
    fn carry(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = [0; 16 << 10];
        while let Ok(read @ 1..) = from.read(&mut buffer) {
            self.requests.fetch_add(
                buffer[..read].windows(11).filter(|window| window == b" HTTP/1.1\r\n").count() as u64,
                SeqCst,
            );
            if self.budget.fetch_sub(read as i64, SeqCst) < read as i64 || to.write_all(&buffer[..read]).is_err() {
                break;
            }
        }
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    }
}

struct Bucket {
    wire: Arc<Wire>,
    endpoint: String,
    url: String,
}

impl Bucket {
    fn new() -> Self {
        let server = std::env::var("HANSARD_TEST_S3").expect("run this through e2e/s3/run");
        let (listener, wire) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Wire { budget: i64::MAX.into(), ..Wire::default() }));
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let bucket =
            Self { wire: Arc::clone(&wire), endpoint, url: format!("s3://hansard/test/{:x}", fastrand::u64(..)) };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(&server).unwrap();
                for (from, to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                    let wire = Arc::clone(&wire);
                    thread::spawn(move || wire.carry(from, to));
                }
            }
        });
        bucket
    }

    fn device(&self, more: &[(&str, &str)]) -> Device {
        let mut device = Device::new();
        let variables = [
            ("AWS_ENDPOINT_URL", self.endpoint.as_str()),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
        ];
        device
            .sandbox
            .variables
            .extend(variables.iter().chain(more).map(|(name, value)| (name.to_string(), value.to_string())));
        device
    }

    fn owner(&self) -> (Device, String) {
        let owner = self.device(&[]);
        let key = string(&owner.json(&["sync", "init", &self.url, "--name", "one"])["key"]);
        (owner.sharing(), key)
    }
}

#[test]
#[ignore = "needs an S3 server"]
fn history_forgetting_and_a_change_of_key_travel_and_the_requests_are_as_reported() {
    let bucket = Bucket::new();
    let (one, key) = bucket.owner();
    let [two, three] = ["two", "three"].map(|name| bucket.device(&[]).join(&bucket.url, &key, name));
    ["about alpacas", "about badgers"].iter().for_each(|prompt| drop(one.tell(prompt)));
    two.sync();
    assert_eq!(two.search("alpacas", &[])[0]["author"], "one");
    let before = bucket.wire.requests.load(SeqCst);
    assert_eq!(two.sync()["requests"], 3 + 2);
    assert_eq!(bucket.wire.requests.load(SeqCst) - before, 3 + 2);

    one.run(&["forget", "--yes", &one.top("alpacas")]);
    assert_eq!(one.sync()["bundles_rewritten"], 1);
    one.run(&["sync", "remove", "three", "--yes"]);
    one.tell("about coyotes");
    two.sync();
    assert!(!two.holds("alpacas") && two.finds("badgers") && two.finds("coyotes"));
    assert!(three.fails(&["sync"]).contains("removed"));
    assert!(three.fails(&["sync", "init", &bucket.url]).contains("already"));
}

#[test]
#[ignore = "needs an S3 server"]
fn listings_are_followed_across_pages() {
    let bucket = Bucket::new();
    let (one, key) = bucket.owner();
    let [two, _three] =
        ["two", "three"].map(|name| bucket.device(&[("HANSARD_TEST_PAGE", "2")]).join(&bucket.url, &key, name));
    one.tell("the first");
    two.sync();
    (0..7).for_each(|turn| drop(one.tell(&format!("turn {turn}"))));
    let synced = two.sync();
    // The keys, two pages of devices, its own bundles, those of three, four pages of one's, and seven bundles.
    assert_eq!([&synced["bundles_pulled"], &synced["requests"]], [7, 1 + 2 + 1 + 1 + 4 + 7]);
    assert_eq!(two.count("events"), 16);
}

#[test]
#[ignore = "needs an S3 server"]
fn a_server_that_goes_away_mid_transfer_costs_only_the_bundle_in_flight() {
    let bucket = Bucket::new();
    let (one, key) = bucket.owner();
    let two = bucket.device(&[]).join(&bucket.url, &key, "two");
    for _ in 0..12 {
        one.transcript().shell("make", 0, &filler(1_000_000));
    }
    one.run(&["ingest"]);
    bucket.wire.budget.store(2_500_000, SeqCst);
    assert!(one.fails(&["sync"]).contains("cannot write bundles/"));
    assert!(one.json(&["status"])["spaces"][0]["trouble"].is_string());
    bucket.wire.budget.store(i64::MAX, SeqCst);
    let resumed = one.sync();
    assert_eq!([&resumed["cloned"], &resumed["bundles_pushed"]], [&serde_json::json!(false), &2.into()]);

    bucket.wire.budget.store(1_000_000, SeqCst);
    assert!(two.fails(&["sync"]).contains("cannot fetch bundles/"));
    let status = &two.json(&["status"])["spaces"][0];
    assert!(status["unpulled"].as_u64().unwrap() > 0 && status["refused"] == serde_json::json!([]));
    bucket.wire.budget.store(i64::MAX, SeqCst);
    two.sync();
    assert_eq!(two.count("events"), 24);
    two.run(&["doctor"]);
}

#[test]
#[ignore = "needs an S3 server"]
fn two_copies_of_a_device_that_race_lose_nothing() {
    let bucket = Bucket::new();
    let ((one, _), clone) = (bucket.owner(), bucket.device(&[]));
    one.tell("hello");
    copy_folder(&one.store, &clone.store);
    let copies = [(&one, "dugong"), (&clone, "echidna")];
    copies.iter().for_each(|(device, word)| drop(device.remember(&[word])));
    let racing =
        copies.map(|(device, _)| device.command(&["sync"]).stdout(std::process::Stdio::null()).spawn().unwrap());
    racing.into_iter().for_each(|mut child| drop(child.wait()));
    (0..2).for_each(|_| copies.iter().for_each(|(device, _)| drop(device.sync())));
    assert!(one.finds("echidna") && clone.finds("dugong") && one.id() != clone.id());
}

#[test]
#[ignore = "needs an S3 server"]
fn credentials_come_from_the_usual_file_and_wrong_ones_are_an_error() {
    let bucket = Bucket::new();
    let (mut one, _) = bucket.owner();
    one.write(".aws/credentials", "[default]\r\naws_access_key_id = test\r\naws_secret_access_key = test\r\n");
    one.sandbox.variables.push(("AWS_SECRET_ACCESS_KEY".to_owned(), "wrong".to_owned()));
    assert!(one.fails(&["sync"]).contains("403"));
    // The endpoint is remembered, as the worker needs.
    one.sandbox.variables.clear();
    assert_eq!(one.tell("hello")["bundles_pushed"], 1);
}
