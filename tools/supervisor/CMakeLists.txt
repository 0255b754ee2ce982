# `gocore run` and `gocore watch`. They are part of the command alone, and work on the library's own layers.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gocore_supervisor OBJECT ${sources})
target_link_libraries(gocore_supervisor PRIVATE gocore_internal)
target_sources(gocore PRIVATE $<TARGET_OBJECTS:gocore_supervisor>)
target_sources(gocore-static PRIVATE $<TARGET_OBJECTS:gocore_supervisor>)
