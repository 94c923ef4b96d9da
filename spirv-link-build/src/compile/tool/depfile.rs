//! Reads the Makefile rules in which a compiler lists the files that it read.

/// The prerequisites of all rules.
///
/// Some compilers do not escape spaces, so words are joined until `exists` knows the result.
pub fn prerequisites(text: &str, exists: impl Fn(&str) -> bool) -> Vec<String> {
    const MAX_SPACES: usize = 16;
    let mut found = Vec::new();
    for line in text.replace("\\\n", " ").lines() {
        let Some((_, list)) = line.split_once(": ").or_else(|| line.split_once(":\t")) else {
            continue;
        };
        let words = words(list);
        let mut rest = &words[..];
        while !rest.is_empty() {
            let count =
                (1..=rest.len().min(MAX_SPACES)).find(|&count| exists(&rest[..count].join(" ")));
            let (own, after) = rest.split_at(count.unwrap_or(1));
            found.push(own.join(" "));
            rest = after;
        }
    }
    found
}

fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            // Any other backslash is part of a Windows path.
            '\\' => word.extend(characters.next_if(|&it| " #:".contains(it)).or(Some('\\'))),
            '$' => word.push(characters.next_if_eq(&'$').unwrap_or('$')),
            ' ' | '\t' => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_continuations_and_drive_letters() {
        let text = "C:\\out\\a.spv: C:\\src\\a.hlsl my\\ file.h \\\n  cost$$.h\\#1\nmy\\ file.h:\n";
        assert_eq!(
            prerequisites(text, |_| true),
            ["C:\\src\\a.hlsl", "my file.h", "cost$.h#1"]
        );
    }

    #[test]
    fn unescaped_spaces_are_found_by_looking() {
        let exists = |path: &str| ["my shaders/a b.h", "c.h"].contains(&path);
        let found = prerequisites("o: my shaders/a b.h gone.h c.h", exists);
        assert_eq!(found, ["my shaders/a b.h", "gone.h", "c.h"]);
    }
}
