//! The module toolkit, as a build script would use it.

use spirv_link_build::toolkit::spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode, ImageFormat, Op, StorageClass,
};
use spirv_link_build::toolkit::{Editor, Operand, Scalar, Type};
use spirv_link_build::{Error, Id, Input, LinkOptions, Module, Stage, Target, Version, link};
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

type Outcome<T = ()> = Result<T, Error>;

fn ids<const N: usize>(ids: [Id; N]) -> [Operand<'static>; N] {
    ids.map(Operand::from)
}

/// A compute shader with a buffer of floats, whose `main` is still empty.
struct Shader {
    module: Module,
    main: Id,
    buffer: Id,
}

impl Shader {
    fn new(version: Version, width: u32) -> Outcome<Self> {
        let mut module = Module::new(version);
        let void = module.ty(Type::Void)?;
        let main = module.add_function("main", void, &[])?;
        module.add_entry_point(Stage::Compute, "main", main)?;
        let size = [width, 1, 1].map(Operand::from);
        module.add_execution_mode(main, ExecutionMode::LocalSize, &size)?;

        let element = module.ty(Type::Float(32))?;
        let floats = module.ty(Type::Array {
            element,
            length: None,
            stride: Some(4),
        })?;
        let block = module.ty(Type::Struct(&[floats]))?;
        module.set_name(block, "Results")?;
        module.set_member_name(block, 0, "values")?;
        module.decorate(block, Decoration::Block, &[])?;
        module.decorate_member(block, 0, Decoration::Offset, &[0.into()])?;
        let buffer = module.add_variable("results", StorageClass::StorageBuffer, block)?;
        module.decorate(buffer, Decoration::DescriptorSet, &[0.into()])?;
        module.decorate(buffer, Decoration::Binding, &[0.into()])?;
        Ok(Self {
            module,
            main,
            buffer,
        })
    }
}

/// Stores `value` at `index` of the buffer, and returns.
fn finish(mut code: Editor, buffer: Id, index: Id, value: Id) -> Outcome {
    let float = code.ty(Type::Float(32))?;
    let pointer = code.ty(Type::Pointer(StorageClass::StorageBuffer, float))?;
    let member = code.constant(0_u32);
    let slot = code.value(Op::AccessChain, pointer, &ids([buffer, member, index]))?;
    code.statement(Op::Store, &ids([slot, value]))?;
    code.statement(Op::Return, &[])
}

#[track_caller]
fn computes(module: &Module, expected: &[f32]) {
    let bytes = module.to_bytes();
    tools::assert_valid(&bytes, "vulkan1.2");
    Run::compute(&bytes)
        .results(0, 0)
        .expect(Via::Vulkan, expected);
}

/// What a build makes of one source file as a library.
fn library(name: &str, source: &str) -> Input<'static> {
    let manifest =
        format!("root = \".\"\n[link.lib]\ninputs = [\"{name}\"]\ncreate-library = true");
    let project = Project::new(&[("spirv-link.toml", &manifest), (name, source)]);
    project.build().ok();
    Input::from_bytes(name, &project.output("lib")).unwrap()
}

fn linked(inputs: &[Input]) -> Outcome<Module> {
    let mut options = LinkOptions::default();
    options.target = Target::Vulkan1_2;
    options.use_highest_version = true;
    Ok(link(inputs, &options)?.module)
}

#[test]
fn a_shader_from_nothing_links_against_a_wgsl_or_glsl_library() -> Outcome {
    let Shader {
        mut module,
        main,
        buffer,
    } = Shader::new(Version::V1_3, 4)?;
    let (float, uint) = (module.ty(Type::Float(32))?, module.ty(Type::Uint(32))?);
    let curve = module.import_function("curve", float, &[float])?;
    let index = module.builtin(BuiltIn::LocalInvocationIndex, StorageClass::Input, uint)?;
    let mut code = module.edit(main)?;
    let index = code.value(Op::Load, uint, &ids([index]))?;
    let x = code.value(Op::ConvertUToF, float, &ids([index]))?;
    let y = code.call(curve, &[x])?;
    finish(code, buffer, index, y)?;

    let libraries = [
        library(
            "lib.wgsl",
            "fn curve(x: f32) -> f32 { return x * x + 1.0; }",
        ),
        library(
            "lib.glsl",
            "#version 450\nfloat curve(float x) { return x * x + 1.0; }",
        ),
    ];
    for library in libraries {
        let module = linked(&[Input::from_words("main", module.to_words()), library])?;
        computes(&module, &[1.0, 2.0, 5.0, 10.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_function_from_nothing_serves_a_wgsl_shader() -> Outcome {
    let mut module = Module::new(Version::V1_0);
    let float = module.ty(Type::Float(32))?;
    let set = module.instruction_set("GLSL.std.450")?;
    let root = module.add_function("root", float, &[float])?;
    let mut code = module.edit(root)?;
    const SQRT: u32 = 31;
    let operands = [set.into(), SQRT.into(), code.parameters()[0].into()];
    let result = code.value(Op::ExtInst, float, &operands)?;
    code.statement(Op::ReturnValue, &ids([result]))?;
    drop(code);
    module.export(root, "root")?;

    let main = spirv_link_tests::samples::wgsl("fn root(x: f32) -> f32;", "root(49.0)");
    let manifest = "root = \".\"\n[link.main]\ninputs = [\"main.wgsl\", \"lib.spv\"]";
    let project = Project::new(&[("spirv-link.toml", manifest), ("main.wgsl", &main)]);
    project.write("lib.spv", module.to_bytes());
    project.build().ok();
    computes(&Module::read("main", &project.output("main"))?, &[7.0]);
    Ok(())
}

#[test]
fn blocks_and_globals_are_written_in_a_legal_order() -> Outcome {
    let Shader {
        mut module,
        main,
        buffer,
    } = Shader::new(Version::V1_5, 1)?;
    let limit = module.add_spec_constant(3, 10.0_f32);
    let mut code = module.edit(main)?;
    let (float, boolean) = (code.ty(Type::Float(32))?, code.ty(Type::Bool)?);
    let entry = code.block();
    let [end, step, test, header] = [(); 4].map(|()| code.add_block());
    let (one, three, next) = (code.constant(1_f32), code.constant(3_f32), code.reserve());
    code.statement(Op::Branch, &ids([header]))?;

    code.move_to_end(header)?;
    let x = code.value(Op::Phi, float, &ids([one, entry, next, step]))?;
    code.statement(Op::LoopMerge, &[end.into(), step.into(), 0.into()])?;
    code.statement(Op::Branch, &ids([test]))?;
    code.move_to_end(test)?;
    let goes_on = code.value(Op::FOrdLessThan, boolean, &ids([x, limit]))?;
    code.statement(Op::BranchConditional, &ids([goes_on, step, end]))?;
    code.move_to_end(step)?;
    code.define(next, Op::FMul, float, &ids([x, three]))?;
    code.statement(Op::Branch, &ids([header]))?;

    code.move_to_end(end)?;
    let local = code.local(float)?;
    code.statement(Op::Store, &ids([local, x]))?;
    let (zero, x) = (
        code.constant(0),
        code.value(Op::Load, float, &ids([local]))?,
    );
    finish(code, buffer, zero, x)?;

    let blocks: Vec<_> = module.function(main).unwrap().blocks().collect();
    let order: Vec<Id> = blocks.iter().map(|block| block.id()).collect();
    assert_eq!(order, [entry, header, test, step, end]);
    assert_eq!(blocks[2].successors(), [step, end]);
    computes(&module, &[27.0]);
    Ok(())
}

#[test]
fn types_and_constants_are_found_again_and_wide_ones_keep_their_bits() -> Outcome {
    let Shader {
        mut module, main, ..
    } = Shader::new(Version::V1_0, 1)?;
    module.edit(main)?.statement(Op::Return, &[])?;
    let values: [(Scalar, &str); 6] = [
        (0x1_0000_0002_u64.into(), "%ulong 4294967298"),
        ((-5_000_000_000_i64).into(), "%long -5000000000"),
        (0.1_f64.into(), "%double 0.10000000000000001"),
        ((-2_i16).into(), "%short -2"),
        (200_u8.into(), "%uchar 200"),
        (Scalar::f16_from_bits(0x3E00), "%half 0x1.8p+0"),
    ];
    for (value, _) in values {
        assert_eq!(module.constant(value), module.constant(value));
    }
    let (float, one) = (module.ty(Type::Float(32))?, module.constant(1_f32));
    let vector = module.ty(Type::Vector(float, 2))?;
    let ones = module.composite_constant(vector, &[one, one])?;
    assert_eq!(module.composite_constant(vector, &[one, one])?, ones);
    let mut array = |stride| {
        module.ty(Type::Array {
            element: float,
            length: Some(3),
            stride,
        })
    };
    assert_eq!(array(Some(4))?, array(Some(4))?);
    assert_ne!(array(Some(4))?, array(None)?);

    let bytes = module.to_bytes();
    tools::assert_valid(&bytes, "vulkan1.0");
    let text = tools::disassemble(&bytes);
    for (_, spelt) in values {
        assert_eq!(
            text.matches(&format!("OpConstant {spelt}\n")).count(),
            1,
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn what_is_added_brings_its_capabilities_and_extensions() -> Outcome {
    let mut module = Module::new(Version::V1_0);
    let [void, float, int] =
        [Type::Void, Type::Float(32), Type::Int(32)].map(|ty| module.ty(ty).unwrap());
    let storage = Some(ImageFormat::Rg16f);
    module.ty(Type::Image {
        component: float,
        dim: Dim::Dim1D,
        arrayed: false,
        storage,
    })?;
    let sample = module.builtin(BuiltIn::SampleId, StorageClass::Input, int)?;
    let view = module.builtin(BuiltIn::ViewIndex, StorageClass::Input, int)?;
    assert_eq!(
        module.builtin(BuiltIn::ViewIndex, StorageClass::Input, int)?,
        view
    );
    let main = module.add_function("main", void, &[])?;
    module.add_entry_point(Stage::Fragment, "main", main)?;
    for input in [sample, view] {
        module.decorate(input, Decoration::Flat, &[])?;
        module.edit(main)?.value(Op::Load, int, &ids([input]))?;
    }
    let mut code = module.edit(main)?;
    code.move_to_end(code.block())?;
    let one = code.constant(1_f32);
    code.value(Op::DPdxFine, float, &ids([one]))?;
    code.statement(Op::DemoteToHelperInvocation, &[])?;
    code.statement(Op::TerminateInvocation, &[])?;
    drop(code);
    tools::assert_valid(&module.to_bytes(), "vulkan1.0");
    let text = module.to_text()?;
    assert!(text.contains("\"main\" %SampleId %ViewIndex\n"), "{text}");
    Ok(())
}

#[test]
fn every_stage_can_be_an_entry_point() -> Outcome {
    use ExecutionMode::*;
    type Mode<'a> = (ExecutionMode, &'a [u32]);
    let size = (LocalSize, &[1, 1, 1][..]);
    let stages: [(Stage, &[Mode]); 6] = [
        (Stage::Vertex, &[]),
        (Stage::TessellationEvaluation, &[(Quads, &[])]),
        (
            Stage::Geometry,
            &[
                (InputPoints, &[]),
                (OutputPoints, &[]),
                (OutputVertices, &[1]),
                (Invocations, &[1]),
            ],
        ),
        (
            Stage::Mesh,
            &[
                size,
                (OutputPoints, &[]),
                (OutputVertices, &[1]),
                (OutputPrimitivesEXT, &[1]),
            ],
        ),
        (Stage::RayGeneration, &[]),
        (Stage::Compute, &[(LocalSize, &[2, 2, 2]), size]),
    ];
    for (stage, modes) in stages {
        let mut module = Module::new(Version::V1_5);
        let void = module.ty(Type::Void)?;
        let main = module.add_function("main", void, &[])?;
        module.edit(main)?.statement(Op::Return, &[])?;
        module.add_entry_point(stage, "main", main)?;
        for &(mode, words) in modes {
            let parameters: Vec<Operand> = words.iter().map(|&word| word.into()).collect();
            module.add_execution_mode(main, mode, &parameters)?;
        }
        tools::assert_valid(&module.to_bytes(), "vulkan1.2");
        let text = module.to_text()?;
        assert!(!text.contains("NV") && !text.contains("2 2 2"), "{text}");
    }
    Ok(())
}

fn compiled() -> Outcome<Module> {
    let declarations = "float inner(float x) { return x + 1.0; }
float outer(float x) { return inner(x) * inner(2.0); }";
    let source = spirv_link_tests::samples::glsl(declarations, "outer(4.0)");
    Module::read("main", &tools::glslang(&source, "comp", &[]))
}

#[test]
fn a_compiled_module_can_be_searched_walked_and_reflected() -> Outcome {
    let module = compiled()?;
    let [main, outer, inner, results] =
        ["main", "outer", "inner", "results"].map(|name| module.find(name).unwrap());
    assert_eq!(module.find("missing"), None);
    assert_eq!(module.name_of(outer).unwrap(), "outer");
    let entry = module.entry_points().next().unwrap();
    assert_eq!(
        (entry.name, entry.stage, entry.function),
        ("main", Stage::Compute, main)
    );
    assert_eq!(module.function(outer).unwrap().callees(), [inner]);
    assert_eq!(module.reachable_from(main), [main, outer, results, inner]);
    assert_eq!(
        module.decoration_of(results, Decoration::Binding),
        Some(&[0][..])
    );
    assert_eq!(module.definition(results).unwrap().op(), Op::Variable);
    assert_eq!(
        module
            .globals()
            .filter(|inst| inst.op() == Op::Variable)
            .count(),
        1
    );
    assert_eq!(module.reflect()?.bindings[0].name, "results");
    Ok(())
}

#[test]
fn a_pass_rewrites_compiled_code() -> Outcome {
    let mut module = compiled()?;
    computes(&module, &[15.0]);
    let inner = module.find("inner").unwrap();
    let block = module.function(inner).unwrap().blocks().next().unwrap();
    let mut all = block.instructions().enumerate();
    let (at, add) = all.find(|(_, inst)| inst.op() == Op::FAdd).unwrap();
    let (block, id, ty, operands) = (
        block.id(),
        add.id().unwrap(),
        add.ty().unwrap(),
        add.operands(),
    );
    drop(all);
    let mut code = module.edit(inner)?;
    code.move_to(block, at)?;
    code.remove()?;
    code.define(id, Op::FSub, ty, &operands)?;
    drop(code);
    computes(&module, &[3.0]);

    let (two, ten) = (module.constant(2_f32), module.constant(10_f32));
    module.replace_uses(two, ten)?;
    computes(&module, &[27.0]);
    Ok(())
}

#[test]
fn misuse_is_an_error_that_leaves_the_module_as_it_was() -> Outcome {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(outcome: Outcome<T>, cause: &str) {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let Shader {
        mut module,
        main,
        buffer,
    } = Shader::new(Version::V1_3, 1)?;
    let (float, one) = (module.ty(Type::Float(32))?, module.constant(1_f32));
    let mut larger = compiled()?;
    let foreign = larger.constant(0.25_f32);
    refused(module.ty(Type::Vector(one, 2)), "is no type");
    refused(module.ty(Type::Int(7)), "no type Int(7)");
    refused(module.set_name(foreign, "x"), "does not define");
    refused(module.edit(buffer), "`results` is no function");
    refused(
        module.decorate(buffer, Decoration::Binding, &[]),
        "OpDecorate",
    );
    refused(
        module.decorate_member(float, 0, Decoration::Offset, &[0.into()]),
        "no member 0",
    );
    refused(
        module.add_entry_point(Stage::Compute, "main", main),
        "already has",
    );
    refused(
        module.composite_constant(float, &[buffer]),
        "must be constants",
    );

    let mut code = module.edit(main)?;
    refused(
        code.value(Op::FAdd, float, &[one.into(), 1.into()]),
        "must be an id",
    );
    refused(code.value(Op::FAdd, float, &ids([one])), "OpFAdd");
    refused(
        code.value(Op::FAdd, float, &ids([one, foreign])),
        "not of this module",
    );
    refused(
        code.value(Op::TypeBool, float, &[]),
        "cannot stand in a function",
    );
    refused(code.statement(Op::FAdd, &ids([one, one])), "has a result");
    refused(code.call(main, &[one]), "arguments");
    refused(
        code.define(one, Op::FAdd, float, &ids([one, one])),
        "defined already",
    );
    refused(code.remove(), "end of its block");
    let zero = code.constant(0);
    finish(code, buffer, zero, one)?;
    computes(&module, &[1.0]);
    Ok(())
}

#[test]
fn unfinished_code_is_refused_by_the_next_reader() -> Outcome {
    let Shader {
        mut module,
        main,
        buffer,
    } = Shader::new(Version::V1_3, 1)?;
    let relink = |module: &Module| linked(&[Input::from_words("mine", module.to_words())]);
    assert!(relink(&module).unwrap_err().to_string().contains("mine"));

    let mut code = module.edit(main)?;
    let (zero, never_defined) = (code.constant(0), code.reserve());
    finish(code, buffer, zero, never_defined)?;
    module.reflect()?;
    assert!(relink(&module).unwrap_err().to_string().contains("mine"));
    Ok(())
}
