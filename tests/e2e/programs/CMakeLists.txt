foreach(name churn exits protobuf_host sdk_and_icd)
  add_executable(yonder_${name} ${name}.cc)
  target_link_libraries(yonder_${name} PRIVATE OpenCL::OpenCL)
endforeach()
target_link_libraries(yonder_protobuf_host PRIVATE protobuf::libprotobuf)
target_link_libraries(yonder_sdk_and_icd PRIVATE Yonder::yonder)

add_library(yonder_foreign_grpc MODULE foreign_grpc.cc)
set_target_properties(yonder_foreign_grpc PROPERTIES
  OUTPUT_NAME grpc SUFFIX .so.0 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/foreign)
