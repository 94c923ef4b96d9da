//! What a real renderer needs of its pipelines. `tests/wgpu-versions.sh` builds this file for each older
//! wgpu too, and sets `wgpu_version` for it.

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/renderer/shaders.rs"));
}

use std::sync::mpsc;

use shaders::modules::lib::geometry::{FAR, Object};
use shaders::{ShaderData, forward, prepass, slice_to_aligned_bytes, slice_to_bytes, tally};
use wgpu::util::{DeviceExt, DownloadBuffer};
use wgpu::{BufferUsages, CompareFunction, TextureFormat, TextureUsages};

const COLOR: TextureFormat = TextureFormat::Rgba32Float;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// A device that has only what the generated code asks for, with two objects and a triangle.
struct Scene {
    device: wgpu::Device,
    queue: wgpu::Queue,
    objects: wgpu::Buffer,
    object_stride: u32,
    corners: wgpu::Buffer,
}

fn buffer(device: &wgpu::Device, contents: &[u8]) -> wgpu::Buffer {
    let usage = BufferUsages::UNIFORM
        | BufferUsages::STORAGE
        | BufferUsages::VERTEX
        | BufferUsages::COPY_SRC
        | BufferUsages::COPY_DST;
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage,
    })
}

impl Scene {
    fn new() -> Self {
        let instance = wgpu::Instance::default();
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let descriptor = wgpu::DeviceDescriptor {
            required_features: shaders::WGPU_FEATURES,
            required_limits: shaders::WGPU_LIMITS,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        let objects = [
            Object {
                depth: 0.25,
                shade: 0.125,
            },
            Object {
                depth: 0.5,
                shade: 0.75,
            },
        ];
        let alignment = device.limits().min_uniform_buffer_offset_alignment;
        let (objects, object_stride) = slice_to_aligned_bytes(&objects, alignment);
        Self {
            objects: buffer(&device, &objects),
            object_stride,
            corners: buffer(
                &device,
                &slice_to_bytes(&[[-1_f32, -1.0], [3.0, -1.0], [-1.0, 3.0]]),
            ),
            device,
            queue,
        }
    }

    fn pixel(&self, format: TextureFormat) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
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
            #[cfg(not(wgpu_version))]
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }

    fn draw(
        &self,
        colors: &[&wgpu::TextureView],
        depth: Option<&wgpu::TextureView>,
        bind: impl FnOnce(&mut wgpu::RenderPass),
    ) {
        let color = |view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })
        };
        let depth = depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(FAR),
                ..Default::default()
            }),
            stencil_ops: None,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &Vec::from_iter(colors.iter().copied().map(color)),
            depth_stencil_attachment: depth,
            ..Default::default()
        });
        pass.set_vertex_buffer(forward::vertex::slots::VERTEX, self.corners.slice(..));
        bind(&mut pass);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    fn read_pixel<T: ShaderData + Send + 'static>(&self, view: &wgpu::TextureView) -> T {
        let buffer = &buffer(&self.device, &[0; 16]);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let target = wgpu::TexelCopyBufferInfo {
            buffer,
            layout: Default::default(),
        };
        encoder.copy_texture_to_buffer(view.texture().as_image_copy(), target, Default::default());
        self.queue.submit([encoder.finish()]);
        self.read(buffer)
    }

    fn read<T: ShaderData + Send + 'static>(&self, buffer: &wgpu::Buffer) -> T {
        let (sender, receiver) = mpsc::channel();
        DownloadBuffer::read_buffer(&self.device, &self.queue, &buffer.slice(..), move |bytes| {
            sender.send(T::read_from(&bytes.unwrap())).unwrap();
        });
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        receiver.recv().unwrap()
    }
}

#[test]
fn a_shadow_pass_and_a_forward_pass_share_one_vertex_stage() {
    use forward::wgpu::{BindGroup0, BindGroup0Offsets, BindGroup2, for_vs, pipelines};
    let scene = Scene::new();
    let (device, shadow_map) = (&scene.device, &scene.pixel(DEPTH));
    let (object, gains) = (
        scene.objects.as_entire_buffer_binding(),
        buffer(device, &slice_to_bytes(&[3_f32])),
    );
    for key in forward::Key::all() {
        scene.draw(&[], Some(shadow_map), |pass| {
            pass.set_pipeline(
                &pipelines::vs(device, key)
                    .depth(DEPTH, CompareFunction::Less)
                    .create(),
            );
            let group = for_vs::BindGroup0 {
                object: object.clone(),
            }
            .create(device, key);
            pass.set_bind_group(
                0,
                &group,
                &for_vs::BindGroup0Offsets::default().in_order(key),
            );
            pass.set_vertex_buffer(forward::vertex::slots::INSTANCE2D, gains.slice(..));
        });

        let [color, motion] = [COLOR; 2].map(|it| scene.pixel(it));
        let targets = &[&color, &motion][..1 + usize::from(key.motion)];
        scene.draw(targets, None, |pass| {
            pass.set_pipeline(&pipelines::vs_fs(device, key, [COLOR; 2]).create());
            let offsets = BindGroup0Offsets {
                object: scene.object_stride,
            };
            pass.set_bind_group(
                0,
                &BindGroup0 {
                    object: object.clone(),
                }
                .create(device, key),
                &offsets.in_order(key),
            );
            let nearest = &device.create_sampler(&Default::default());
            pass.set_bind_group(
                2,
                &BindGroup2 {
                    shadow_map,
                    nearest,
                }
                .create(device, key),
                &[],
            );
            #[cfg(any(wgpu_version = "27", wgpu_version = "28"))]
            forward::wgpu::bind_empty_groups(device, pass, key);
            forward::wgpu::set_immediates(
                pass,
                key,
                &forward::types::Frame {
                    time: 9.0,
                    exposure: 2.0,
                },
            );
            pass.set_vertex_buffer(forward::vertex::slots::INSTANCE2D, gains.slice(..));
        });
        assert_eq!(scene.read_pixel::<[f32; 4]>(&color), [0.75, 2.0, 3.0, 0.25]);
        assert_eq!(
            scene.read_pixel::<f32>(&motion),
            if key.motion { 9.0 } else { 0.0 }
        );
    }
}

#[test]
fn only_the_masked_permutation_has_a_fragment_stage() {
    let scene = Scene::new();
    let (device, depth) = (&scene.device, &scene.pixel(DEPTH));
    for key in prepass::Key::all() {
        assert_eq!(prepass::entry_points::mask(key).is_some(), key.masked);
        assert_eq!(
            prepass::entry_points(key).len(),
            1 + usize::from(key.masked)
        );
        scene.draw(&[], Some(depth), |pass| {
            let pipeline = prepass::wgpu::pipelines::vs_mask(device, key);
            pass.set_pipeline(&pipeline.depth(DEPTH, CompareFunction::Less).create());
            let object = scene.objects.as_entire_buffer_binding();
            pass.set_bind_group(
                0,
                &prepass::wgpu::BindGroup0 { object }.create(device, key),
                &[0],
            );
        });
        assert_eq!(
            scene.read_pixel::<f32>(depth),
            if key.masked { FAR } else { 0.25 }
        );
    }
}

#[test]
fn a_shader_beyond_the_default_limits_runs_on_an_empty_scene() {
    use tally::wgpu::{BindGroup0, BindGroup4, LIMITS, pipelines, set_immediates};
    assert!(!LIMITS.check_limits(&wgpu::Limits::defaults()));
    let scene = Scene::new();
    let device = &scene.device;
    let lamps = buffer(device, &tally::types::Lamps::default().to_bytes_with(&[]));
    let total = buffer(device, &[0; 16]);
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipelines::main(device));
    pass.set_bind_group(
        0,
        &BindGroup0 {
            lamps: lamps.as_entire_buffer_binding(),
        }
        .create(device),
        &[],
    );
    pass.set_bind_group(
        4,
        &BindGroup4 {
            total: total.as_entire_buffer_binding(),
        }
        .create(device),
        &[],
    );
    #[cfg(any(wgpu_version = "27", wgpu_version = "28"))]
    tally::wgpu::bind_empty_groups(device, &mut pass);
    set_immediates(&mut pass, &tally::types::Bias { value: 5.0 });
    tally::entry_points::MAIN.dispatch(&mut pass, [1; 3]);
    drop(pass);
    scene.queue.submit([encoder.finish()]);
    assert_eq!(scene.read::<[f32; 4]>(&total), [5.0; 4]);
}

#[test]
fn half_floats_and_large_items_convert() {
    use shaders::modules::lib::packing::{HALF_ONE, Packed, Terrain, Terrains};
    let packed = Packed {
        normal: [HALF_ONE; 3],
        bones: [half::f16::from_f32(2.0); 2],
        ..Default::default()
    };
    assert_eq!(
        packed.to_bytes(),
        slice_to_bytes(&[0x3C00_u16, 0x3C00, 0x3C00, 0x4000, 0x4000, 0, 0, 0])
    );

    let read_back = || {
        let mut terrain = Terrain::boxed();
        terrain.heights[99_999][3] = 7.0;
        let bytes = terrain.to_bytes().repeat(2);
        let items = Terrains::items_from_bytes(&bytes);
        (
            items.len(),
            items[1].heights[99_999][3],
            Terrain::boxed_from_bytes(&bytes).unwrap().heights[99_999][3],
        )
    };
    let small_stack = std::thread::Builder::new().stack_size(Terrain::SIZE / 8);
    assert_eq!(
        small_stack.spawn(read_back).unwrap().join().unwrap(),
        (2, 7.0, 7.0)
    );
}
