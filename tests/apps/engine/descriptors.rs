//! Buffer addresses, push descriptors, mutable descriptors, and the features of older versions.

use ash::vk;

use crate::shaders::types::{Corner, CornerAddress, Gain, Node, NodeAddress, Sums};
use crate::shaders::{ShaderData, heap, old_walk, slice_to_bytes, walk};
use crate::{allocate, create_layout, open};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

#[test]
fn a_shader_walks_a_list_by_addresses() {
    let gpu = open(2, walk::ash::require);
    // SAFETY: the validation layers check each call, and each address is of a live buffer.
    unsafe {
        let storage = vk::BufferUsageFlags::STORAGE_BUFFER;
        let corners = [1.0, 20.0, 300.0, 4000.0].map(|v| Corner {
            position: [0.0; 3],
            uv: [0.0, v],
        });
        let corners =
            CornerAddress::from(gpu.addressed(storage, &slice_to_bytes(&corners)).address);
        let buffer = gpu.addressed(storage, &slice_to_bytes(&[Node::default(); 3]));
        let first = NodeAddress::from(buffer.address);
        let node = |next, corner, weight| Node {
            next: first.offset(next),
            corner,
            weight,
            is_last: (next == 0).into(),
            ..Default::default()
        };
        buffer.mapped.copy_from_slice(&slice_to_bytes(&[
            node(2, 0, 1),
            node(0, 1, 2),
            node(1, 2, 4),
        ]));

        let (sums, [range]) = (
            gpu.buffer(&Sums::default().to_bytes()),
            walk::ash::push_constant_ranges(),
        );
        let layout = gpu.pipeline_layout(
            &walk::ash::set_layouts().map(|it| create_layout(&gpu, &it)),
            &[range],
        );
        let module = gpu
            .device
            .create_shader_module(&walk::ash::shader_module_info(), None)
            .unwrap();
        gpu.dispatch(walk::ash::stages::main(module), layout, |commands| {
            let (set, index) = (
                walk::ash::OwnSet { sums: sums.info },
                walk::ash::OwnSet::INDEX,
            );
            let pusher = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu.device);
            pusher.cmd_push_descriptor_set(
                commands,
                COMPUTE,
                layout,
                index,
                &set.writes(Default::default()),
            );
            let start = walk::types::Start {
                first,
                corners: corners.offset(1),
            }
            .to_bytes();
            gpu.device.cmd_push_constants(
                commands,
                layout,
                range.stage_flags,
                range.offset,
                &start,
            );
        });
        assert_eq!(Sums::read_from(sums.mapped).sums, [7.0, 4320.0]);
    }
    assert_eq!(gpu.take_complaints(), [""; 0]);
    assert!(walk::ash::pool_sizes(1).is_empty());
}

#[test]
fn slangs_handles_reach_two_kinds_of_buffers_in_one_array() {
    use heap::ash::OwnSet;
    let gpu = open(2, heap::ash::require);
    // SAFETY: the validation layers check each call.
    unsafe {
        let (sets, [range]) = (heap::ash::set_layouts(), heap::ash::push_constant_ranges());
        let layouts = sets.each_ref().map(|it| create_layout(&gpu, it));
        let set = allocate(
            &gpu,
            &sets[OwnSet::INDEX as usize],
            layouts[OwnSet::INDEX as usize],
        );
        let (numbers, result) = (
            gpu.buffer(&slice_to_bytes(&[2_f32, 3.0])),
            gpu.buffer(&[0; 4]),
        );
        let (gain, storage) = (
            [gpu.buffer(&Gain { factor: 7.0 }.to_bytes()).info],
            [numbers.info, result.info],
        );
        let writes = [
            OwnSet::write_slang_resource_heap_storage_buffer(set, 4, &storage),
            OwnSet::write_slang_resource_heap_uniform_buffer(set, 9, &gain),
        ];
        gpu.device.update_descriptor_sets(&writes, &[]);

        let layout = gpu.pipeline_layout(&layouts, &[range]);
        let module = gpu
            .device
            .create_shader_module(&heap::ash::shader_module_info(), None)
            .unwrap();
        gpu.dispatch(heap::ash::stages::main(module), layout, |commands| {
            gpu.device.cmd_bind_descriptor_sets(
                commands,
                COMPUTE,
                layout,
                OwnSet::INDEX,
                &[set],
                &[],
            );
            let handles = heap::types::Handles {
                numbers: [4, 0],
                gain: [9, 0],
                result: [5, 0],
            };
            gpu.device.cmd_push_constants(
                commands,
                layout,
                range.stage_flags,
                range.offset,
                &handles.to_bytes(),
            );
        });
        assert_eq!(f32::read_from(result.mapped), 21.0);
    }
    assert_eq!(gpu.take_complaints(), [""; 0]);
}

#[test]
fn the_device_info_is_valid_for_vulkan_1_1_alone_and_beside_1_2() {
    let alone = open(1, old_walk::ash::require);
    let beside = open(2, |needs| {
        old_walk::ash::require(needs);
        heap::ash::require(needs);
        needs.add_extension(ash::ext::descriptor_indexing::NAME);
    });
    for gpu in [alone, beside] {
        // SAFETY: the validation layers check the call.
        unsafe {
            gpu.device
                .create_shader_module(&old_walk::ash::shader_module_info(), None)
        }
        .unwrap();
        assert_eq!(gpu.take_complaints(), [""; 0]);
    }
}
