// Checks of kernel arguments, with messages that name the kernel and the argument.
#pragma once

#include "common/result.h"
#include "yonder/v1/programs.pb.h"

namespace yonder {

Status CheckArgumentIndex(const v1::Signature& signature, size_t index);

// Whether an argument of kind `given` suits a parameter of kind `wanted`.
Status CheckArgumentKind(v1::Parameter::Kind wanted, v1::Parameter::Kind given);

// The failure with "kernel K, argument N (TYPE NAME): " before its message.
Status ArgumentError(const v1::Signature& signature, size_t index, const Status& failure);

}  // namespace yonder
