//! Opens a device through ash under the validation layers, and runs commands on it.

// Each program that includes this file uses a part of it.
#![allow(dead_code)]

use std::ffi::c_void;
use std::sync::Mutex;

use ash::vk;

unsafe extern "system" fn complain(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    complaints: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the list that it was given, which is never freed.
    let (message, complaints) = unsafe {
        (
            (*data).message_as_c_str(),
            &*complaints.cast::<Mutex<Vec<String>>>(),
        )
    };
    complaints.lock().unwrap().push(format!("{message:?}"));
    vk::FALSE
}

/// It is never destroyed, as the process soon ends.
pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    complaints: &'static Mutex<Vec<String>>,
}

/// On lavapipe all memory is visible and coherent.
pub struct Buffer {
    pub info: vk::DescriptorBufferInfo,
    /// This is 0 unless the buffer was made with [`Gpu::addressed`].
    pub address: u64,
    pub mapped: &'static mut [u8],
}

impl Gpu {
    /// Opens the first device as one of Vulkan 1.`minor`, with only the features in `info`.
    pub unsafe fn open(minor: u32, info: vk::DeviceCreateInfo) -> Result<Self, vk::Result> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
        };
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load().unwrap()));
            let application =
                vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, minor, 0));
            let (layers, extensions) = (
                [c"VK_LAYER_KHRONOS_validation".as_ptr()],
                [ash::ext::debug_utils::NAME.as_ptr()],
            );
            let instance = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(&layers)
                .enabled_extension_names(&extensions);
            let instance = entry.create_instance(&instance, None).unwrap();
            let complaints: &Mutex<Vec<String>> = Box::leak(Box::default());
            let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::ERROR | Severity::WARNING)
                .message_type(Type::VALIDATION)
                .pfn_user_callback(Some(complain))
                .user_data(std::ptr::from_ref(complaints).cast_mut().cast());
            ash::ext::debug_utils::Instance::new(entry, &instance)
                .create_debug_utils_messenger(&messenger, None)
                .unwrap();
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let device =
                instance.create_device(physical, &info.queue_create_infos(&queues), None)?;
            Ok(Self {
                instance,
                physical,
                device,
                complaints,
            })
        }
    }

    /// What the validation layers have said since the last call.
    pub fn take_complaints(&self) -> Vec<String> {
        std::mem::take(&mut self.complaints.lock().unwrap())
    }

    /// A uniform or storage buffer.
    pub unsafe fn buffer(&self, bytes: &[u8]) -> Buffer {
        unsafe {
            self.allocate(
                vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER,
                bytes,
            )
        }
    }

    /// A buffer with a device address.
    pub unsafe fn addressed(&self, usage: vk::BufferUsageFlags, bytes: &[u8]) -> Buffer {
        unsafe { self.allocate(usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS, bytes) }
    }

    unsafe fn allocate(&self, usage: vk::BufferUsageFlags, bytes: &[u8]) -> Buffer {
        unsafe {
            let (device, has_address) = (
                &self.device,
                usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS),
            );
            let info = vk::BufferCreateInfo::default()
                .size(bytes.len() as u64)
                .usage(usage);
            let buffer = device.create_buffer(&info, None).unwrap();
            let size = device.get_buffer_memory_requirements(buffer).size;
            let mut flags = vk::MemoryAllocateFlagsInfo::default();
            if has_address {
                flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
            }
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(size)
                .push_next(&mut flags);
            let memory = device.allocate_memory(&info, None).unwrap();
            device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let mapped = device
                .map_memory(memory, 0, size, Default::default())
                .unwrap();
            let mapped = std::slice::from_raw_parts_mut(mapped.cast(), bytes.len());
            mapped.copy_from_slice(bytes);
            let address = has_address.then(|| {
                device.get_buffer_device_address(
                    &vk::BufferDeviceAddressInfo::default().buffer(buffer),
                )
            });
            let info = vk::DescriptorBufferInfo {
                buffer,
                offset: 0,
                range: vk::WHOLE_SIZE,
            };
            Buffer {
                info,
                address: address.unwrap_or(0),
                mapped,
            }
        }
    }

    pub unsafe fn pipeline_layout(
        &self,
        sets: &[vk::DescriptorSetLayout],
        ranges: &[vk::PushConstantRange],
    ) -> vk::PipelineLayout {
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(sets)
            .push_constant_ranges(ranges);
        unsafe { self.device.create_pipeline_layout(&info, None).unwrap() }
    }

    /// Runs one workgroup of `stage`, after the commands of `bind`.
    pub unsafe fn dispatch(
        &self,
        stage: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
        bind: impl FnOnce(vk::CommandBuffer),
    ) {
        unsafe {
            let info = vk::ComputePipelineCreateInfo::default()
                .layout(layout)
                .stage(stage);
            let pipeline = self
                .device
                .create_compute_pipelines(Default::default(), &[info], None)
                .unwrap()[0];
            self.submit(|commands| {
                self.device
                    .cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                bind(commands);
                self.device.cmd_dispatch(commands, 1, 1, 1);
            });
        }
    }

    /// Runs the commands of `record`, and waits for them.
    pub unsafe fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) {
        unsafe {
            let device = &self.device;
            let pool = device
                .create_command_pool(&Default::default(), None)
                .unwrap();
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap();
            device
                .begin_command_buffer(commands[0], &Default::default())
                .unwrap();
            record(commands[0]);
            device.end_command_buffer(commands[0]).unwrap();
            let submits = [vk::SubmitInfo::default().command_buffers(&commands)];
            device
                .queue_submit(device.get_device_queue(0, 0), &submits, Default::default())
                .unwrap();
            device.device_wait_idle().unwrap();
        }
    }
}
