cmake_minimum_required(VERSION 3.22)
project(Yonder VERSION 0.1.0 DESCRIPTION "Remote OpenCL over gRPC" LANGUAGES CXX)

option(YONDER_TESTS "Build the tests" ON)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(server/worker)
add_subdirectory(server/daemon)
add_subdirectory(client/core)
add_subdirectory(client/icd)
add_subdirectory(client/sdk)
add_subdirectory(client/cli)

# All but the tests. The examples add themselves.
add_custom_target(yonder_product)
add_dependencies(yonder_product yonderd yonder-worker yonder_cli yonder_icd yonder_sdk)
add_subdirectory(examples)

include(cmake/Install.cmake)

if(YONDER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
