#include "client/core/context.h"

#include <algorithm>

#include "client/core/memory.h"
#include "client/core/session.h"
#include "client/core/svm.h"
#include "common/image_shape.h"

namespace yonder::core {

Result<std::shared_ptr<Context>> Context::Create(const Devices& devices,
                                                 std::vector<cl_context_properties> properties) {
  if (devices.empty()) return Status(CL_INVALID_VALUE, "a context needs a device");
  v1::Command command;
  v1::CreateContextRequest& request = *command.mutable_create_context();
  Devices distinct;
  for (const auto& device : devices) {
    if (device->platform() != devices.front()->platform()) {
      return Status(CL_INVALID_DEVICE, "the devices of a context must share a server and a driver");
    }
    if (std::ranges::find(distinct, device) != distinct.end()) continue;
    distinct.push_back(device);
    request.add_devices(device->id());
  }
  Connection& connection = devices.front()->connection();
  request.set_id(connection.NewId());
  YONDER_TRY(connection.Call(command));
  return std::make_shared<Context>(request.id(), std::move(distinct), std::move(properties));
}

Context::Context(uint64_t id, Devices devices, std::vector<cl_context_properties> properties)
    : Object(devices.front()->shared_session(), id),
      devices_(std::move(devices)),
      properties_(std::move(properties)) {}

Context::~Context() {
  if (early_write_event_ != 0) connection().Release(early_write_event_);
}

bool Context::Has(const Device& device) const {
  return std::ranges::any_of(devices_, [&](const auto& own) { return own.get() == &device; });
}

uint64_t Context::Largest(cl_device_info parameter) const {
  uint64_t largest = 0;
  for (const auto& device : devices_) largest = std::max(largest, device->Number(parameter));
  return largest;
}

Info Context::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return InfoOf(reference_count());
    case CL_CONTEXT_NUM_DEVICES:
      return InfoOf<cl_uint>(devices_.size());
    case CL_CONTEXT_DEVICES:
      return InfoOf(devices_);
    case CL_CONTEXT_PROPERTIES:
      return InfoOf(properties_);
    default:
      return VendorInfo(parameter);
  }
}

Result<std::vector<cl_image_format>> Context::ImageFormats(cl_mem_flags flags,
                                                           cl_mem_object_type type) {
  if (!IsImageType(type)) return Status(CL_INVALID_VALUE, "unknown image type");
  YONDER_TRY(CheckMemoryFlags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE));
  flags &= kKernelAccessFlags | CL_MEM_KERNEL_READ_AND_WRITE;
  if (flags == 0) flags = CL_MEM_READ_WRITE;
  std::vector<cl_image_format> formats;
  if (Largest(CL_DEVICE_IMAGE_SUPPORT) == 0) return formats;
  {
    const std::lock_guard lock(mutex_);
    const auto known = image_formats_.find(std::pair(flags, type));
    if (known != image_formats_.end()) return known->second;
  }
  v1::Command command;
  v1::ListImageFormatsRequest& request = *command.mutable_list_image_formats();
  request.set_context(id());
  request.set_flags(flags);
  request.set_type(type);
  YONDER_LET(reply, connection().Call(command));
  for (const v1::ImageFormat& format : reply.image_formats().formats()) {
    formats.push_back({format.channel_order(), format.channel_type()});
  }
  const std::lock_guard lock(mutex_);
  return image_formats_[std::pair(flags, type)] = formats;
}

void Context::AddQueue(const std::shared_ptr<Queue>& queue) {
  const std::lock_guard lock(mutex_);
  std::erase_if(queues_, [](const auto& other) { return other.expired(); });
  queues_.push_back(queue);
}

std::vector<std::shared_ptr<Queue>> Context::Queues() {
  std::vector<std::shared_ptr<Queue>> living;
  const std::lock_guard lock(mutex_);
  for (const auto& weak : queues_) {
    if (auto queue = weak.lock()) living.push_back(std::move(queue));
  }
  return living;
}

bool Context::HasOneQueue() {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(queues_, [](const auto& queue) { return !queue.expired(); }) == 1;
}

uint64_t Context::NewEarlyWriteEvent() {
  if (early_write_event_ != 0) connection().Release(early_write_event_);
  return early_write_event_ = connection().NewId();
}

void Context::AwaitEarlyWrites() {
  const std::lock_guard one_at_a_time(awaiting_mutex_);
  Connection::Lock lock = connection().Acquire();
  const uint64_t event = std::exchange(early_write_event_, 0);
  lock.unlock();
  if (event == 0) return;
  v1::Command command;
  command.mutable_wait()->add_events(event);
  // If the write failed, its own queue reports that.
  connection().Exchange(command);
  connection().Release(event);
}

void Context::AddSvm(std::shared_ptr<Svm> svm) {
  const std::lock_guard lock(mutex_);
  svm_.emplace(svm->address(), std::move(svm));
}

std::shared_ptr<Svm> Context::RemoveSvm(const void* address) {
  const std::lock_guard lock(mutex_);
  auto entry = svm_.extract(address);
  return entry ? std::move(entry.mapped()) : nullptr;
}

std::shared_ptr<Svm> Context::FindSvm(const void* address) {
  const std::lock_guard lock(mutex_);
  auto after = svm_.upper_bound(address);
  if (after == svm_.begin()) return nullptr;
  const std::shared_ptr<Svm>& svm = (--after)->second;
  return svm->OffsetOf(address) < svm->size() ? svm : nullptr;
}

Status ContextChild::CheckSameContext(const ContextChild& other) const {
  if (context_ == other.context_) return {};
  return {CL_INVALID_CONTEXT, "the objects belong to different contexts"};
}

}  // namespace yonder::core
