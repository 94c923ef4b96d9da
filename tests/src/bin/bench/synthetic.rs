//! Libraries of one shape, each of which calls into earlier ones.

use std::fmt::Write;

use spirv_link_build::Module;

const EXPORTS: usize = 10;
const IMPORTS: usize = 3;
const CONSTANTS: usize = 16;
const OWN_BLOCKS: usize = 4;
const MULTIPLICATIONS: usize = 8;

/// Module 0 is a compute shader. Each other exports ten functions and imports up to three. All
/// declare the same scalars, constants and one block, and four blocks of their own.
pub fn module(index: usize) -> Vec<u8> {
    let rng = &mut fastrand::Rng::with_seed(index as u64);
    let mut imports: Vec<(usize, usize)> = match index {
        0 => vec![(1, 0)],
        1 => Vec::new(),
        _ => (0..IMPORTS)
            .map(|_| (rng.usize(1..index), rng.usize(..EXPORTS)))
            .collect(),
    };
    imports.sort_unstable();
    imports.dedup();
    let mut parts = Parts::default();
    parts
        .declarations(index)
        .and_then(|()| parts.functions(index, &imports))
        .unwrap();

    let entry = if index == 0 {
        "OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1"
    } else {
        ""
    };
    let Parts {
        decorations,
        globals,
        code,
    } = parts;
    let text = format!(
        "; Version: 1.3\nOpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 {entry}\n{decorations}{globals}{code}"
    );
    Module::from_text("synthetic", &text).unwrap().to_bytes()
}

#[derive(Default)]
struct Parts {
    decorations: String,
    globals: String,
    code: String,
}

impl Parts {
    fn declarations(&mut self, index: usize) -> std::fmt::Result {
        self.globals += "%void = OpTypeVoid %procedure = OpTypeFunction %void %float = OpTypeFloat 32 \
            %vector = OpTypeVector %float 4 %matrix = OpTypeMatrix %vector 4 %formula = OpTypeFunction %float %float\n";
        for value in 0..CONSTANTS {
            writeln!(self.globals, "%k{value} = OpConstant %float {value}")?;
        }
        let own = (1..=OWN_BLOCKS).map(|block| index * OWN_BLOCKS + block);
        for gap in own.chain([0]) {
            let (block, offset) = (format!("%block{gap}"), 16 + 4 * gap);
            writeln!(
                self.globals,
                "{block} = OpTypeStruct %vector %float {block}p = OpTypePointer Uniform {block}"
            )?;
            writeln!(
                self.decorations,
                "OpDecorate {block} Block OpMemberDecorate {block} 0 Offset 0 OpMemberDecorate {block} 1 Offset {offset}"
            )?;
        }
        Ok(())
    }

    fn start(
        &mut self,
        id: &str,
        (owner, function): (usize, usize),
        linkage: &str,
    ) -> std::fmt::Result {
        writeln!(
            self.decorations,
            "OpDecorate {id} LinkageAttributes \"m{owner}_f{function}\" {linkage}"
        )?;
        writeln!(
            self.code,
            "{id} = OpFunction %float None %formula {id}v0 = OpFunctionParameter %float"
        )
    }

    fn functions(&mut self, index: usize, imports: &[(usize, usize)]) -> std::fmt::Result {
        for (at, &symbol) in imports.iter().enumerate() {
            self.start(&format!("%import{at}"), symbol, "Import")?;
            self.code += "OpFunctionEnd\n";
        }
        if index == 0 {
            self.code += "%main = OpFunction %void None %procedure %start = OpLabel %unused = OpFunctionCall %float %import0 %k1 OpReturn OpFunctionEnd";
            return Ok(());
        }
        for function in 0..EXPORTS {
            let id = format!("%export{function}");
            self.start(&id, (index, function), "Export")?;
            writeln!(self.code, "{id}start = OpLabel")?;
            for step in 0..MULTIPLICATIONS {
                writeln!(
                    self.code,
                    "{id}v{} = OpFMul %float {id}v{step} %k{}",
                    step + 1,
                    (function + step) % CONSTANTS
                )?;
            }
            let last = match imports.len() {
                0 => "OpFNegate %float".to_owned(),
                count => format!("OpFunctionCall %float %import{}", function % count),
            };
            writeln!(
                self.code,
                "{id}r = {last} {id}v{MULTIPLICATIONS} OpReturnValue {id}r OpFunctionEnd"
            )?;
        }
        Ok(())
    }
}
