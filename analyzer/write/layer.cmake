# The page's style sheet and script are compiled in, as lists of bytes.
foreach(asset page.css page.js icicle.js)
  set(asset_path ${CMAKE_CURRENT_LIST_DIR}/html/${asset})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset_path})
  file(READ ${asset_path} asset_bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," asset_bytes "${asset_bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/assets/${asset}.inc CONTENT "${asset_bytes}\n")
endforeach()
target_include_directories(gocore_write PRIVATE ${PROJECT_BINARY_DIR}/assets)
