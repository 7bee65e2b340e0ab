//! Who may ask for a page, and what a browser may do with it.
//!
//! Any web site can make a browser call 127.0.0.1, and so can any user of this machine. The `Host`
//! stops a site that points its own name here, the `Origin` one that posts a form here, and the
//! token everyone else.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use subtle::ConstantTimeEq;

use crate::{assets, memory::random_id, problem::Problem};

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // With `no-referrer`, a browser would send `Origin: null` with our own forms.
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    // Payloads must not be left in the browser's cache.
    ("cache-control", "no-store"),
];

pub struct Gate {
    /// As a browser writes it, which is without port 80.
    host: String,
    /// Cookies are not kept apart by port, so the name has it.
    cookie_name: String,
    token: String,
    token_for_one_use: String,
    is_used: AtomicBool,
    session: String,
}

impl Gate {
    pub fn new(address: SocketAddr) -> Self {
        Self {
            host: address.to_string().trim_end_matches(":80").to_owned(),
            cookie_name: format!("dlo_{}", address.port()),
            token: random_id(),
            token_for_one_use: random_id(),
            is_used: AtomicBool::new(false),
            session: random_id(),
        }
    }

    pub fn link(&self) -> String {
        format!("{}/?token={}", self.origin(), self.token)
    }

    pub fn link_for_one_use(&self) -> String {
        format!("{}/?token={}", self.origin(), self.token_for_one_use)
    }

    fn origin(&self) -> String {
        format!("http://{}", self.host)
    }

    /// The answer to a request that goes no further.
    fn intercept(&self, request: &Request) -> Option<Response> {
        if let Some(why) = self.why_foreign(request.headers()) {
            return Some(Problem::new(StatusCode::FORBIDDEN, "Refused", why).into_response());
        }
        // They are the same for everyone, and the page that asks for the link needs them.
        if request.uri().path().starts_with(assets::FOLDER) {
            return None;
        }
        let jar = CookieJar::from_headers(request.headers());
        let has_session =
            jar.get(&self.cookie_name).is_some_and(|it| is_same(it.value(), &self.session));
        let is_link = request.method() == Method::GET && request.uri().path() == "/";
        match request.uri().query().and_then(|it| it.strip_prefix("token=")).filter(|_| is_link) {
            Some(token) if self.takes(token) || has_session => {
                Some((jar.add(self.cookie()), Redirect::to("/")).into_response())
            }
            _ if has_session => None,
            _ => {
                let fix = "This page needs the link that `dlo ui` printed in its terminal. \
                           Each start of `dlo ui` makes a new one.";
                Some(Problem::new(StatusCode::FORBIDDEN, "Open the link", fix).into_response())
            }
        }
    }

    fn why_foreign(&self, headers: &HeaderMap) -> Option<String> {
        if headers.get(header::HOST).is_none_or(|host| *host != self.host) {
            return Some(format!("`dlo ui` answers only at {}. Use its link.", self.origin()));
        }
        let is_of_other_origin = headers.get(header::ORIGIN).is_some_and(|it| *it != self.origin());
        // A page on another port is of the same site, so its requests would carry the cookie.
        let is_from_other_port = headers.get("sec-fetch-site").is_some_and(|it| it == "same-site");
        (is_of_other_origin || is_from_other_port).then(|| {
            "Another web page made this request. Paste the link of `dlo ui` into the address bar."
                .to_owned()
        })
    }

    fn takes(&self, token: &str) -> bool {
        is_same(token, &self.token)
            || (is_same(token, &self.token_for_one_use) && !self.is_used.swap(true, Relaxed))
    }

    fn cookie(&self) -> Cookie<'static> {
        let cookie = Cookie::build((self.cookie_name.clone(), self.session.clone()));
        cookie.path("/").http_only(true).same_site(SameSite::Strict).build()
    }
}

pub async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}
