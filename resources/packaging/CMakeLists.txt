# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DOCDIR share/doc/shardscape)
include(GNUInstallDirs)

add_dependencies(shardscape shardscape_library) # So that building the program is enough to install.
install(TARGETS shardscape)
install(TARGETS shardscape_library EXPORT Shardscape FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(packageFolder ${CMAKE_INSTALL_LIBDIR}/cmake/Shardscape)
install(EXPORT Shardscape NAMESPACE Shardscape:: FILE ShardscapeConfig.cmake DESTINATION ${packageFolder})
write_basic_package_version_file(ShardscapeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ShardscapeConfigVersion.cmake DESTINATION ${packageFolder})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/shardscape PATTERN build EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/resources/library.json DESTINATION ${CMAKE_INSTALL_DATADIR}/shardscape/resources)
foreach(folder IN ITEMS examples resources) # The docs link to these as they lie in the sources.
    file(CREATE_LINK ../../shardscape/${folder} ${CMAKE_CURRENT_BINARY_DIR}/${folder} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${folder} DESTINATION ${CMAKE_INSTALL_DOCDIR})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(CODE "
    set(program [[$<TARGET_FILE:shardscape>]])
    set(version ${PROJECT_VERSION})
    set(manual [[${CMAKE_CURRENT_BINARY_DIR}/shardscape.1]])
    include([[${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake]])")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shardscape.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

if(SHARDSCAPE_WINDOW)
    install(FILES shardscape.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
    install(FILES shardscape.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
    install(FILES shardscape.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
    # Loaded at run time, so dpkg-shlibdeps cannot see them: Qt's platforms, and the fonts of windows and reports.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS
        "qt6-qpa-plugins, fonts-inter, fonts-dejavu-core, fonts-droid-fallback, hicolor-icon-theme, shared-mime-info")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qt6-wayland, fonts-noto-core")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME shardscape)
set(CPACK_PACKAGE_CONTACT "The Shardscape maintainers <maintainers@shardscape.invalid>"
    CACHE STRING "The maintainer that the package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "design-space explorer for multi-accelerator systems")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Finds which accelerator designs a system should hold, and how each layer of a
neural network should be sharded over them. It has a window, commands for
scripts, and a C++ library with a CMake package.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
include(CPack)
