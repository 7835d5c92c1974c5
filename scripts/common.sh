# shellcheck shell=bash
# What the other scripts share. They source it.

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Ninja's default of two more jobs than cores can exhaust a small machine's memory.
parallel_jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# Holds the programs that Debian lacks. tests/e2e/test_plain_grpc.py looks here too.
# shellcheck disable=SC2034 # The scripts that source this one use it.
tools=${XDG_CACHE_HOME:-~/.cache}/yonder/tools

say() {
  echo "scripts/${0##*/}: $*" >&2
}

fail() {
  say "$@"
  exit 1
}

# Prints the calling script's opening comment and exits, if the argument asks for help.
answer_help() {
  if [[ ${1-} == -h || ${1-} == --help ]]; then
    sed -n '1d; /^#/!q; s/^# \?//p' "$0"
    exit 0
  fi
}

# build PRESET [TARGET]. Leaves stdin and stdout alone, since they belong to what runs next.
build() (
  cd "$root" || exit
  exec </dev/null >&2
  # Once there is a build file, Ninja configures again by itself when that is needed.
  [[ -f build/$1/build.ninja ]] || cmake --preset "$1" || exit
  cmake --build "build/$1" --parallel "$parallel_jobs" --target "${2:-all}"
)
