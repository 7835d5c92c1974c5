# Each test_*.py file is one test.
add_subdirectory(programs)

set(proto_folder ${PROJECT_SOURCE_DIR}/proto)
set(python_folder ${PROJECT_BINARY_DIR}/python)
file(GLOB_RECURSE protos RELATIVE ${proto_folder} CONFIGURE_DEPENDS ${proto_folder}/*.proto)
list(TRANSFORM protos PREPEND ${proto_folder}/ OUTPUT_VARIABLE proto_paths)
list(TRANSFORM protos REPLACE "(.+)\\.proto$" "${python_folder}/\\1_pb2.py" OUTPUT_VARIABLE modules)
add_custom_command(
  OUTPUT ${modules}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${python_folder}
  COMMAND protobuf::protoc -I ${proto_folder} --python_out=${python_folder} ${protos}
  DEPENDS ${proto_paths})
add_custom_target(yonder_python_protos ALL DEPENDS ${modules})

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${YONDER_PYTHON} -B ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT YONDER_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 300)
endforeach()
