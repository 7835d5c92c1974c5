#include "common/messages.h"

#include <google/protobuf/io/coded_stream.h>

#include <utility>

namespace yonder {
namespace {

// The length of the UTF-8 sequence that `text` starts with, or 0 if there is none.
size_t SequenceLength(std::string_view text) {
  const auto byte = [&](size_t index) { return static_cast<unsigned char>(text[index]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  const size_t length = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  uint32_t point = lead & (0x7FU >> length);
  for (size_t index = 1; index < length; ++index) {
    if ((byte(index) & 0xC0U) != 0x80) return 0;
    point = point << 6U | (byte(index) & 0x3FU);
  }
  const bool overlong = (length == 3 && point < 0x800) || (length == 4 && point < 0x10000);
  return overlong || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000) ? 0 : length;
}

}  // namespace

v1::Ordering* MutableOrdering(v1::Command& command) {
  switch (command.request_case()) {
#define YONDER_CASE(name, field) \
  case v1::Command::name:        \
    return command.mutable_##field()->mutable_ordering();
    YONDER_QUEUED_COMMANDS(YONDER_CASE)
#undef YONDER_CASE
    default:
      return nullptr;
  }
}

void SetBox(const Triple& triple, v1::Box& box) {
  box.set_x(triple[0]);
  box.set_y(triple[1]);
  box.set_z(triple[2]);
}

void SetRectangle(const Layout& layout, v1::Rectangle& rectangle) {
  SetBox(layout.region, *rectangle.mutable_region());
  rectangle.set_row_pitch(layout.row_pitch);
  rectangle.set_slice_pitch(layout.slice_pitch);
}

Status ReplyStatus(const v1::Reply& reply) {
  if (!reply.has_error()) return {};
  const cl_int code = reply.error().code();
  return {code < 0 ? code : CL_OUT_OF_RESOURCES, reply.error().message()};
}

void SetError(const Status& status, v1::Reply& reply) {
  if (status.ok()) return;
  reply.mutable_error()->set_code(status.code());
  reply.mutable_error()->set_message(ToUtf8(status.message()));
}

std::string ToUtf8(std::string_view text) {
  std::string result(text);
  for (size_t at = 0; at < text.size();) {
    const size_t length = SequenceLength(text.substr(at));
    if (length == 0) result[at] = '?';
    at += std::max<size_t>(length, 1);
  }
  return result;
}

std::string Printable(std::string_view text, size_t max_size) {
  std::string result = ToUtf8(text.substr(0, max_size));
  for (char& letter : result) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = '?';
  }
  return result;
}

void AppendFieldHeader(int number, size_t size, std::string& bytes) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  uint8_t header[16];
  uint8_t* end = CodedOutputStream::WriteTagToArray(number << 3 | kLengthDelimited, header);
  end = CodedOutputStream::WriteVarint64ToArray(size, end);
  bytes.append(reinterpret_cast<const char*>(header), end - header);
}

void AppendField(int number, const google::protobuf::MessageLite& message, std::string& bytes) {
  const size_t size = message.ByteSizeLong();
  AppendFieldHeader(number, size, bytes);
  const size_t start = bytes.size();
  bytes.resize(start + size);
  message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(bytes.data() + start));
}

Result<bool> Reassembly::Add(const v1::Fragment& fragment, google::protobuf::MessageLite& whole) {
  if (bytes_.size() + fragment.data().size() > kMaxFragmentedSize) {
    bytes_ = {};
    return Status(CL_OUT_OF_RESOURCES, "a message is larger than the limit of 256 MiB");
  }
  bytes_ += fragment.data();
  if (!fragment.last()) return false;
  if (!whole.ParseFromString(std::exchange(bytes_, {}))) {
    return Status(CL_INVALID_VALUE, "the fragments do not make a well-formed message");
  }
  return true;
}

}  // namespace yonder
