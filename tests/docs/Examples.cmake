# Adds the C++ examples of docs/library.md to unit_tests, each in a scope of its own.

set(page ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} rest)

set(examples "")
while(rest MATCHES "```cpp\n([^`]*)```(.*)")
  string(APPEND examples "{\n${CMAKE_MATCH_1}}\n")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
if(NOT examples)
  message(FATAL_ERROR "${page} has no C++ examples")
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/library_examples.cpp.in library_examples.cpp @ONLY)
target_sources(unit_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/library_examples.cpp)
