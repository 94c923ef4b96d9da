//! Bevy's example shaders and its modules, beside the `wesl` crate. Both run unoptimised.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use spirv_link_tests::bench::{Goal, Profile, measure, median, print_ratio, product};
use spirv_link_tests::project::Project;
use spirv_link_tests::{cargo, corpus, tools};

const FEATURES: &str = "MULTISAMPLED DEPTH_PREPASS NORMAL_PREPASS MOTION_VECTOR_PREPASS IRRADIANCE_VOLUMES_ARE_USABLE \
    CLUSTERED_DECALS_ARE_USABLE VERTEX_UVS_A VERTEX_OUTPUT_INSTANCE_INDEX";
const WATER_FEATURES: &str =
    "PREPASS_FRAGMENT PREPASS_PIPELINE DEFERRED_PREPASS NORMAL_PREPASS_OR_DEFERRED_PREPASS";
const CONSTANTS: &str = "MAX_CASCADES_PER_LIGHT MAX_DIRECTIONAL_LIGHTS PER_OBJECT_BUFFER_BATCH_SIZE \
    TONEMAPPING_LUT_TEXTURE_BINDING_INDEX TONEMAPPING_LUT_SAMPLER_BINDING_INDEX";

/// What a build script does with the `wesl` crate: it composes each shader and writes the text.
/// Its arguments are the three lists above, and then the shaders' names.
const PEER: &str = r#"
use std::borrow::Cow;
use wesl::syntax::PathOrigin;
use wesl::{FileResolver, ModulePath, ResolveError, Resolver, Wesl};

struct Files { constants: String }

impl Resolver for Files {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let folder = match &path.origin {
            PathOrigin::Package(name) if name.ends_with("constants") => return Ok(self.constants.as_str().into()),
            PathOrigin::Package(_) => "bevy/shaders",
            _ => "shaders",
        };
        let path = ModulePath::new(PathOrigin::Absolute, path.components.clone());
        Ok(FileResolver::new(folder).resolve_source(&path)?.into_owned().into())
    }
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    for name in &words[3..] {
        let constants = words[2].split(' ').map(|it| format!("const {it} = 10;")).collect();
        let mut compiler = Wesl::new("shaders").set_custom_resolver(Files { constants });
        let more = words[1].split(' ').filter(|_| name == "water_material");
        compiler.set_features(words[0].split(' ').chain(more).map(|it| (it, true)));
        let composed = compiler.compile(&ModulePath::new(PathOrigin::Absolute, vec![name.clone()]));
        composed.unwrap_or_else(|fault| panic!("{fault}")).write_to_file(format!("../{name}.wgsl")).unwrap();
    }
}
"#;

fn project(folder: &Path) -> Project {
    let app = cargo::package("app") + "[dependencies]\nbevy = { path = 'bevy' }\n[workspace]";
    let project = Project::new(&[
        ("Cargo.toml", &app),
        ("src/lib.rs", ""),
        ("bevy/Cargo.toml", &cargo::package("bevy")),
        ("bevy/src/lib.rs", ""),
    ]);
    let copy = |from: &str, to: &str, name: fn(&Path) -> PathBuf| {
        for path in corpus::files(&folder.join(from), &["wesl", "wgsl"]) {
            let relative = name(path.strip_prefix(folder.join(from)).unwrap());
            project.write(
                Path::new(to).join(relative),
                fs::read_to_string(path).unwrap(),
            );
        }
    };
    // They are older than WESL's `public`, and all of a `.wgsl` file is public.
    copy("bevy-wgsl/src/shaders/bevy", "bevy/shaders", |path| {
        path.with_extension("wgsl")
    });
    copy("wesl-rs/crates/wesl-test/bevy", "shaders", Path::to_owned);
    let set = |names: &str, value: &str| {
        String::from_iter(names.split(' ').map(|name| format!("{name} = {value}\n")))
    };
    let (defines, water) = (
        set(FEATURES, "true") + &set(CONSTANTS, "10"),
        set(WATER_FEATURES, "true"),
    );
    project.write("spirv-link.toml", format!(
        "discover = true\n[defines]\n{defines}[link.water_material]\ninputs = ['water_material.wgsl']\n[link.water_material.defines]\n{water}"
    ));
    project
}

fn peer() -> PathBuf {
    let manifest = cargo::package("wesl-peer")
        + "[dependencies]\nwesl = { version = '=0.4.0', features = ['naga-ext'] }\n[workspace]";
    let peer = Project::new(&[("Cargo.toml", &manifest), ("src/main.rs", PEER)]);
    tools::run(&mut cargo::command(&peer.dir(), &["build"])).ok();
    cargo::target_dir().join("debug/wesl-peer")
}

pub fn run(folder: &Path) {
    let project = project(folder);
    let mut ours = Command::new(product(Profile::Debug));
    ours.current_dir(project.dir())
        .args(project.build_command().get_args());
    tools::run(&mut ours).ok();
    let names = project.output_names();
    names
        .iter()
        .for_each(|name| tools::assert_valid(&project.output(name), "vulkan1.2"));
    println!("  {} shaders build and are valid", names.len());

    let mut theirs = Command::new(peer());
    theirs
        .current_dir(project.dir())
        .args([FEATURES, WATER_FEATURES, CONSTANTS])
        .args(&names);
    let composing = median(5, || measure(&theirs));
    let cold = median(5, || {
        fs::remove_dir_all(project.out_dir()).unwrap();
        measure(&ours)
    });
    println!("  the wesl crate, to WGSL: {composing}; cold, to SPIR-V and Rust: {cold}");
    print_ratio(
        "times faster cold",
        composing.time() / cold.time(),
        Goal::AtLeast(1.0),
    );

    // The crate keeps nothing between builds, so an edit costs it what a cold build does.
    for name in ["animate_shader", "extended_material"] {
        let (path, mut edits) = (format!("shaders/{name}.wgsl"), 0);
        let text = String::from_utf8(project.read(&path)).unwrap();
        let edited = median(5, || {
            edits += 1;
            project.write(
                &path,
                format!("{text}\nfn edit() -> f32 {{ return {edits}.0; }}"),
            );
            let cost = measure(&ours);
            assert_eq!(project.work(), (1, 1));
            cost
        });
        println!("  {name} edited: {edited}");
        print_ratio(
            "times faster",
            composing.time() / edited.time(),
            Goal::AtLeast(10.0),
        );
    }
}
