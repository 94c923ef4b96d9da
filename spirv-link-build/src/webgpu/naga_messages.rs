//! Rewords naga's errors. They hold its arena's handles and the `Debug` form of its types, which mean
//! nothing to a shader's author.

/// The operators by naga's names for them.
const OPERATORS: [(&str, &str); 18] = [
    ("Add", "+"),
    ("Subtract", "-"),
    ("Multiply", "*"),
    ("Divide", "/"),
    ("Modulo", "%"),
    ("Equal", "=="),
    ("NotEqual", "!="),
    ("Less", "<"),
    ("LessEqual", "<="),
    ("Greater", ">"),
    ("GreaterEqual", ">="),
    ("And", "&"),
    ("ExclusiveOr", "^"),
    ("InclusiveOr", "|"),
    ("LogicalAnd", "&&"),
    ("LogicalOr", "||"),
    ("ShiftLeft", "<<"),
    ("ShiftRight", ">>"),
];

/// Messages that say too little once their numbers are gone, each by a part that only it has.
const REWORDED: [(&str, &str); 13] = [
    (
        "the binary op to",
        "this operator cannot take these operands",
    ),
    ("is out of [", "this index is out of bounds"),
    (
        "constructor component at index",
        "the constructor cannot take a value of this type",
    ),
    (
        "be dynamically-sized",
        "only a struct's last member can be an array without a length",
    ),
    (
        "HOST_SHAREABLE",
        "a buffer cannot hold this type, such as a `bool`, a texture or a pointer",
    ),
    (
        "do not meet the required",
        "a variable of this address space cannot have this type",
    ),
    (
        "forbidden at this stage",
        "it uses something that its stage does not have, such as `discard`, a derivative or a barrier",
    ),
    (
        "Abstract types may only",
        "this number cannot be converted to the type that is needed here",
    ),
    (
        "does not match the declared return type",
        "a path through it does not return a value of its result's type",
    ),
    (
        "valid destination for a store",
        "this cannot be assigned to",
    ),
    ("Accessing with index", "an index must be an integer"),
    (
        "Array length of",
        "`arrayLength` needs a pointer to an array without a fixed length",
    ),
    (
        "Bindings for",
        "one entry point uses two resources with the same group and binding",
    ),
];

/// An error with all its causes, in one line.
pub(crate) fn causes_of(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |cause| cause.source());
    let causes = Vec::from_iter(causes.map(ToString::to_string));
    // These only say where the fault is, which a location says better.
    let is_wrapper = |at: usize| at + 1 < causes.len() && causes[at].ends_with("] is invalid");
    let kept = (0..causes.len()).filter(|&at| !is_wrapper(at));
    Vec::from_iter(kept.map(|at| reword(&causes[at]))).join(": ")
}

pub(crate) fn reword(message: &str) -> String {
    if message.starts_with("Type flags") || !message.contains("TypeFlags") {
        let required = message.rsplit("TypeFlags").next().unwrap_or(message);
        let is_meant =
            |part| required.contains(part) || part != "HOST_SHAREABLE" && message.contains(part);
        if let Some((_, text)) = REWORDED.iter().find(|it| is_meant(it.0)) {
            return (*text).into();
        }
    }
    let symbol = |name: &str| OPERATORS.iter().find(|it| it.0 == name).map(|it| it.1);
    if let Some(rest) = message.strip_prefix("Incompatible operands: ")
        && let Some((name, operands)) = rest.split_once('(')
        && let Some(symbol) = symbol(name)
    {
        let operands = operands.strip_suffix(')').unwrap_or(operands);
        let operands = operands.trim_start_matches("_, ").trim_end_matches(", _");
        return format!(
            "the operator `{symbol}` cannot take {}",
            without_debug_forms(operands)
        );
    }
    if let Some((name, rest)) = message
        .strip_prefix("Operation ")
        .and_then(|it| it.split_once(" can't work with "))
        && let Some(symbol) = symbol(name)
    {
        return format!(
            "the operator `{symbol}` cannot take {}",
            without_debug_forms(rest)
        );
    }
    without_debug_forms(message)
}

fn without_debug_forms(message: &str) -> String {
    let (mut plain, mut rest) = (String::new(), message);
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest
            .find(|it: char| !it.is_ascii_alphanumeric())
            .unwrap_or(rest.len())];
        let after = &rest[word.len()..];
        let group = after
            .strip_prefix(" {")
            .map(|_| &after[1..])
            .or(after.starts_with('(').then_some(after));
        if let Some((inner, after)) = group
            .filter(|_| first.is_ascii_uppercase())
            .and_then(split_group)
        {
            plain += &spell(word, inner);
            rest = after;
        } else if let Some(after) = after_handle(rest) {
            // A handle is of use only if its type follows.
            match after
                .strip_prefix(" ")
                .filter(|it| it.starts_with("(of type "))
                .and_then(split_group)
            {
                Some((inner, after)) => {
                    plain += &without_debug_forms(&inner["of type ".len()..]);
                    rest = after;
                }
                None => {
                    let kept = [" of ", " by ", " to ", " for ", " "]
                        .iter()
                        .find_map(|it| plain.strip_suffix(it));
                    plain.truncate(kept.map_or(plain.len(), str::len));
                    rest = after;
                }
            }
        } else if first == '`'
            && let Some(end) = rest[1..].find('`')
        {
            // What stands in backticks is the user's own text.
            plain += &rest[..end + 2];
            rest = &rest[end + 2..];
        } else {
            let length = word.len().max(first.len_utf8());
            plain += &rest[..length];
            rest = &rest[length..];
        }
    }
    plain
}

/// What follows a handle such as `[3]`, if `text` starts with one.
fn after_handle(text: &str) -> Option<&str> {
    let (number, after) = text.strip_prefix('[')?.split_once(']')?;
    number.parse::<u32>().ok().map(|_| after)
}

/// The inside of the brackets that `text` starts with, and what follows them.
fn split_group(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let end = text.find(|it| {
        depth += i32::from(matches!(it, '(' | '{')) - i32::from(matches!(it, ')' | '}'));
        depth == 0
    })?;
    Some((text.get(1..end)?, &text[end + 1..]))
}

/// Spells the `Debug` form `name { inner }` or `name(inner)`.
fn spell(name: &str, inner: &str) -> String {
    let field = |key: &str| {
        let value = inner.split_once(&format!("{key}: ")).map_or("", |it| it.1);
        value.split([',', ' ']).next().unwrap_or_default()
    };
    let count = |key| {
        ["Bi", "Tri", "Quad"]
            .iter()
            .position(|&it| it == field(key))
            .map_or(0, |at| at + 2)
    };
    let bits = field("width").parse::<u32>().unwrap_or(0) * 8;
    let scalar = match field("kind") {
        "Float" => format!("f{bits}"),
        "Sint" => format!("i{bits}"),
        "Uint" => format!("u{bits}"),
        other => other.to_lowercase(),
    };
    match name {
        "Scalar" => format!("`{scalar}`"),
        "Vector" => format!("`vec{}<{scalar}>`", count("size")),
        "Matrix" => format!("`mat{}x{}<{scalar}>`", count("columns"), count("rows")),
        "Struct" | "Pointer" | "Sampler" => format!("a {}", name.to_lowercase()),
        "Array" | "Image" | "Atomic" => format!("an {}", name.to_lowercase()),
        "ValuePointer" => "a pointer".into(),
        "Some" | "Value" | "U32" | "I32" | "Capabilities" | "StorageAccess" | "GlobalUse" => {
            without_debug_forms(inner)
        }
        _ => format!("`{}`", name.to_lowercase()),
    }
}
