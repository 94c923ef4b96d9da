//! One frame: a compute pass makes the relief, then come shadows, the scene and a post effect.

use wgpu::{
    BufferUsages, CommandEncoder, CompareFunction, TextureFormat, TextureUsages, TextureView,
};

use crate::gpu::{Gpu, begin};
use crate::meshes;
use crate::shaders::shared::{CameraGroup, ReliefGroup, ShadowGroup, SunGroup};
use crate::shaders::types::{Camera, Lake, Sun};
use crate::shaders::{RenderPipelineBuilder, post, sky, survey, terrain, trees, water};

const LIGHT: TextureFormat = TextureFormat::Rgba16Float;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
const DRAWN: TextureUsages = TextureUsages::RENDER_ATTACHMENT;

/// Each library's group is made once, and serves every pass.
struct Scene<'a> {
    gpu: &'a Gpu,
    camera: wgpu::BindGroup,
    sun: wgpu::BindGroup,
    relief: wgpu::BindGroup,
    fir: wgpu::Buffer,
    forest: wgpu::Buffer,
}

/// Records the frame, and gives the image that it ends in.
pub fn record(
    gpu: &Gpu,
    encoder: &mut CommandEncoder,
    size: [u32; 2],
    shadows: bool,
) -> TextureView {
    let device = &gpu.device;
    let camera = gpu.uniform(Camera {
        position: [0.1, 0.3, 4.2],
        look_at: [0.0, 0.62, -2.0],
        focal_length: 2.5,
        aspect: size[0] as f32 / size[1] as f32,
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
    let sun = SunGroup { sun }.create(device);
    let (relief_map, relief_sampler) =
        (&raise_ground(gpu, encoder, &sun), &gpu.linear_sampler(None));
    let scene = Scene {
        gpu,
        camera: CameraGroup { camera }.create(device),
        sun,
        relief: ReliefGroup {
            relief_map,
            relief_sampler,
        }
        .create(device),
        fir: gpu.buffer(BufferUsages::VERTEX, &meshes::fir()),
        forest: gpu.buffer(BufferUsages::VERTEX, &meshes::forest(9000)),
    };
    let shadow = shadows.then(|| scene.cast_shadows(encoder));

    let light = gpu.image(size, LIGHT, 1, DRAWN);
    let [samples, depth] = [LIGHT, DEPTH].map(|format| gpu.image(size, format, SAMPLES, DRAWN));
    let mut pass = begin(encoder, Some((&samples, Some(&light))), Some((&depth, 0.0)));
    scene.bind(&mut pass);
    scene.draw_trees(
        &mut pass,
        &in_scene(trees::wgpu::pipelines::grow_paint(device, [LIGHT])),
    );
    scene.draw_terrain(&mut pass, shadow.as_ref());
    scene.draw_water(&mut pass);
    pass.set_pipeline(&in_scene(sky::wgpu::pipelines::cover_paint(
        device,
        [LIGHT],
    )));
    pass.draw(0..3, 0..1);
    drop(pass);
    develop(gpu, encoder, size, &light)
}

fn in_scene(pipeline: RenderPipelineBuilder) -> wgpu::RenderPipeline {
    pipeline
        .depth(DEPTH, CompareFunction::GreaterEqual)
        .samples(SAMPLES)
        .create()
}

fn raise_ground(gpu: &Gpu, encoder: &mut CommandEncoder, sun: &wgpu::BindGroup) -> TextureView {
    use survey::entry_points::{RAISE, SURVEY};
    use survey::wgpu::{OwnGroup, pipelines};
    const SIDE: u32 = 1024;
    let heights = gpu.buffer(BufferUsages::STORAGE, &vec![0_f32; (SIDE * SIDE) as usize]);
    let map = gpu.image([SIDE; 2], LIGHT, 1, TextureUsages::STORAGE_BINDING);
    let own = OwnGroup {
        heights: heights.as_entire_buffer_binding(),
        relief_map: &map,
    };

    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_bind_group(SunGroup::INDEX, sun, &[]);
    pass.set_bind_group(OwnGroup::INDEX, &own.create(&gpu.device), &[]);
    pass.set_pipeline(&pipelines::raise(&gpu.device));
    RAISE.dispatch(&mut pass, [SIDE, SIDE, 1]);
    pass.set_pipeline(&pipelines::survey(&gpu.device));
    SURVEY.dispatch(&mut pass, [SIDE, SIDE, 1]);
    map
}

impl Scene<'_> {
    fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_bind_group(CameraGroup::INDEX, &self.camera, &[]);
        pass.set_bind_group(SunGroup::INDEX, &self.sun, &[]);
        pass.set_bind_group(ReliefGroup::INDEX, &self.relief, &[]);
    }

    fn cast_shadows(&self, encoder: &mut CommandEncoder) -> wgpu::BindGroup {
        let (gpu, less) = (self.gpu, CompareFunction::Less);
        let shadow_map = &gpu.image([terrain::constants::SHADOW_SIDE; 2], DEPTH, 1, DRAWN);
        let mut pass = begin(encoder, None, Some((shadow_map, 1.0)));
        self.bind(&mut pass);
        self.draw_trees(
            &mut pass,
            &trees::wgpu::pipelines::cast_shadow(&gpu.device)
                .depth(DEPTH, less)
                .create(),
        );
        ShadowGroup {
            shadow_map,
            shadow_sampler: &gpu.linear_sampler(Some(less)),
        }
        .create(&gpu.device)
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
        let (gpu, key) = (
            self.gpu,
            terrain::Key {
                shadows: shadow.is_some(),
            },
        );
        let (vertices, indices) = meshes::grid(512);
        pass.set_pipeline(&in_scene(terrain::wgpu::pipelines::lift_paint(
            &gpu.device,
            key,
            [LIGHT],
        )));
        pass.set_bind_group(ShadowGroup::INDEX, shadow, &[]);
        pass.set_vertex_buffer(
            terrain::vertex::slots::VERTEX,
            gpu.buffer(BufferUsages::VERTEX, &vertices).slice(..),
        );
        pass.set_index_buffer(
            gpu.buffer(BufferUsages::INDEX, &indices).slice(..),
            wgpu::IndexFormat::Uint32,
        );
        pass.draw_indexed(0..indices.len() as u32, 0, 0..1);
    }

    fn draw_water(&self, pass: &mut wgpu::RenderPass) {
        use water::wgpu::{OwnGroup, pipelines};
        let device = &self.gpu.device;
        let lake = self.gpu.uniform(Lake {
            color: [0.005, 0.05, 0.065],
            ripple: 0.004,
        });
        let own = OwnGroup {
            lake: lake.as_entire_buffer_binding(),
        };
        let strip = wgpu::PrimitiveTopology::TriangleStrip;
        pass.set_pipeline(&in_scene(
            pipelines::spread_paint(device, [LIGHT]).topology(strip),
        ));
        pass.set_bind_group(OwnGroup::INDEX, &own.create(device), &[]);
        pass.draw(0..4, 0..1);
    }
}

fn develop(
    gpu: &Gpu,
    encoder: &mut CommandEncoder,
    size: [u32; 2],
    light: &TextureView,
) -> TextureView {
    use post::wgpu::{OwnGroup, pipelines};
    let format = TextureFormat::Rgba8UnormSrgb;
    let picture = gpu.image(size, format, 1, DRAWN | TextureUsages::COPY_SRC);
    let own = OwnGroup {
        light,
        blend: &gpu.linear_sampler(None),
    };
    let overrides = post::Overrides { exposure: 1.65 };
    let mut pass = begin(encoder, Some((&picture, None)), None);
    pass.set_pipeline(&pipelines::cover_develop(&gpu.device, &overrides, [format]).create());
    pass.set_bind_group(OwnGroup::INDEX, &own.create(&gpu.device), &[]);
    pass.draw(0..3, 0..1);
    picture
}
