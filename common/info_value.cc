// The conversions that info_table.h declares.
#include <algorithm>
#include <bit>
#include <cstring>

#include "common/info_table.h"
#include "common/messages.h"

namespace yonder {
namespace {

// Narrower numbers are copied as the low bytes of a 64-bit one.
static_assert(std::endian::native == std::endian::little);

size_t NumberWidth(InfoType type) {
  switch (type) {
    case InfoType::kUint:
    case InfoType::kInt:
    case InfoType::kUints:
    case InfoType::kReferenceCount:
      return sizeof(cl_uint);
    case InfoType::kUlong:
    case InfoType::kUlongs:
      return sizeof(cl_ulong);
    default:
      return sizeof(size_t);
  }
}

uint64_t ReadNumber(std::string_view bytes, size_t width) {
  uint64_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), width);
  return number;
}

}  // namespace

v1::InfoValue InfoFromBytes(InfoType type, std::string_view bytes) {
  v1::InfoValue value;
  const size_t width = NumberWidth(type);
  switch (type) {
    case InfoType::kText:
      value.set_text(ToUtf8(bytes.substr(0, bytes.find('\0'))));
      break;
    case InfoType::kInt:
      value.set_number(static_cast<cl_int>(ReadNumber(bytes, width)));
      break;
    case InfoType::kUints:
    case InfoType::kUlongs:
    case InfoType::kSizes:
    case InfoType::kHandles:
      for (v1::Numbers& numbers = *value.mutable_numbers(); bytes.size() >= width;) {
        numbers.add_values(ReadNumber(bytes, width));
        bytes.remove_prefix(width);
      }
      break;
    case InfoType::kVersions:
      for (v1::NamedVersions& list = *value.mutable_versions();
           bytes.size() >= sizeof(cl_name_version);) {
        cl_name_version entry{};
        bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&entry), sizeof entry));
        v1::NamedVersion& named = *list.add_values();
        named.set_name(ToUtf8({entry.name, strnlen(entry.name, sizeof entry.name)}));
        named.set_version(entry.version);
      }
      break;
    default:
      value.set_number(ReadNumber(bytes, width));
  }
  return value;
}

std::string InfoToBytes(cl_uint parameter, const v1::InfoValue& value) {
  const InfoQuery* query = FindInfoQuery(parameter);
  const size_t width = NumberWidth(query != nullptr ? query->type : InfoType::kSize);
  std::string bytes = value.raw();
  const auto append = [&](uint64_t number) {
    bytes.append(reinterpret_cast<const char*>(&number), width);
  };
  if (value.has_number()) append(value.number());
  if (value.has_text()) bytes = value.text() + '\0';
  std::ranges::for_each(value.numbers().values(), append);
  for (const v1::NamedVersion& named : value.versions().values()) {
    cl_name_version entry{.version = named.version()};
    named.name().copy(entry.name, sizeof entry.name - 1);
    bytes.append(reinterpret_cast<const char*>(&entry), sizeof entry);
  }
  return bytes;
}

}  // namespace yonder
