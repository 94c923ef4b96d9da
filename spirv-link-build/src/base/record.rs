//! The contents of cache entries: fields one after another, read back in the same order.
//!
//! JSON would dominate a build that has little to do, and serde's derives are slow to compile.

use super::Stored;

#[derive(Default)]
pub(crate) struct RecordWriter(pub(crate) Vec<u8>);

impl RecordWriter {
    pub fn number(&mut self, number: usize) -> &mut Self {
        self.0.extend_from_slice(&(number as u64).to_le_bytes());
        self
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len());
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    pub fn value(&mut self, value: &impl Stored) -> &mut Self {
        value.write(self);
        self
    }

    pub fn list<T>(
        &mut self,
        items: &[T],
        write: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self,
    ) -> &mut Self {
        self.number(items.len());
        for item in items {
            write(self, item);
        }
        self
    }
}

/// Every method gives `None` if the field is not there.
pub(crate) struct RecordReader<'a>(pub(crate) &'a [u8]);

impl<'a> RecordReader<'a> {
    pub(super) fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(taken)
    }

    pub fn number(&mut self) -> Option<usize> {
        let &[a, b, c, d, e, f, g, h, ref rest @ ..] = self.0 else {
            return None;
        };
        self.0 = rest;
        usize::try_from(u64::from_le_bytes([a, b, c, d, e, f, g, h])).ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.number()?;
        self.take(count)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn value<T: Stored>(&mut self) -> Option<T> {
        T::read(self)
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.number()? {
            items.push(read(self)?);
        }
        Some(items)
    }
}
