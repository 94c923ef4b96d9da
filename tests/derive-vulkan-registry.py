#!/usr/bin/env python3
"""Prints spirv-link-build/src/emit/model/vulkan_registry.txt from two copies of Vulkan's registry.

usage: derive-vulkan-registry.py CURRENT.xml OLD.xml

CURRENT.xml is the newest vk.xml. OLD.xml is the one that ash and vulkano were generated from, which
the vulkano crate ships. It tells which names those crates have.
"""

import re
import sys
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# No SPIR-V capability leads to these, but layouts and the run-time rules need them.
OTHER_EXTENSIONS = [
    "VK_EXT_mutable_descriptor_type",
    "VK_EXT_scalar_block_layout",
    "VK_KHR_maintenance4",
    "VK_KHR_push_descriptor",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_spirv_1_4",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_zero_initialize_workgroup_memory",
]
CORE_STRUCTS = ["VkPhysicalDeviceFeatures"] + [f"VkPhysicalDeviceVulkan1{minor}Features" for minor in (1, 2, 3)]
# Vulkan 1.1 added this struct for an extension that had none.
DRAW_PARAMETERS = "VkPhysicalDeviceShaderDrawParametersFeatures"
NEWEST_MINOR = 3


def snake_case(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(\d*)(?=[A-Z])", r"\1_", name)
    return re.sub(r"(?<=[A-Z])(\d*)(?=[A-Z][a-z])", r"\1_", name).lower()


def minor_of(version: str) -> int | None:
    found = re.fullmatch(r"VK_VERSION_1_(\d)", version)
    return int(found[1]) if found and int(found[1]) <= NEWEST_MINOR else None


def first_alternatives(depends: str) -> list[str]:
    """Takes the first choice of each "or" in a `depends` expression."""
    def first(choices: str) -> str:
        return choices.split(",")[0]

    while "(" in depends:
        depends = re.sub(r"\(([^()]*)\)", lambda group: first(group[1]), depends)
    return first(depends).split("+")


class Registry:
    def __init__(self, path: str) -> None:
        self.root = ElementTree.parse(path).getroot()
        structs = self.root.findall("types/type[@category='struct']")
        self.structs = {it.attrib["name"]: it for it in structs if "alias" not in it.attrib}
        self.aliases = {it.attrib["name"]: it.attrib["alias"] for it in structs if "alias" in it.attrib}
        extensions = self.root.findall("extensions/extension[@type='device']")
        self.extensions = {it.attrib["name"]: it for it in extensions if "vulkan" in it.attrib["supported"].split(",")}

    def resolve(self, struct: str) -> str:
        return self.aliases.get(struct, struct)

    def features(self, struct: str) -> list[str]:
        members = self.structs[struct].findall("member")
        return [snake_case(it.findtext("name", "")) for it in members if it.findtext("type") == "VkBool32"]

    def dependencies(self, extension: str) -> list[str]:
        names = first_alternatives(self.extensions[extension].get("depends", ""))
        return [it for it in names if it in self.extensions]

    def feature_structs(self, extension: str) -> list[str]:
        types = [self.resolve(it.attrib["name"]) for it in self.extensions[extension].findall("require/type")]
        named = [it for it in types if re.fullmatch(r"VkPhysicalDevice\w+Features[A-Z]*", it)]
        return [it for it in named if "VkDeviceCreateInfo" in self.structs[it].get("structextends", "")]

    def structure_type(self, struct: str) -> int:
        name = self.structs[struct].findall("member")[0].attrib["values"]
        for owner in self.root.findall("feature") + list(self.extensions.values()):
            for enum in owner.findall(f"require/enum[@name='{name}'][@offset]"):
                number = int(enum.get("extnumber") or owner.attrib["number"])
                return 1_000_000_000 + (number - 1) * 1000 + int(enum.attrib["offset"])
        raise SystemExit(f"{name} has no value")


@dataclass
class FeatureStruct:
    field: str
    extension: str | None


def used_extensions(current: Registry) -> list[str]:
    waiting = list(OTHER_EXTENSIONS)
    for enable in current.root.findall("spirvextensions/*/enable") + current.root.findall("spirvcapabilities/*/enable"):
        waiting += [enable.get("extension", ""), *enable.get("requires", "").split(",")]
    found: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in current.extensions and name not in found:
            found.add(name)
            waiting += current.dependencies(name)
    # Where several extensions have a feature of one name, the one that all vendors share comes first.
    return sorted(found, key=lambda it: (not it.startswith("VK_KHR"), not it.startswith("VK_EXT"), it))


def feature_structs(current: Registry, extensions: list[str]) -> dict[str, FeatureStruct]:
    structs = {name: FeatureStruct(f"vulkan1{minor}" if minor else "features", None) for minor, name in enumerate(CORE_STRUCTS)}
    owners = [(DRAW_PARAMETERS, "VK_KHR_shader_draw_parameters")]
    owners += [(struct, extension) for extension in extensions for struct in current.feature_structs(extension)]
    for struct, extension in owners:
        if struct in structs:
            continue
        stem, vendor = struct.removeprefix("VkPhysicalDevice").split("Features")
        field = re.sub(r"^(\d+)bit_(.*)", r"\2_\1bit", snake_case(stem))
        if any(it.field == field for it in structs.values()):
            field += f"_{vendor.lower()}"
        structs[struct] = FeatureStruct(field, extension)
    return structs


def alternatives(enables: Element, current: Registry, structs: dict[str, FeatureStruct]) -> list[str]:
    found: list[str] = []
    for enable in enables:
        names = (enable.get("version") or enable.get("extension") or enable.attrib["requires"]).split(",")
        extensions = [it for it in names if it in current.extensions]
        if "feature" not in enable.attrib:
            found += [f"1.{minor}" for minor in map(minor_of, names) if minor is not None]
            found += [it.removeprefix("VK_") for it in extensions]
            continue
        feature, struct = snake_case(enable.attrib["feature"]), current.resolve(enable.attrib["struct"])
        if struct not in structs or struct in CORE_STRUCTS[1:]:
            # Name the extension's own struct, since a target may be too old for the one of Vulkan's core.
            owners = [it for it in structs if it not in CORE_STRUCTS and feature in current.features(it)]
            struct = owners[0] if owners else struct
        extension = (extensions or [structs[struct].extension or ""])[0]
        found.append(f"{structs[struct].field}.{feature}@{extension.removeprefix('VK_')}".removesuffix("@"))
    return list(dict.fromkeys(found))


def main() -> None:
    current, old = Registry(sys.argv[1]), Registry(sys.argv[2])
    extensions = used_extensions(current)
    structs = feature_structs(current, extensions)
    version = next(it for it in current.root.findall("types/type") if it.findtext("name") == "VK_HEADER_VERSION")
    print(f"# Facts from the Khronos Group's Vulkan registry, header version {''.join(version.itertext()).split()[-1]}.")
    print("# tests/derive-vulkan-registry.py writes this file, and vulkan_registry.rs explains its lines.")
    for name in extensions:
        core = minor_of(current.extensions[name].get("promotedto", ""))
        needs = [it.removeprefix("VK_") for it in current.dependencies(name)]
        age = "old" if name in old.extensions else "new"
        print("extension", name.removeprefix("VK_"), "-" if core is None else core, age, *needs)
    for name, struct in structs.items():
        known = [it for it in old.structs if current.resolve(it) == name]
        kind = known[0].removeprefix("Vk") if known else f"{name.removeprefix('Vk')}={current.structure_type(name)}"
        print("struct", struct.field, kind, (struct.extension or "-").removeprefix("VK_"), *current.features(name))
    for kind, path in [("spirv", "spirvextensions/*"), ("capability", "spirvcapabilities/*")]:
        for entry in current.root.findall(path):
            print(kind, entry.attrib["name"], *alternatives(entry, current, structs))


if __name__ == "__main__":
    main()
