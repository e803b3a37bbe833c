set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)  # Packing the program does not build its tests.
# What `cmake --install` and `cpack` ship.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The man page and the completions come from the binary's own flags, so they cannot drift.
set(help "${PROJECT_BINARY_DIR}/help")
install(CODE "
  file(MAKE_DIRECTORY \"${help}\")
  foreach(format man bash zsh)
    execute_process(COMMAND \"$<TARGET_FILE:pawl>\" --describe \${format} OUTPUT_FILE \"${help}/\${format}\"
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()")
install(FILES "${help}/man" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" RENAME pawl.1)
install(FILES "${help}/bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME pawl)
install(FILES "${help}/zsh" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions" RENAME _pawl)
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}" USE_SOURCE_PERMISSIONS)
file(GLOB schemas CONFIGURE_DEPENDS manifests/*.schema.json)
install(FILES ${schemas} DESTINATION "${CMAKE_INSTALL_DATADIR}/pawl/schemas")

add_library(pawl_headers INTERFACE)
target_include_directories(pawl_headers INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(pawl_headers INTERFACE cxx_std_17)
set_target_properties(pawl_headers PROPERTIES EXPORT_NAME headers)
install(DIRECTORY include/pawl TYPE INCLUDE)
install(TARGETS pawl pawl_headers EXPORT pawl)
install(EXPORT pawl NAMESPACE pawl:: FILE pawlConfig.cmake DESTINATION "${CMAKE_INSTALL_DATADIR}/cmake/pawl")
write_basic_package_version_file(pawlConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/pawlConfigVersion.cmake" DESTINATION "${CMAKE_INSTALL_DATADIR}/cmake/pawl")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The pawl maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "pawl minimizes a failing input, generates a GoogleTest, pytest or shell regression
from it, and checks in CI that no regression is missing, moved or weakened.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Each kind of target needs only its own tools.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.20), make, g++ | clang, libgtest-dev, python3-pytest")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, libclang-rt-dev, python3-hypothesis, python3-coverage")
include(CPack)
