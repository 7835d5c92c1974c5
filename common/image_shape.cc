#include "common/image_shape.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace yonder {
namespace {

size_t ChannelCount(cl_channel_order order) {
  switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
      return 1;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
      return 2;
    case CL_RGB:
    case CL_RGx:
    case CL_sRGB:
      return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA:
      return 4;
    default:
      return 0;
  }
}

// 0 if the format is not valid.
size_t ElementSize(cl_image_format format) {
  const cl_channel_order order = format.image_channel_order;
  const bool packable = order == CL_RGB || order == CL_RGBx;
  switch (format.image_channel_data_type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
      return ChannelCount(order);
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
      return 2 * ChannelCount(order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
      return 4 * ChannelCount(order);
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
      return packable ? 2 : 0;
    case CL_UNORM_INT_101010:
      return packable ? 4 : 0;
    case CL_UNORM_INT_101010_2:
      return order == CL_RGBA ? 4 : 0;
    default:
      return 0;
  }
}

}  // namespace

bool IsImageType(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

Result<ImageShape> ImageShape::Make(cl_image_format format, const cl_image_desc& description) {
  ImageShape shape{
      format, description.image_type, ElementSize(format), {description.image_width, 1, 1}};
  if (shape.element_size == 0) {
    return Status(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the channel order and type are no format");
  }
  if (!IsImageType(shape.type)) return Status(CL_INVALID_IMAGE_DESCRIPTOR, "unknown image type");
  if (description.num_mip_levels != 0 || description.num_samples != 0) {
    return Status(CL_INVALID_IMAGE_DESCRIPTOR, "mip levels and samples are not supported");
  }
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) shape.size[1] = description.image_array_size;
  if (shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) shape.size[2] = description.image_array_size;
  if (shape.type == CL_MEM_OBJECT_IMAGE3D) shape.size[2] = description.image_depth;
  if (shape.type <= CL_MEM_OBJECT_IMAGE2D_ARRAY) shape.size[1] = description.image_height;
  if (Volume(shape.size) == 0) return Status(CL_INVALID_IMAGE_SIZE, "an image dimension is 0");
  return shape;
}

cl_image_desc ImageShape::Describe() const {
  cl_image_desc description{.image_type = type, .image_width = size[0]};
  if (type <= CL_MEM_OBJECT_IMAGE2D_ARRAY) description.image_height = size[1];
  if (type == CL_MEM_OBJECT_IMAGE3D) description.image_depth = size[2];
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) description.image_array_size = size[1];
  if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY) description.image_array_size = size[2];
  return description;
}

Status ImageShape::CheckBox(const Triple& origin, const Triple& region) const {
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (region[axis] == 0 || Add(origin[axis], region[axis]) > size[axis]) {
      return {CL_INVALID_VALUE,
              absl::StrCat("the region ", absl::StrJoin(region, "x"), " at ",
                           absl::StrJoin(origin, ","), " is empty or leaves an image of ",
                           absl::StrJoin(size, "x"))};
    }
  }
  return {};
}

size_t ImageShape::FillColorSize() const {
  return format.image_channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
}

}  // namespace yonder
