//! Many short lists in one allocation.

/// A list for each key, stored end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lists<T = u32> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// For each of `count` keys, the items that are paired with it, in their order.
    pub fn new(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Lists<T> {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        (2..count + 2).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); starts[count + 1] as usize];
        pairs.for_each(|(key, item)| {
            items[starts[key as usize + 1] as usize] = item;
            starts[key as usize + 1] += 1;
        });
        Lists { starts, items }
    }

    pub fn of(&self, key: u32) -> &[T] {
        &self.items[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}
