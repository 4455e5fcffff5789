find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED GLOBAL) # ONNX's package needs it found first.
find_package(ONNX REQUIRED GLOBAL) # The tests build models with it too.
find_package(TBB REQUIRED)

add_library(shardscape_core STATIC)
shardscape_sources(shardscape_core base io workload hardware plan cost solve simulate verify mapper staging profiles regimes analysis editing drivers present export)
target_include_directories(shardscape_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(shardscape_core PUBLIC SHARDSCAPE_VERSION="${PROJECT_VERSION}")
target_compile_options(shardscape_core PRIVATE -fopenmp-simd $<$<CONFIG:Debug>:-O1>)
target_link_libraries(shardscape_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE ICU::i18n ICU::uc onnx_proto TBB::tbb)
set_target_properties(shardscape_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(shardscape_core PRIVATE
        <algorithm> <chrono> <filesystem> <functional> <map> <memory> <numeric> <optional> <ranges> <set> <stop_token>
        <unordered_map> <variant> <fmt/format.h>)
endif()

# The library of parts is compiled in, so that the program needs no file beside it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/library.json)
file(READ ${PROJECT_SOURCE_DIR}/resources/library.json library)
file(CONFIGURE OUTPUT library/library.json.inc CONTENT "R\"json(@library@)json\"" @ONLY)
target_include_directories(shardscape_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/library)
