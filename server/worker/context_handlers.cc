// Devices, contexts, queues, events and reference counts.
#include <algorithm>

#include "server/worker/devices.h"
#include "server/worker/handlers.h"

namespace yonder::worker {
namespace {

Result<std::shared_ptr<Context>> MakeContext(Devices devices) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(devices.front()->platform), 0};
  const auto natives = NativeDevices(devices);
  YONDER_LET(handle, CreateHandle<ContextHandle>("create a context", clCreateContext, properties,
                                                 natives.size(), natives.data(), nullptr, nullptr));
  auto context = std::make_shared<Context>();
  context->handle = std::move(handle);
  context->devices = std::move(devices);
  return context;
}

// The driver keeps buffers for the commands that use them, but not SVM.
void KeepSvmUntilIdle(Session& session, const std::shared_ptr<Object>& object) {
  const auto* memory = dynamic_cast<const Memory*>(object.get());
  while (memory != nullptr && memory->parent != nullptr) memory = memory->parent.get();
  if (dynamic_cast<const Svm*>(memory) == nullptr) return;
  Watch watch{.kept = object};
  for (const auto& weak_queue : memory->context->queues) {
    const auto queue = weak_queue.lock();
    if (queue == nullptr) continue;
    if (const auto fence = Fence(session, queue); fence.ok()) watch.events.push_back(*fence);
  }
  if (!watch.events.empty()) session.completions.Add(std::move(watch));
}

}  // namespace

void WarmUp(Session& session) {
  const auto device = session.objects.Find<Device>(session.devices.platforms(0).devices(0).id());
  const auto context = MakeContext({*device});
  if (!context.ok()) return;
  session.warm_context = *context;
  session.host_memory.PinAll(**context);
}

Status Answer(Session& session, const v1::ListDevicesRequest& /*request*/, Call& call) {
  *call.reply.mutable_devices() = session.devices;
  return {};
}

Status Answer(Session& session, const v1::CreateSubDevicesRequest& request, Call& call) {
  YONDER_LET(parent, session.objects.Find<Device>(request.device()));
  std::vector<cl_device_partition_property> properties(request.properties().begin(),
                                                       request.properties().end());
  // However the list was cut short, the driver finds its end.
  properties.insert(properties.end(), 3, 0);
  cl_uint count = 0;
  YONDER_TRY(Check(clCreateSubDevices(parent->handle.get(), properties.data(), 0, nullptr, &count),
                   "partition the device that way"));
  v1::CreateSubDevicesResponse& response = *call.reply.mutable_sub_devices();
  response.set_count(count);
  if (request.ids().empty()) return {};
  if (static_cast<cl_uint>(request.ids_size()) < count) {
    return {CL_INVALID_VALUE, absl::StrCat("the partition makes ", count, " devices")};
  }
  std::vector<cl_device_id> natives(count);
  YONDER_TRY(Check(
      clCreateSubDevices(parent->handle.get(), properties.data(), count, natives.data(), nullptr),
      "partition the device"));
  std::vector<DeviceHandle> handles(natives.begin(), natives.end());
  for (DeviceHandle& handle : handles) {
    YONDER_LET(id, session.objects.Claim(request.ids(response.devices_size())));
    auto device = std::make_shared<Device>();
    device->platform = parent->platform;
    device->quirks = parent->quirks;
    device->parent = parent;
    device->description = *response.add_devices() = DescribeDevice(handle.get(), id);
    if (device->quirks.uses_released_sub_devices) clRetainDevice(handle.get());
    device->handle = std::move(handle);
    session.objects.Insert(id, std::move(device));
  }
  return {};
}

Status Answer(Session& session, const v1::GetTimersRequest& request, Call& call) {
  YONDER_LET(device, session.objects.Find<Device>(request.device()));
  if (QueryValue<cl_ulong>(clGetPlatformInfo, device->platform,
                           CL_PLATFORM_HOST_TIMER_RESOLUTION) == 0) {
    return {CL_INVALID_OPERATION, "the platform does not synchronize its timers"};
  }
  cl_ulong device_time = 0;
  cl_ulong host_time = 0;
  YONDER_TRY(Check(clGetDeviceAndHostTimer(device->handle.get(), &device_time, &host_time),
                   "read its timers"));
  call.reply.mutable_timers()->set_device_time(device_time);
  call.reply.mutable_timers()->set_host_time(host_time);
  return {};
}

Made Make(Session& session, const v1::CreateContextRequest& request, v1::Reply& /*reply*/) {
  if (request.devices().empty()) return Status(CL_INVALID_VALUE, "a context needs a device");
  Devices devices;
  for (const uint64_t id : request.devices()) {
    YONDER_LET(device, session.objects.Find<Device>(id));
    if (!devices.empty() && device->platform != devices.front()->platform) {
      return Status(CL_INVALID_DEVICE, "the devices of a context must share a platform");
    }
    if (std::ranges::find(devices, device) == devices.end()) devices.push_back(device);
  }
  if (auto warm = std::exchange(session.warm_context, nullptr); warm && warm->devices == devices) {
    return warm;
  }
  YONDER_LET(context, MakeContext(std::move(devices)));
  return context;
}

Made Make(Session& session, const v1::CreateQueueRequest& request, v1::Reply& /*reply*/) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  YONDER_LET(device, session.objects.FindDevice(request.device(), context->devices));
  if ((request.properties() & ~device->Number(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)) != 0) {
    return Status(CL_INVALID_QUEUE_PROPERTIES, "the device does not offer these queue properties");
  }
  YONDER_LET(handle, CreateHandle<QueueHandle>("create a queue for that device",
                                               clCreateCommandQueue, context->handle.get(),
                                               device->handle.get(), request.properties()));
  auto queue = Adopt<Queue>(context, std::move(handle));
  queue->device = device;
  session.polls_for_completions |= device->quirks.calls_back_late;
  queue->in_order = (request.properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  queue->profiling = (request.properties() & CL_QUEUE_PROFILING_ENABLE) != 0;
  std::erase_if(context->queues, [](const auto& other) { return other.expired(); });
  context->queues.push_back(queue);
  return queue;
}

Status Submit(Submission& submission, const v1::EnqueueMarkerRequest& request) {
  return submission.Enqueue(request.barrier() ? clEnqueueBarrierWithWaitList
                                              : clEnqueueMarkerWithWaitList);
}

Status Answer(Session& session, const v1::WaitRequest& request, Call& call) {
  if (request.events().empty()) return {CL_INVALID_VALUE, "there are no events to wait for"};
  Watch watch{.caller = call.caller};
  for (const uint64_t id : request.events()) {
    YONDER_LET(event, session.objects.Find<Event>(id));
    watch.events.push_back(event->handle);
    watch.profiling = event->profiling && request.events_size() == 1;
  }
  watch.reply.mutable_completed();
  session.completions.Add(std::move(watch));
  call.deferred = true;
  return {};
}

Status Answer(Session& session, const v1::FinishRequest& request, Call& call) {
  YONDER_LET(queue, session.objects.Find<Queue>(request.queue()));
  YONDER_LET(fence, Fence(session, queue));
  queue->commands_before_last_finish = std::exchange(queue->commands_since_finish, 0);
  queue->last_event = {};
  Watch watch{.events = {std::move(fence)}, .caller = call.caller};
  watch.reply.mutable_completed();
  session.completions.AddInQueue(queue, std::move(watch));
  call.deferred = true;
  return {};
}

Status Answer(Session& session, const v1::ResumeQueueRequest& request, Call& /*call*/) {
  YONDER_LET(queue, session.objects.Find<Queue>(request.queue()));
  queue->failure = {};
  return {};
}

Status Answer(Session& session, const v1::RetainRequest& request, Call& /*call*/) {
  for (const uint64_t id : request.objects()) YONDER_TRY(session.objects.Retain(id));
  return {};
}

Status Answer(Session& session, const v1::ReleaseRequest& request, Call& /*call*/) {
  // One bad ID does not keep the others alive.
  Status first_failure;
  for (const uint64_t id : request.objects()) {
    const auto released = session.objects.Release(id);
    if (released.ok()) KeepSvmUntilIdle(session, *released);
    if (first_failure.ok()) first_failure = released.status();
  }
  return first_failure;
}

}  // namespace yonder::worker
