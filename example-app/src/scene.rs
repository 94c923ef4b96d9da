//! The scene: a compute pass makes the relief, and a render pass draws it.

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, PrimitiveTopology};

use crate::canvas::{self, Canvas, Program};
use crate::shaders::types::{Camera, Climate, Lake, Sun};
use crate::shaders::{self, shared, sky, survey, terrain, water};

/// Texels along a side of the relief map.
const MAP_SIDE: u32 = 1024;
/// Vertices along a side of the terrain's mesh.
const MESH_SIDE: u32 = 512;

pub fn record(device: &wgpu::Device, canvas: &Canvas, encoder: &mut wgpu::CommandEncoder) {
    let camera = Camera {
        position: [0.1, 0.3, 4.2],
        look_at: [0.0, 0.62, -2.0],
        focal_length: 2.5,
        aspect: canvas.aspect(),
    };
    let sun = Sun {
        direction: [-0.85, 0.42, 0.12],
        color: [3.6, 2.55, 1.6],
        ..Default::default()
    };
    // Both are pinned, so this one group serves all five pipelines.
    let world = shared::BindGroup0 {
        camera: uniform(device, &camera.to_bytes()).as_entire_buffer_binding(),
        sun: uniform(device, &sun.to_bytes()).as_entire_buffer_binding(),
    }
    .create(device);

    let relief_map = make_relief(device, &world, encoder);
    let mut pass = canvas.begin(encoder);
    pass.set_bind_group(shared::BindGroup0::INDEX, &world, &[]);
    let ground = Ground::new(device, relief_map);
    draw_terrain(device, &ground, &mut pass);
    draw_water(device, &ground, &mut pass);
    draw_sky(device, &mut pass);
}

fn make_relief(
    device: &wgpu::Device,
    world: &wgpu::BindGroup,
    encoder: &mut wgpu::CommandEncoder,
) -> wgpu::TextureView {
    let heights = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: survey::types::Heights::size_with(MAP_SIDE.pow(2) as usize) as u64,
        usage: BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING;
    let format = wgpu::TextureFormat::Rgba16Float;
    let relief_map = canvas::image(device, [MAP_SIDE; 2], format, 1, usage);
    let group = survey::wgpu::BindGroup1 {
        heights: heights.as_entire_buffer_binding(),
        relief_map: &relief_map,
    };

    let module = survey::wgpu::create_shader_module(device);
    let layout = survey::wgpu::create_pipeline_layout(device);
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_bind_group(shared::BindGroup0::INDEX, world, &[]);
    pass.set_bind_group(survey::wgpu::BindGroup1::INDEX, &group.create(device), &[]);
    for entry in [survey::entry_points::RAISE, survey::entry_points::SURVEY] {
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry.name),
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry.name),
            compilation_options: Default::default(),
            cache: None,
        });
        pass.set_pipeline(&pipeline);
        let [x, y, z] = entry.workgroups([MAP_SIDE, MAP_SIDE, 1]);
        pass.dispatch_workgroups(x, y, z);
    }
    relief_map
}

/// The resources of the modules `relief` and `cover`.
struct Ground {
    map: wgpu::TextureView,
    sampler: wgpu::Sampler,
    climate: wgpu::Buffer,
}

impl Ground {
    fn new(device: &wgpu::Device, map: wgpu::TextureView) -> Self {
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let climate = Climate {
            tree_line: 0.55,
            snow_line: 0.7,
        };
        Self {
            map,
            sampler,
            climate: uniform(device, &climate.to_bytes()),
        }
    }
}

fn draw_terrain(device: &wgpu::Device, ground: &Ground, pass: &mut wgpu::RenderPass) {
    let program = Program {
        module: terrain::wgpu::create_shader_module(device),
        layout: terrain::wgpu::create_pipeline_layout(device),
        vertex: terrain::entry_points::LIFT,
        fragment: terrain::entry_points::PAINT,
        buffers: &[Some(terrain::wgpu::VERTEX_LAYOUT)],
        topology: PrimitiveTopology::TriangleList,
    };
    let group = terrain::wgpu::BindGroup1 {
        relief_map: &ground.map,
        relief_sampler: &ground.sampler,
        climate: ground.climate.as_entire_buffer_binding(),
    };
    let (vertices, indices) = mesh();
    let vertex_bytes = shaders::slice_to_bytes(&vertices);
    let index_bytes = shaders::slice_to_bytes(&indices);
    let vertex_buffer = buffer(device, BufferUsages::VERTEX, &vertex_bytes);
    let index_buffer = buffer(device, BufferUsages::INDEX, &index_bytes);

    pass.set_pipeline(&Canvas::pipeline(device, program));
    pass.set_bind_group(terrain::wgpu::BindGroup1::INDEX, &group.create(device), &[]);
    pass.set_vertex_buffer(0, vertex_buffer.slice(..));
    pass.set_index_buffer(index_buffer.slice(..), wgpu::IndexFormat::Uint32);
    pass.draw_indexed(0..indices.len() as u32, 0, 0..1);
}

/// A square grid, with the rows that are nearest to the camera first.
fn mesh() -> (Vec<terrain::vertex::Vertex>, Vec<u32>) {
    let last = MESH_SIDE - 1;
    let vertex = |index| terrain::vertex::Vertex {
        grid: [index % MESH_SIDE, last - index / MESH_SIDE].map(|at| at as f32 / last as f32),
    };
    let corners = (0..MESH_SIDE * last).filter(|index| index % MESH_SIDE != last);
    let square = |corner| [0, 1, MESH_SIDE, 1, MESH_SIDE + 1, MESH_SIDE].map(|step| corner + step);
    let vertices = (0..MESH_SIDE.pow(2)).map(vertex);
    (vertices.collect(), corners.flat_map(square).collect())
}

fn draw_water(device: &wgpu::Device, ground: &Ground, pass: &mut wgpu::RenderPass) {
    let program = Program {
        module: water::wgpu::create_shader_module(device),
        layout: water::wgpu::create_pipeline_layout(device),
        vertex: water::entry_points::SPREAD,
        fragment: water::entry_points::PAINT,
        buffers: &[],
        topology: PrimitiveTopology::TriangleStrip,
    };
    let lake = Lake {
        color: [0.005, 0.05, 0.065],
        ripple: 0.004,
    };
    // `relief_map` has another number here than in `terrain`, and nothing here needs to know.
    let group = water::wgpu::BindGroup1 {
        lake: uniform(device, &lake.to_bytes()).as_entire_buffer_binding(),
        relief_map: &ground.map,
        relief_sampler: &ground.sampler,
        climate: ground.climate.as_entire_buffer_binding(),
    }
    .create(device);
    pass.set_pipeline(&Canvas::pipeline(device, program));
    pass.set_bind_group(water::wgpu::BindGroup1::INDEX, &group, &[]);
    pass.draw(0..4, 0..1);
}

fn draw_sky(device: &wgpu::Device, pass: &mut wgpu::RenderPass) {
    let program = Program {
        module: sky::wgpu::create_shader_module(device),
        layout: sky::wgpu::create_pipeline_layout(device),
        vertex: sky::entry_points::COVER,
        fragment: sky::entry_points::PAINT,
        buffers: &[],
        topology: PrimitiveTopology::TriangleList,
    };
    pass.set_pipeline(&Canvas::pipeline(device, program));
    pass.draw(0..3, 0..1);
}

fn uniform(device: &wgpu::Device, contents: &[u8]) -> wgpu::Buffer {
    buffer(device, BufferUsages::UNIFORM, contents)
}

fn buffer(device: &wgpu::Device, usage: BufferUsages, contents: &[u8]) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage,
    })
}
