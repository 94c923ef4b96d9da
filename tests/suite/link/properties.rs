//! Random programs, split at random into modules, compute what the unsplit program does.

use super::*;
use spirv_link_tests::gpu::Resource;

const SEEDS: u64 = 12;
const LIGHT: f32 = 3.0;
/// Keeps every value a small whole number, which a float holds exactly.
const MODULUS: u32 = 251;

/// `f(x) = (x * factor + each callee's f(x) + the uniform, if read + the counter, if bumped) % MODULUS`
struct Function {
    factor: u32,
    /// Later functions, so that there is no cycle.
    callees: Vec<usize>,
    reads_uniform: bool,
    bumps_counter: bool,
    /// Whether it takes its argument in a struct.
    is_boxed: bool,
}

struct Program(Vec<Function>);

impl Program {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let count = rng.usize(4..14);
        let function = |at: usize| Function {
            factor: rng.u32(1..9),
            callees: (0..if at + 1 < count { rng.usize(0..3) } else { 0 })
                .map(|_| rng.usize(at + 1..count))
                .collect(),
            reads_uniform: rng.bool(),
            bumps_counter: rng.bool(),
            is_boxed: rng.bool(),
        };
        Self((0..count).map(function).collect())
    }

    fn evaluate(&self, at: usize, x: u32, counter: &mut u32) -> u32 {
        let function = &self.0[at];
        let mut sum = x * function.factor
            + if function.reads_uniform {
                LIGHT as u32
            } else {
                0
            };
        for &callee in &function.callees {
            sum += self.evaluate(callee, x, counter);
        }
        if function.bumps_counter {
            *counter += 1;
            sum += *counter;
        }
        sum % MODULUS
    }

    fn head(&self, at: usize, module: usize) -> String {
        let ty = if self.0[at].is_boxed {
            format!("%Box{module}")
        } else {
            "%f32".into()
        };
        format!("fn %f{at} %f32 %p{at}:{ty}")
    }

    fn call(&self, result: &str, callee: usize, x: &str, module: usize) -> String {
        match self.0[callee].is_boxed {
            true => format!(
                "{result}b = OpCompositeConstruct %Box{module} {x}; {result} = call %f{callee} {result}b;"
            ),
            false => format!("{result} = call %f{callee} {x};"),
        }
    }

    fn definition(&self, at: usize, module: usize) -> String {
        let (function, x) = (&self.0[at], format!("%x{at}"));
        let unbox = if function.is_boxed {
            format!("OpCompositeExtract %f32 %p{at} 0")
        } else {
            format!("OpCopyObject %f32 %p{at}")
        };
        let mut text = format!(
            "export {}; {x} = {unbox}; %s{at}t0 = OpFMul %f32 {x} %f_{};",
            self.head(at, module),
            function.factor
        );
        let mut terms = Vec::new();
        for (index, &callee) in function.callees.iter().enumerate() {
            terms.push(format!("%c{at}n{index}"));
            text += &self.call(&terms[index], callee, &x, module);
        }
        if function.reads_uniform {
            terms.push(format!("%l{at}"));
            text += &format!("%l{at} = read %light;");
        }
        if function.bumps_counter {
            terms.push(format!("%n{at}"));
            text += &format!(
                "%o{at} = OpLoad %f32 %counter; %n{at} = OpFAdd %f32 %o{at} %f_1; OpStore %counter %n{at};"
            );
        }
        for (index, term) in terms.iter().enumerate() {
            text += &format!("%s{at}t{} = OpFAdd %f32 %s{at}t{index} {term};", index + 1);
        }
        text + &format!(
            "%w{at} = OpConvertFToU %u32 %s{at}t{}; %m{at} = OpUMod %u32 %w{at} %u_{MODULUS}; %r{at} = OpConvertUToF %f32 %m{at}; OpReturnValue %r{at}; end;",
            terms.len()
        )
    }

    /// The module that holds the functions whose home it is. Module 0 has the entry point.
    fn module(&self, homes: &[usize], own: usize, minor: u32) -> Vec<u8> {
        let counter = if own == 0 {
            "var %counter Private %f32 %f_0; export"
        } else {
            "var %counter Private %f32; import"
        };
        let mut text = format!(
            "version 1.{minor}; %Box{own} = OpTypeStruct %f32; uniform %light 0 1; {counter} %counter;"
        );
        for (at, &home) in homes.iter().enumerate() {
            text += &if home == own {
                self.definition(at, own)
            } else {
                format!("import {};", self.head(at, own))
            };
        }
        if own == 0 {
            let calls = (0..4).map(|at| {
                format!(
                    "{} put {at} %y{at};",
                    self.call(&format!("%y{at}"), at, "%f_5", own)
                )
            });
            text += &format!("compute %main; {} end", String::from_iter(calls));
        }
        module(&text)
    }
}

#[test]
fn any_split_order_and_grouping_computes_the_same() {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let rng = &mut fastrand::Rng::with_seed(seed);
        let program = Program::random(rng);
        let mut counter = 0;
        let expected: Vec<f32> = (0..4)
            .map(|at| program.evaluate(at, 5, &mut counter) as f32)
            .collect();
        let check = |modules: &[Vec<u8>], flags: &str| {
            let linked = link_binaries(
                &format!("--use-highest-version --verify-ids --on-collision error {flags}"),
                modules,
            );
            let output = Output::valid(linked.ok().stdout);
            output
                .run()
                .bind(0, 1, Resource::Uniform(vec![LIGHT]))
                .expect(Via::Vulkan, &expected);
        };
        check(&[program.module(&vec![0; program.0.len()], 0, 3)], "");

        let count = rng.usize(2..6);
        let homes: Vec<usize> = program.0.iter().map(|_| rng.usize(..count)).collect();
        let mut modules: Vec<Vec<u8>> = (0..count)
            .map(|own| program.module(&homes, own, rng.u32(0..=6)))
            .collect();
        rng.shuffle(&mut modules);
        let dead_code = if rng.bool() { "--remove-dead-code" } else { "" };
        check(&modules, dead_code);

        rng.shuffle(&mut modules);
        let first = modules.split_off(rng.usize(..count));
        let flags =
            format!("--use-highest-version --create-library --allow-partial-linkage {dead_code}");
        modules.push(Output::valid(link_binaries(&flags, &first).ok().stdout).bytes);
        rng.shuffle(&mut modules);
        check(&modules, dead_code);
    }
}
