//! Models behind Anthropic's API, or behind one that follows OpenAI's.
//!
//! The servers that follow OpenAI's differ in what they accept. A request that one refuses for its form costs nothing,
//! so it is sent again at once in the next form.

use std::time::Duration;

use anyhow::{Context, Result};
use hansard_home::config::{Curate, Provider};
use hansard_home::redact::Redactor;
use hansard_model::Time;
use hansard_model::text::one_line;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};
use url::Url;

use super::call::{Answer, Failure, Fault, Question, REASON_BYTES, SYSTEM, TokenUse};
use super::quirks::{Form, Quirks};

const MAX_RESPONSE_BYTES: u64 = 4 << 20;
/// No model's window is this small, so a lower count of input tokens does not show that a prompt was cut.
const LEAST_WINDOW_TOKENS: u64 = 500;
/// The smallest window that Ollama gives a model.
const LEAST_OLLAMA_WINDOW_TOKENS: u64 = 2048;
/// Prose in any language has fewer characters to a token than this.
const MOST_CHARACTERS_PER_TOKEN: u64 = 6;
/// How OpenAI, Anthropic, vLLM, llama.cpp, LM Studio and Ollama say that a prompt is too long, in lower case.
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "prompt is too long",
    "context length",
    "context size",
    "context window",
    "context the overflows",
    "n_ctx",
];

/// How servers say that they do not take the way in which the form of the answer was asked for, in lower case.
const WRONG_FORM: &[&str] = &["response_format", "response format", "json_schema", "output_config", "output format"];
/// Where servers put the message in a reply that reports an error, as JSON pointers.
const MESSAGE_PLACES: &[&str] = &["/error/message", "/0/error/message", "/error", "/message"];

#[derive(Clone, Copy, PartialEq)]
enum Api {
    Anthropic,
    OpenAi,
}

/// A reply that is not a success.
struct Rejection {
    /// The server found fault with the request itself.
    is_about_request: bool,
    /// All of the reply in lower case, since servers differ in where they put what.
    body: String,
    failure: Failure,
}

impl Rejection {
    fn mentions(&self, phrases: &[&str]) -> bool {
        self.is_about_request && phrases.iter().any(|phrase| self.body.contains(phrase))
    }
}

pub fn ask(config: &Curate, key: Option<&str>, question: &Question, quirks: &mut Quirks) -> Result<Answer, Failure> {
    let api = if config.provider == Some(Provider::Anthropic) { Api::Anthropic } else { Api::OpenAi };
    let url = endpoint(config, api)?;
    let headers = headers(&url, key, api);
    loop {
        let body = match api {
            Api::Anthropic => anthropic_request(config, question, quirks),
            Api::OpenAi => openai_request(config, question, quirks),
        };
        let rejection = match post(config, &url, &headers, &body)? {
            Ok(reply) if api == Api::Anthropic => return anthropic_answer(config, &reply),
            Ok(reply) => return openai_answer(config, question, &reply),
            Err(rejection) => rejection,
        };
        if rejection.mentions(TOO_LONG) {
            return Err(Failure { fault: Fault::PromptTooLong(None), ..rejection.failure });
        }
        if adapt_request(api, &rejection, quirks) {
            continue;
        }
        if rejection.mentions(&["output limit was reached"]) {
            return Err(out_of_tokens(config, None));
        }
        let fault = if rejection.mentions(&["content_filter"]) { Fault::Declined } else { Fault::Unavailable };
        return Err(Failure { fault, ..rejection.failure });
    }
}

/// Changes the quirks so that the next request avoids what the server objected to. False if there is nothing to try.
fn adapt_request(api: Api, rejection: &Rejection, quirks: &mut Quirks) -> bool {
    if api == Api::OpenAi && !quirks.has_newer_cap && rejection.mentions(&["max_completion_tokens"]) {
        quirks.has_newer_cap = true;
        return true;
    }
    if !rejection.mentions(WRONG_FORM) {
        return false;
    }
    quirks.form = match quirks.form {
        Form::Schema if api == Api::OpenAi => Form::AnyObject,
        Form::Schema | Form::AnyObject => Form::InThePromptOnly,
        Form::InThePromptOnly => return false,
    };
    true
}

/// Azure's older addresses end in a query, which stays at the end.
fn endpoint(config: &Curate, api: Api) -> Result<Url> {
    let path = match api {
        Api::Anthropic => "v1/messages",
        Api::OpenAi => "chat/completions",
    };
    let mut url =
        Url::parse(config.url.as_deref().unwrap_or("https://api.anthropic.com")).context("curate.url is no address")?;
    url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    Ok(url)
}

fn headers(url: &Url, key: Option<&str>, api: Api) -> Vec<(&'static str, String)> {
    let mut headers = Vec::new();
    if api == Api::Anthropic {
        headers.push(("anthropic-version", "2023-06-01".to_owned()));
    }
    if let Some(key) = key {
        headers.push(match api {
            Api::Anthropic => ("x-api-key", key.to_owned()),
            // Azure's addresses for a deployment take a key only under this name.
            Api::OpenAi if url.path().contains("/openai/deployments/") => ("api-key", key.to_owned()),
            Api::OpenAi => ("authorization", format!("Bearer {key}")),
        });
    }
    headers
}

fn anthropic_request(config: &Curate, question: &Question, quirks: &Quirks) -> Value {
    let messages = json!([{ "role": "user", "content": question.prompt }]);
    let mut body =
        json!({ "model": config.model, "max_tokens": config.output_tokens, "system": SYSTEM, "messages": messages });
    if quirks.form == Form::Schema {
        body["output_config"] = json!({ "format": { "type": "json_schema", "schema": question.schema } });
    }
    body
}

fn openai_request(config: &Curate, question: &Question, quirks: &Quirks) -> Value {
    // Ollama and DeepSeek ignore the newer name, so it is used only where the older is refused.
    let cap = if quirks.has_newer_cap { "max_completion_tokens" } else { "max_tokens" };
    let messages = json!([{ "role": "system", "content": SYSTEM }, { "role": "user", "content": question.prompt }]);
    let mut body = json!({ "model": config.model, cap: config.output_tokens, "messages": messages });
    body["response_format"] = match quirks.form {
        Form::Schema => {
            let schema = json!({ "name": "reply", "strict": true, "schema": question.schema });
            json!({ "type": "json_schema", "json_schema": schema })
        }
        Form::AnyObject => json!({ "type": "json_object" }),
        Form::InThePromptOnly => return body,
    };
    body
}

fn out_of_tokens(config: &Curate, usage: Option<TokenUse>) -> Failure {
    let reason = format!(
        "the model used up its {} tokens before it had answered, as one that reasons can; raise curate.output_tokens",
        config.output_tokens
    );
    Failure { reason, fault: Fault::OutOfTokens, usage, retry_after: None }
}

/// The failure of a call that was answered, and so billed, but whose answer is of no use.
fn billed_failure(fault: Fault, reason: &str, answer: &Answer) -> Failure {
    Failure { reason: reason.to_owned(), fault, usage: answer.usage, retry_after: None }
}

fn anthropic_answer(config: &Curate, reply: &Value) -> Result<Answer, Failure> {
    let text = reply["content"].as_array().into_iter().flatten().find(|block| block["type"] == "text");
    let answer = Answer::from_json(text.map_or(&Value::Null, |block| &block["text"]), &reply["usage"]);
    match reply["stop_reason"].as_str() {
        Some("max_tokens") => Err(out_of_tokens(config, answer.usage)),
        Some("refusal") => Err(billed_failure(Fault::Declined, "the model declined to answer", &answer)),
        Some("model_context_window_exceeded") => {
            Err(billed_failure(Fault::PromptTooLong(None), "the prompt left no room for the answer", &answer))
        }
        _ => Ok(answer),
    }
}

fn openai_answer(config: &Curate, question: &Question, reply: &Value) -> Result<Answer, Failure> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    // Held to a schema, some models in LM Studio give their answer as their reasoning.
    let is_misplaced =
        message["content"] == "" && message["reasoning_content"].as_str().is_some_and(|text| text.starts_with('{'));
    let field = if is_misplaced { "reasoning_content" } else { "content" };
    let answer = Answer::from_json(&message[field], &reply["usage"]);
    let may_be_ollama =
        reply["system_fingerprint"] == "fp_ollama" || config.url.as_ref().is_some_and(|url| url.starts_with("http:"));
    if let Some(TokenUse { input: taken, .. }) = answer.usage
        && was_cut(question.prompt, taken, may_be_ollama)
    {
        let reason = format!("the model took in only {taken} tokens of the prompt");
        return Err(billed_failure(Fault::PromptTooLong(Some(taken)), &reason, &answer));
    }
    let has_refused = message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
    match choice["finish_reason"].as_str() {
        Some("length") => Err(out_of_tokens(config, answer.usage)),
        reason if has_refused || reason == Some("content_filter") => {
            Err(billed_failure(Fault::Declined, "the model declined to answer", &answer))
        }
        _ => Ok(answer),
    }
}

/// Whether a server has cut the prompt to its window, which Ollama does without saying so.
///
/// It has if it counted too few tokens for any text of that length. Where the server `may_be_ollama`, a count right at
/// one of its windows, which are powers of two, shows a cut that is too slight for that.
fn was_cut(prompt: &str, taken: u64, may_be_ollama: bool) -> bool {
    let characters = (SYSTEM.len() + prompt.chars().count()) as u64;
    let is_window = |tokens: u64| tokens.is_power_of_two() && tokens >= LEAST_OLLAMA_WINDOW_TOKENS;
    let is_at_a_window = is_window(taken) || is_window(taken + 1) || is_window(taken.saturating_sub(2));
    let most_per_token = if may_be_ollama && is_at_a_window { 1 } else { MOST_CHARACTERS_PER_TOKEN };
    taken >= LEAST_WINDOW_TOKENS && taken * most_per_token < characters
}

/// Sends one request. The outer error means that no reply could be read, and the inner that the server said no.
fn post(config: &Curate, url: &Url, headers: &[(&str, String)], body: &Value) -> Result<Result<Value, Rejection>> {
    let client = hansard_embed::web_client(url.as_str(), Duration::from_secs(config.timeout_seconds));
    // A redirect would carry the key to another host.
    let mut request = client.post(url.as_str()).config().max_redirects(0).build();
    for (name, value) in headers {
        request = request.header(*name, value);
    }
    let mut response = request.send_json(body).context("cannot reach the provider")?;
    let reply = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_json::<Value>();
    let status = response.status();
    // Gateways such as OpenRouter send their status before the model has answered, and so report a failure under 200.
    let holds_an_error = reply.as_ref().is_ok_and(|reply| !reply["error"].is_null() && reply["choices"].is_null());
    if status.is_success() && !holds_an_error {
        return Ok(Ok(reply.context("the provider's reply is not JSON")?));
    }
    let retry_after = response.headers().get("retry-after").and_then(|value| parse_retry_after(value.to_str().ok()?));
    let reply = reply.unwrap_or_default();
    let message = MESSAGE_PLACES.iter().find_map(|place| reply.pointer(place)?.as_str()).unwrap_or_default();
    let message = one_line(&Redactor::default().cleaned(message), REASON_BYTES);
    let reason = format!("the provider answered {status}: {message}");
    Ok(Err(Rejection {
        is_about_request: matches!(status.as_u16(), 400 | 413 | 422),
        body: reply.to_string().to_lowercase(),
        failure: Failure { reason, retry_after, ..Failure::default() },
    }))
}

/// The header gives either a number of seconds or a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = Time::from(DateTimeParser::new().parse_timestamp(value).ok()?);
    let milliseconds = (date.0 - Time::now().0).max(0) as u64;
    Some(Duration::from_secs(milliseconds / 1000))
}
