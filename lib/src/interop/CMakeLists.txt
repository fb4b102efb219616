# A library of its own, so that the core needs neither CRoaring nor zlib.
bitsieve_require_library(roaring roaring/roaring.h libroaring-dev)
bitsieve_require_library(z zlib.h zlib1g-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bitsieve_interop STATIC ${sources})
add_library(bitsieve::interop ALIAS bitsieve_interop)
bitsieve_target(bitsieve_interop)
set_target_properties(bitsieve_interop PROPERTIES EXPORT_NAME interop POSITION_INDEPENDENT_CODE ON)

target_include_directories(bitsieve_interop PRIVATE ..)
target_link_libraries(bitsieve_interop
  PUBLIC bitsieve::bitsieve
  PRIVATE bitsieve_deps::roaring bitsieve_deps::z)
