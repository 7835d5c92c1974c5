#include "yonder/memory.h"

#include "client/sdk/access.h"

namespace yonder {
namespace {

const core::Memory::Description& DescriptionOf(const Memory& memory) {
  return detail::Unwrap<core::Memory>(memory).description();
}

}  // namespace

size_t detail::ByteCount(size_t count, size_t element_size) {
  const size_t bytes = Multiply(count, element_size);
  if (bytes != SIZE_MAX) return bytes;
  throw Error(CL_INVALID_VALUE, absl::StrCat("the size of ", count, " elements of ", element_size,
                                             " bytes overflows"));
}

detail::ByteRange detail::Resolve(const AnyBuffer& buffer, size_t element_size, Slice slice) {
  const size_t total = buffer.size_bytes() / element_size;
  if (slice.count == Slice::kRest) slice.count = total - std::min(slice.offset, total);
  if (Add(slice.offset, slice.count) <= total) {
    return {slice.offset * element_size, slice.count * element_size};
  }
  throw Error(CL_INVALID_VALUE, absl::StrCat(slice.count, " elements at offset ", slice.offset,
                                             " do not fit a buffer of ", total));
}

MemoryType Memory::type() const { return static_cast<MemoryType>(DescriptionOf(*this).type); }
MemoryFlags Memory::flags() const { return static_cast<MemoryFlags>(DescriptionOf(*this).flags); }
size_t Memory::size_bytes() const { return DescriptionOf(*this).size; }
void* Memory::host_pointer() const { return DescriptionOf(*this).host_pointer; }
Memory Memory::parent() const { return detail::Wrap<Memory>(DescriptionOf(*this).parent); }
size_t Memory::offset_bytes() const { return DescriptionOf(*this).offset; }
bool Memory::uses_svm() const { return DescriptionOf(*this).svm != nullptr; }
std::vector<uint64_t> Memory::properties() const { return DescriptionOf(*this).properties; }

uint32_t Memory::map_count() const {
  return detail::ValueOf<cl_uint>(detail::Unwrap<core::Memory>(*this).GetInfo(CL_MEM_MAP_COUNT));
}

Context Memory::context() const {
  return detail::Wrap<Context>(detail::Unwrap<core::Memory>(*this).context());
}

void Memory::OnDestroy(std::function<void()> callback) const {
  if (!callback) throw Error(CL_INVALID_VALUE, "the callback is empty");
  detail::Unwrap<core::Memory>(*this).AddDestructorCallback(std::move(callback));
}

AnyBuffer::AnyBuffer(const Context& context, size_t size, MemoryFlags flags, const void* host) {
  // An empty span has a null pointer, but its fault is its size.
  if (size == 0) throw Error(CL_INVALID_BUFFER_SIZE, "a buffer needs at least one element, not 0");
  detail::Attach(*this, detail::Take(core::Buffer::Create(detail::Share<core::Context>(context),
                                                          static_cast<cl_mem_flags>(flags), size,
                                                          core::HostBytes(host))));
}

AnyBuffer::AnyBuffer(const AnyBuffer& parent, size_t element_size, Slice slice, MemoryFlags flags) {
  const auto [offset, size] = detail::Resolve(parent, element_size, slice);
  detail::Attach(*this, detail::Take(detail::Unwrap<core::Buffer>(parent).CreateSubBuffer(
                            static_cast<cl_mem_flags>(flags), offset, size)));
}

Pipe::Pipe(const Context& context, uint32_t packet_size, uint32_t max_packets) {
  detail::Attach(*this, detail::Take(core::Pipe::Create(detail::Share<core::Context>(context), 0,
                                                        packet_size, max_packets)));
}

uint32_t Pipe::packet_size() const {
  return detail::ValueOf<cl_uint>(
      detail::Unwrap<core::Pipe>(*this).GetPipeInfo(CL_PIPE_PACKET_SIZE));
}

uint32_t Pipe::max_packets() const {
  return detail::ValueOf<cl_uint>(
      detail::Unwrap<core::Pipe>(*this).GetPipeInfo(CL_PIPE_MAX_PACKETS));
}

std::vector<intptr_t> Pipe::pipe_properties() const {
  return detail::ListOf<intptr_t>(
      detail::Unwrap<core::Pipe>(*this).GetPipeInfo(CL_PIPE_PROPERTIES));
}

}  // namespace yonder
