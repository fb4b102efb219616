#include <bitsieve/bitsieve.hpp>
#include <bitsieve/interop.hpp>
#include <cstdio>

int main() {
  using namespace bitsieve;
  Builder builder("built.bitmap", {.kind = Kind::bitmap});
  builder.add(7);
  builder.commit();
  export_file(Format::roaring, "built.bitmap", "set.roaring");
  import_file(Format::roaring, "set.roaring", "imported.bitmap");
  const auto imported = BitmapReader::open("imported.bitmap");
  std::printf("%d %d\n", imported.test(7), imported.test(8));
}
