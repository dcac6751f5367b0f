//! Many short lists in one allocation.

use std::marker::PhantomData;

use index_vec::Idx;

/// A list for each key, stored end to end.
#[derive(Clone, Debug)]
pub(crate) struct Lists<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: Idx, T: Copy + Default> Lists<K, T> {
    /// For each of `count` keys, the items that are paired with it, in their order.
    pub fn new(count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(key, _)| starts[key.index() + 2] += 1);
        (2..count + 2).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); starts[count + 1] as usize];
        pairs.for_each(|(key, item)| {
            items[starts[key.index() + 1] as usize] = item;
            starts[key.index() + 1] += 1;
        });
        Lists { starts, items, key: PhantomData }
    }

    pub fn of(&self, key: K) -> &[T] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
