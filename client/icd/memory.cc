// Buffers, pipes, and what applies to every memory object.
#include "client/core/buffer.h"
#include "client/core/pipe.h"
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Buffer;
using core::Memory;
using core::Queue;
using Direction = core::HostTransfer::Direction;

Result<Ref<Buffer>> CreateBufferWithProperties(const Ref<core::Context>& context,
                                               const cl_mem_properties* list, cl_mem_flags flags,
                                               size_t size, void* host_pointer) {
  YONDER_LET(properties, ReadMemoryProperties(list));
  return Buffer::Create(context, flags, size, host_pointer, properties);
}

Result<Ref<Buffer>> CreateBuffer(const Ref<core::Context>& context, cl_mem_flags flags, size_t size,
                                 void* host_pointer) {
  return Buffer::Create(context, flags, size, host_pointer);
}

Result<Ref<Buffer>> CreateSubBuffer(const Ref<Buffer>& buffer, cl_mem_flags flags,
                                    cl_buffer_create_type type, const void* information) {
  YONDER_TRY(Require(type == CL_BUFFER_CREATE_TYPE_REGION && information != nullptr,
                     "a sub-buffer needs a region"));
  const auto& region = *static_cast<const cl_buffer_region*>(information);
  return buffer->CreateSubBuffer(flags, region.origin, region.size);
}

Result<Ref<core::Pipe>> CreatePipe(const Ref<core::Context>& context, cl_mem_flags flags,
                                   cl_uint packet_size, cl_uint max_packets,
                                   const cl_pipe_properties* list) {
  YONDER_TRY(Require(list == nullptr || *list == 0, "a pipe has no properties"));
  return core::Pipe::Create(context, flags, packet_size, max_packets);
}

Info GetPipeInfo(const Ref<core::Pipe>& pipe, cl_pipe_info parameter) {
  return pipe->GetPipeInfo(parameter);
}

Status SetMemObjectDestructorCallback(const Ref<Memory>& memory,
                                      void(CL_CALLBACK* callback)(cl_mem, void*), void* data) {
  YONDER_TRY(Require(callback != nullptr, "the callback is null"));
  memory->AddDestructorCallback(
      [=, handle = static_cast<cl_mem>(memory->handle())] { callback(handle, data); });
  return {};
}

Enqueued ReadBuffer(const Ref<Queue>& queue, const Ref<Buffer>& buffer, cl_bool blocking,
                    size_t offset, size_t size, void* target, Ordering ordering) {
  return buffer->Read(*queue, Blocking(std::move(ordering), blocking), offset, size, target);
}

Enqueued WriteBuffer(const Ref<Queue>& queue, const Ref<Buffer>& buffer, cl_bool blocking,
                     size_t offset, size_t size, const void* source, Ordering ordering) {
  return buffer->Write(*queue, Blocking(std::move(ordering), blocking), offset, size, source);
}

template <Direction Way>
Enqueued TransferRect(const Ref<Queue>& queue, const Ref<Buffer>& buffer, cl_bool blocking,
                      const size_t* buffer_origin, const size_t* host_origin, const size_t* region,
                      size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                      size_t host_slice_pitch, const void* host, Ordering ordering) {
  YONDER_LET(in_buffer, ReadTriple(buffer_origin));
  YONDER_LET(in_host, ReadTriple(host_origin));
  YONDER_LET(box, ReadTriple(region));
  return buffer->TransferRectangle(*queue, Blocking(std::move(ordering), blocking), Way, box,
                                   {in_buffer, buffer_row_pitch, buffer_slice_pitch},
                                   {in_host, host_row_pitch, host_slice_pitch}, host);
}

Enqueued CopyBuffer(const Ref<Queue>& queue, const Ref<Buffer>& source, const Ref<Buffer>& target,
                    size_t source_offset, size_t target_offset, size_t size,
                    const Ordering& ordering) {
  return source->CopyTo(*queue, ordering, *target, source_offset, target_offset, size);
}

Enqueued CopyBufferRect(const Ref<Queue>& queue, const Ref<Buffer>& source,
                        const Ref<Buffer>& target, const size_t* source_origin,
                        const size_t* target_origin, const size_t* region, size_t source_row_pitch,
                        size_t source_slice_pitch, size_t target_row_pitch,
                        size_t target_slice_pitch, const Ordering& ordering) {
  YONDER_LET(from, ReadTriple(source_origin));
  YONDER_LET(to, ReadTriple(target_origin));
  YONDER_LET(box, ReadTriple(region));
  return source->CopyRectangleTo(*queue, ordering, *target, box,
                                 {from, source_row_pitch, source_slice_pitch},
                                 {to, target_row_pitch, target_slice_pitch});
}

Enqueued FillBuffer(const Ref<Queue>& queue, const Ref<Buffer>& buffer, const void* pattern,
                    size_t pattern_size, size_t offset, size_t size, const Ordering& ordering) {
  return buffer->Fill(*queue, ordering, pattern, pattern_size, offset, size);
}

Result<core::Mapped> MapBuffer(const Ref<Queue>& queue, const Ref<Buffer>& buffer, cl_bool blocking,
                               cl_map_flags flags, size_t offset, size_t size, Ordering ordering) {
  return buffer->Map(*queue, Blocking(std::move(ordering), blocking), flags, offset, size);
}

Enqueued UnmapMemObject(const Ref<Queue>& queue, const Ref<Memory>& memory, void* pointer,
                        const Ordering& ordering) {
  return memory->Unmap(*queue, ordering, pointer);
}

Enqueued MigrateMemObjects(const Ref<Queue>& queue, cl_uint count, const cl_mem* handles,
                           cl_mem_migration_flags flags, const Ordering& ordering) {
  YONDER_LET(objects, CastAll<Memory>(count, handles));
  return Memory::Migrate(*queue, ordering, objects, flags);
}

}  // namespace

void AddMemoryEntries(cl_icd_dispatch& table) {
  table.clCreateBuffer = kEntry<CreateBuffer>;
  table.clCreateBufferWithProperties = kEntry<CreateBufferWithProperties>;
  table.clCreateSubBuffer = kEntry<CreateSubBuffer>;
  table.clCreatePipe = kEntry<CreatePipe>;
  table.clGetPipeInfo = kEntry<GetPipeInfo>;
  table.clRetainMemObject = kEntry<Retain<Memory>>;
  table.clReleaseMemObject = kEntry<Release<Memory>>;
  table.clGetMemObjectInfo = kEntry<GetInfo<Memory>>;
  table.clSetMemObjectDestructorCallback = kEntry<SetMemObjectDestructorCallback>;
  table.clEnqueueReadBuffer = kEntry<ReadBuffer>;
  table.clEnqueueWriteBuffer = kEntry<WriteBuffer>;
  table.clEnqueueReadBufferRect = kEntry<TransferRect<Direction::kDownload>>;
  table.clEnqueueWriteBufferRect = kEntry<TransferRect<Direction::kUpload>>;
  table.clEnqueueCopyBuffer = kEntry<CopyBuffer>;
  table.clEnqueueCopyBufferRect = kEntry<CopyBufferRect>;
  table.clEnqueueFillBuffer = kEntry<FillBuffer>;
  table.clEnqueueMapBuffer = kEntry<MapBuffer>;
  table.clEnqueueUnmapMemObject = kEntry<UnmapMemObject>;
  table.clEnqueueMigrateMemObjects = kEntry<MigrateMemObjects>;
}

}  // namespace yonder::icd
