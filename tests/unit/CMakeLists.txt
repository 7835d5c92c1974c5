add_executable(yonder_unit_tests
  binary_envelope_test.cc
  channel_test.cc
  includes_test.cc
  region_test.cc)
target_link_libraries(yonder_unit_tests PRIVATE
  yonder_includes yonder_worker_library protobuf::libprotobuf-lite GTest::gtest_main)
set_target_properties(yonder_unit_tests PROPERTIES UNITY_BUILD ON)
add_test(NAME unit COMMAND yonder_unit_tests)
set_tests_properties(unit PROPERTIES TIMEOUT 300)
