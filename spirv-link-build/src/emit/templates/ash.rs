
/// What a pool needs to hold `copies` of a set with these bindings.
pub fn pool_sizes(bindings: &[::ash::vk::DescriptorSetLayoutBinding<'_>], copies: u32) -> Vec<::ash::vk::DescriptorPoolSize> {
    let mut counts = ::std::collections::BTreeMap::new();
    for binding in bindings {
        *counts.entry(binding.descriptor_type).or_insert(0) += binding.descriptor_count * copies;
    }
    counts.into_iter().map(|(ty, descriptor_count)| ::ash::vk::DescriptorPoolSize { ty, descriptor_count }).collect()
}

/// The layout of one descriptor set, with the flags that `[generate.layout]` gives it.
///
/// Vulkan's create infos point to one another, so each method lends one to a closure.
#[derive(Clone, Default)]
pub struct SetLayout {
    /// Says whether the set is for push descriptors, or is updated after it is bound.
    pub flags: ::ash::vk::DescriptorSetLayoutCreateFlags,
    /// The bindings, in the order of their numbers.
    pub bindings: Vec<::ash::vk::DescriptorSetLayoutBinding<'static>>,
    /// The flags of each of `bindings`.
    pub binding_flags: Vec<::ash::vk::DescriptorBindingFlags>,
    /// The types that each of `bindings` can hold, if it is mutable.
    pub mutable_types: Vec<&'static [::ash::vk::DescriptorType]>,
    /// The length with which an array of variable count is allocated. It starts as the largest.
    pub variable_count: Option<u32>,
}

impl SetLayout {
    /// A layout without flags.
    pub fn new(bindings: &[::ash::vk::DescriptorSetLayoutBinding<'static>]) -> Self {
        let (binding_flags, mutable_types) = (vec![Default::default(); bindings.len()], vec![&[][..]; bindings.len()]);
        Self { bindings: bindings.to_vec(), binding_flags, mutable_types, ..Self::default() }
    }

    /// Makes it a layout for push descriptors, if it has the binding `number`.
    pub fn pushed(mut self, number: u32) -> Self {
        if self.bindings.iter().any(|it| it.binding == number) {
            self.flags |= ::ash::vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        self
    }

    /// Gives flags to the binding `number`, if it has that.
    pub fn flagged(mut self, number: u32, flags: ::ash::vk::DescriptorBindingFlags) -> Self {
        if let Some(at) = self.bindings.iter().position(|it| it.binding == number) {
            self.binding_flags[at] |= flags;
            if flags.contains(::ash::vk::DescriptorBindingFlags::UPDATE_AFTER_BIND) {
                self.flags |= ::ash::vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
            }
            if flags.contains(::ash::vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT) {
                self.variable_count = Some(self.bindings[at].descriptor_count);
            }
        }
        self
    }

    /// Lists the types that the binding `number` can hold, if it has that and it is mutable.
    pub fn mutable(mut self, number: u32, types: &'static [::ash::vk::DescriptorType]) -> Self {
        let mutable = ::ash::vk::DescriptorType::MUTABLE_EXT;
        if let Some(at) = self.bindings.iter().position(|it| it.binding == number && it.descriptor_type == mutable) {
            self.mutable_types[at] = types;
        }
        self
    }

    /// Calls `create` with what `create_descriptor_set_layout` takes.
    pub fn with_create_info<T>(&self, create: impl FnOnce(&::ash::vk::DescriptorSetLayoutCreateInfo<'_>) -> T) -> T {
        let list = |types: &&'static [_]| ::ash::vk::MutableDescriptorTypeListEXT::default().descriptor_types(types);
        let lists = Vec::from_iter(self.mutable_types.iter().map(list));
        let mut mutable = ::ash::vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
        let mut flags = ::ash::vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&self.binding_flags);
        let mut info = ::ash::vk::DescriptorSetLayoutCreateInfo::default().flags(self.flags).bindings(&self.bindings);
        if self.binding_flags.iter().any(|it| !it.is_empty()) {
            info = info.push_next(&mut flags);
        }
        if self.mutable_types.iter().any(|it| !it.is_empty()) {
            info = info.push_next(&mut mutable);
        }
        create(&info)
    }

    /// Calls `create` with what `create_descriptor_pool` takes to hold `copies` of this set.
    pub fn with_pool_info<T>(&self, copies: u32, create: impl FnOnce(&::ash::vk::DescriptorPoolCreateInfo<'_>) -> T) -> T {
        let mut bindings = self.bindings.clone();
        if let (Some(last), Some(count)) = (bindings.last_mut(), self.variable_count) {
            last.descriptor_count = count.max(1);
        }
        let sizes = pool_sizes(&bindings, copies);
        let mut info = ::ash::vk::DescriptorPoolCreateInfo::default().max_sets(copies).pool_sizes(&sizes);
        if self.flags.contains(::ash::vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL) {
            info = info.flags(::ash::vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND);
        }
        create(&info)
    }

    /// Calls `allocate` with what `allocate_descriptor_sets` takes for one set. `layout` must be made from this.
    pub fn with_allocate_info<T>(
        &self,
        pool: ::ash::vk::DescriptorPool,
        layout: ::ash::vk::DescriptorSetLayout,
        allocate: impl FnOnce(&::ash::vk::DescriptorSetAllocateInfo<'_>) -> T,
    ) -> T {
        let (layouts, counts) = ([layout], self.variable_count.as_slice());
        let mut variable = ::ash::vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(counts);
        let info = ::ash::vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        allocate(&if counts.is_empty() { info } else { info.push_next(&mut variable) })
    }
}

/// An output's `Overrides::values`, as Vulkan takes them.
#[derive(Clone, Default)]
pub struct Specialization {
    entries: Vec<::ash::vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

impl ::core::fmt::Debug for Specialization {
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        f.debug_struct("Specialization").field("data", &self.data).finish_non_exhaustive()
    }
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

pub(super) fn write_to<'a>(set: ::ash::vk::DescriptorSet, binding: u32, ty: ::ash::vk::DescriptorType) -> ::ash::vk::WriteDescriptorSet<'a> {
    ::ash::vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty)
}

pub(super) fn write_buffer_info(set: ::ash::vk::DescriptorSet, binding: u32, ty: ::ash::vk::DescriptorType, one: &::ash::vk::DescriptorBufferInfo) -> ::ash::vk::WriteDescriptorSet<'_> {
    write_to(set, binding, ty).buffer_info(::core::slice::from_ref(one))
}

pub(super) fn write_image_info(set: ::ash::vk::DescriptorSet, binding: u32, ty: ::ash::vk::DescriptorType, one: &::ash::vk::DescriptorImageInfo) -> ::ash::vk::WriteDescriptorSet<'_> {
    write_to(set, binding, ty).image_info(::core::slice::from_ref(one))
}

pub(super) fn write_texel_buffer_view(set: ::ash::vk::DescriptorSet, binding: u32, ty: ::ash::vk::DescriptorType, one: &::ash::vk::BufferView) -> ::ash::vk::WriteDescriptorSet<'_> {
    write_to(set, binding, ty).texel_buffer_view(::core::slice::from_ref(one))
}
