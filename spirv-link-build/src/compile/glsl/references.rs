//! Reads what the declaration of a buffer reference says, and its SPIR-V does not.

use super::items::{is_reference, statements};
use crate::base::Map;
use crate::compile::interface::describe::StatedReference;
use crate::compile::preprocess::condition::evaluate;
use crate::compile::preprocess::lines::Token;
use crate::reflect::Constant;

/// The alignment of a reference that states none.
const DEFAULT_ALIGNMENT: u32 = 16;

/// Keyed by the name of the block. An alignment may be given by one of `constants`.
pub(super) fn stated(tokens: &[Token], constants: &[Constant]) -> Map<String, StatedReference> {
    let mut value_of =
        |name: &str| Some(*constants.iter().find(|it| it.name == name)?.bits.first()? as i32);
    let references = statements(tokens).filter_map(|(_, statement)| {
        let open = statement.iter().position(|it| it.is("{"))?;
        let head = Some(&statement[..open]).filter(|it| is_reference(it))?;
        let alignment = match head.iter().rposition(|it| it.is("buffer_reference_align")) {
            Some(at) => evaluate(head.get(at + 2..)?, &mut value_of)?
                .try_into()
                .ok()?,
            None => DEFAULT_ALIGNMENT,
        };
        let stated = StatedReference {
            alignment: Some(alignment).filter(|it| it.is_power_of_two())?,
            is_coherent: statement
                .windows(2)
                .any(|it| it[0].text.ends_with("coherent") && it[1].is_name()),
            is_volatile: statement.iter().any(|it| it.is("volatile")),
        };
        Some((head.last()?.text.to_string(), stated))
    });
    references.collect()
}
