
/// Declares a struct of features that is newer than ash.
#[allow(unused_macros)]
macro_rules! newer_features {
    ($name:ident, $structure_type:literal, $($feature:ident),*) => {
        /// The struct of this name in Vulkan, which ash does not have yet.
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            s_type: ::ash::vk::StructureType,
            p_next: *mut ::core::ffi::c_void,
            $(
                /// The feature of this name.
                pub $feature: ::ash::vk::Bool32,
            )*
        }

        impl Default for $name {
            fn default() -> Self {
                let s_type = ::ash::vk::StructureType::from_raw($structure_type);
                Self { s_type, p_next: ::core::ptr::null_mut(), $($feature: ::ash::vk::FALSE,)* }
            }
        }
    };
}

macro_rules! device_needs {
    ($($field:ident: $ty:ty,)*) => {
        /// The features and extensions to open a device with. Each output's `ash::require` adds its
        /// own, and the application may add more.
        #[derive(Clone, Default)]
        pub struct DeviceNeeds {
            /// Those of Vulkan 1.0.
            pub features: ::ash::vk::PhysicalDeviceFeatures,
            $(
                /// It is passed on only if it is there.
                pub $field: Option<$ty>,
            )*
            extensions: Vec<&'static ::core::ffi::CStr>,
            names: Vec<*const ::core::ffi::c_char>,
        }

        impl ::core::fmt::Debug for DeviceNeeds {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct("DeviceNeeds").field("extensions", &self.extensions).finish_non_exhaustive()
            }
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
                self.move_into_core_structs();
                let mut info = ::ash::vk::DeviceCreateInfo::default();
                $(if let Some(features) = &mut self.$field {
                    features.p_next = info.p_next.cast_mut();
                    info.p_next = ::core::ptr::from_mut(features).cast();
                })*
                info.enabled_features(&self.features).enabled_extension_names(&self.names)
            }
        }
    };
}
