shardscape_tests(app_tests .)
target_sources(app_tests PRIVATE ../core/main.cpp)
target_link_libraries(app_tests PRIVATE Shardscape::core)
target_compile_definitions(app_tests PRIVATE SHARDSCAPE_PROGRAM="$<TARGET_FILE:shardscape>")
add_dependencies(app_tests shardscape)
target_compile_definitions(app_tests PRIVATE SHARDSCAPE_HAS_WINDOW=$<BOOL:${SHARDSCAPE_WINDOW}>
    SHARDSCAPE_BINARY_DIR="${PROJECT_BINARY_DIR}" SHARDSCAPE_CMAKE="${CMAKE_COMMAND}"
    SHARDSCAPE_COMPILER="${CMAKE_CXX_COMPILER}" SHARDSCAPE_COMPILER_FLAGS="${CMAKE_CXX_FLAGS}")
set_tests_properties(app/reference PROPERTIES COST 100) # The longest goes first, so that others run beside it.
