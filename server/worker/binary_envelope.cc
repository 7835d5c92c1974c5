#include "server/worker/binary_envelope.h"

#include <xxhash.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace yonder::worker {
namespace {

constexpr std::string_view kMagic = "YONDERBN";
constexpr uint32_t kEnvelopeVersion = 1;

struct [[gnu::packed]] EnvelopeHeader {
  uint32_t version;
  uint64_t hash;
};

}  // namespace

std::string SealBinary(const internal::v1::ProgramBinary& binary) {
  const std::string body = binary.SerializeAsString();
  const EnvelopeHeader header{kEnvelopeVersion, XXH3_64bits(body.data(), body.size())};
  return std::string(kMagic).append(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

Result<internal::v1::ProgramBinary> OpenBinary(std::string_view bytes) {
  internal::v1::ProgramBinary binary;
  if (bytes.empty()) return Status(CL_INVALID_VALUE, "the binary is empty");
  // An envelope that was cut or damaged within its magic is no driver's binary either.
  if (kMagic.starts_with(bytes)) return Status(CL_INVALID_BINARY, "the binary is cut short");
  std::string_view body = bytes.substr(std::min(bytes.size(), kMagic.size()));
  EnvelopeHeader header{};
  body.remove_prefix(body.copy(reinterpret_cast<char*>(&header), sizeof header));
  const bool has_magic = bytes.starts_with(kMagic);
  const bool hash_matches = header.hash == XXH3_64bits(body.data(), body.size());
  if (!has_magic && !hash_matches) {
    binary.set_driver_binary(std::string(bytes));
    return binary;
  }
  if (header.version > kEnvelopeVersion) {
    return Status(CL_INVALID_BINARY, absl::StrCat("the binary has format ", +header.version,
                                                  ", from a newer Yonder; build from source"));
  }
  if (!has_magic || header.version == 0 || !hash_matches ||
      !binary.ParseFromArray(body.data(), static_cast<int>(body.size())) ||
      binary.driver_binary().empty()) {
    return Status(CL_INVALID_BINARY, "the binary is damaged or cut short; build from source");
  }
  return binary;
}

}  // namespace yonder::worker
