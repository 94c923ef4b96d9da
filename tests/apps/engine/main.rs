//! Runs what a current Vulkan engine does, on devices that have only the generated features.
//! These tests need a recent driver, so they are a program of their own.

#[path = "../ash_gpu.rs"]
mod ash_gpu;
mod descriptors;
mod ray_tracing;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/engine/shaders.rs"));
}

use ash::vk;
use ash_gpu::Gpu;

/// Opens a device of Vulkan 1.`minor`. `tests/install.sh` names a current driver in `CURRENT_VULKAN`.
fn open(minor: u32, require: fn(&mut shaders::DeviceNeeds)) -> Gpu {
    static CHOOSE_DRIVER: std::sync::Once = std::sync::Once::new();
    CHOOSE_DRIVER.call_once(|| {
        let Ok(folder) = std::env::var("CURRENT_VULKAN") else {
            return;
        };
        // SAFETY: every test waits here before it loads Vulkan, which reads the environment.
        unsafe {
            std::env::set_var("VK_ICD_FILENAMES", format!("{folder}/driver.json"));
            std::env::set_var("VK_LAYER_PATH", format!("{folder}/layers"));
        }
    });
    let mut needs = shaders::DeviceNeeds::default();
    require(&mut needs);
    // SAFETY: the validation layers check each call.
    let opened = unsafe { Gpu::open(minor, needs.device_info()) };
    opened.expect("the driver is too old; tests/run.sh installs a current one with micromamba")
}

unsafe fn create_layout(gpu: &Gpu, set: &shaders::SetLayout) -> vk::DescriptorSetLayout {
    set.with_create_info(|info| unsafe { gpu.device.create_descriptor_set_layout(info, None) })
        .unwrap()
}

unsafe fn allocate(
    gpu: &Gpu,
    set: &shaders::SetLayout,
    layout: vk::DescriptorSetLayout,
) -> vk::DescriptorSet {
    let pool = set.with_pool_info(1, |info| unsafe {
        gpu.device.create_descriptor_pool(info, None)
    });
    set.with_allocate_info(pool.unwrap(), layout, |info| unsafe {
        gpu.device.allocate_descriptor_sets(info)
    })
    .unwrap()[0]
}
