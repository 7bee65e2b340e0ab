//! The files that are built into the binary.

use axum::{Router, http::header::CONTENT_TYPE, routing::get};

pub const FOLDER: &str = "/assets/";

const FILES: [(&str, &str, &str); 3] = [
    ("style.css", "text/css; charset=utf-8", include_str!("../assets/style.css")),
    ("live.js", "text/javascript; charset=utf-8", include_str!("../assets/live.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub fn routes() -> Router {
    let mut router = Router::new();
    for (name, media_type, text) in FILES {
        let serve = async move || ([(CONTENT_TYPE, media_type)], text);
        router = router.route(&format!("{FOLDER}{name}"), get(serve));
    }
    router
}
