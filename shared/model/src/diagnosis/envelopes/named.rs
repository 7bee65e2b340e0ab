//! Finding a field by its name, however that is spelled.

const NAME_MAX_BYTES: usize = 20;

/// Values under their names, less case and separators. Longer names are none of the usual ones.
pub struct Named<T>(Vec<([u8; NAME_MAX_BYTES], usize, T)>);

impl<T: Copy> Named<T> {
    pub fn of<'n>(pairs: impl Iterator<Item = (&'n str, T)>) -> Self {
        let named = pairs.filter_map(|(name, value)| {
            let mut plain = [0; NAME_MAX_BYTES];
            let mut length = 0;
            for byte in name.bytes().filter(u8::is_ascii_alphanumeric) {
                *plain.get_mut(length)? = byte.to_ascii_lowercase();
                length += 1;
            }
            Some((plain, length, value))
        });
        Self(named.collect())
    }

    /// In the order of `names`.
    pub fn all(&self, names: &[&str]) -> impl Iterator<Item = T> {
        names.iter().flat_map(|name| {
            let is_it = |(plain, length, _): &&([u8; _], usize, T)| {
                *length == name.len() && plain[..*length] == *name.as_bytes()
            };
            self.0.iter().filter(is_it).map(|(.., value)| *value)
        })
    }

    pub fn first(&self, names: &[&str]) -> Option<T> {
        self.all(names).next()
    }
}
