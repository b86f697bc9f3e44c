//! The ways in which real providers differ, each played by a small server or a script.

use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use super::{Model, serve, session};
use crate::support::{Sandbox, filler};

const ANSWER: &str = r#"{"summary":"The first summary."}"#;

fn reply(content: &str, finish_reason: &str, prompt_tokens: u64) -> String {
    let choice = json!({ "message": { "content": content }, "finish_reason": finish_reason });
    let usage = json!({ "prompt_tokens": prompt_tokens, "completion_tokens": 30 });
    format!("200 OK\r\n\r\n{}", json!({ "choices": [choice], "usage": usage }))
}

fn refusal(message: &str) -> String {
    format!("400 Bad Request\r\n\r\n{}", json!({ "error": { "message": message } }))
}

fn provider(sandbox: &Sandbox, settings: &str, replies: Vec<String>) -> Receiver<String> {
    let (url, requests) = serve(replies);
    sandbox.configure(&format!("[curate]\nprovider = 'openai'\nmodel = 'm'\nurl = '{url}'\n{settings}"));
    requests
}

fn bodies(requests: &Receiver<String>) -> Vec<Value> {
    let body = |request: String| serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap();
    requests.try_iter().map(body).collect()
}

#[test]
fn an_answer_to_a_prompt_that_was_cut_is_dropped_and_the_prompt_is_fitted() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let mut replies = vec![reply(ANSWER, "stop", 3000); 30];
    replies[0] = reply(r#"{"summary":"It saw only the end."}"#, "stop", 4096);
    let requests = provider(&sandbox, "", replies);
    let mut transcript = sandbox.transcript();
    for _ in 0..40 {
        transcript.turn(&filler(400), &filler(600));
    }
    sandbox.run(&["ingest"]);
    sandbox.run(&["curate", &transcript.id]);
    assert!(sandbox.finds("first summary") && !sandbox.holds("only the end"));
    let lengths: Vec<usize> = bodies(&requests).iter().map(|body| body["messages"].to_string().len()).collect();
    assert!(lengths[0] > 4096 * 4 && lengths[1..].iter().all(|length| *length < 4096 * 3), "{lengths:?}");
}

#[test]
fn a_model_that_runs_out_of_tokens_or_declines_is_billed_once_and_curate_fails() {
    for (finish_reason, said) in [("length", "curate.output_tokens"), ("content_filter", "declined")] {
        let sandbox = Sandbox::new();
        let _idle = sandbox.without_worker();
        let requests = provider(&sandbox, "output_tokens = 9000", vec![reply("", finish_reason, 900); 3]);
        let transcript = session(&sandbox, "work");
        assert!(sandbox.fails(&["curate", &transcript.id]).contains(said));
        let sent = bodies(&requests);
        assert!(sent.len() == 1 && sent[0]["max_tokens"] == 9000);
        assert_eq!(sandbox.json(&["usage"])["tokens"], 930);
    }
}

#[test]
fn curate_fails_when_the_answer_is_not_what_was_asked_for() {
    let sandbox = Sandbox::new();
    let (_idle, _model) = (sandbox.without_worker(), Model::new(&sandbox, "echo I would rather not; exit", ""));
    sandbox.fails(&["curate", &session(&sandbox, "work").id]);
    assert!(!sandbox.holds("first summary"));
}

#[test]
fn an_error_that_comes_under_200_is_the_providers_failure() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let _requests = provider(&sandbox, "", vec![refusal("Insufficient credits").replace("400 Bad Request", "200 OK")]);
    assert!(sandbox.fails(&["curate", &session(&sandbox, "work").id]).contains("Insufficient credits"));
    assert!(sandbox.json(&["jobs"])["held"].as_str().is_some_and(|why| why.contains("paused")));
}

#[test]
fn a_form_that_is_refused_gives_way_to_the_next_which_is_remembered() {
    let sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let replies = vec![
        refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        refusal("This response_format type is unavailable now"),
        reply(ANSWER, "stop", 900),
        reply(ANSWER, "stop", 900),
    ];
    let requests = provider(&sandbox, "", replies);
    for prompt in ["one", "two"] {
        sandbox.run(&["curate", &session(&sandbox, prompt).id]);
    }
    let sent = bodies(&requests);
    assert!(sent[0]["response_format"]["json_schema"]["schema"]["properties"]["summary"].is_object());
    let form = |body: &Value| json!([body["response_format"]["type"], body.get("max_tokens").is_some()]);
    assert_eq!(
        sent.iter().map(form).collect::<Value>(),
        json!([["json_schema", true], ["json_schema", false], ["json_object", false], ["json_object", false]])
    );
}

#[test]
fn claude_gets_the_login_that_the_environment_holds_and_what_the_user_names() {
    let mut sandbox = Sandbox::new();
    let _idle = sandbox.without_worker();
    let names = ["CLAUDE_CODE_OAUTH_TOKEN", "AWS_PROFILE", "GATEWAY_LOGIN", "DATABASE_URL"];
    sandbox.variables = names.map(|name| (name.into(), "1".into())).into();
    let script = r#"echo '{"type":"result","result":"{\"summary\":\"It went quite well.\"}"}'; exit"#;
    let passed = |sandbox: &Sandbox, settings: &str| {
        let model = Model::new(sandbox, script, &format!("provider = 'claude'\n{settings}"));
        sandbox.run(&["curate", &session(sandbox, "work").id]);
        names.map(|name| model.saw("env").contains(name))
    };
    assert_eq!(passed(&sandbox, ""), [true, false, false, false]);
    sandbox.variables.push(("CLAUDE_CODE_USE_BEDROCK".into(), "1".into()));
    assert_eq!(passed(&sandbox, "pass_variables = ['GATEWAY_LOGIN']"), [true, true, true, false]);
}
