//! Lists a file's declarations from its text. That is all there is for DXC, which reflects none.

use super::declarations::{Declaration, Kind, Parameter, TypeName};
use super::syntax::{
    Signature, Statement, Variable, has, spell, split_at_commas, split_modifiers, statements,
    variable,
};
use crate::compile::preprocess::lines::Token;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::symbols::direction;

pub(super) fn declarations(shader: &Preprocessed) -> Vec<Declaration> {
    let mut found = Vec::new();
    for statement in statements(&shader.tokens) {
        found.extend(
            declared_by(&statement)
                .into_iter()
                .map(|(name, scope, kind)| Declaration {
                    name: name.text.to_string(),
                    scope,
                    location: shader.location(name.place),
                    is_own: true,
                    kind,
                }),
        );
    }
    found
}

/// Each name that `statement` declares, with its scope and its kind.
pub(super) fn declared_by<'a>(statement: &Statement<'a>) -> Vec<(&'a Token, String, Kind)> {
    let Statement {
        modifiers,
        head,
        body,
    } = *statement;
    let one = |name, kind| vec![(name, String::new(), kind)];
    let keyword = head.first().map_or("", |it| &it.text);
    match (keyword, head) {
        ("enum", _) => enumeration(head, body),
        ("struct", [_, name, ..]) if !body.is_empty() => one(name, Kind::Struct),
        ("cbuffer" | "tbuffer", [_, name, ..]) => one(name, Kind::Variable(TypeName::default())),
        ("namespace", [_, name, ..]) => one(name, Kind::of_namespace()),
        ("typedef" | "using" | "struct", _) => Vec::new(),
        _ if body.is_empty() => {
            let is_constant = has(modifiers, "static") && has(modifiers, "const");
            let kind = if is_constant {
                Kind::Constant
            } else {
                Kind::Variable
            };
            let variables = statement.variables().into_iter();
            Vec::from_iter(variables.map(|it| (it.name, String::new(), kind(type_of(&it)))))
        }
        _ => statement
            .function()
            .map_or(Vec::new(), |it| one(it.name, function(&it))),
    }
}

fn type_of(variable: &Variable) -> TypeName {
    TypeName {
        head: spell(variable.ty),
        lengths: spell(variable.lengths),
    }
}

fn enumeration<'a>(head: &'a [Token], body: &'a [Token]) -> Vec<(&'a Token, String, Kind)> {
    let mut words = head[1..].iter().take_while(|it| it.is_name());
    let Some(name) = words.find(|it| !it.is("class") && !it.is("struct")) else {
        return Vec::new();
    };
    let values = split_at_commas(body.get(1..).unwrap_or_default()).into_iter();
    let values =
        values.filter_map(|it| Some((it.first()?, format!("{}::", name.text), Kind::EnumValue)));
    values
        .chain([(name, String::new(), Kind::of_enum(&name.text))])
        .collect()
}

fn function(signature: &Signature) -> Kind {
    let parameters = signature.parameters.iter().map(|tokens| {
        let (modifiers, rest) = split_modifiers(tokens);
        let declared = variable(rest).filter(|it| !it.ty.is_empty())?;
        Some(Parameter {
            name: declared.name.text.to_string(),
            direction: direction(|word| has(modifiers, word)),
            ty: type_of(&declared),
        })
    });
    match parameters.collect() {
        _ if signature.is_generic => Kind::Generic,
        Some(parameters) => Kind::Function {
            result: spell(signature.result),
            parameters,
        },
        None => Kind::Unavailable("it is not declared as `type name(type name)`".into()),
    }
}
