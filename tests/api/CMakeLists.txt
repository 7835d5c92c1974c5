# Plain OpenCL calls only, so that one binary runs both on a local driver and through Yonder.
add_executable(yonder_api_tests
  buffer_test.cc
  concurrency_test.cc
  event_test.cc
  fixture.cc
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
