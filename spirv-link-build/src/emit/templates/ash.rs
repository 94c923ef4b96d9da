
/// What a pool needs to hold `copies` of a set with these bindings.
pub fn pool_sizes(bindings: &[::ash::vk::DescriptorSetLayoutBinding<'_>], copies: u32) -> Vec<::ash::vk::DescriptorPoolSize> {
    let mut counts = ::std::collections::BTreeMap::new();
    for binding in bindings {
        *counts.entry(binding.descriptor_type).or_insert(0) += binding.descriptor_count * copies;
    }
    counts.into_iter().map(|(ty, descriptor_count)| ::ash::vk::DescriptorPoolSize { ty, descriptor_count }).collect()
}

/// An output's `Overrides::values`, as Vulkan takes them.
#[derive(Clone, Debug, Default)]
pub struct Specialization {
    entries: Vec<::ash::vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

impl Specialization {
    /// Lays the values out one after another.
    pub fn new(values: &[SpecValue]) -> Self {
        let mut made = Self::default();
        for value in values {
            let (offset, size) = (made.data.len() as u32, value.size());
            made.entries.push(::ash::vk::SpecializationMapEntry { constant_id: value.id, offset, size });
            made.data.extend_from_slice(&value.bits.to_le_bytes()[..size]);
        }
        made
    }

    /// For a stage's `specialization_info`.
    pub fn info(&self) -> ::ash::vk::SpecializationInfo<'_> {
        ::ash::vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.data)
    }
}

macro_rules! device_needs {
    ($($field:ident: $name:ident,)*) => {
        /// The features and extensions to open a device with. Each output's `ash::require` adds its
        /// own, and the application may add more.
        #[derive(Clone, Debug, Default)]
        pub struct DeviceNeeds {
            /// Those of Vulkan 1.0.
            pub features: ::ash::vk::PhysicalDeviceFeatures,
            $(
                /// It is passed on only if it is there.
                pub $field: Option<::ash::vk::$name<'static>>,
            )*
            extensions: Vec<&'static ::core::ffi::CStr>,
            names: Vec<*const ::core::ffi::c_char>,
        }

        impl DeviceNeeds {
            /// Adds it, unless it is there.
            pub fn add_extension(&mut self, name: &'static ::core::ffi::CStr) {
                if !self.extensions.contains(&name) {
                    self.extensions.push(name);
                    self.names.push(name.as_ptr());
                }
            }

            /// Those that have been added.
            pub fn extensions(&self) -> &[&'static ::core::ffi::CStr] {
                &self.extensions
            }

            /// What `create_device` takes, once it has its queues.
            pub fn device_info(&mut self) -> ::ash::vk::DeviceCreateInfo<'_> {
                let mut info = ::ash::vk::DeviceCreateInfo::default();
                $(if let Some(features) = &mut self.$field {
                    features.p_next = ::core::ptr::null_mut();
                    info = info.push_next(features);
                })*
                info.enabled_features(&self.features).enabled_extension_names(&self.names)
            }
        }
    };
}
