#include "server/worker/device_mask.h"

#include <CL/cl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace yonder::worker {
namespace {

using DeviceInfo = google::protobuf::Map<uint32_t, v1::InfoValue>;

// These add only to the kernel language or to plain queries, or have their functions in the ICD.
// A name that ends in '*' stands for all that start with it.
constexpr const char* kExtensions =
    "cl_khr_3d_image_writes cl_khr_async_work_group_copy_fence cl_khr_byte_addressable_store "
    "cl_khr_create_command_queue cl_khr_depth_images cl_khr_device_uuid cl_khr_expect_assume "
    "cl_khr_extended_async_copies cl_khr_extended_bit_ops cl_khr_extended_versioning cl_khr_fp16 "
    "cl_khr_fp64 cl_khr_global_int32_* cl_khr_icd cl_khr_il_program cl_khr_image2d_from_buffer "
    "cl_khr_int64_* cl_khr_integer_dot_product cl_khr_kernel_clock cl_khr_local_int32_* "
    "cl_khr_pci_bus_info cl_khr_select_fprounding_mode cl_khr_spir "
    "cl_khr_spirv_extended_debug_info cl_khr_spirv_linkonce_odr "
    "cl_khr_spirv_no_integer_wrap_decoration cl_khr_srgb_image_writes cl_khr_subgroup* "
    "cl_khr_work_group_uniform_arithmetic cl_ext_atomic_counters_* cl_ext_cxx_for_opencl "
    "cl_ext_float_atomics cl_amd_device_attribute_query cl_amd_fp64 cl_amd_media_ops* "
    "cl_amd_popcnt cl_amd_printf cl_amd_vec3 cl_arm_core_id cl_arm_integer_dot_product_* "
    "cl_intel_bfloat16* cl_intel_device_attribute_query cl_intel_required_subgroup_size "
    "cl_intel_sigmoid cl_intel_spirv_subgroups cl_intel_subgroup* cl_intel_vec_len_hint "
    "cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_kernel_attribute "
    "cl_nv_pragma_unroll";

bool IsAllowed(const std::string& extension) {
  static const std::vector<std::string> allowed = absl::StrSplit(kExtensions, ' ');
  return std::ranges::any_of(allowed, [&](const std::string& name) {
    return name.back() == '*' ? extension.starts_with(name.substr(0, name.size() - 1))
                              : extension == name;
  });
}

void KeepBits(DeviceInfo& info, cl_device_info parameter, uint64_t bits) {
  if (info.contains(parameter)) info[parameter].set_number(info[parameter].number() & bits);
}

template <typename Predicate>
void RemoveVersions(DeviceInfo& info, cl_device_info parameter, Predicate unwanted) {
  if (!info.contains(parameter)) return;
  auto& list = *info[parameter].mutable_versions()->mutable_values();
  list.erase(std::remove_if(list.begin(), list.end(), unwanted), list.end());
}

// Rewrites "`prefix`X.Y ...". Version 2 requires device queues and becomes 1.2, and a version
// above 3.0 has functions that the ICD lacks.
void LowerVersion(DeviceInfo& info, cl_device_info parameter, const std::string& prefix) {
  std::string& text = *info[parameter].mutable_text();
  if (!text.starts_with(prefix)) return;
  const std::string version = text.substr(prefix.size(), 3);
  if (version >= "2.0") text.replace(prefix.size(), 3, version < "3.0" ? "1.2" : "3.0");
}

void MaskVersions(DeviceInfo& info) {
  constexpr cl_version kHighest = CL_MAKE_VERSION(3, 0, 0);
  LowerVersion(info, CL_DEVICE_VERSION, "OpenCL ");
  LowerVersion(info, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C ");
  if (info.contains(CL_DEVICE_NUMERIC_VERSION)) {
    v1::InfoValue& version = info[CL_DEVICE_NUMERIC_VERSION];
    if (version.number() >= CL_MAKE_VERSION(3, 1, 0)) version.set_number(kHighest);
  }
  RemoveVersions(info, CL_DEVICE_OPENCL_C_ALL_VERSIONS, [](const v1::NamedVersion& language) {
    return CL_VERSION_MAJOR(language.version()) == 2 ||
           language.version() >= CL_MAKE_VERSION(3, 1, 0);
  });
}

void MaskExtensions(DeviceInfo& info) {
  std::vector<std::string> names =
      absl::StrSplit(info[CL_DEVICE_EXTENSIONS].text(), ' ', absl::SkipEmpty());
  std::erase_if(names, [](const std::string& name) { return !IsAllowed(name); });
  info[CL_DEVICE_EXTENSIONS].set_text(absl::StrJoin(names, " "));
  RemoveVersions(info, CL_DEVICE_EXTENSIONS_WITH_VERSION,
                 [](const v1::NamedVersion& extension) { return !IsAllowed(extension.name()); });
  RemoveVersions(info, CL_DEVICE_OPENCL_C_FEATURES, [](const v1::NamedVersion& feature) {
    return feature.name() == "__opencl_c_device_enqueue";
  });
}

}  // namespace

void MaskDevice(v1::Device& device) {
  DeviceInfo& info = *device.mutable_info();
  MaskVersions(info);
  MaskExtensions(info);
  KeepBits(info, CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
  KeepBits(info, CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL);
  KeepBits(info, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  for (const cl_device_info parameter :
       {CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, CL_DEVICE_MAX_ON_DEVICE_QUEUES,
        CL_DEVICE_MAX_ON_DEVICE_EVENTS}) {
    KeepBits(info, parameter, 0);
  }
}

}  // namespace yonder::worker
