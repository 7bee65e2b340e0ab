//! What people have searched for, under ids, so that no address holds their text.

use std::num::NonZeroUsize;

use lru::LruCache;

use super::{mutex::Mutex, random_id};

const SEARCHES_KEPT: NonZeroUsize = NonZeroUsize::new(500).expect("it is not zero");

pub struct Searches<T>(Mutex<LruCache<String, T>>);

impl<T> Default for Searches<T> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(SEARCHES_KEPT)))
    }
}

impl<T: Clone> Searches<T> {
    pub fn keep(&self, search: T) -> String {
        let id = random_id();
        self.0.lock().put(id.clone(), search);
        id
    }

    pub fn get(&self, id: &str) -> anyhow::Result<T> {
        self.0.lock().get(id).cloned().ok_or_else(|| {
            dlo_frontend::failure::usage("this search is no longer kept, because `dlo ui` was started again or has seen 500 since; search again")
        })
    }
}
