//! A module may define a function that GLSL has built in, such as `inverse`, which glslang lets no file
//! declare. Each call of that name then gets a name of its own, under which the module's function is
//! declared. A call that this function does not fit gets the plain name back, and so the built-in.
//!
//! Only glslang knows its built-ins and the types of arguments, so both are learnt from its errors.

use crate::base::{Set, is_word};

const PREFIX: &str = "spirv_link_call";

#[derive(Clone, Default)]
pub struct BuiltInNames {
    /// The names that both a module and glslang have.
    names: Set<String>,
    /// The calls, by their own names, that keep the plain name.
    plain_calls: Set<String>,
    /// How many calls this reading of the file has met.
    count: usize,
}

impl BuiltInNames {
    /// What is known so far, for another reading of the file.
    pub fn for_next_attempt(&self) -> Self {
        Self {
            count: 0,
            ..self.clone()
        }
    }

    /// Learns from an error of glslang's. `declared` is the function that a header declares on the
    /// error's line. Returns whether another attempt could now succeed.
    pub fn learn(&mut self, error: &str, token: &str, declared: Option<&str>) -> bool {
        let is_clash = error.contains("overloaded functions must") || token.contains("of built-in");
        match declared.filter(|_| is_clash) {
            Some(name) => self.names.insert(name.into()),
            None if error.contains("no matching overloaded") && token.starts_with(PREFIX) => {
                self.plain_calls.insert(token.into())
            }
            None => false,
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The function that a call of `word` means, if that is a name which [`Self::rename_calls`] has made.
    pub fn function_of(word: &str) -> Option<&str> {
        Some(word.strip_prefix(PREFIX)?.split_once('_')?.1)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn rename_calls(&mut self, line: &str) -> String {
        let (mut edited, mut rest) = (String::new(), line);
        while let Some(start) = rest.find(is_word) {
            edited += &rest[..start];
            let (word, after) = rest[start..].split_at(
                rest[start..]
                    .find(|it| !is_word(it))
                    .unwrap_or(rest.len() - start),
            );
            if self.names.contains(word)
                && after.trim_start().starts_with('(')
                && starts_expression(&edited)
            {
                self.count += 1;
                let own = format!("{PREFIX}{}_{word}", self.count);
                edited += if self.plain_calls.contains(&own) {
                    word
                } else {
                    &own
                };
            } else {
                edited += word;
            }
            rest = after;
        }
        edited + rest
    }
}

/// Whether a name after `before` is called, and neither declared nor a method.
fn starts_expression(before: &str) -> bool {
    let before = before.trim_end();
    let last = before.rsplit(|it| !is_word(it)).next().unwrap_or_default();
    let is_macro_body = before.trim_start().starts_with('#') && last != "define";
    !before.ends_with('.') && (is_macro_body || matches!(last, "" | "return" | "else"))
}
