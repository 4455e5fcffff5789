find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

add_executable(shardscape)
shardscape_sources(shardscape .)
target_compile_options(shardscape PRIVATE -O0) # It only reads arguments, and CLI11 is slow to optimise.
target_link_libraries(shardscape PRIVATE shardscape_core CLI11::CLI11 Threads::Threads)
if(SHARDSCAPE_WINDOW)
    target_link_libraries(shardscape PRIVATE shardscape_ui)
    target_compile_definitions(shardscape PRIVATE SHARDSCAPE_WINDOW)
endif()
