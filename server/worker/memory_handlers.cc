// Creates buffers, images, samplers, pipes and SVM.
#include <algorithm>

#include "server/worker/handlers.h"

namespace yonder::worker {
namespace {

// The flags for the driver, given what the request carries as initial contents.
Result<cl_mem_flags> DriverFlags(uint64_t flags, const std::string& data, size_t size) {
  if ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) {
    return Status(CL_INVALID_VALUE,
                  "a host pointer cannot be sent; put initial contents in `data`");
  }
  if (data.empty()) return flags;
  if (data.size() != size) {
    return Status(CL_INVALID_VALUE,
                  absl::StrCat("`data` has ", data.size(), " bytes but the object has ", size));
  }
  return flags | CL_MEM_COPY_HOST_PTR;
}

void* HostPointer(const std::string& data) {
  return data.empty() ? nullptr : const_cast<char*>(data.data());
}

uint64_t LargestOf(const Context& context, cl_device_info parameter) {
  uint64_t largest = 0;
  for (const auto& device : context.devices) largest = std::max(largest, device->Number(parameter));
  return largest;
}

Status CheckAllocationSize(const Context& context, size_t size, cl_int code) {
  const uint64_t limit = LargestOf(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (size > 0 && size <= limit) return {};
  return {code, absl::StrCat("an allocation needs 1 to ", limit, " bytes, not ", size)};
}

bool CanHold(const Memory& parent, const ImageShape& shape, size_t row_pitch) {
  const bool is_2d = shape.type == CL_MEM_OBJECT_IMAGE2D;
  const Triple bytes = shape.InBytes(shape.size);
  if (const auto* image = dynamic_cast<const Image*>(&parent)) {
    return is_2d && image->shape.type == shape.type && image->shape.size == shape.size &&
           image->shape.element_size == shape.element_size;
  }
  const auto* buffer = dynamic_cast<const Buffer*>(&parent);
  return buffer != nullptr && (is_2d || shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) &&
         Multiply(std::max(row_pitch, bytes[0]), bytes[1]) <= buffer->size;
}

}  // namespace

Made Make(Session& session, const v1::CreateBufferRequest& request, v1::Reply& /*reply*/) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  const size_t size = request.size() != 0 ? request.size() : request.data().size();
  YONDER_TRY(CheckAllocationSize(*context, size, CL_INVALID_BUFFER_SIZE));
  YONDER_LET(flags, DriverFlags(request.flags(), request.data(), size));
  void* host_pointer = HostPointer(request.data());
  std::shared_ptr<Svm> parent;
  if (request.has_svm()) {
    YONDER_LET(svm, session.objects.FindIn<Svm>(*context, request.svm().allocation()));
    YONDER_TRY(CheckRange(request.svm().offset(), size, svm->size));
    host_pointer = svm->svm + request.svm().offset();
    flags |= CL_MEM_USE_HOST_PTR;
    parent = svm;
  }
  YONDER_LET(handle, CreateHandle<MemoryHandle>("create the buffer", clCreateBuffer,
                                                context->handle.get(), flags, size, host_pointer));
  auto buffer = Adopt<Buffer>(context, std::move(handle));
  buffer->size = size;
  buffer->parent = parent;
  return buffer;
}

Made Make(Session& session, const v1::CreateSubBufferRequest& request, v1::Reply& /*reply*/) {
  YONDER_LET(parent, session.objects.Find<Buffer>(request.buffer()));
  YONDER_TRY(CheckRange(request.offset(), request.size(), parent->size));
  const cl_buffer_region region{request.offset(), request.size()};
  YONDER_LET(handle, CreateHandle<MemoryHandle>("create the sub-buffer", clCreateSubBuffer,
                                                parent->handle.get(), request.flags(),
                                                CL_BUFFER_CREATE_TYPE_REGION, &region));
  auto buffer = Adopt<Buffer>(parent->context, std::move(handle));
  buffer->size = request.size();
  buffer->parent = parent;
  return buffer;
}

Made Make(Session& session, const v1::CreateImageRequest& request, v1::Reply& /*reply*/) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  YONDER_LET(shape,
             ImageShape::Make({request.format().channel_order(), request.format().channel_type()},
                              {request.type(), request.width(), request.height(), request.depth(),
                               request.array_size()}));
  const Triple bytes = shape.InBytes(shape.size);
  YONDER_TRY(CheckAllocationSize(*context, Volume(bytes), CL_INVALID_IMAGE_SIZE));
  YONDER_LET(flags, DriverFlags(request.flags(), request.data(), Volume(bytes)));
  cl_image_desc description = shape.Describe();
  std::shared_ptr<Memory> parent;
  if (request.parent() != 0 || shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    YONDER_LET(found, session.objects.FindIn<Memory>(*context, request.parent()));
    if (!CanHold(*found, shape, request.row_pitch())) {
      return Status(CL_INVALID_IMAGE_DESCRIPTOR, "the parent is of the wrong kind or size");
    }
    description.buffer = found->handle.get();
    description.image_row_pitch = request.row_pitch();
    parent = found;
  }
  YONDER_LET(handle, CreateHandle<MemoryHandle>("create the image", clCreateImage,
                                                context->handle.get(), flags, &shape.format,
                                                &description, HostPointer(request.data())));
  auto image = Adopt<Image>(context, std::move(handle));
  image->shape = shape;
  image->parent = parent;
  return image;
}

Status Answer(Session& session, const v1::ListImageFormatsRequest& request, Call& call) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  if (!IsImageType(request.type())) return {CL_INVALID_VALUE, "unknown image type"};
  const auto list = [&](cl_uint capacity, cl_image_format* formats, cl_uint* count) {
    return Check(clGetSupportedImageFormats(context->handle.get(), request.flags(), request.type(),
                                            capacity, formats, count),
                 "list image formats");
  };
  cl_uint count = 0;
  YONDER_TRY(list(0, nullptr, &count));
  std::vector<cl_image_format> formats(count);
  if (count > 0) YONDER_TRY(list(count, formats.data(), nullptr));
  v1::ListImageFormatsResponse& response = *call.reply.mutable_image_formats();
  for (const cl_image_format& format : formats) {
    // A vendor's format has an element size that Yonder does not know.
    if (!ImageShape::Make(format, {CL_MEM_OBJECT_IMAGE1D, 1}).ok()) continue;
    v1::ImageFormat& entry = *response.add_formats();
    entry.set_channel_order(format.image_channel_order);
    entry.set_channel_type(format.image_channel_data_type);
  }
  return {};
}

Made Make(Session& session, const v1::CreateSamplerRequest& request, v1::Reply& /*reply*/) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  YONDER_LET(handle,
             CreateHandle<SamplerHandle>("create a sampler with these modes", clCreateSampler,
                                         context->handle.get(), request.normalized_coordinates(),
                                         request.addressing_mode(), request.filter_mode()));
  return Adopt<Sampler>(context, std::move(handle));
}

Made Make(Session& session, const v1::CreatePipeRequest& request, v1::Reply& /*reply*/) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  if (LargestOf(*context, CL_DEVICE_MAX_PIPE_ARGS) == 0) {
    return Status(CL_INVALID_OPERATION, "no device of the context has pipes");
  }
  YONDER_TRY(CheckAllocationSize(*context, Multiply(request.packet_size(), request.max_packets()),
                                 CL_INVALID_PIPE_SIZE));
  YONDER_LET(handle, CreateHandle<MemoryHandle>(
                         "create the pipe", clCreatePipe, context->handle.get(), request.flags(),
                         request.packet_size(), request.max_packets(), nullptr));
  return Adopt<Pipe>(context, std::move(handle));
}

Made Make(Session& session, const v1::CreateSvmRequest& request, v1::Reply& reply) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  if (LargestOf(*context, CL_DEVICE_SVM_CAPABILITIES) == 0) {
    return Status(CL_INVALID_OPERATION, "no device of the context has SVM");
  }
  if ((request.flags() & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)) != 0) {
    return Status(CL_INVALID_VALUE, "fine-grained SVM cannot work remotely");
  }
  YONDER_TRY(CheckAllocationSize(*context, request.size(), CL_INVALID_BUFFER_SIZE));
  void* address =
      clSVMAlloc(context->handle.get(), request.flags(), request.size(), request.alignment());
  if (address == nullptr) return Check(CL_MEM_OBJECT_ALLOCATION_FAILURE, "allocate the SVM");
  auto svm = Adopt<Svm>(context, MemoryHandle());
  svm->svm = static_cast<std::byte*>(address);
  svm->size = request.size();
  reply.mutable_created()->set_address(reinterpret_cast<uintptr_t>(address));
  return svm;
}

}  // namespace yonder::worker
