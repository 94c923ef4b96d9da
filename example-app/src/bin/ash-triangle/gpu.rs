//! A Vulkan device, with the validation layer if it is installed.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicU32, Ordering};

use ash::ext::debug_utils;
use ash::vk;
use example_app::{DRIVER_HELP, Result};

const VALIDATION: &CStr = c"VK_LAYER_KHRONOS_validation";

static COMPLAINTS: AtomicU32 = AtomicU32::new(0);

/// Makes an object that lives until [`Gpu::close`].
macro_rules! create {
    ($gpu:expr, $create:ident($info:expr), $destroy:ident) => {{
        // SAFETY: the info is complete, and the object is destroyed once, when the device is idle.
        let made = unsafe { $gpu.device.$create($info, None) };
        made.inspect(|&object| {
            $gpu.on_close(move |device| unsafe { device.$destroy(object, None) })
        })
    }};
}

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

pub struct Gpu {
    pub device: ash::Device,
    /// A queue family that can draw.
    family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    cleanups: RefCell<Vec<Cleanup>>,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    instance: ash::Instance,
    entry: ash::Entry,
}

/// A buffer in memory that the processor can read and write.
pub struct Buffer {
    pub handle: vk::Buffer,
    pub mapped: *mut u8,
}

impl Gpu {
    /// `info` holds the features and extensions to enable.
    pub fn open(info: vk::DeviceCreateInfo) -> Result<Self> {
        // SAFETY: the library is the system's Vulkan loader, and each handle outlives its uses.
        let opened = unsafe { Self::try_open(info) };
        opened
            .map_err(|cause| format!("cannot open a Vulkan device: {cause}\n{DRIVER_HELP}").into())
    }

    unsafe fn try_open(device_info: vk::DeviceCreateInfo) -> Result<Self> {
        unsafe {
            let entry = ash::Entry::load()?;
            let layers = entry.enumerate_instance_layer_properties()?;
            let validates = layers
                .iter()
                .any(|it| it.layer_name_as_c_str() == Ok(VALIDATION));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let (layers, extensions) = ([VALIDATION.as_ptr()], [debug_utils::NAME.as_ptr()]);
            let mut info = vk::InstanceCreateInfo::default().application_info(&application);
            if validates {
                info = info.enabled_layer_names(&layers);
                info = info.enabled_extension_names(&extensions);
            }
            let instance = entry.create_instance(&info, None)?;
            let messenger = validates.then(|| listen(&entry, &instance)).transpose()?;

            let (physical, family) = choose(&instance)?;
            let properties = instance.get_physical_device_properties(physical);
            let name = properties.device_name_as_c_str()?.to_string_lossy();
            println!("Drawing on {name}");
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let info = device_info.queue_create_infos(&queues);
            Ok(Self {
                device: instance.create_device(physical, &info, None)?,
                family,
                memory: instance.get_physical_device_memory_properties(physical),
                cleanups: RefCell::default(),
                messenger,
                instance,
                entry,
            })
        }
    }

    pub fn on_close(&self, cleanup: impl FnOnce(&ash::Device) + 'static) {
        self.cleanups.borrow_mut().push(Box::new(cleanup));
    }

    /// Destroys everything. Fails if the validation layer has found fault, leaks included.
    pub fn close(self) -> Result<()> {
        // SAFETY: the device is idle, and objects go before what they were made from.
        unsafe {
            self.device.device_wait_idle()?;
            for cleanup in self.cleanups.into_inner().into_iter().rev() {
                cleanup(&self.device);
            }
            self.device.destroy_device(None);
            if let Some(messenger) = self.messenger {
                debug_utils::Instance::new(&self.entry, &self.instance)
                    .destroy_debug_utils_messenger(messenger, None);
            }
            self.instance.destroy_instance(None);
        }
        match (self.messenger, COMPLAINTS.load(Ordering::Relaxed)) {
            (None, _) => println!("The validation layer is not installed"),
            (_, 0) => println!("The validation layer was silent"),
            (_, count) => return Err(format!("the validation layer gave {count} messages").into()),
        }
        Ok(())
    }

    /// Runs the commands of `record` and waits for them. All that follows, on the host too, sees what they wrote.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
        let pool = create!(self, create_command_pool(&info), destroy_command_pool)?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::HOST_READ);
        let (device, all) = (&self.device, vk::PipelineStageFlags::ALL_COMMANDS);
        // SAFETY: the command buffer is new, and nothing else uses the queue.
        unsafe {
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0]);
            device.cmd_pipeline_barrier(
                commands[0],
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
            device.end_command_buffer(commands[0])?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            Ok(device.queue_wait_idle(queue)?)
        }
    }

    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.memory.memory_types_as_slice());
        let fitting = types.find(|(index, it)| {
            needs.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(flags)
        });
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(fitting.ok_or("no memory type fits")?.0);
        Ok(create!(self, allocate_memory(&info), free_memory)?)
    }

    pub fn buffer(&self, usage: vk::BufferUsageFlags, contents: &[u8]) -> Result<Buffer> {
        let size = contents.len() as u64;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        let handle = create!(self, create_buffer(&info), destroy_buffer)?;
        let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is new, visible to the host, and at least as long as `contents`.
        unsafe {
            let memory =
                self.allocate(self.device.get_buffer_memory_requirements(handle), flags)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            let mapped = self
                .device
                .map_memory(memory, 0, size, Default::default())?;
            let mapped = mapped.cast::<u8>();
            mapped.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            Ok(Buffer { handle, mapped })
        }
    }
}

/// The first device with Vulkan 1.2 that can draw, and its queue family for that.
unsafe fn choose(instance: &ash::Instance) -> Result<(vk::PhysicalDevice, u32)> {
    unsafe {
        for device in instance.enumerate_physical_devices()? {
            let version = instance.get_physical_device_properties(device).api_version;
            let families = instance.get_physical_device_queue_family_properties(device);
            let mut flags = families.iter().map(|family| family.queue_flags);
            if version >= vk::API_VERSION_1_2
                && let Some(family) = flags.position(|it| it.contains(vk::QueueFlags::GRAPHICS))
            {
                return Ok((device, family as u32));
            }
        }
    }
    Err("none has Vulkan 1.2".into())
}

unsafe fn listen(
    entry: &ash::Entry,
    instance: &ash::Instance,
) -> Result<vk::DebugUtilsMessengerEXT> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
    };

    unsafe extern "system" fn complain(
        _: Severity,
        _: Type,
        data: *const vk::DebugUtilsMessengerCallbackDataEXT,
        _: *mut c_void,
    ) -> vk::Bool32 {
        // SAFETY: Vulkan passes data that is valid during the call.
        let message = unsafe { (*data).message_as_c_str() };
        eprintln!("{}", message.unwrap_or_default().to_string_lossy());
        COMPLAINTS.fetch_add(1, Ordering::Relaxed);
        vk::FALSE
    }

    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Type::VALIDATION | Type::PERFORMANCE)
        .pfn_user_callback(Some(complain));
    let debug = debug_utils::Instance::new(entry, instance);
    Ok(unsafe { debug.create_debug_utils_messenger(&info, None)? })
}
