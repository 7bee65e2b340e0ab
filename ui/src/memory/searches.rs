//! What people have searched for, under ids, so that no address holds their text.

use std::num::NonZeroUsize;

use dlo_frontend::failure::usage;
use lru::LruCache;

use super::{mutex::Mutex, random_id};
use crate::forms::SearchForm;

const SEARCHES_KEPT: NonZeroUsize = NonZeroUsize::new(500).expect("it is not zero");

pub struct Searches(Mutex<LruCache<String, SearchForm>>);

impl Default for Searches {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(SEARCHES_KEPT)))
    }
}

impl Searches {
    pub fn keep(&self, search: SearchForm) -> String {
        let id = random_id();
        self.0.lock().put(id.clone(), search);
        id
    }

    pub fn get(&self, id: &str) -> anyhow::Result<SearchForm> {
        self.0.lock().get(id).cloned().ok_or_else(|| {
            usage("this search is no longer kept, because `dlo ui` was started again or has seen 500 since; search again")
        })
    }
}
