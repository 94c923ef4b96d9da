//! Prints the module that holds the constants and structs of the project's libraries.

use super::code::{Code, quoted};
use super::constants::NumberTypes;
use crate::emit::model::LibraryModule;

pub fn print(module: &LibraryModule, numbers: NumberTypes, code: &mut Code) {
    code.open_module(&module.name);
    if let Some(library) = module.library {
        let document = |name: &str, code: &mut Code| match library.items.docs.get(name) {
            Some(doc) => {
                code.blank_line();
                code.shader_doc(doc);
            }
            None => code.item(format!("{}.", quoted(name))),
        };
        for (name, constant) in &module.constants {
            document(&constant.name, code);
            code.constant(
                name,
                &numbers.type_of(constant),
                numbers.value(constant, &constant.bits),
            );
        }
        for (alias, name) in &module.aliases {
            document(name, code);
            code.line(format!(
                "pub type {} = {};",
                alias.name,
                code.path(&alias.target)
            ));
        }
    }
    for child in &module.children {
        code.item(match child.library {
            Some(library) => format!("The constants and structs of {}.", quoted(&library.file)),
            None => "A folder of libraries.".into(),
        });
        if let Some(cause) = child.library.and_then(|it| it.fault.as_ref()) {
            code.doc(format!(
                "\nThey do not compile by themselves: {}.",
                quoted(cause)
            ));
        }
        print(child, numbers, code);
    }
    code.close();
}
