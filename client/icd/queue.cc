// Command queues, markers and barriers.
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Queue;

Result<Ref<Queue>> CreateQueue(const Ref<core::Context>& context, const Ref<core::Device>& device,
                               cl_command_queue_properties properties) {
  return Queue::Create(context, device, properties);
}

Result<Ref<Queue>> CreateQueueWithProperties(const Ref<core::Context>& context,
                                             const Ref<core::Device>& device,
                                             const cl_queue_properties* list) {
  const auto properties = CopyProperties(list);
  cl_command_queue_properties bits = 0;
  bool has_size = false;
  YONDER_TRY(ReadProperties(properties, CL_INVALID_VALUE, [&](auto name, auto value) {
    if (name == CL_QUEUE_PROPERTIES) bits = value;
    has_size |= name == CL_QUEUE_SIZE;
    return name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE;
  }));
  YONDER_TRY(Require(!has_size || (bits & CL_QUEUE_ON_DEVICE) != 0, "a host queue has no size"));
  return Queue::Create(context, device, bits, properties);
}

Status Flush(const Ref<Queue>& queue) { return queue->Flush(); }
Status Finish(const Ref<Queue>& queue) { return queue->Finish().status(); }

Status ReleaseQueue(Ref<Queue> queue) {
  // A lost session does not keep the queue from being released.
  Report(queue->Flush());
  return Release(std::move(queue));
}

Enqueued EnqueueMarkerWithWaitList(const Ref<Queue>& queue, const Ordering& ordering) {
  return queue->Mark(CL_COMMAND_MARKER, ordering);
}

Enqueued EnqueueBarrierWithWaitList(const Ref<Queue>& queue, const Ordering& ordering) {
  return queue->Mark(CL_COMMAND_BARRIER, ordering);
}

Enqueued EnqueueMarker(const Ref<Queue>& queue, cl_event* event) {
  YONDER_TRY(Require(event != nullptr, "a marker needs an event"));
  return queue->Mark(CL_COMMAND_MARKER, {.wants_event = true});
}

Status EnqueueBarrier(const Ref<Queue>& queue) {
  return queue->Mark(CL_COMMAND_BARRIER, {}).status();
}

Status EnqueueWaitForEvents(const Ref<Queue>& queue, cl_uint count, const cl_event* handles) {
  YONDER_TRY(Require(count > 0, "there are no events to wait for"));
  YONDER_LET(events, CastAll<core::Event>(count, handles));
  return queue->Mark(CL_COMMAND_BARRIER, {events}).status();
}

}  // namespace

void AddQueueEntries(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = kEntry<CreateQueue>;
  table.clCreateCommandQueueWithProperties = kEntry<CreateQueueWithProperties>;
  table.clRetainCommandQueue = kEntry<Retain<Queue>>;
  table.clReleaseCommandQueue = kEntry<ReleaseQueue>;
  table.clGetCommandQueueInfo = kEntry<GetInfo<Queue>>;
  table.clFlush = kEntry<Flush>;
  table.clFinish = kEntry<Finish>;
  table.clEnqueueMarkerWithWaitList = kEntry<EnqueueMarkerWithWaitList>;
  table.clEnqueueBarrierWithWaitList = kEntry<EnqueueBarrierWithWaitList>;
  table.clEnqueueMarker = kEntry<EnqueueMarker>;
  table.clEnqueueBarrier = kEntry<EnqueueBarrier>;
  table.clEnqueueWaitForEvents = kEntry<EnqueueWaitForEvents>;
}

}  // namespace yonder::icd
