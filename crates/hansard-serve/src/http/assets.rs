//! The viewer's files, which are part of the binary.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::server::Server;

/// The viewer's addresses. Each gets the same document, whose script draws the page.
pub const PAGES: &[&str] = &["/", "/sessions/{ref}", "/notes", "/notes/{ref}", "/files", "/graph", "/overview"];

macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("/assets/", $name), include_str!(concat!("../../assets/", $name)))),*]
    };
}

pub fn router() -> Router<Arc<Server>> {
    let files = files![
        "icon.svg",
        "base.css",
        "pages.css",
        "api.js",
        "app.js",
        "charts.js",
        "dom.js",
        "forget.js",
        "format.js",
        "forms.js",
        "highlight.js",
        "keys.js",
        "markup.js",
        "messages.js",
        "navigation.js",
        "theme.js",
        "tones.js",
        "widgets.js",
        "graph/drawing.js",
        "graph/explorer.js",
        "graph/layout.js",
        "graph/nodes.js",
        "notes/byline.js",
        "notes/editor.js",
        "overview/activity.js",
        "overview/cards.js",
        "overview/store.js",
        "pages/files.js",
        "pages/graph.js",
        "pages/note.js",
        "pages/notes.js",
        "pages/overview.js",
        "pages/search.js",
        "pages/session.js",
        "session/digest.js",
        "session/events.js",
        "session/thread.js"
    ];
    let document = include_str!("../../assets/index.html");
    let serve = |router: Router<_>, (path, text): (&str, &'static str)| {
        let kind = match path.rsplit_once('.') {
            Some((_, "js")) => "text/javascript; charset=utf-8",
            Some((_, "css")) => "text/css; charset=utf-8",
            Some((_, "svg")) => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(CONTENT_TYPE, kind)], text)))
    };
    PAGES.iter().map(|page| (*page, document)).chain(files).fold(Router::new(), serve)
}
