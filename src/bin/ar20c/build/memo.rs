//! Does equal work once, whichever thread comes to it first.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub struct Memo<K, V> {
    cells: Mutex<HashMap<K, Arc<OnceLock<V>>>>,
    computed: AtomicUsize,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo { cells: Mutex::default(), computed: AtomicUsize::new(0) }
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn cells(&self) -> MutexGuard<'_, HashMap<K, Arc<OnceLock<V>>>> {
        self.cells.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The value for `key`. If another thread is computing it, waits for that.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(self.cells().entry(key).or_default());
        let counted = || {
            self.computed.fetch_add(1, Ordering::Relaxed);
            compute()
        };
        cell.get_or_init(counted).clone()
    }

    pub fn forget(&self) {
        self.cells().clear();
    }

    /// How many values have ever been computed.
    pub fn computed(&self) -> usize {
        self.computed.load(Ordering::Relaxed)
    }
}
