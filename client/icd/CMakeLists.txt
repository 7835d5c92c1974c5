# Neither library may be unloaded: threads keep running in them.
function(yonder_guest_library target name exports)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
endfunction()

function(yonder_define_soname target macro library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" found "${headers}")
  target_compile_definitions(${target} PRIVATE ${macro}="${CMAKE_MATCH_1}")
endfunction()

add_library(yonder_opencl MODULE
  adapter.cc context.cc dispatch.cc event.cc image.cc kernel.cc memory.cc platform.cc program.cc
  queue.cc svm.cc)
target_link_libraries(yonder_opencl PRIVATE yonder_core)
yonder_guest_library(yonder_opencl yonder-opencl ${CMAKE_CURRENT_SOURCE_DIR}/opencl.map)
yonder_precompile(yonder_opencl <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h>)

add_library(yonder_icd MODULE loader_shim.cc)
set_target_properties(yonder_icd PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(yonder_icd SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(yonder_icd PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(yonder_icd yonder_opencl)
yonder_guest_library(yonder_icd yonder-icd ${CMAKE_CURRENT_SOURCE_DIR}/icd.map)

get_target_property(protobuf_library protobuf::libprotobuf LOCATION)
get_target_property(protobuf_lite_library protobuf::libprotobuf-lite LOCATION)
yonder_define_soname(yonder_icd YONDER_PROTOBUF_SONAME ${protobuf_library})
yonder_define_soname(yonder_icd YONDER_PROTOBUF_LITE_SONAME ${protobuf_lite_library})
