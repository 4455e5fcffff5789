cmake_minimum_required(VERSION 3.25)
project(Shardscape VERSION 0.1.0 LANGUAGES CXX)

option(SHARDSCAPE_WINDOW "Build the window as well as the commands" ON)
option(SHARDSCAPE_TESTS "Build the tests and the benchmarks" ON)
option(SHARDSCAPE_FUZZ "Link the fuzzers, which needs Clang and the flags of the fuzz preset" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_AUTOMOC_MOC_OPTIONS -D_GLIBCXX_CONCEPTS) # Qt 6.4's moc cannot parse <concepts>, so this hides it.
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) # moc needs no library, so nothing waits for one to be built.
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

function(shardscape_warnings target)
    # Fused multiply-adds would make results differ between processors.
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual -ffp-contract=off)
    # GCC 12 sees overlapping copies in sums of strings where there are none.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()

# Gives a target the project's warnings and every .cpp and .h file under the given folders.
# In a unity build they are one translation unit, so heavy headers are parsed once. Folders named APART get their own.
function(shardscape_sources target)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "APART")
    foreach(folder IN LISTS given_UNPARSED_ARGUMENTS)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp ${folder}/*.h)
        target_sources(${target} PRIVATE ${sources})
        foreach(source IN LISTS sources)
            cmake_path(GET source PARENT_PATH parent)
            set(group all)
            if(parent IN_LIST given_APART)
                string(MAKE_C_IDENTIFIER ${parent} group)
            endif()
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        endforeach()
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    shardscape_warnings(${target})
endfunction()

add_subdirectory(core)
if(SHARDSCAPE_WINDOW)
    add_subdirectory(ui)
endif()
add_subdirectory(app)
add_subdirectory(core/api)
add_subdirectory(resources/packaging)
if(SHARDSCAPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
