// The format and dimensions of an image.
#pragma once

#include "common/region.h"
#include "common/result.h"

namespace yonder {

struct ImageShape {
  // Checks the format and the type, and ignores the sizes that the type does not have.
  static Result<ImageShape> Make(cl_image_format format, const cl_image_desc& description);

  // The description to give a driver, with no pitches and no parent.
  cl_image_desc Describe() const;
  Status CheckBox(const Triple& origin, const Triple& region) const;
  // A box of pixels as a box of bytes.
  Triple InBytes(const Triple& box) const {
    return {Multiply(box[0], element_size), box[1], box[2]};
  }
  size_t FillColorSize() const;
  bool HasSlices() const {
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  }

  cl_image_format format{};
  cl_mem_object_type type = 0;
  size_t element_size = 0;
  // In the order of a command's region: an array's index comes after the last dimension.
  Triple size{};
};

bool IsImageType(cl_mem_object_type type);

}  // namespace yonder
