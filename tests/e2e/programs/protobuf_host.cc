// Usage: yonder_protobuf_host yonder.desc
// Registers yonder.v1 with the full Protobuf as generated code does, and then uses OpenCL.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <deque>
#include <fstream>
#include <string>

#include "tests/e2e/programs/counter.h"

int main(int argc, char** argv) {
  using google::protobuf::DescriptorPool;
  google::protobuf::FileDescriptorSet files;
  std::ifstream input(argc > 1 ? argv[1] : "", std::ios::binary);
  if (!files.ParseFromIstream(&input)) return 1;
  std::deque<std::string> encoded;
  for (const auto& file : files.file()) {
    const std::string& bytes = encoded.emplace_back(file.SerializeAsString());
    DescriptorPool::InternalAddGeneratedFile(bytes.data(), static_cast<int>(bytes.size()));
  }

  const yonder::test::Counter counter;
  counter.Add(42);
  yonder::test::Report(counter.Read());
  return DescriptorPool::generated_pool()->FindMessageTypeByName("yonder.v1.Batch") ? 0 : 1;
}
