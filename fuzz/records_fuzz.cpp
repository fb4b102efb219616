// Any bytes, in any format and cut into blocks of any size, give whole records in order or a fault.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "input/error.hpp"
#include "input/feed.hpp"
#include "input/parser.hpp"

namespace {

using namespace bitsieve::cli;

void require(bool holds) {
  if (!holds) std::abort();
}

InputOptions options_from(std::uint8_t bits) {
  InputOptions options;
  options.files = {"-"};
  const int format = bits & 7;
  options.raw = format == 1;
  options.hosts = format == 2;
  if (format == 3) options.field = "a.b";
  if (format >= 4) options.column = format == 4 ? "1" : format == 5 ? "2" : "a";
  if (format == 7) options.delimiter = " ";
  options.header = (bits & 8) != 0;
  options.comments = (bits & 16) != 0 && !options.raw;
  options.nul = (bits & 32) != 0;
  options.skip_bad = (bits & 64) != 0;
  return options;
}

void check(const Block& block, const Parsed& parsed, char terminator) {
  std::size_t end = 0;
  std::size_t keys = 0;
  for (const Record& record : parsed.records) {
    require(end <= record.begin && record.begin < record.end && record.end <= block.text.size());
    require(block.text[record.end - 1] == terminator && record.first_key == keys);
    end = record.end;
    keys += record.key_count;
  }
  require(keys == parsed.keys.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int input = ::dup2(::memfd_create("input", 0), STDIN_FILENO);
  static const Stop stop;
  if (size < 2) return 0;
  require(::ftruncate(input, 0) == 0 && ::pwrite(input, data + 2, size - 2, 0) >= 0);
  ::lseek(input, 0, SEEK_SET);

  const InputOptions options = options_from(data[0]);
  const auto parser = make_parser(options);
  Feed feed(options, stop, 8 + 4 * data[1]);
  try {
    for (Block block; feed.next(block);) {
      Parsed parsed;
      parser->parse(block, parsed);
      check(block, parsed, options.terminator());
    }
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with("standard input: "));
  } catch (const Fault& fault) {
    require(!fault.cause.empty());
  }
  return 0;
}
