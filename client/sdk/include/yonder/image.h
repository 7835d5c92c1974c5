// Images and samplers; see Device::has_images.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "yonder/memory.h"

namespace yonder {

enum class ChannelOrder : uint32_t {
  kR = 0x10B0,
  kA,
  kRG,
  kRA,
  kRGB,
  kRGBA,
  kBGRA,
  kARGB,
  kIntensity,
  kLuminance,
  kRx,
  kRGx,
  kRGBx,
  kDepth,
  kSRGB = 0x10BF,
  kSRGBx,
  kSRGBA,
  kSBGRA,
  kABGR,
};

enum class ChannelType : uint32_t {
  kSnormInt8 = 0x10D0,
  kSnormInt16,
  kUnormInt8,
  kUnormInt16,
  kUnormShort565,
  kUnormShort555,
  kUnormInt101010,
  kSignedInt8,
  kSignedInt16,
  kSignedInt32,
  kUnsignedInt8,
  kUnsignedInt16,
  kUnsignedInt32,
  kHalfFloat,
  kFloat,
};

struct ImageFormat {
  ChannelOrder order = ChannelOrder::kRGBA;
  ChannelType type = ChannelType::kUnormInt8;
  friend bool operator==(const ImageFormat&, const ImageFormat&) = default;
};

// In pixels. The sizes that the type lacks stay 0.
struct ImageExtent {
  MemoryType type = MemoryType::kImage2D;
  size_t width = 0;
  size_t height = 0;
  size_t depth = 0;
  size_t array_size = 0;
};

// Part of an image, in pixels; by default all. A size of 0 reaches to the image's edge. The index
// into an array of images is the coordinate after the image's own.
struct Box {
  std::array<size_t, 3> origin{};
  std::array<size_t, 3> size{};
};

class YONDER_API Image : public Memory {
 public:
  Image() = default;
  // The contents are undefined.
  Image(const Context& context, ImageFormat format, const ImageExtent& extent,
        MemoryFlags flags = {});
  // Copies `pixels`, which are all the image's with no padding, before it returns.
  template <HostArray Pixels>
  Image(const Context& context, ImageFormat format, const ImageExtent& extent, const Pixels& pixels,
        MemoryFlags flags = {})
      : Image(Copied(context, format, extent, std::as_bytes(std::span(pixels)), flags)) {}
  // Shares the buffer's storage. The type is kImage1DBuffer, or on some devices kImage2D.
  Image(const AnyBuffer& buffer, ImageFormat format, const ImageExtent& extent,
        MemoryFlags flags = {});

  static std::vector<ImageFormat> SupportedFormats(const Context& context,
                                                   MemoryType type = MemoryType::kImage2D,
                                                   MemoryFlags flags = MemoryFlags::kReadWrite);

  ImageFormat format() const;
  // These three are in bytes. The slice pitch is 0 for a type without slices.
  size_t element_size() const;
  size_t row_pitch() const;
  size_t slice_pitch() const;
  // As in ImageExtent.
  size_t width() const;
  size_t height() const;
  size_t depth() const;
  size_t array_size() const;
  // The buffer whose storage it shares, or an empty handle.
  AnyBuffer buffer() const;
  uint32_t mip_levels() const;
  uint32_t samples() const;

 private:
  static Image Copied(const Context& context, ImageFormat format, const ImageExtent& extent,
                      std::span<const std::byte> pixels, MemoryFlags flags);
};

enum class Coordinates : uint32_t { kPixels, kNormalized };
enum class Addressing : uint32_t { kNone = 0x1130, kClampToEdge, kClamp, kRepeat, kMirroredRepeat };
enum class Filter : uint32_t { kNearest = 0x1140, kLinear };

// How a kernel reads an image.
class YONDER_API Sampler : public Handle {
 public:
  Sampler() = default;
  Sampler(const Context& context, Coordinates coordinates, Addressing addressing, Filter filter);

  bool normalized_coordinates() const;
  Addressing addressing() const;
  Filter filter() const;
  // The three settings above, as OpenCL's zero-terminated list of names and values.
  std::vector<uint64_t> properties() const;
  Context context() const;
};

}  // namespace yonder
