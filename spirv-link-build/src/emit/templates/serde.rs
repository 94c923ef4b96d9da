
/// For an array that is longer than serde's impls reach.
mod as_sequence {
    use ::serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub fn serialize<S: Serializer, T: Serialize, const N: usize>(array: &[T; N], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(array)
    }

    pub fn deserialize<'a, D: Deserializer<'a>, T: Deserialize<'a>, const N: usize>(from: D) -> Result<[T; N], D::Error> {
        let items = Vec::<T>::deserialize(from)?;
        ::core::convert::TryFrom::try_from(items).map_err(|it: Vec<T>| Error::invalid_length(it.len(), &"the array's length"))
    }
}

/// For an array of such arrays.
mod as_bytes {
    use super::ShaderData;
    use ::serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer, T: ShaderData>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(super::super::slice_to_bytes(::core::slice::from_ref(value)))
    }

    pub fn deserialize<'a, D: Deserializer<'a>, T: ShaderData>(from: D) -> Result<T, D::Error> {
        match Vec::<u8>::deserialize(from)? {
            bytes if bytes.len() == ::core::mem::size_of::<T>() => Ok(T::read_from(&bytes)),
            bytes => Err(Error::invalid_length(bytes.len(), &"the array's bytes")),
        }
    }
}
