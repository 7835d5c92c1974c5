#include "yonder/image.h"

#include "client/sdk/access.h"

namespace yonder {
namespace {

cl_image_format ToOpenCl(ImageFormat format) {
  return {static_cast<cl_channel_order>(format.order), static_cast<cl_channel_type>(format.type)};
}

cl_image_desc ToOpenCl(const ImageExtent& extent) {
  return {static_cast<cl_mem_object_type>(extent.type), extent.width, extent.height, extent.depth,
          extent.array_size};
}

ImageFormat FromOpenCl(cl_image_format format) {
  return {static_cast<ChannelOrder>(format.image_channel_order),
          static_cast<ChannelType>(format.image_channel_data_type)};
}

std::shared_ptr<core::Image> CreateImage(const Context& context, ImageFormat format,
                                         const ImageExtent& extent, MemoryFlags flags,
                                         const std::shared_ptr<core::Memory>& parent,
                                         const void* pixels) {
  return detail::Take(core::Image::Create(detail::Share<core::Context>(context),
                                          static_cast<cl_mem_flags>(flags), ToOpenCl(format),
                                          ToOpenCl(extent), parent, core::HostBytes(pixels)));
}

template <typename Value>
Value ImageValue(const Image& image, cl_image_info parameter) {
  return detail::ValueOf<Value>(detail::Unwrap<core::Image>(image).GetImageInfo(parameter));
}

template <typename Value>
Value SamplerValue(const Sampler& sampler, cl_sampler_info parameter) {
  return detail::ValueOf<Value>(detail::Unwrap<core::Sampler>(sampler).GetInfo(parameter));
}

}  // namespace

void detail::CheckPixelCount(const ImageShape& shape, const Triple& region, size_t host_size) {
  const size_t size = Volume(shape.InBytes(region));
  if (size == host_size) return;
  throw Error(CL_INVALID_VALUE,
              absl::StrCat(region[0], " x ", region[1], " x ", region[2], " pixels take ", size,
                           " bytes, but the host's memory has ", host_size));
}

Image::Image(const Context& context, ImageFormat format, const ImageExtent& extent,
             MemoryFlags flags) {
  detail::Attach(*this, CreateImage(context, format, extent, flags, nullptr, nullptr));
}

Image::Image(const AnyBuffer& buffer, ImageFormat format, const ImageExtent& extent,
             MemoryFlags flags) {
  detail::Attach(*this, CreateImage(buffer.context(), format, extent, flags,
                                    detail::Share<core::Memory>(buffer), nullptr));
}

Image Image::Copied(const Context& context, ImageFormat format, const ImageExtent& extent,
                    std::span<const std::byte> pixels, MemoryFlags flags) {
  const ImageShape shape = detail::Take(ImageShape::Make(ToOpenCl(format), ToOpenCl(extent)));
  detail::CheckPixelCount(shape, shape.size, pixels.size());
  return detail::Wrap<Image>(CreateImage(
      context, format, extent, flags | MemoryFlags::kCopyHostPointer, nullptr, pixels.data()));
}

std::vector<ImageFormat> Image::SupportedFormats(const Context& context, MemoryType type,
                                                 MemoryFlags flags) {
  const auto listed = detail::Take(detail::Unwrap<core::Context>(context).ImageFormats(
      static_cast<cl_mem_flags>(flags), static_cast<cl_mem_object_type>(type)));
  std::vector<ImageFormat> formats(listed.size());
  std::ranges::transform(listed, formats.begin(), FromOpenCl);
  return formats;
}

ImageFormat Image::format() const {
  return FromOpenCl(ImageValue<cl_image_format>(*this, CL_IMAGE_FORMAT));
}

size_t Image::element_size() const { return ImageValue<size_t>(*this, CL_IMAGE_ELEMENT_SIZE); }
size_t Image::row_pitch() const { return ImageValue<size_t>(*this, CL_IMAGE_ROW_PITCH); }
size_t Image::slice_pitch() const { return ImageValue<size_t>(*this, CL_IMAGE_SLICE_PITCH); }
size_t Image::width() const { return ImageValue<size_t>(*this, CL_IMAGE_WIDTH); }
size_t Image::height() const { return ImageValue<size_t>(*this, CL_IMAGE_HEIGHT); }
size_t Image::depth() const { return ImageValue<size_t>(*this, CL_IMAGE_DEPTH); }
size_t Image::array_size() const { return ImageValue<size_t>(*this, CL_IMAGE_ARRAY_SIZE); }
uint32_t Image::mip_levels() const { return ImageValue<cl_uint>(*this, CL_IMAGE_NUM_MIP_LEVELS); }
uint32_t Image::samples() const { return ImageValue<cl_uint>(*this, CL_IMAGE_NUM_SAMPLES); }

AnyBuffer Image::buffer() const {
  return detail::Wrap<AnyBuffer>(detail::Unwrap<core::Image>(*this).description().parent);
}

Sampler::Sampler(const Context& context, Coordinates coordinates, Addressing addressing,
                 Filter filter) {
  core::Sampler::Description description{coordinates == Coordinates::kNormalized,
                                         static_cast<cl_addressing_mode>(addressing),
                                         static_cast<cl_filter_mode>(filter)};
  description.properties = {CL_SAMPLER_NORMALIZED_COORDS,
                            description.normalized_coordinates,
                            CL_SAMPLER_ADDRESSING_MODE,
                            description.addressing_mode,
                            CL_SAMPLER_FILTER_MODE,
                            description.filter_mode,
                            0};
  detail::Attach(*this, detail::Take(core::Sampler::Create(detail::Share<core::Context>(context),
                                                           std::move(description))));
}

bool Sampler::normalized_coordinates() const {
  return SamplerValue<cl_bool>(*this, CL_SAMPLER_NORMALIZED_COORDS) != CL_FALSE;
}

Addressing Sampler::addressing() const {
  return SamplerValue<Addressing>(*this, CL_SAMPLER_ADDRESSING_MODE);
}

Filter Sampler::filter() const { return SamplerValue<Filter>(*this, CL_SAMPLER_FILTER_MODE); }

std::vector<uint64_t> Sampler::properties() const {
  return detail::ListOf<uint64_t>(
      detail::Unwrap<core::Sampler>(*this).GetInfo(CL_SAMPLER_PROPERTIES));
}

Context Sampler::context() const {
  return detail::Wrap<Context>(detail::Unwrap<core::Sampler>(*this).context());
}

}  // namespace yonder
