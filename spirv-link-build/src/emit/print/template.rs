//! Fits the text of a template to one file.

use crate::base::Addition;
use crate::emit::model::ShadersFile;

/// Keeps the lines between `// if NAME {` or `// unless NAME {` and `// }` that suit the file. A name is one of
/// those below, or else an addition to wgpu's API. `LIVE::` stands for the path of the module `live`.
pub fn for_file(template: &str, file: &ShadersFile) -> String {
    let live = file.live.as_ref().filter(|it| it.is_on);
    let for_wgpu = file.modules.iter().filter(|it| it.wgpu.is_some());
    let loads = |is_wgsl| {
        for_wgpu
            .clone()
            .flat_map(|it| it.family.reflections())
            .any(|it| it.loads_wgsl() == is_wgsl)
    };
    let holds = |name| match name {
        "live" => live.is_some(),
        "wgpu" => file.options.wgpu,
        "loads-wgsl" => loads(true) || !loads(false),
        "loads-spirv" => loads(false),
        _ => file.options.version().has(Addition::Api(name)),
    };
    let (mut text, mut is_kept) = (String::new(), true);
    for line in template.lines() {
        match line
            .trim_start()
            .strip_prefix("// ")
            .map(|it| Vec::from_iter(it.split(' ')))
            .as_deref()
        {
            Some(&[test @ ("if" | "unless"), name, "{"]) => is_kept = holds(name) == (test == "if"),
            Some(["}"]) => is_kept = true,
            _ if is_kept => text.extend([line, "\n"]),
            _ => {}
        }
    }
    match live {
        Some(live) => text.replace("LIVE::", &format!("super::{}::", live.name)),
        None => text,
    }
}
