//! Values that only this build of the crate reads back, as records.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Diagnostic, Map, RecordReader, RecordWriter, Set};

pub(crate) trait Stored: Sized {
    fn write(&self, out: &mut RecordWriter);

    /// Returns `None` if the record ends, or holds something else.
    fn read(reader: &mut RecordReader) -> Option<Self>;

    fn to_record(&self) -> Vec<u8> {
        let mut out = RecordWriter::default();
        self.write(&mut out);
        out.0
    }

    fn from_record(record: &[u8]) -> Option<Self> {
        Self::read(&mut RecordReader(record))
    }
}

/// Implements [`Stored`] from a list of each type's fields, or of its variants with a number for each.
/// Leaving a field or a variant out is a compile error.
macro_rules! stored {
    ($(struct $name:ident $fields:tt)*) => {$(
        impl $crate::base::Stored for $name {
            fn write(&self, out: &mut $crate::base::RecordWriter) {
                let Self $fields = self;
                stored!(@write out $fields);
            }

            fn read(reader: &mut $crate::base::RecordReader) -> Option<Self> {
                stored!(@read reader $fields);
                Some(Self $fields)
            }
        }
    )*};
    ($(enum $name:ident { $($number:literal => $variant:ident $({ $($named:ident),* })? $(($($field:ident),*))?),* $(,)? })*) => {$(
        impl $crate::base::Stored for $name {
            fn write(&self, out: &mut $crate::base::RecordWriter) {
                match self {$(
                    Self::$variant $({ $($named),* })? $(($($field),*))? => {
                        out.number($number);
                        stored!(@write out ($($($named),*)? $($($field),*)?));
                    }
                )*}
            }

            fn read(reader: &mut $crate::base::RecordReader) -> Option<Self> {
                match reader.number()? {
                    $($number => {
                        stored!(@read reader ($($($named),*)? $($($field),*)?));
                        Some(Self::$variant $({ $($named),* })? $(($($field),*))?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
    (@write $out:ident ($($field:ident),*)) => { $($crate::base::Stored::write($field, $out);)* };
    (@read $reader:ident ($($field:ident),*)) => { $(let $field = $crate::base::Stored::read($reader)?;)* };
    (@$what:ident $stream:ident { $($field:ident),* $(,)? }) => { stored!(@$what $stream ($($field),*)) };
}
pub(crate) use stored;

macro_rules! stored_as_bytes {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            fn write(&self, out: &mut RecordWriter) {
                out.0.extend_from_slice(&self.to_le_bytes());
            }

            fn read(reader: &mut RecordReader) -> Option<Self> {
                Some(Self::from_le_bytes(*reader.take(size_of::<Self>())?.first_chunk()?))
            }
        }
    )*};
}
stored_as_bytes!(u32, u64, usize);

impl Stored for bool {
    fn write(&self, out: &mut RecordWriter) {
        out.0.push(u8::from(*self));
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(reader.take(1)? != [0])
    }
}

impl Stored for String {
    fn write(&self, out: &mut RecordWriter) {
        out.bytes(self);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(reader.text()?.into())
    }
}

impl Stored for Vec<u8> {
    fn write(&self, out: &mut RecordWriter) {
        out.bytes(self);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(reader.bytes()?.into())
    }
}

/// A path that is not Unicode cannot be read back.
impl Stored for PathBuf {
    fn write(&self, out: &mut RecordWriter) {
        out.bytes(self.as_os_str().as_encoded_bytes());
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(reader.text()?.into())
    }
}

impl Stored for blake3::Hash {
    fn write(&self, out: &mut RecordWriter) {
        out.0.extend_from_slice(self.as_bytes());
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Self::from_slice(reader.take(blake3::OUT_LEN)?).ok()
    }
}

impl<T: Stored> Stored for Arc<T> {
    fn write(&self, out: &mut RecordWriter) {
        T::write(self, out);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self::new(T::read(reader)?))
    }
}

/// It is public with serde's traits, so their code is there already.
impl Stored for Diagnostic {
    fn write(&self, out: &mut RecordWriter) {
        out.bytes(serde_json::to_vec(self).unwrap_or_default());
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        serde_json::from_slice(reader.bytes()?).ok()
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut RecordWriter) {
        self.is_some().write(out);
        if let Some(value) = self {
            value.write(out);
        }
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        match bool::read(reader)? {
            true => Some(Some(T::read(reader)?)),
            false => Some(None),
        }
    }
}

impl<T: Stored> Stored for Box<T> {
    fn write(&self, out: &mut RecordWriter) {
        T::write(self, out);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self::new(T::read(reader)?))
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, out: &mut RecordWriter) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some((A::read(reader)?, B::read(reader)?))
    }
}

impl Stored for Range<usize> {
    fn write(&self, out: &mut RecordWriter) {
        out.number(self.start).number(self.end);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(reader.number()?..reader.number()?)
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut RecordWriter) {
        out.list(self, RecordWriter::value);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        reader.list(T::read)
    }
}

impl<K: Stored + Ord, V: Stored> Stored for Map<K, V> {
    fn write(&self, out: &mut RecordWriter) {
        out.number(self.len());
        for (key, value) in self {
            out.value(key).value(value);
        }
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self::from_iter(Vec::<(K, V)>::read(reader)?))
    }
}

impl<T: Stored + Ord> Stored for Set<T> {
    fn write(&self, out: &mut RecordWriter) {
        out.number(self.len());
        for item in self {
            out.value(item);
        }
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self::from_iter(Vec::<T>::read(reader)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    enum Node {
        Leaf,
        Named(String, Option<u32>),
        Inner {
            nodes: Vec<Node>,
            span: Range<usize>,
        },
    }
    stored! { enum Node { 0 => Leaf, 1 => Named(name, number), 2 => Inner { nodes, span } } }

    #[test]
    fn a_record_reads_back_and_no_part_of_it_does() {
        let nodes = vec![
            Node::Leaf,
            Node::Named("größe".into(), Some(7)),
            Node::Named(String::new(), None),
        ];
        let node = Node::Inner { nodes, span: 3..9 };
        let record = node.to_record();
        assert_eq!(Node::from_record(&record), Some(node));
        assert!((0..record.len()).all(|end| Node::from_record(&record[..end]).is_none()));
    }
}
