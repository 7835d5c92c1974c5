# Every library that the project uses. scripts/install-dependencies names their Debian packages.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenCL REQUIRED)
# Protobuf's own package file knows its Abseil dependencies; Debian's version has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(absl CONFIG REQUIRED)
# gRPC's CMake package would link the full Protobuf into every client; its pkg-config file does not.
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/ClientGrpc.cmake)
find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Only an example reads and writes pictures.
pkg_check_modules(stb IMPORTED_TARGET stb)

if(YONDER_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
