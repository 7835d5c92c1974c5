# Plain OpenCL calls only, so that one binary runs both on a local driver and through Yonder.
add_executable(yonder_api_tests
  buffer_test.cc
  concurrency_test.cc
  event_test.cc
  fixture.cc
  held_command_test.cc
  image_test.cc
  include_test.cc
  kernel_test.cc
  lifetime_test.cc
  platform_test.cc
  program_test.cc
  refusal_test.cc
  svm_test.cc
  transfer_test.cc)
target_link_libraries(yonder_api_tests PRIVATE OpenCL::OpenCL GTest::gtest_main Threads::Threads)
set_target_properties(yonder_api_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)

# Runs the suite on PoCL, with one more variable in its environment and under the given command.
function(yonder_add_api_test name variable)
  add_test(NAME api.${name} COMMAND ${ARGN} $<TARGET_FILE:yonder_api_tests> --gtest_brief=1)
  set_tests_properties(api.${name} PROPERTIES
    ENVIRONMENT "OCL_ICD_VENDORS=pocl.icd;YONDER_SERVERS=;${variable}" TIMEOUT 300)
endfunction()

yonder_add_api_test(local "")
yonder_add_api_test(shared_memory YONDER_SHM=1 $<TARGET_FILE:yonder_cli> run --)
yonder_add_api_test(tcp YONDER_BUILD=${PROJECT_BINARY_DIR}
                    ${YONDER_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/e2e/over_tcp.py)
yonder_add_api_test(no_shortcuts YONDER_DISABLE=all $<TARGET_FILE:yonder_cli> run --)
