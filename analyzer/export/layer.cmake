# The pprof encoder is generated from profile.proto.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/profile.pb-c.c ${generated}/profile.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_LIST_DIR} --c_out=${generated} profile.proto
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/profile.proto)
target_sources(gocore_export PRIVATE ${generated}/profile.pb-c.c)
target_include_directories(gocore_export SYSTEM PRIVATE ${generated})
target_link_libraries(gocore_export PRIVATE PkgConfig::PROTOBUF_C)
# The text layer reads profiles with the same code.
add_custom_target(gocore_profile_proto DEPENDS ${generated}/profile.pb-c.h)
add_dependencies(gocore_export gocore_profile_proto)
add_dependencies(gocore_text gocore_profile_proto)
target_include_directories(gocore_text SYSTEM PRIVATE ${generated})
target_link_libraries(gocore_text PRIVATE PkgConfig::PROTOBUF_C)
target_link_libraries(gocore_internal PUBLIC PkgConfig::PROTOBUF_C)
