//! Reads the messages of compilers that write them as C compilers or as rustc do.

use crate::base::Location;

pub struct Message {
    pub is_error: bool,
    pub text: String,
    /// This has the compiler's own name for the file.
    pub location: Option<Location>,
}

pub fn messages(log: &str) -> Vec<Message> {
    // Following lines belong to the last message, unless a note has come between.
    let (mut messages, mut is_open) = (Vec::<Message>::new(), false);
    for line in log.lines() {
        let location = location_in(line);
        let rest = match location {
            Some(_) => line.split_once(": ").map_or("", |it| it.1),
            None => line.trim_start_matches("(0): "),
        };
        let (label, text) = rest
            .trim_start_matches("fatal ")
            .split_once(": ")
            .unwrap_or_default();
        let kind = label.split([' ', '[']).next().unwrap_or_default();
        if let "error" | "warning" | "note" = kind {
            is_open = kind != "note";
            messages.extend(is_open.then(|| Message {
                is_error: kind == "error",
                text: text.trim().into(),
                location,
            }));
        } else if let Some(last) = messages.last_mut().filter(|_| is_open) {
            if let Some(place) = place_below(line) {
                last.location = last.location.take().or_else(|| location_in(&place));
            } else if let Some(marks) = line
                .trim_start()
                .strip_prefix('|')
                .filter(|it| it.trim_start().starts_with('^'))
            {
                let label = marks.trim_start_matches([' ', '^']).trim_end_matches('.');
                if label.len() > last.text.len() {
                    last.text = label.into();
                }
            }
        }
    }
    messages
}

/// The place of a line `--> file:line`, in the form that [`location_in`] reads.
pub fn place_below(line: &str) -> Option<String> {
    Some(format!("{}: ", line.trim_start().strip_prefix("--> ")?))
}

/// Reads `file:line:` or `file(line):`, with or without a column, and with or without a label before.
pub fn location_in(line: &str) -> Option<Location> {
    let line = line.trim_start_matches("ERROR: ");
    let (place, _) = line.trim_start_matches("WARNING: ").split_once(": ")?;
    let is_numbers = |text: &str| text.bytes().all(|it| b"0123456789:,) ".contains(&it));
    let mut starts = place.match_indices([':', '(']).map(|(at, _)| at);
    let (file, numbers) = place.split_at(starts.find(|at| is_numbers(&place[at + 1..]))?);
    let mut numbers = numbers[1..]
        .split([':', ',', ')'])
        .map(|it| it.trim().parse().ok());
    let (line, column) = (numbers.next()??, numbers.next().flatten().unwrap_or(0));
    Some(Location::new(file.trim_start_matches("./"), line, column))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_read_in_each_compilers_style() {
        let read = |line| location_in(line).map(|place| place.to_string());
        assert_eq!(read("a b.hlsl:3:7: error: no").unwrap(), "a b.hlsl:3:7");
        assert_eq!(
            read("ERROR: ./x (2).hlsl:12: 'y' : no").unwrap(),
            "x (2).hlsl:12"
        );
        assert_eq!(
            read("C:\\a.slang(5): error 30015: no").unwrap(),
            "C:\\a.slang:5"
        );
        assert_eq!(read("a.fx(5, 9): error X3004: no").unwrap(), "a.fx:5:9");
        assert_eq!(read("glslc: error: no input"), None);
    }

    #[test]
    fn messages_are_read_in_slangs_two_styles_and_in_dxcs() {
        let log = "a.slang(5): error 30015: no such name\nfloat x = y;\n\
    b.hlsl:3:7: warning: odd\nb.hlsl:1:1: note: see\n\
    error[E30015]: undefined identifier\n --> c d.slang:1:20\n  |\n1 | error: x\n  |   ^^^^ undefined identifier 'oops'.\n\
    note: see\n --> e.slang:9:9\n";
        let read = messages(log)
            .into_iter()
            .map(|it| format!("{} {} {}", it.is_error, it.location.unwrap(), it.text));
        let expected = [
            "true a.slang:5 no such name",
            "false b.hlsl:3:7 odd",
            "true c d.slang:1:20 undefined identifier 'oops'",
        ];
        assert_eq!(Vec::from_iter(read), expected);
    }
}
