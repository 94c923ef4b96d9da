//! Each of Bevy's shaders, built in its own crate with the other crates as packages.

use std::fs;
use std::path::Path;

use spirv_link_tests::corpus;
use spirv_link_tests::project::Project;

const GOAL: usize = 106;

/// The features that the pipelines of some shaders set, beyond those of `bevy.toml`.
#[rustfmt::skip]
const OWN_FEATURES: [(&str, &str); 16] = [
    ("cull_bvh", "MESHLET_BVH_CULLING_PASS"),
    ("cull_clusters", "MESHLET_CLUSTER_CULLING_PASS"),
    ("cull_instances", "MESHLET_INSTANCE_CULLING_PASS"),
    ("custom_clustered_decal", "CLUSTERED_DECALS_ARE_USABLE"),
    ("deferred_lighting", "DEFERRED_PREPASS DEPTH_PREPASS DEFERRED_LIGHTING_PIPELINE"),
    ("fxaa", "EDGE_THRESH_HIGH EDGE_THRESH_MIN_HIGH"),
    ("irradiance_volume_voxel_visualization", "IRRADIANCE_VOLUMES_ARE_USABLE IRRADIANCE_VOLUME"),
    ("meshlet_mesh_material", "MESHLET_MESH_MATERIAL_PASS"),
    ("resolve_dlss_rr_textures", "DLSS_RR_GUIDE_BUFFERS"),
    ("show_prepass", "DEPTH_PREPASS NORMAL_PREPASS MOTION_VECTOR_PREPASS"),
    ("smaa", "SMAA_EDGE_DETECTION SMAA_PRESET_HIGH"),
    ("ssr", "DEPTH_PREPASS DEFERRED_PREPASS SCREEN_SPACE_REFLECTIONS"),
    ("visibility_buffer_hardware_raster", "MESHLET_VISIBILITY_BUFFER_RASTER_PASS"),
    ("visibility_buffer_software_raster", "MESHLET_VISIBILITY_BUFFER_RASTER_PASS"),
    ("water_material", "PREPASS_FRAGMENT PREPASS_PIPELINE DEFERRED_PREPASS NORMAL_PREPASS_OR_DEFERRED_PREPASS"),
    ("world_cache_compact", "WORLD_CACHE_NON_ATOMIC_LIFE_BUFFER"),
];

pub fn run(folder: &Path) {
    let settings = fs::read_to_string(folder.join("bevy.toml")).unwrap();
    let project = Project::new(&[]);
    let mut crates = Vec::new();
    for entry in fs::read_dir(folder.join("bevy/crates")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let sources = folder.join("bevy/crates").join(&name);
        super::copy(&project, &sources, &name, &["wesl"]);
        crates.extend(project.path(&name).exists().then_some(name));
    }
    crates.sort();
    super::copy(
        &project,
        &folder.join("bevy/assets/shaders"),
        "assets/src",
        &["wesl"],
    );
    let line = |name: &String| format!("{name} = {{ path = '../{name}', root = 'src' }}\n");
    let packages = String::from_iter(crates.iter().map(line));

    let (mut built, mut with_own, mut count) = (0, 0, 0);
    for name in crates.iter().map(String::as_str).chain(["assets"]) {
        let root = project.path(name).join("src");
        for path in corpus::files(&root, &["wesl"]) {
            let text = fs::read_to_string(&path).unwrap();
            if !["@vertex", "@fragment", "@compute"]
                .iter()
                .any(|it| text.contains(it))
            {
                continue;
            }
            let input = path.strip_prefix(&root).unwrap().display();
            let manifest = format!("{name}/spirv-link.toml");
            let build = |features: &str| {
                let defines = features
                    .split_whitespace()
                    .map(|it| format!("defines.{it} = true\n"));
                let table = format!(
                    "[link.main]\ninputs = ['{input}']\n{}",
                    String::from_iter(defines)
                );
                project.write(
                    &manifest,
                    format!("{settings}\n[packages]\n{packages}{table}"),
                );
                super::build(&project, &manifest)
            };
            count += 1;
            let Err(fault) = build("") else {
                built += 1;
                continue;
            };
            match OWN_FEATURES
                .iter()
                .find(|it| path.file_stem() == Some(it.0.as_ref()))
            {
                Some((_, features)) => {
                    build(features).unwrap();
                    with_own += 1;
                    println!("  {name}/{input} needs {features}");
                }
                None => println!("  {name}/{input}: {fault}"),
            }
        }
    }
    println!("  {built} of {count} shaders build, and {with_own} more with features of their own");
    assert!(built >= GOAL, "the goal is {GOAL}");
}
