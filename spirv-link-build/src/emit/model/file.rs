//! Builds the model of the whole file, and decides which outputs each API gets code for.

use super::binding_flags::check_binding_flags;
use super::constant_groups::share_constants;
use super::descriptor::check_layout_overrides;
use super::family::Family;
use super::interface::OutputInterface;
use super::layout::{Api, ApiLayouts, Refusal, check_arrays, layouts};
use super::libraries::{LibraryBuilder, LibraryModule};
use super::limits::{WgpuLimits, check_limits};
use super::live::{LiveModule, VisibleResource, visible_resources};
use super::names::{Case, Identifier, Namer};
use super::plain::{FixedConstant, PlainItems};
use super::ray_tracing::{RayTracingItems, check_hit_group_tables, ray_tracing};
use super::sets::FamilyLayout;
use super::shared::{SharedSet, Sharing};
use super::struct_names::names_by_family;
use super::structs::{RustStruct, Structs};
use super::testing::{TestBuilder, TestModule};
use super::vertex_overrides::assign_buffers;
use super::vulkan::{VulkanModule, check_for_vulkan, feature_structs};
use super::vulkan_registry::FeatureStruct;
use super::vulkan_requirements::Requirements;
use super::wgpu::{WgpuModule, wgpu_layouts};
use crate::base::{Diagnostic, Error, ErrorKind, Result, Set, Target};
use crate::emit::options::{GenerateOptions, Library, LinkedOutput, TestedFile};

pub struct ShadersFile<'a> {
    pub options: &'a GenerateOptions,
    pub modules: Vec<FamilyModule<'a>>,
    pub constants_module: Identifier,
    pub constant_groups: Vec<Vec<FixedConstant<'a>>>,
    pub libraries: Option<LibraryModule<'a>>,
    /// These serve all outputs at once.
    pub wgpu_limits: WgpuLimits,
    pub shared_module: Identifier,
    pub shared_wgpu_groups: Vec<SharedSet<'a>>,
    pub shared_vulkan_sets: Vec<SharedSet<'a>>,
    pub types_module: Identifier,
    pub structs: Vec<RustStruct<'a>>,
    pub support_module: Identifier,
    pub live: Option<LiveModule>,
    pub testing: Option<TestModule<'a>>,
    pub tested: &'a [TestedFile<'a>],
    pub(in crate::emit) visible: Vec<VisibleResource>,
    /// The generated `DeviceNeeds` has a field for each of these.
    pub ash_feature_structs: Set<&'static FeatureStruct>,
}

pub struct FamilyModule<'a> {
    pub name: Identifier,
    pub family: Family<'a>,
    pub plain: PlainItems<'a>,
    pub wgpu: Option<WgpuModule<'a>>,
    pub vulkan: Option<VulkanModule<'a>>,
    pub ray_tracing: RayTracingItems,
    pub refusals: Vec<Refusal>,
}

impl<'a> ShadersFile<'a> {
    pub fn new(
        outputs: &[LinkedOutput<'a>],
        libraries: &'a [Library],
        tested: &'a [TestedFile<'a>],
        options: &'a GenerateOptions,
    ) -> Result<Self> {
        check_layout_overrides(outputs, &options.layout)?;
        let mut structs = Structs::new(&options.types);
        let names = names_by_family(outputs, options);
        let mut interfaces = Vec::from_iter(outputs.iter().map(|&output| {
            OutputInterface::new(output, options, &mut structs, &names[output.family_name()])
        }));
        // The structs of vertex buffers are named last, so that no block loses its name to one.
        assign_buffers(&mut interfaces, &options.vertex, &mut structs)?;
        let mut families = Family::group(interfaces);

        // The families are named first, so one that is called `types` keeps its name.
        let mut namer = Namer::new(Case::Snake);
        let names = namer.all(families.iter().map(|it| it.name));
        let support_module = namer.one("support");
        let types_module = namer.one("types");
        let shared_module = namer.one("shared");
        let live = options
            .live
            .map(|is_on| LiveModule::new(namer.one("live"), is_on, &mut families));

        let is_for_wgpu = options.wgpu || outputs.iter().any(|it| it.target == Target::Wgpu);
        // The structs of libraries are named after all others, so that none of those loses its name.
        let libraries = LibraryBuilder {
            structs: &mut structs,
            types_module: &types_module,
            is_for_wgpu,
            libraries,
        };
        let libraries = libraries.build(|| namer.one("modules"));
        let mut tests = TestBuilder {
            structs: &mut structs,
            is_for_wgpu,
        };
        let testing = (!tested.is_empty())
            .then(|| tests.module(namer.one("testing"), tested.iter().collect(), 0));

        let mut shared_types = Namer::new(Case::Camel);
        let mut lay_out = |api| -> Result<_> {
            let mut layouts = api_layouts(api, &families, options)?;
            let sharing = Sharing { api, options };
            let classes = sharing.classify(&families, &mut layouts);
            let shared = sharing.unite(classes, &shared_module, &mut shared_types);
            Ok((layouts, shared))
        };
        let (for_wgpu, shared_wgpu_groups) = lay_out(Api::Wgpu)?;
        check_limits(
            &families,
            for_wgpu.iter().map(|it| it.as_ref().ok()?.as_ref()),
            options,
        )?;
        let (for_vulkan, shared_vulkan_sets) = lay_out(Api::Vulkan)?;
        check_binding_flags(&families, &for_vulkan, options)?;
        check_hit_group_tables(&families, &options.hit_groups)?;

        let layouts = for_wgpu.into_iter().zip(for_vulkan);
        let (mut modules, mut visible) = (Vec::new(), Vec::new());
        for ((family, name), (wgpu, vulkan)) in families.into_iter().zip(names).zip(layouts) {
            if family.live.is_some() {
                visible.extend(visible_resources(&family, [&wgpu, &vulkan]));
            }
            let (plain, mut refusals) = (PlainItems::new(&family, &types_module), Vec::new());
            let mut accept =
                |layouts: ApiLayouts<'a>| layouts.map_err(|it| refusals.push(it)).ok()?;
            modules.push(FamilyModule {
                wgpu: accept(wgpu).map(|it| {
                    WgpuModule::new(&family, &plain.vertex_stages, it, options, &types_module)
                }),
                vulkan: accept(vulkan).map(|it| {
                    let layouts = FamilyLayout::merge(&family, it, &types_module);
                    let requirements = Requirements::of(&family, &layouts);
                    VulkanModule {
                        requirements,
                        layouts,
                    }
                }),
                ray_tracing: ray_tracing(&family, &options.hit_groups, &types_module)?,
                name,
                family,
                plain,
                refusals,
            });
        }
        let mut wgpu_limits = WgpuLimits::weakest(options);
        let of_modules = modules.iter().filter_map(|it| it.wgpu.as_ref());
        of_modules.for_each(|it| wgpu_limits.absorb(&it.limits));
        let requirements = modules
            .iter()
            .filter_map(|it| Some(&it.vulkan.as_ref()?.requirements));
        let ash_feature_structs = if options.ash {
            feature_structs(requirements)
        } else {
            Set::new()
        };
        Ok(Self {
            options,
            constants_module: namer.one("common constants"),
            constant_groups: share_constants(&mut modules),
            libraries,
            wgpu_limits,
            modules,
            shared_module,
            shared_wgpu_groups,
            shared_vulkan_sets,
            types_module,
            structs: structs.list,
            support_module,
            live,
            testing,
            tested,
            visible,
            ash_feature_structs,
        })
    }
}

/// A project may mix APIs. So a family that an API cannot use is an error only if its target is
/// meant for that API, or if the API can use no family at all.
fn api_layouts<'a>(
    api: Api,
    families: &[Family<'a>],
    options: &GenerateOptions,
) -> Result<Vec<ApiLayouts<'a>>> {
    let crate_name = match api {
        Api::Wgpu => options.wgpu.then_some("wgpu"),
        Api::Vulkan if options.ash => Some("ash"),
        Api::Vulkan => options.types.vulkano.then_some("vulkano"),
    };
    let all = Vec::from_iter(families.iter().map(|family| {
        let Some(crate_name) = crate_name.filter(|_| !family.entries.is_empty()) else {
            return Ok(None);
        };
        let layouts = match api {
            Api::Wgpu => wgpu_layouts(family, options),
            Api::Vulkan => check_for_vulkan(family).and_then(|()| layouts(family, options, api)),
        };
        let refusal = |cause| Refusal { crate_name, cause };
        layouts.map(Some).map_err(refusal)
    }));
    let is_unused = all.iter().flatten().all(Option::is_none);
    let mut errors = Vec::new();
    for (family, layouts) in families.iter().zip(&all) {
        if (api == Api::Wgpu && !options.wgpu && family.target() == Target::Wgpu)
            && let Err(cause) = check_arrays(family)
        {
            let message = format!("no pipeline can use the output `{}`: {cause}", family.name);
            errors.push(Diagnostic::new(ErrorKind::Unsupported, message));
        }
        let Err(Refusal { crate_name, cause }) = layouts else {
            continue;
        };
        let (name, target) = (family.name, family.target());
        let is_meant = match api {
            Api::Wgpu => target == Target::Wgpu,
            Api::Vulkan => !matches!(target, Target::Wgpu | Target::Spirv(_)),
        };
        let message = format!("cannot generate {crate_name} code for output `{name}`: {cause}");
        let mut error = Diagnostic::new(ErrorKind::Unsupported, message);
        if api == Api::Wgpu && !is_meant {
            error = error.help(format!("its target is {target}; set `target = \"wgpu\"`"));
        }
        errors.extend((is_meant || is_unused).then_some(error));
    }
    Error::check(errors)?;
    Ok(all)
}
