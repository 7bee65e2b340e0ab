//! The queue that an address names, opened for one request.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
    response::{IntoResponse, Redirect, Response},
};
use dlo_frontend::{Connection, begin, failure::usage};
use dlo_model::{QueueRef, wording::Renderer};
use dlo_operations::Viewer;
use jiff::Timestamp;
use serde::Deserialize;

use crate::{Access, address::QueueAddress, app::App, memory::PeekState, problem::Problem};

/// The rest of an address that ends in an id.
#[derive(Deserialize)]
pub struct Id {
    pub id: String,
}

#[derive(Deserialize)]
struct Names {
    place: String,
    queue: String,
}

pub struct Source {
    pub address: QueueAddress,
    /// The profile and Region, when there are several.
    pub place_label: Option<String>,
    pub connection: Arc<Connection>,
    pub viewer: Viewer,
    pub actions: Actions,
}

/// Whether the pages have buttons that change things, and why not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Actions {
    Offered,
    ReadOnly,
    /// The letters come from a peek, and nothing is archived.
    NoArchive,
}

impl Source {
    pub fn queue(&self) -> QueueRef {
        QueueRef::Name(self.address.queue.clone())
    }

    pub fn now(&self) -> Timestamp {
        self.viewer.deadline.now()
    }

    pub fn renderer(&self) -> Renderer<'_> {
        self.connection.renderer(self.now())
    }

    pub fn may_act(&self) -> bool {
        self.actions == Actions::Offered
    }

    async fn open(
        app: &App,
        address: QueueAddress,
        peeked: Option<Viewer>,
    ) -> Result<Self, Problem> {
        let connection = app.connections.get(address.place.clone()).await?;
        let (viewer, actions) = match (peeked, app.options.access) {
            (Some(viewer), _) => (Viewer { deadline: begin(), ..viewer }, Actions::NoArchive),
            (None, Access::Full) => (connection.viewer(begin()).await?, Actions::Offered),
            (None, Access::ReadOnly) => (connection.viewer(begin()).await?, Actions::ReadOnly),
        };
        Ok(Self { place_label: app.label(&address.place), address, connection, viewer, actions })
    }
}

impl FromRequestParts<Arc<App>> for QueueAddress {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Response> {
        let names = Path::<Names>::from_request_parts(parts, app).await;
        let Path(Names { place, queue }) = names.map_err(IntoResponse::into_response)?;
        let place = app.place(&place).map_err(IntoResponse::into_response)?;
        let queue = queue.parse().map_err(|expected| {
            Problem::from(usage(format!("the address should have {expected}"))).into_response()
        })?;
        Ok(Self::new(place, &queue))
    }
}

impl FromRequestParts<Arc<App>> for Source {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Response> {
        let address = QueueAddress::from_request_parts(parts, app).await?;
        let peeked = match app.peeks.state(&address) {
            None => None,
            Some(PeekState::Read(peek)) => Some(peek.viewer.clone()),
            Some(PeekState::Reading(_) | PeekState::Failed(_)) => {
                return Err(Redirect::to(&format!("{address}/peek")).into_response());
            }
        };
        Self::open(app, address, peeked).await.map_err(IntoResponse::into_response)
    }
}
