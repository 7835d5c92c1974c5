// Samplers.
#pragma once

#include "client/core/context.h"

namespace yonder::core {

class Sampler final : public ContextChild {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_SAMPLER;

  struct Description {
    bool normalized_coordinates = true;
    cl_addressing_mode addressing_mode = CL_ADDRESS_CLAMP;
    cl_filter_mode filter_mode = CL_FILTER_NEAREST;
    // Only kept, for queries.
    std::vector<cl_sampler_properties> properties;
  };

  static Result<std::shared_ptr<Sampler>> Create(const std::shared_ptr<Context>& context,
                                                 Description description);
  Sampler(uint64_t id, std::shared_ptr<Context> context, Description description)
      : ContextChild(std::move(context), id), description_(std::move(description)) {}

  Info GetInfo(cl_uint parameter) override;

 private:
  const Description description_;
};

}  // namespace yonder::core
