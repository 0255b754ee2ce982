# The command once more, with its reads logged, so that the damage test can aim at them.
if(BUILD_TESTING)
  file(GLOB command_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/gocore/*.c)
  add_executable(gocore-traced reads.c ${command_sources})
  target_link_libraries(gocore-traced PRIVATE gocore_internal)
  foreach(function cf_core_open cf_image_open cf_mem_underlay cf_mem_view_any cf_mem_read cf_mem_uint goc_site_at)
    target_link_options(gocore-traced PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()
