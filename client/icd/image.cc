// Images and samplers.
#include "client/core/image.h"

#include <algorithm>

#include "client/core/sampler.h"
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Image;
using core::Sampler;
using ContextRef = Ref<core::Context>;
using QueueRef = Ref<core::Queue>;

Result<Ref<Image>> CreateImageWithProperties(const ContextRef& context,
                                             const cl_mem_properties* list, cl_mem_flags flags,
                                             const cl_image_format* format,
                                             const cl_image_desc* description, void* host_pointer) {
  YONDER_LET(properties, ReadMemoryProperties(list));
  if (format == nullptr) return Status(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
  if (description == nullptr) return Status(CL_INVALID_IMAGE_DESCRIPTOR, "the description is null");
  Ref<core::Memory> parent;
  if (description->buffer != nullptr) {
    YONDER_LET(memory, Cast<core::Memory>(description->buffer, CL_INVALID_IMAGE_DESCRIPTOR));
    parent = memory;
  }
  return Image::Create(context, flags, *format, *description, parent, host_pointer, properties);
}

Result<Ref<Image>> CreateImage(const ContextRef& context, cl_mem_flags flags,
                               const cl_image_format* format, const cl_image_desc* description,
                               void* host_pointer) {
  return CreateImageWithProperties(context, nullptr, flags, format, description, host_pointer);
}

// The functions of OpenCL 1.1 have another code for bad pitches.
Result<Ref<Image>> CreateOldImage(const ContextRef& context, cl_mem_flags flags,
                                  const cl_image_format* format, const cl_image_desc& description,
                                  void* host_pointer) {
  auto image = CreateImage(context, flags, format, &description, host_pointer);
  if (image.status().code() != CL_INVALID_IMAGE_DESCRIPTOR) return image;
  return Status(CL_INVALID_IMAGE_SIZE, image.status().message());
}

Result<Ref<Image>> CreateImage2D(const ContextRef& context, cl_mem_flags flags,
                                 const cl_image_format* format, size_t width, size_t height,
                                 size_t row_pitch, void* host_pointer) {
  return CreateOldImage(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch}, host_pointer);
}

Result<Ref<Image>> CreateImage3D(const ContextRef& context, cl_mem_flags flags,
                                 const cl_image_format* format, size_t width, size_t height,
                                 size_t depth, size_t row_pitch, size_t slice_pitch,
                                 void* host_pointer) {
  if (depth <= 1) return Status(CL_INVALID_IMAGE_SIZE, "the depth must be more than 1");
  return CreateOldImage(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch},
                        host_pointer);
}

Status GetSupportedImageFormats(const ContextRef& context, cl_mem_flags flags,
                                cl_mem_object_type type, cl_uint capacity, cl_image_format* formats,
                                cl_uint* count) {
  YONDER_TRY(Require(formats == nullptr || capacity > 0, "there is no room for formats"));
  YONDER_LET(supported, context->ImageFormats(flags, type));
  if (formats != nullptr) {
    std::copy_n(supported.begin(), std::min<size_t>(capacity, supported.size()), formats);
  }
  if (count != nullptr) *count = supported.size();
  return {};
}

Info GetImageInfo(const Ref<Image>& image, cl_image_info parameter) {
  return image->GetImageInfo(parameter);
}

template <core::HostTransfer::Direction Way>
Enqueued TransferImage(const QueueRef& queue, const Ref<Image>& image, cl_bool blocking,
                       const size_t* origin, const size_t* region, size_t row_pitch,
                       size_t slice_pitch, const void* host, Ordering ordering) {
  YONDER_LET(corner, ReadTriple(origin));
  YONDER_LET(box, ReadTriple(region));
  return image->TransferPixels(*queue, Blocking(std::move(ordering), blocking), Way, corner, box,
                               row_pitch, slice_pitch, host);
}

Enqueued CopyImage(const QueueRef& queue, const Ref<Image>& source, const Ref<Image>& target,
                   const size_t* source_origin, const size_t* target_origin, const size_t* region,
                   const Ordering& ordering) {
  YONDER_LET(from, ReadTriple(source_origin));
  YONDER_LET(to, ReadTriple(target_origin));
  YONDER_LET(box, ReadTriple(region));
  return source->CopyTo(*queue, ordering, *target, from, to, box);
}

Enqueued CopyImageToBuffer(const QueueRef& queue, const Ref<Image>& image,
                           const Ref<core::Buffer>& buffer, const size_t* origin,
                           const size_t* region, size_t offset, const Ordering& ordering) {
  YONDER_LET(corner, ReadTriple(origin));
  YONDER_LET(box, ReadTriple(region));
  return image->CopyWithBuffer(*queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, ordering, corner, box,
                               buffer, offset);
}

Enqueued CopyBufferToImage(const QueueRef& queue, const Ref<core::Buffer>& buffer,
                           const Ref<Image>& image, size_t offset, const size_t* origin,
                           const size_t* region, const Ordering& ordering) {
  YONDER_LET(corner, ReadTriple(origin));
  YONDER_LET(box, ReadTriple(region));
  return image->CopyWithBuffer(*queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, ordering, corner, box,
                               buffer, offset);
}

Enqueued FillImage(const QueueRef& queue, const Ref<Image>& image, const void* color,
                   const size_t* origin, const size_t* region, const Ordering& ordering) {
  YONDER_LET(corner, ReadTriple(origin));
  YONDER_LET(box, ReadTriple(region));
  return image->Fill(*queue, ordering, color, corner, box);
}

Result<core::Mapped> MapImage(const QueueRef& queue, const Ref<Image>& image, cl_bool blocking,
                              cl_map_flags flags, const size_t* origin, const size_t* region,
                              size_t* row_pitch, size_t* slice_pitch, Ordering ordering) {
  YONDER_LET(corner, ReadTriple(origin));
  YONDER_LET(box, ReadTriple(region));
  YONDER_TRY(
      Require(row_pitch != nullptr && (slice_pitch != nullptr || !image->shape().HasSlices()),
              "there is no room for a pitch"));
  YONDER_LET(mapped,
             image->Map(*queue, Blocking(std::move(ordering), blocking), flags, corner, box));
  *row_pitch = mapped.row_pitch;
  if (slice_pitch != nullptr) *slice_pitch = mapped.slice_pitch;
  return mapped;
}

Result<Ref<Sampler>> CreateSampler(const ContextRef& context, cl_bool normalized,
                                   cl_addressing_mode addressing, cl_filter_mode filter) {
  return Sampler::Create(context, {normalized != CL_FALSE, addressing, filter});
}

Result<Ref<Sampler>> CreateSamplerWithProperties(const ContextRef& context,
                                                 const cl_sampler_properties* list) {
  Sampler::Description description{.properties = CopyProperties(list)};
  YONDER_TRY(ReadProperties(description.properties, CL_INVALID_VALUE, [&](auto name, auto value) {
    if (name == CL_SAMPLER_NORMALIZED_COORDS) description.normalized_coordinates = value != 0;
    if (name == CL_SAMPLER_ADDRESSING_MODE) description.addressing_mode = value;
    if (name == CL_SAMPLER_FILTER_MODE) description.filter_mode = value;
    return name >= CL_SAMPLER_NORMALIZED_COORDS && name <= CL_SAMPLER_FILTER_MODE;
  }));
  return Sampler::Create(context, std::move(description));
}

}  // namespace

void AddImageEntries(cl_icd_dispatch& table) {
  using enum core::HostTransfer::Direction;
  table.clCreateImage = kEntry<CreateImage>;
  table.clCreateImageWithProperties = kEntry<CreateImageWithProperties>;
  table.clCreateImage2D = kEntry<CreateImage2D>;
  table.clCreateImage3D = kEntry<CreateImage3D>;
  table.clGetSupportedImageFormats = kEntry<GetSupportedImageFormats>;
  table.clGetImageInfo = kEntry<GetImageInfo>;
  table.clEnqueueReadImage = kEntry<TransferImage<kDownload>>;
  table.clEnqueueWriteImage = kEntry<TransferImage<kUpload>>;
  table.clEnqueueCopyImage = kEntry<CopyImage>;
  table.clEnqueueCopyImageToBuffer = kEntry<CopyImageToBuffer>;
  table.clEnqueueCopyBufferToImage = kEntry<CopyBufferToImage>;
  table.clEnqueueFillImage = kEntry<FillImage>;
  table.clEnqueueMapImage = kEntry<MapImage>;
  table.clCreateSampler = kEntry<CreateSampler>;
  table.clCreateSamplerWithProperties = kEntry<CreateSamplerWithProperties>;
  table.clRetainSampler = kEntry<Retain<Sampler>>;
  table.clReleaseSampler = kEntry<Release<Sampler>>;
  table.clGetSamplerInfo = kEntry<GetInfo<Sampler>>;
}

}  // namespace yonder::icd
