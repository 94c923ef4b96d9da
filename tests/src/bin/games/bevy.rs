//! Each of Bevy's shaders, built in its own crate with the other crates as packages.

use std::fs;
use std::path::Path;

use spirv_link_tests::corpus;
use spirv_link_tests::project::Project;

const GOAL: usize = 106;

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

    let (mut built, mut count) = (0, 0);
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
            let table = format!("[link.main]\ninputs = ['{input}']\n");
            project.write(
                &manifest,
                format!("{settings}\n[packages]\n{packages}{table}"),
            );
            count += 1;
            match super::build(&project, &manifest) {
                Ok(()) => built += 1,
                Err(fault) => println!("  {name}/{input}: {fault}"),
            }
        }
    }
    println!("  {built} of {count} shaders build");
    assert!(built >= GOAL, "the goal is {GOAL}");
}
