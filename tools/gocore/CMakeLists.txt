file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(gocore ${sources})
target_link_libraries(gocore PRIVATE gocore_internal)
