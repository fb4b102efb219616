#include <bitsieve/bitsieve.hpp>
#include <cstdio>

int main() {
  auto domains = bitsieve::BloomWriter::open_or_create(
      "domains.bloom", {.capacity = 1000, .keys = bitsieve::KeyForm::domain});
  // A Unicode name shows that libidn2 was linked.
  domains.add("https://bücher.example/");
  std::printf("%d %d\n", domains.may_contain("xn--bcher-kva.example"),
              domains.may_contain("other.example"));
}
