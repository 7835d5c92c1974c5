#include "server/worker/header_files.h"

#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/file_descriptor.h"
#include "common/messages.h"

namespace yonder::worker {
namespace {

constexpr int kMaxHeaders = 4096;

bool StaysInFolder(const std::string& name) {
  const std::filesystem::path path(name);
  return name.find('\0') == std::string::npos && path.is_relative() && path.has_filename() &&
         std::ranges::find(path, "..") == path.end();
}

}  // namespace

Result<std::string> WriteHeaders(const google::protobuf::RepeatedPtrField<v1::Header>& headers) {
  if (headers.size() > kMaxHeaders) {
    return Status(CL_OUT_OF_RESOURCES, absl::StrCat("a build may have ", kMaxHeaders, " headers"));
  }
  std::string everything;
  for (const v1::Header& header : headers) {
    if (!StaysInFolder(header.name())) {
      return Status(CL_INVALID_VALUE, absl::StrCat("the header name '", Printable(header.name()),
                                                   "' must be a relative path without '..'"));
    }
    AppendField(1, header, everything);
  }
  const XXH128_hash_t hash = XXH3_128bits(everything.data(), everything.size());
  const std::string folder = absl::StrCat("headers-", absl::Hex(hash.high64, absl::kZeroPad16),
                                          absl::Hex(hash.low64, absl::kZeroPad16));
  std::error_code ignored;
  if (std::filesystem::exists(folder, ignored)) return folder;
  for (const v1::Header& header : headers) {
    const auto path = std::filesystem::path(folder) / header.name();
    std::filesystem::create_directories(path.parent_path(), ignored);
    if (!(std::ofstream(path, std::ios::binary) << header.content() << std::flush)) {
      const Status failure = SystemError(absl::StrCat("write '", Printable(header.name()), "'"));
      std::filesystem::remove_all(folder, ignored);
      return failure;
    }
  }
  return folder;
}

}  // namespace yonder::worker
