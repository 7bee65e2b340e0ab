//! Where GitHub's API is, and what each request to it carries.

use dlo_outbound::{Http, Secret};
use reqwest::{Client, Method, RequestBuilder};

pub struct Api {
    url: String,
    pub http: Http,
}

impl Api {
    pub fn new(given_url: Option<&str>, secret: Secret) -> Self {
        Self { url: api_url(given_url), http: Http::new("GitHub", secret) }
    }

    pub fn request(
        &self,
        client: &Client,
        method: &Method,
        path: &str,
        token: &str,
    ) -> RequestBuilder {
        (client.request(method.clone(), format!("{}/{path}", self.url)).bearer_auth(token))
            .header("Accept", "application/vnd.github+json")
            .header("X-GitHub-Api-Version", "2022-11-28")
    }
}

/// People give the address that they see in a browser.
fn api_url(given: Option<&str>) -> String {
    match given.and_then(|url| url.strip_prefix("https://")) {
        Some(host) if host != "github.com" && !host.contains('/') && !host.starts_with("api.") => {
            format!("https://{host}/api/v3")
        }
        _ => given
            .filter(|url| *url != "https://github.com")
            .unwrap_or("https://api.github.com")
            .to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::api_url;

    #[test]
    fn the_api_is_found_from_the_address_in_a_browser() {
        assert_eq!(api_url(None), "https://api.github.com");
        assert_eq!(api_url(Some("https://github.com")), "https://api.github.com");
        assert_eq!(api_url(Some("https://git.acme.test")), "https://git.acme.test/api/v3");
        assert_eq!(api_url(Some("https://git.acme.test/api/v3")), "https://git.acme.test/api/v3");
        assert_eq!(api_url(Some("https://api.acme.ghe.com")), "https://api.acme.ghe.com");
    }
}
