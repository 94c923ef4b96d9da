//! Shared groups, pipelines, vertex buffers, overrides and permutations.

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/passes/shaders.rs"));
}

use shaders::shared::{LightGroup, LightGroupWithoutShadowMap};
use shaders::{mesh, slice_to_bytes, sum};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

struct Gpu(wgpu::Device, wgpu::Queue);

impl Gpu {
    fn open() -> Self {
        let adapter =
            pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))
                .unwrap();
        let required_features =
            mesh::wgpu::FEATURES | sum::wgpu::FEATURES | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS;
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self(device, queue)
    }

    fn buffer(&self, items: &[impl shaders::ShaderData]) -> wgpu::Buffer {
        let usage = BufferUsages::UNIFORM
            | BufferUsages::STORAGE
            | BufferUsages::VERTEX
            | BufferUsages::MAP_READ
            | BufferUsages::COPY_DST;
        self.0
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: &slice_to_bytes(items),
                usage,
            })
    }

    fn pixel(&self, format: TextureFormat) -> wgpu::TextureView {
        let texture = self.0.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: Default::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }

    fn read<const N: usize>(
        &self,
        encoder: wgpu::CommandEncoder,
        buffer: &wgpu::Buffer,
    ) -> [f32; N] {
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
        self.1.submit([encoder.finish()]);
        self.0.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        shaders::ShaderData::read_from(&buffer.get_mapped_range(..).unwrap())
    }
}

#[test]
fn a_shadow_pass_draws_into_its_librarys_map_from_the_same_mesh() {
    use mesh::vertex_corner::{buffers, slots};
    use mesh::wgpu::for_corner_paint::OwnGroup;
    let gpu = Gpu::open();
    let device = &gpu.0;
    let corner = |place| buffers::Corner {
        place,
        tint: [255, 51, 0, 0],
    };
    let corners: [mesh::vertex_shadow::buffers::Corner; 3] =
        [[-1, -1], [3, -1], [-1, 3]].map(corner);
    let (corners, extras) = (
        gpu.buffer(&corners),
        gpu.buffer(&[[0, 0], [0x4000, 0xBC00]].map(|gain| buffers::Extra { gain })),
    );
    let (light, bias) = (
        gpu.buffer(&[shaders::types::Light {
            depth: 0.25,
            power: 2.0,
        }]),
        gpu.buffer(&[10_f32]),
    );
    let (light, formats) = (
        light.as_entire_buffer_binding(),
        [TextureFormat::Rgba32Float, TextureFormat::R32Float],
    );
    let ([color, lit], shadow_map) = (
        formats.map(|it| gpu.pixel(it)),
        &gpu.pixel(TextureFormat::Depth32Float),
    );

    let mut encoder = device.create_command_encoder(&Default::default());
    let depth = wgpu::RenderPassDepthStencilAttachment {
        view: shadow_map,
        depth_ops: Some(Default::default()),
        stencil_ops: None,
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        depth_stencil_attachment: Some(depth),
        ..Default::default()
    });
    pass.set_pipeline(
        &mesh::wgpu::pipelines::shadow(device)
            .depth(TextureFormat::Depth32Float, wgpu::CompareFunction::Always)
            .create(),
    );
    pass.set_bind_group(
        LightGroup::INDEX,
        &LightGroupWithoutShadowMap {
            light: light.clone(),
        }
        .create(device),
        &[],
    );
    pass.set_vertex_buffer(mesh::vertex_shadow::slots::CORNER, corners.slice(..));
    pass.draw(0..3, 0..1);
    drop(pass);

    let target = |view| {
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[target(&color), None, target(&lit)],
        ..Default::default()
    });
    pass.set_pipeline(&mesh::wgpu::pipelines::corner_paint(device, formats).create());
    pass.set_bind_group(
        LightGroup::INDEX,
        &LightGroup { light, shadow_map }.create(device),
        &[],
    );
    pass.set_bind_group(
        OwnGroup::INDEX,
        &OwnGroup {
            bias: bias.as_entire_buffer_binding(),
        }
        .create(device),
        &[],
    );
    pass.set_vertex_buffer(slots::CORNER, corners.slice(..));
    pass.set_vertex_buffer(slots::EXTRA, extras.slice(..));
    pass.draw(0..3, 0..2);
    drop(pass);

    let buffer = &gpu.buffer(&[0_f32; 5]);
    for (view, offset) in [(&color, 0), (&lit, 16)] {
        let layout = wgpu::TexelCopyBufferLayout {
            offset,
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            view.texture().as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            Default::default(),
        );
    }
    assert_eq!(
        gpu.read(encoder, buffer).map(|it| (it * 100.0).round()),
        [100.0, 20.0, 200.0, -100.0, 1225.0]
    );
}

#[test]
fn states_have_the_shaders_buffers_and_targets() {
    let module = mesh::wgpu::create_shader_module(&Gpu::open().0);
    let steps = mesh::wgpu::states::corner(&module)
        .buffers
        .iter()
        .flatten()
        .map(|it| (it.step_mode, it.array_stride));
    assert!(steps.eq([
        (wgpu::VertexStepMode::Vertex, 8),
        (wgpu::VertexStepMode::Instance, 4)
    ]));
    assert_eq!(
        mesh::wgpu::states::paint(&module, &[None, None, None]).entry_point,
        Some("paint")
    );
}

#[test]
fn each_permutation_needs_only_its_own_resources() {
    use sum::{Key, Overrides, Quality, Taps};
    let gpu = Gpu::open();
    let device = &gpu.0;
    let (light, extra) = (gpu.buffer(&[0.0, 100_f32]), gpu.buffer(&[1000_f32]));
    let light = LightGroupWithoutShadowMap {
        light: light.as_entire_buffer_binding(),
    }
    .create(device);
    let overrides = Overrides {
        scale: 3.0,
        offset: None,
        width: Some(2),
        negative: Some(-500),
    };
    let sums = Vec::from_iter(Key::all().map(|key| {
        let sums = gpu.buffer(&[0_f32; 5]);
        let weights = match key.taps {
            Taps::N1 => gpu.buffer(&[sum::types::WeightsTaps1 { each: [1.0] }]),
            Taps::N3 => gpu.buffer(&[sum::types::WeightsTaps3 {
                each: [1.0, 2.0, 4.0],
            }]),
        };
        let own = sum::wgpu::OwnGroup {
            sums: sums.as_entire_buffer_binding(),
            weights: weights.as_entire_buffer_binding(),
            extra: (key.quality == Quality::High).then(|| extra.as_entire_buffer_binding()),
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&sum::wgpu::pipelines::add(device, key, &overrides));
        pass.set_bind_group(sum::wgpu::OwnGroup::INDEX, &own.create(device, key), &[]);
        pass.set_bind_group(
            LightGroupWithoutShadowMap::INDEX,
            key.lit.then_some(&light),
            &[],
        );
        overrides.entry_add(key).dispatch(&mut pass, [3, 1, 1]);
        drop(pass);
        let [first, .., last, beyond] = gpu.read::<5>(encoder, &sums);
        assert_eq!((last, beyond), (first, 0.0));
        first
    }));
    assert_eq!(sums, [9.0, 27.0, 109.0, 127.0, 610.0, 628.0]);
}

#[test]
fn keys_count_what_is_built_and_constants_follow_them() {
    let skipped = sum::Key {
        quality: sum::Quality::High,
        ..Default::default()
    };
    assert!(!skipped.is_built() && std::panic::catch_unwind(|| sum::wgsl(skipped)).is_err());
    assert!(sum::Key::all().map(sum::Key::index).eq(0..sum::Key::COUNT));
    assert!(
        sum::Key::all()
            .map(sum::constants::taps)
            .eq([1, 3, 1, 3, 1, 3])
    );
    assert_eq!(sum::constants::AXES, [[1.0, 0.5], [-2.0, 3.0]]);
    assert!(sum::Key::all().all(|key| sum::words(key).len() * 4 == sum::bytes(key).len()));
}
