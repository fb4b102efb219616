cmake_minimum_required(VERSION 3.22)
project(bitsieve
  VERSION 0.1.0
  DESCRIPTION "Bloom filters and bitmaps in shared, checksummed, memory-mapped files"
  LANGUAGES CXX)

option(BITSIEVE_BUILD_CLI "Build the bitsieve command" ${PROJECT_IS_TOP_LEVEL})
option(BITSIEVE_BUILD_INTEROP "Build import and export, which the command needs" ${BITSIEVE_BUILD_CLI})
option(BITSIEVE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BITSIEVE_INSTALL "Install the library, and let CPack make packages" ${PROJECT_IS_TOP_LEVEL})
option(BITSIEVE_FUZZ "Build the fuzzers; needs Clang" OFF)
option(BITSIEVE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

if(BITSIEVE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(lib)
if(BITSIEVE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BITSIEVE_BUILD_TESTS OR BITSIEVE_FUZZ)
  add_subdirectory(fuzz)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(tests/kernels)
endif()
if(BITSIEVE_INSTALL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
