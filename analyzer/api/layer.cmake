target_compile_definitions(gocore_api PRIVATE GOCORE_VERSION="${PROJECT_VERSION}")
