#include "server/daemon/schema.h"

#include <google/protobuf/descriptor.pb.h>

#include <deque>
#include <string>

asm(".pushsection .rodata\n"
    "yonder_schema_begin: .incbin \"" YONDER_SCHEMA_FILE
    "\"\n"
    "yonder_schema_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char yonder_schema_begin[], yonder_schema_end[];

namespace yonder::daemon {

const google::protobuf::DescriptorPool& Schema() {
  using google::protobuf::DescriptorPool;
  // The pool borrows these bytes for good.
  [[gnu::used]] static const auto* const files = [] {
    google::protobuf::FileDescriptorSet set;
    set.ParseFromArray(yonder_schema_begin,
                       static_cast<int>(yonder_schema_end - yonder_schema_begin));
    auto* encoded = new std::deque<std::string>;
    for (const auto& file : set.file()) {
      const std::string& bytes = encoded->emplace_back(file.SerializeAsString());
      DescriptorPool::InternalAddGeneratedFile(bytes.data(), static_cast<int>(bytes.size()));
    }
    return encoded;
  }();
  return *DescriptorPool::generated_pool();
}

}  // namespace yonder::daemon
