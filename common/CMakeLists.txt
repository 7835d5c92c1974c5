# Needs no Protobuf, so that the command line and small tests stay quick to build.
add_library(yonder_base STATIC result.cc)
target_include_directories(yonder_base SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_link_libraries(yonder_base PUBLIC absl::strings Threads::Threads)
