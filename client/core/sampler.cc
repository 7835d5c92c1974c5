#include "client/core/sampler.h"

#include "client/core/session.h"

namespace yonder::core {

Result<std::shared_ptr<Sampler>> Sampler::Create(const std::shared_ptr<Context>& context,
                                                 Description description) {
  if (context->Largest(CL_DEVICE_IMAGE_SUPPORT) == 0) {
    return Status(CL_INVALID_OPERATION, "no device of the context has images");
  }
  v1::Command command;
  v1::CreateSamplerRequest& request = *command.mutable_create_sampler();
  request.set_context(context->id());
  request.set_normalized_coordinates(description.normalized_coordinates);
  request.set_addressing_mode(description.addressing_mode);
  request.set_filter_mode(description.filter_mode);
  const std::string shape = request.SerializeAsString();
  request.set_id(context->connection().NewId());
  YONDER_TRY(context->session().Create(command, shape));
  return std::make_shared<Sampler>(request.id(), context, std::move(description));
}

Info Sampler::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return InfoOf(reference_count());
    case CL_SAMPLER_CONTEXT:
      return InfoOf(context());
    case CL_SAMPLER_NORMALIZED_COORDS:
      return InfoOf(description_.normalized_coordinates);
    case CL_SAMPLER_ADDRESSING_MODE:
      return InfoOf(description_.addressing_mode);
    case CL_SAMPLER_FILTER_MODE:
      return InfoOf(description_.filter_mode);
    case CL_SAMPLER_PROPERTIES:
      return InfoOf(description_.properties);
    default:
      return VendorInfo(parameter);
  }
}

}  // namespace yonder::core
