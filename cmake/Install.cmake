# The library for find_package and pkg-config, and the packages that CPack makes.

include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bitsieve)

install(DIRECTORY lib/include/ TYPE INCLUDE)
install(TARGETS bitsieve EXPORT bitsieve-core)
install(EXPORT bitsieve-core NAMESPACE bitsieve:: DESTINATION ${config_dir})
if(TARGET bitsieve_interop)
  install(TARGETS bitsieve_interop EXPORT bitsieve-interop)
  install(EXPORT bitsieve-interop NAMESPACE bitsieve:: DESTINATION ${config_dir})
endif()

write_basic_package_version_file(bitsieve-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/bitsieve-config.cmake ${PROJECT_BINARY_DIR}/bitsieve-config-version.cmake
  DESTINATION ${config_dir})

# Paths relative to the .pc file let the installed tree move, as a tarball's does.
file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/bitsieve.pc.in bitsieve.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bitsieve.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
  install(DIRECTORY docs TYPE DOC OPTIONAL)

  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The bitsieve project")
  set(CPACK_PACKAGE_DESCRIPTION "The bitsieve command, and the static C++ library with its headers.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION utils)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libidn2-dev, libmurmurhash-dev, libroaring-dev, zlib1g-dev")
  include(CPack)
endif()
