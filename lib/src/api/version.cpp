#include "bitsieve/info.hpp"
#include "os/cpu.hpp"

namespace bitsieve {

std::string_view version() { return BITSIEVE_VERSION; }

std::string_view kernel() { return os::name_of(os::vectors()); }

}  // namespace bitsieve
