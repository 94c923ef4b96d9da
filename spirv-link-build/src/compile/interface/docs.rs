//! Finds the doc comments of constants, structs and members, which all our languages write alike.

use crate::base::{Map, is_word};

/// The text of each `///` or `/** */` comment, by `NAME` or `STRUCT.MEMBER`. `items` has the members of
/// each item, of which a constant has none.
pub(super) fn doc_comments(text: &str, items: &Map<&str, Vec<&str>>) -> Map<String, String> {
    let mut docs = Map::new();
    if !["///", "/**"]
        .iter()
        .any(|it| text.matches(it).next().is_some())
    {
        return docs;
    }
    let (mut comment, mut in_block, mut open_struct) = (Vec::new(), false, None);
    for line in text.lines().map(str::trim) {
        let code = if in_block || line.starts_with("/**") && !line.starts_with("/**/") {
            let rest = if in_block { line } else { &line["/**".len()..] };
            let (inside, after) = rest
                .split_once("*/")
                .map_or((rest, None), |it| (it.0, Some(it.1)));
            comment.push(inside.trim_start_matches('*').trim());
            in_block = after.is_none();
            after.unwrap_or_default()
        } else if let Some(inside) = line.strip_prefix("///").filter(|it| !it.starts_with('/')) {
            comment.push(inside.trim());
            ""
        } else {
            line.split("//").next().unwrap_or_default()
        };
        let words = Vec::from_iter(
            code.split(['=', '{'])
                .next()
                .unwrap_or_default()
                .split(|it| !is_word(it)),
        );
        let after_keyword = |keyword| words.iter().skip_while(move |&&it| it != keyword).skip(1);
        let named = if let Some(name) = after_keyword("struct").find(|it| !it.is_empty()) {
            open_struct = items.get_key_value(name);
            open_struct.map(|it| it.0.to_string())
        } else if let Some((owner, members)) = open_struct {
            let member = words.iter().find(|it| members.contains(it));
            member.map(|it| format!("{owner}.{it}"))
        } else {
            let mut names = after_keyword("const");
            names
                .find(|it| items.get(*it).is_some_and(Vec::is_empty))
                .map(|it| it.to_string())
        };
        let is_attribute =
            named.is_none() && code.starts_with(['@', '[']) && code.ends_with([')', ']']);
        if !code.trim().is_empty() && !is_attribute {
            let doc = std::mem::take(&mut comment).join("\n");
            if let Some(name) = named.filter(|_| !doc.trim().is_empty()) {
                docs.entry(name).or_insert_with(|| doc.trim().into());
            }
        }
        open_struct = open_struct.filter(|_| !code.contains('}'));
    }
    docs
}
