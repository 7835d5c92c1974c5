#include "client/cli/temp_folder.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"

namespace yonder::cli {
namespace {

// A socket's path has 108 bytes. This leaves room for the folder's name and the socket's.
constexpr size_t kLongestParentPath = 64;

// The path becomes part of a URI in a comma-separated list, so most punctuation would be misread.
// It must also stay right when the command changes its working directory.
bool SuitsSocketAddress(std::string_view path) {
  return path.starts_with('/') && !path.starts_with("//") && path.size() <= kLongestParentPath &&
         std::all_of(path.begin(), path.end(), [](char c) {
           return absl::ascii_isalnum(c) || c == '/' || c == '.' || c == '-' || c == '_';
         });
}

Result<std::filesystem::path> MakeUniqueFolder() {
  const char* preferred = std::getenv("TMPDIR");
  for (const char* parent : {preferred, "/tmp"}) {
    if (parent == nullptr || !SuitsSocketAddress(parent)) continue;
    std::string path = std::filesystem::path(parent) / "yonder-XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
  }
  return SystemFailure("cannot create a folder in /tmp",
                       "set TMPDIR to a writable folder with a short, plain, absolute path");
}

void RemoveFolder(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

[[noreturn]] void BecomeJanitor(const std::filesystem::path& path, Pipe& lifeline) {
  // Whatever ends the parent, or its whole process group, must spare this process.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setsid();
  close(lifeline.writer.Release());
  char unused;
  if (read(lifeline.reader.get(), &unused, 1) == 0) RemoveFolder(path);
  _exit(EXIT_SUCCESS);
}

}  // namespace

Result<TempFolder> TempFolder::Create() {
  YONDER_LET(lifeline, MakePipe());
  YONDER_LET(path, MakeUniqueFolder());
  const pid_t janitor = fork();
  if (janitor < 0) {
    Status failure = SystemFailure("cannot start a process", "check free memory and ulimit -u");
    RemoveFolder(path);
    return failure;
  }
  if (janitor == 0) BecomeJanitor(path, lifeline);
  return TempFolder(std::move(path), janitor, std::move(lifeline.writer));
}

TempFolder::TempFolder(std::filesystem::path path, pid_t janitor, FileDescriptor lifeline)
    : path_(std::move(path)), janitor_(janitor), lifeline_(std::move(lifeline)) {}

TempFolder::~TempFolder() {
  if (!lifeline_.valid()) return;
  RemoveFolder(path_);
  kill(janitor_, SIGKILL);
  waitpid(janitor_, nullptr, 0);
}

}  // namespace yonder::cli
