# A user's project. It fetches bitsieve from BITSIEVE_GIT_URL if that is set, and finds it if not.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(BITSIEVE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(bitsieve GIT_REPOSITORY ${BITSIEVE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(bitsieve)
else()
  find_package(bitsieve 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE bitsieve::bitsieve)

if(WITH_INTEROP)
  find_package(bitsieve 0.1 REQUIRED COMPONENTS interop)
  add_executable(interop interop.cpp)
  target_link_libraries(interop PRIVATE bitsieve::interop)
endif()
