//! Listening on the loopback address, and stopping cleanly.

use std::{io, net::Ipv4Addr, sync::Arc};

use tokio::net::TcpListener;

use crate::{Options, app::App, gate::Gate, routes};

pub struct Server {
    listener: TcpListener,
    gate: Arc<Gate>,
    app: Arc<App>,
}

impl Server {
    /// Port 0 takes a free one.
    pub async fn bind(options: Options, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let gate = Arc::new(Gate::new(listener.local_addr()?));
        Ok(Self { listener, gate, app: Arc::new(App::new(options)) })
    }

    pub fn link(&self) -> String {
        self.gate.link()
    }

    /// For a browser's command line, which other users of the machine can read.
    pub fn link_for_one_use(&self) -> String {
        self.gate.link_for_one_use()
    }

    /// After `stop`, it waits until each job has paused and each peek has let go of its letters.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let Self { listener, gate, app } = self;
        let serving = async {
            app.peek_if_no_stack().await;
            axum::serve(listener, routes::all(app.clone(), gate)).await
        };
        let served = tokio::select! {
            served = serving => served,
            () = stop => Ok(()),
        };
        app.workers.stop_all().await;
        served
    }
}
