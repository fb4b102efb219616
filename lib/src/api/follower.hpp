#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "bitsieve/error.hpp"
#include "bitsieve/options.hpp"
#include "kind/sieve.hpp"

namespace bitsieve::api {

/// The sieve behind `Reader::follow`.
[[nodiscard]] std::unique_ptr<Sieve> follow(const std::filesystem::path& path,
                                            const OpenOptions& options,
                                            std::function<void(const Error&)> on_refusal);

}  // namespace bitsieve::api
