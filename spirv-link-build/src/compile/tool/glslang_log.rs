//! Reads glslang's log.

use crate::compile::preprocess::tag::Tag;

pub struct Message {
    pub is_error: bool,
    /// This is `None` for the lines before the first `#line`, and for the shader as a whole.
    pub tag: Option<Tag>,
    /// This is 0 for a message about the shader as a whole.
    pub line: u32,
    /// The token that glslang stopped at; may be empty.
    pub token: String,
    pub text: String,
}

impl Message {
    pub fn cause(&self) -> String {
        match self.token.is_empty() {
            true => self.text.clone(),
            false => format!("`{}`: {}", self.token, self.text),
        }
    }
}

/// Lines that only say that there were errors.
const SUMMARIES: [&str; 2] = ["compilation terminated", "No code generated"];

pub fn messages(log: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines() {
        let Some((label @ ("ERROR" | "WARNING" | "INTERNAL ERROR" | "error"), rest)) =
            line.split_once(": ")
        else {
            if let Some(last) = messages.last_mut().filter(|_| line.starts_with("    ")) {
                last.text += &format!(" {}", line.trim());
            }
            continue;
        };
        if SUMMARIES.iter().any(|summary| rest.contains(summary)) {
            continue;
        }
        let (tag, line, rest) = place(rest).unwrap_or((None, 0, rest));
        let quoted = rest
            .strip_prefix('\'')
            .and_then(|rest| rest.split_once("' :"));
        let (token, text) = quoted.unwrap_or(("", rest));
        messages.push(Message {
            is_error: label != "WARNING",
            tag,
            line,
            token: token.into(),
            text: text.split_ascii_whitespace().collect::<Vec<_>>().join(" "),
        });
    }
    messages
}

fn place(text: &str) -> Option<(Option<Tag>, u32, &str)> {
    let (place, rest) = text.split_once(": ")?;
    let (name, line) = place.rsplit_once(':')?;
    Some((Tag::parse(name), line.parse().ok()?, rest))
}
