# gocore_top and gocore_triage, which take the terminal and fork. They are written on the public header alone, and
# are linked into libgocore because that header declares them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gocore_frontend OBJECT ${sources})
target_include_directories(gocore_frontend PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/api/include)
target_sources(gocore_internal PRIVATE $<TARGET_OBJECTS:gocore_frontend>)
