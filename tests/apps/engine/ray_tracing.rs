//! Traces a row of pixels through the generated shader groups and binding table.

use ash::khr::{acceleration_structure, ray_tracing_pipeline};
use ash::vk::{self, BufferUsageFlags as Usage};

use crate::ash_gpu::Gpu;
use crate::shaders::trace::ash::OwnSet;
use crate::shaders::trace::ray_tracing::{GROUPS, binding_table, ray_generation, records};
use crate::shaders::trace::{self, types};
use crate::shaders::{BindingTableLimits, slice_to_bytes};
use crate::{allocate, create_layout, open};

unsafe fn input(gpu: &Gpu, bytes: &[u8]) -> vk::DeviceOrHostAddressConstKHR {
    let usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
    vk::DeviceOrHostAddressConstKHR {
        device_address: unsafe { gpu.addressed(usage, bytes).address },
    }
}

/// Builds an acceleration structure of `count` primitives. Returns it with its address.
unsafe fn build(
    gpu: &Gpu,
    ty: vk::GeometryTypeKHR,
    data: vk::AccelerationStructureGeometryDataKHR,
    count: u32,
) -> (vk::AccelerationStructureKHR, u64) {
    let device = acceleration_structure::Device::new(&gpu.instance, &gpu.device);
    let geometries = [vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(ty)
        .geometry(data)];
    let level = match ty {
        vk::GeometryTypeKHR::INSTANCES => vk::AccelerationStructureTypeKHR::TOP_LEVEL,
        _ => vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
    };
    let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(level)
        .geometries(&geometries);
    let (mut sizes, on_device) = (
        Default::default(),
        vk::AccelerationStructureBuildTypeKHR::DEVICE,
    );
    unsafe {
        device.get_acceleration_structure_build_sizes(on_device, &info, &[count], &mut sizes);
        let size = sizes.acceleration_structure_size;
        let storage = gpu.addressed(
            Usage::ACCELERATION_STRUCTURE_STORAGE_KHR,
            &vec![0; size as usize],
        );
        let created = vk::AccelerationStructureCreateInfoKHR::default()
            .ty(level)
            .buffer(storage.info.buffer)
            .size(size);
        let made = device
            .create_acceleration_structure(&created, None)
            .unwrap();
        info.dst_acceleration_structure = made;
        info.scratch_data.device_address = gpu
            .addressed(
                Usage::STORAGE_BUFFER,
                &vec![0; sizes.build_scratch_size as usize],
            )
            .address;
        let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
        gpu.submit(|commands| {
            device.cmd_build_acceleration_structures(commands, &[info], &[&[range]])
        });
        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(made);
        (
            made,
            device.get_acceleration_structure_device_address(&info),
        )
    }
}

/// A wall stands at x = 0 and another at x = 1, and a ball at x = 2. Each has a hit record of its own.
unsafe fn world(gpu: &Gpu) -> vk::AccelerationStructureKHR {
    use vk::{AccelerationStructureGeometryDataKHR as Data, GeometryTypeKHR as Type};
    unsafe {
        let corners = [[-0.4_f32, -0.4, 0.0], [0.4, -0.4, 0.0], [0.0, 0.4, 0.0]];
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(input(gpu, &slice_to_bytes(&corners)))
            .vertex_stride(size_of_val(&corners[0]) as u64)
            .max_vertex(2)
            .index_type(vk::IndexType::NONE_KHR);
        let bounds = slice_to_bytes(&[[-0.4_f32; 3], [0.4; 3]]);
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
            .data(input(gpu, &bounds))
            .stride(bounds.len() as u64);
        let wall = build(gpu, Type::TRIANGLES, Data { triangles }, 1).1;
        let ball = build(gpu, Type::AABBS, Data { aabbs }, 1).1;
        let all = [(0, wall), (1, wall), (2, ball)].map(|(at, device_handle)| {
            vk::AccelerationStructureInstanceKHR {
                transform: vk::TransformMatrixKHR {
                    matrix: [
                        1.0, 0.0, 0.0, at as f32, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0,
                    ],
                },
                instance_custom_index_and_mask: vk::Packed24_8::new(0, u8::MAX),
                instance_shader_binding_table_record_offset_and_flags: vk::Packed24_8::new(at, 0),
                acceleration_structure_reference: vk::AccelerationStructureReferenceKHR {
                    device_handle,
                },
            }
        });
        let bytes = std::slice::from_raw_parts(all.as_ptr().cast(), size_of_val(&all));
        let instances =
            vk::AccelerationStructureGeometryInstancesDataKHR::default().data(input(gpu, bytes));
        build(gpu, Type::INSTANCES, Data { instances }, 3).0
    }
}

#[test]
fn each_ray_reaches_the_stages_and_the_record_of_what_it_hits() {
    let gpu = open(2, trace::ash::require);
    let tracer = ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device);
    let paint = |gloss, tint| {
        records::hit_wall(&types::Paint {
            gloss,
            tint,
            ..Default::default()
        })
    };
    let records = [
        paint(2.0, [1.0, 2.0, 3.0]),
        records::miss_sky(&types::Sky {
            tint: [7.0, 8.0, 9.0],
            ..Default::default()
        }),
        paint(10.0, [3.0, 2.0, 1.0]),
        records::hit_ball(&types::Ball { radius: 0.25 }),
    ];
    // SAFETY: the validation layers check each call, and each address is of a live buffer.
    let picture = unsafe {
        let [set] = trace::ash::set_layouts();
        let set_layout = create_layout(&gpu, &set);
        let (set, layout) = (
            allocate(&gpu, &set, set_layout),
            gpu.pipeline_layout(&[set_layout], &[]),
        );
        let (picture, structures) = (
            gpu.buffer(&types::Picture::default().to_bytes_with(&[[0.0; 4]; 4])),
            [world(&gpu)],
        );
        let world = &vk::WriteDescriptorSetAccelerationStructureKHR::default()
            .acceleration_structures(&structures);
        gpu.device.update_descriptor_sets(
            &OwnSet {
                world,
                picture: picture.info,
            }
            .writes(set),
            &[],
        );

        let module = gpu
            .device
            .create_shader_module(&trace::ash::shader_module_info(), None)
            .unwrap();
        let (stages, groups) = (
            trace::ash::ray_tracing_stages(module),
            trace::ash::shader_groups(),
        );
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(&stages)
            .groups(&groups)
            .layout(layout)
            .max_pipeline_ray_recursion_depth(1);
        let pipeline = tracer
            .create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None)
            .unwrap()[0];

        let mut properties = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
        gpu.instance.get_physical_device_properties2(
            gpu.physical,
            &mut vk::PhysicalDeviceProperties2::default().push_next(&mut properties),
        );
        let (limits, count) = (BindingTableLimits::from(properties), GROUPS.len());
        let handles = tracer.get_ray_tracing_shader_group_handles(
            pipeline,
            0,
            count as u32,
            count * limits.handle_size as usize,
        );
        let table = binding_table(limits, &handles.unwrap(), &records);
        let address = gpu
            .addressed(Usage::SHADER_BINDING_TABLE_KHR, &table.bytes)
            .address;
        let [first, miss, hit, callable] = table.regions(address, ray_generation::TRACE);
        gpu.submit(|commands| {
            let point = vk::PipelineBindPoint::RAY_TRACING_KHR;
            gpu.device.cmd_bind_pipeline(commands, point, pipeline);
            gpu.device.cmd_bind_descriptor_sets(
                commands,
                point,
                layout,
                OwnSet::INDEX,
                &[set],
                &[],
            );
            tracer.cmd_trace_rays(commands, &first, &miss, &hit, &callable, 4, 1, 1);
        });
        types::Picture::items_from_bytes(picture.mapped)
    };
    assert_eq!(gpu.take_complaints(), [""; 0]);
    assert_eq!(
        picture,
        [
            [2.0, 4.0, 6.0, 0.5],
            [30.0, 20.0, 10.0, 0.5],
            [0.25, 4.75, 0.0, 0.5],
            [7.0, 8.0, 9.0, 0.5]
        ]
    );
}

#[test]
fn the_table_follows_a_devices_alignments() {
    let limits = BindingTableLimits {
        handle_size: 32,
        handle_alignment: 64,
        base_alignment: 256,
    };
    let table = binding_table(
        limits,
        &Vec::from_iter((0..5 * 32).map(|at| at / 32 + 1)),
        &[],
    );
    let regions =
        [table.ray_generation[0], table.miss, table.hit].map(|it| (it.offset, it.stride, it.size));
    assert_eq!(regions, [(0, 64, 64), (256, 64, 128), (512, 128, 256)]);
    assert_eq!(
        [0, 256, 320, 512, 640].map(|at| table.bytes[at]),
        [1, 2, 3, 4, 5]
    );
    assert_eq!(
        (
            trace::ray_tracing::miss::SHADOW,
            trace::ray_tracing::hit::BALL
        ),
        (1, 1)
    );
}
