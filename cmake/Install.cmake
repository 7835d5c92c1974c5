# The components are server, client and sdk. The parts find each other by relative path, so an
# installation can be moved, and its folders are always bin and lib.
include(CMakePackageConfigHelpers)

install(TARGETS yonderd yonder-worker DESTINATION bin COMPONENT server)

install(TARGETS yonder_cli DESTINATION bin COMPONENT client)
install(TARGETS yonder_icd yonder_opencl yonder_devices DESTINATION lib COMPONENT client)
# `yonder devices` needs the SDK's library, but not its headers.
install(TARGETS yonder_sdk LIBRARY DESTINATION lib COMPONENT client NAMELINK_SKIP)

install(TARGETS yonder_sdk EXPORT Yonder LIBRARY DESTINATION lib COMPONENT sdk
        INCLUDES DESTINATION include)
install(DIRECTORY client/sdk/include/yonder DESTINATION include COMPONENT sdk)
install(DIRECTORY proto/yonder/v1 DESTINATION share/yonder/proto/yonder COMPONENT sdk)

# The library's dependencies are all private, so the exported target is the whole package.
install(EXPORT Yonder NAMESPACE Yonder:: FILE YonderConfig.cmake DESTINATION lib/cmake/Yonder
        COMPONENT sdk)
write_basic_package_version_file(YonderConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/YonderConfigVersion.cmake DESTINATION lib/cmake/Yonder
        COMPONENT sdk)
configure_file(cmake/yonder.pc.in yonder.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/yonder.pc DESTINATION lib/pkgconfig COMPONENT sdk)
