//! Serves the fake on a free port of 127.0.0.1, and prints its URL. Takes a seed.

use std::{io::Write, time::Duration};

use dlo_fake::Cloud;

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let seed = std::env::args().nth(1).and_then(|seed| seed.parse().ok()).unwrap_or(0);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    writeln!(std::io::stdout(), "http://{}", listener.local_addr()?)?;
    dlo_fake::serve(listener, Cloud::new(seed, dlo_runtime::Deadline::begin(Duration::ZERO).now()))
        .await
}
