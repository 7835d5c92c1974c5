add_executable(yonder_sdk_tests
  buffer_test.cc event_test.cc handle_test.cc image_test.cc launch_test.cc program_test.cc
  transfer_test.cc)
target_include_directories(yonder_sdk_tests SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(yonder_sdk_tests PRIVATE Yonder::yonder GTest::gtest_main Threads::Threads)
set_target_properties(yonder_sdk_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Runs the suite on PoCL, with one more variable in its environment.
function(yonder_add_sdk_test name variable)
  add_test(NAME sdk.${name} COMMAND yonder_cli run -- $<TARGET_FILE:yonder_sdk_tests>)
  set_tests_properties(sdk.${name} PROPERTIES
    ENVIRONMENT "OCL_ICD_VENDORS=pocl.icd;YONDER_SERVERS=;${variable}" TIMEOUT 300)
endfunction()

yonder_add_sdk_test(shared_memory YONDER_SHM=1)
yonder_add_sdk_test(grpc YONDER_SHM=0)
