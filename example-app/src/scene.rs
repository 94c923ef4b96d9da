//! One frame: a compute pass makes the relief, then come shadows, the scene and a post effect.

use wgpu::{
    BufferUsages, CommandEncoder, CompareFunction, TextureFormat, TextureUsages, TextureView,
};

use crate::gpu::{Gpu, begin};
use crate::meshes;
use crate::shaders::shared::{CameraGroup, ReliefGroup, ShadowGroup, SunGroup};
use crate::shaders::types::{Camera, Lake, Sun};
use crate::shaders::{ComputePipeline, RenderPipeline, RenderPipelineBuilder};
use crate::shaders::{post, sky, survey, terrain, trees, water};

pub const SIZE: [u32; 2] = [1280, 560];
const LIGHT: TextureFormat = TextureFormat::Rgba16Float;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
const DRAWN: TextureUsages = TextureUsages::RENDER_ATTACHMENT;
const RELIEF_SIDE: u32 = 1024;

/// These are made once. With live reload they follow their shaders by themselves.
struct Pipelines {
    raise: ComputePipeline,
    survey: ComputePipeline,
    tree_shadows: RenderPipeline,
    trees: RenderPipeline,
    terrain: RenderPipeline,
    water: RenderPipeline,
    sky: RenderPipeline,
    post: RenderPipeline,
}

impl Pipelines {
    fn new(device: &wgpu::Device, format: TextureFormat, shadows: bool) -> Self {
        let in_scene = |it: RenderPipelineBuilder| {
            it.depth(DEPTH, CompareFunction::GreaterEqual)
                .samples(SAMPLES)
                .create()
        };
        let strip = wgpu::PrimitiveTopology::TriangleStrip;
        let overrides = post::Overrides { exposure: 1.65 };
        Self {
            raise: survey::wgpu::pipelines::raise(device),
            survey: survey::wgpu::pipelines::survey(device),
            tree_shadows: trees::wgpu::pipelines::cast_shadow(device)
                .depth(DEPTH, CompareFunction::Less)
                .create(),
            trees: in_scene(trees::wgpu::pipelines::grow_paint(device, [LIGHT])),
            terrain: in_scene(terrain::wgpu::pipelines::lift_paint(
                device,
                terrain::Key { shadows },
                [LIGHT],
            )),
            water: in_scene(water::wgpu::pipelines::spread_paint(device, [LIGHT]).topology(strip)),
            sky: in_scene(sky::wgpu::pipelines::cover_paint(device, [LIGHT])),
            post: post::wgpu::pipelines::cover_develop(device, &overrides, [format]).create(),
        }
    }
}

/// Each library's group is made once, and serves every pass.
pub struct Scene {
    gpu: Gpu,
    pipelines: Pipelines,
    has_shadows: bool,
    camera: wgpu::BindGroup,
    sun: wgpu::BindGroup,
    relief_map: TextureView,
    relief: wgpu::BindGroup,
    fir: wgpu::Buffer,
    forest: wgpu::Buffer,
}

impl Scene {
    /// `format` is that of the images that it is drawn to.
    pub fn new(gpu: &Gpu, format: TextureFormat, has_shadows: bool) -> Self {
        let device = &gpu.device;
        let camera = gpu.uniform(Camera {
            position: [0.1, 0.3, 4.2],
            look_at: [0.0, 0.62, -2.0],
            focal_length: 2.5,
            aspect: SIZE[0] as f32 / SIZE[1] as f32,
        });
        let sun = gpu.uniform(Sun {
            direction: [-0.85, 0.42, 0.12],
            color: [3.6, 2.55, 1.6],
            ..Default::default()
        });
        let (camera, sun) = (
            camera.as_entire_buffer_binding(),
            sun.as_entire_buffer_binding(),
        );
        let relief_map = &gpu.image([RELIEF_SIDE; 2], LIGHT, 1, TextureUsages::STORAGE_BINDING);
        let relief_sampler = &gpu.linear_sampler(None);
        Self {
            gpu: gpu.clone(),
            pipelines: Pipelines::new(device, format, has_shadows),
            has_shadows,
            camera: CameraGroup { camera }.create(device),
            sun: SunGroup { sun }.create(device),
            relief: ReliefGroup {
                relief_map,
                relief_sampler,
            }
            .create(device),
            relief_map: relief_map.clone(),
            fir: gpu.buffer(BufferUsages::VERTEX, &meshes::fir()),
            forest: gpu.buffer(BufferUsages::VERTEX, &meshes::forest(9000)),
        }
    }

    /// Records a frame that ends in `picture`.
    pub fn record(&self, picture: &TextureView) -> CommandEncoder {
        let (gpu, size) = (
            &self.gpu,
            [picture.texture().width(), picture.texture().height()],
        );
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.raise_ground(&mut encoder);
        let shadow = self.has_shadows.then(|| self.cast_shadows(&mut encoder));

        let light = gpu.image(size, LIGHT, 1, DRAWN);
        let [samples, depth] = [LIGHT, DEPTH].map(|format| gpu.image(size, format, SAMPLES, DRAWN));
        let mut pass = begin(
            &mut encoder,
            Some((&samples, Some(&light))),
            Some((&depth, 0.0)),
        );
        self.bind(&mut pass);
        self.draw_trees(&mut pass, &self.pipelines.trees);
        self.draw_terrain(&mut pass, shadow.as_ref());
        self.draw_water(&mut pass);
        pass.set_pipeline(&self.pipelines.sky);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.develop(&mut encoder, &light, picture);
        encoder
    }

    fn raise_ground(&self, encoder: &mut CommandEncoder) {
        use survey::entry_points::{RAISE, SURVEY};
        use survey::wgpu::OwnGroup;
        let heights = self.gpu.buffer(
            BufferUsages::STORAGE,
            &vec![0_f32; RELIEF_SIDE.pow(2) as usize],
        );
        let own = OwnGroup {
            heights: heights.as_entire_buffer_binding(),
            relief_map: &self.relief_map,
        };
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(SunGroup::INDEX, &self.sun, &[]);
        pass.set_bind_group(OwnGroup::INDEX, &own.create(&self.gpu.device), &[]);
        pass.set_pipeline(&self.pipelines.raise);
        RAISE.dispatch(&mut pass, [RELIEF_SIDE, RELIEF_SIDE, 1]);
        pass.set_pipeline(&self.pipelines.survey);
        SURVEY.dispatch(&mut pass, [RELIEF_SIDE, RELIEF_SIDE, 1]);
    }

    fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_bind_group(CameraGroup::INDEX, &self.camera, &[]);
        pass.set_bind_group(SunGroup::INDEX, &self.sun, &[]);
        pass.set_bind_group(ReliefGroup::INDEX, &self.relief, &[]);
    }

    fn cast_shadows(&self, encoder: &mut CommandEncoder) -> wgpu::BindGroup {
        let shadow_map = &self
            .gpu
            .image([terrain::constants::SHADOW_SIDE; 2], DEPTH, 1, DRAWN);
        let shadow_sampler = &self.gpu.linear_sampler(Some(CompareFunction::Less));
        let mut pass = begin(encoder, None, Some((shadow_map, 1.0)));
        self.bind(&mut pass);
        self.draw_trees(&mut pass, &self.pipelines.tree_shadows);
        ShadowGroup {
            shadow_map,
            shadow_sampler,
        }
        .create(&self.gpu.device)
    }

    fn draw_trees(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        use trees::vertex_grow::{buffers, slots};
        let boughs = self.fir.size() as usize / buffers::Bough::SIZE;
        let trees = self.forest.size() as usize / buffers::TreeInstance::SIZE;
        pass.set_pipeline(pipeline);
        pass.set_vertex_buffer(slots::BOUGH, self.fir.slice(..));
        pass.set_vertex_buffer(slots::TREE_INSTANCE, self.forest.slice(..));
        pass.draw(0..boughs as u32, 0..trees as u32);
    }

    /// The permutation without shadows has no group for them.
    fn draw_terrain(&self, pass: &mut wgpu::RenderPass, shadow: Option<&wgpu::BindGroup>) {
        let (vertices, indices) = meshes::grid(512);
        let vertex_buffer = self.gpu.buffer(BufferUsages::VERTEX, &vertices);
        let index_buffer = self.gpu.buffer(BufferUsages::INDEX, &indices);
        pass.set_pipeline(&self.pipelines.terrain);
        pass.set_bind_group(ShadowGroup::INDEX, shadow, &[]);
        pass.set_vertex_buffer(terrain::vertex::slots::VERTEX, vertex_buffer.slice(..));
        pass.set_index_buffer(index_buffer.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..indices.len() as u32, 0, 0..1);
    }

    fn draw_water(&self, pass: &mut wgpu::RenderPass) {
        use water::wgpu::OwnGroup;
        let lake = self.gpu.uniform(Lake {
            color: [0.005, 0.05, 0.065],
            ripple: 0.004,
        });
        let own = OwnGroup {
            lake: lake.as_entire_buffer_binding(),
        };
        pass.set_pipeline(&self.pipelines.water);
        pass.set_bind_group(OwnGroup::INDEX, &own.create(&self.gpu.device), &[]);
        pass.draw(0..4, 0..1);
    }

    fn develop(&self, encoder: &mut CommandEncoder, light: &TextureView, picture: &TextureView) {
        use post::wgpu::OwnGroup;
        let own = OwnGroup {
            light,
            blend: &self.gpu.linear_sampler(None),
        };
        let mut pass = begin(encoder, Some((picture, None)), None);
        pass.set_pipeline(&self.pipelines.post);
        pass.set_bind_group(OwnGroup::INDEX, &own.create(&self.gpu.device), &[]);
        pass.draw(0..3, 0..1);
    }
}
