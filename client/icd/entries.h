// What the files of entry points share.
#pragma once

#include "client/icd/adapter.h"

namespace yonder::icd {

// Each file fills its slots.
void AddPlatformEntries(cl_icd_dispatch& table);
void AddContextEntries(cl_icd_dispatch& table);
void AddQueueEntries(cl_icd_dispatch& table);
void AddEventEntries(cl_icd_dispatch& table);
void AddMemoryEntries(cl_icd_dispatch& table);
void AddImageEntries(cl_icd_dispatch& table);
void AddSvmEntries(cl_icd_dispatch& table);
void AddProgramEntries(cl_icd_dispatch& table);
void AddKernelEntries(cl_icd_dispatch& table);
const cl_icd_dispatch& DispatchTable();

// The devices of `type` that a platform has; the first platform's if it is null.
Result<core::Devices> DevicesOfType(const void* platform, cl_device_type type);

// A zero-terminated list of names and values, with its terminator; empty if it is null.
template <typename Property>
std::vector<Property> CopyProperties(const Property* list) {
  if (list == nullptr) return {};
  size_t size = 0;
  while (list[size] != 0) size += 2;
  return {list, list + size + 1};
}

// Calls `take` with each name and value. A repeated name, or one that it refuses, gives `code`.
template <typename Property, typename Take>
Status ReadProperties(const std::vector<Property>& list, cl_int code, Take take) {
  for (size_t index = 0; index + 1 < list.size(); index += 2) {
    for (size_t earlier = 0; earlier < index; earlier += 2) {
      if (list[earlier] == list[index]) return {code, "a property is given twice"};
    }
    if (!take(list[index], list[index + 1])) return {code, "a property is unknown or out of range"};
  }
  return {};
}

// OpenCL defines no property for a buffer or an image, and no extension here does.
inline Result<std::vector<cl_mem_properties>> ReadMemoryProperties(const cl_mem_properties* list) {
  if (list != nullptr && *list != 0) return Status(CL_INVALID_PROPERTY, "a property is unknown");
  return CopyProperties(list);
}

inline Result<Triple> ReadTriple(const size_t* values) {
  YONDER_TRY(Require(values != nullptr, "an origin or region is null"));
  return Triple{values[0], values[1], values[2]};
}

inline Ordering Blocking(Ordering ordering, cl_bool blocking) {
  ordering.blocking = blocking != CL_FALSE;
  return ordering;
}

}  // namespace yonder::icd
