//! Describes how a test calls a shader function, through the elements of one buffer.

/// The name of that buffer.
pub(crate) const CALLS_BUFFER: &str = "spirv_link_calls";

/// An argument or the result. Each is a member of the buffer's elements, in their order.
#[derive(Clone, Hash)]
pub(crate) struct CallValue {
    /// The result has none.
    pub name: Option<String>,
    pub is_input: bool,
    pub is_output: bool,
    /// The buffer holds a Boolean as a `u32`.
    pub is_bool: bool,
}
