//! One connection for each profile and Region, made when it is first needed.

use std::{collections::HashMap, sync::Arc};

use dlo_frontend::{Archive, Connection, Place};
use dlo_model::QueueRef;

use super::mutex::Mutex;
use crate::Options;

pub struct Connections {
    archive: Archive,
    queue: Option<QueueRef>,
    open: Mutex<HashMap<Place, Arc<Connection>>>,
}

impl Connections {
    pub fn new(Options { archive, queue, .. }: &Options) -> Self {
        Self { archive: archive.clone(), queue: queue.clone(), open: Mutex::default() }
    }

    pub async fn get(&self, place: Place) -> anyhow::Result<Arc<Connection>> {
        if let Some(connection) = self.open.lock().get(&place) {
            return Ok(connection.clone());
        }
        let opening = Connection::open(&place, self.archive.clone(), self.queue.as_ref());
        let connection = Arc::new(Box::pin(opening).await?);
        self.open.lock().insert(place, connection.clone());
        Ok(connection)
    }

    pub fn forget(&self, place: &Place) {
        self.open.lock().remove(place);
    }

    pub fn forget_all(&self) {
        self.open.lock().clear();
    }
}
