#include "feed.hpp"

#include <cstring>
#include <utility>

#include "columns.hpp"
#include "pipeline.hpp"
#include "text.hpp"

namespace bitsieve::cli {
namespace {

/// A longer record waits for its end in a temporary file, since it may yet be refused.
constexpr std::size_t most_held = std::size_t{12} << 20;

void make_room(std::string& buffer, std::size_t bytes) {
  bytes += Block::padding;
  if (bytes > 4 * max_batch_bytes) buffer.reserve(std::max(bytes, most_held + 4 * max_batch_bytes));
  if (buffer.size() < bytes) buffer.resize(bytes);
}

Fault spill_fault() {
  return {0, "cannot keep a long record in a temporary file: " +
                 std::generic_category().message(errno)};
}

}  // namespace

bool Feed::next(Block& block) {
  block.text = {};
  block.preamble = 0;
  block.first = block.last = false;
  if (!stream_ && !begin_stream()) return false;
  block.name = *stream_;
  block.first = at_start_;
  block.table = table_;

  bool is_ready = read_records(block);
  block.position = bytes_of_closed_files_ + source_->position();
  if (is_ready && at_start_ && !options_.raw && block.text.starts_with(text::bom)) {
    block.text.remove_prefix(text::bom.size());
  }
  if (is_ready && options_.column && !table_) {
    is_ready = find_column(block, options_);
    if (!is_ready) carried_.insert(0, std::exchange(block.text, {}));
    table_ = block.table;
    if (table_) scanner_->set_delimiter(table_->delimiter);
  }
  block.first = is_ready && std::exchange(at_start_, false);
  if (block.last) stream_.reset();
  return true;
}

bool Feed::begin_stream() {
  while (!source_ || !(stream_ = source_->next_stream())) {
    if (source_) bytes_of_closed_files_ += std::exchange(source_, nullptr)->position();
    if (files_opened_ == options_.files.size()) return false;
    source_ = open_source(options_.files[files_opened_++], stop_);
  }
  at_start_ = true;
  table_.reset();
  if (options_.column) scanner_.emplace(delimiters_of(options_), options_);
  return true;
}

/// False if the input fell silent before a record ended.
bool Feed::read_records(Block& block) {
  std::string& buffer = block.buffer;
  make_room(buffer, carried_.size());
  std::size_t used = carried_.copy(buffer.data(), carried_.size());
  std::size_t end = 0;
  while (end == 0 && !block.last) {
    if (used > most_held) spill({buffer.data(), std::exchange(used, 0)});
    const std::size_t wanted = block_bytes_ - used % block_bytes_;
    make_room(buffer, used + wanted);
    const std::optional<std::size_t> count = source_->read({&buffer[used], wanted});
    if (!count || stop_.requested()) {
      carried_.assign(buffer, 0, used);
      return false;
    }
    std::string_view more(&buffer[used], *count);
    if (spilled_ != 0 &&
        spilled_ + used + std::min(more.find(options_.terminator()), *count) > max_record_bytes) {
      throw Fault{0, "the record is longer than the limit of 64 MiB",
                  "look for line ends other than LF or CRLF, or a quote that is never closed"};
    }
    block.last = more.empty();
    // A quote that follows the byte order mark still opens its cell.
    if (at_start_ && used == 0 && more.starts_with(text::bom)) more.remove_prefix(text::bom.size());
    used += *count;
    if (const std::size_t whole = whole_records(more)) end = used - more.size() + whole;
  }
  if (block.last) end = used;
  carried_.assign(buffer, end, used - end);
  if (spilled_ != 0) end = restore_spilled(buffer, end);
  if (end != 0 && buffer[end - 1] != options_.terminator()) buffer[end++] = options_.terminator();
  block.text = {buffer.data(), end};
  return true;
}

std::size_t Feed::whole_records(std::string_view more) {
  if (scanner_) return scanner_->whole_rows(more);
  const void* const last = ::memrchr(more.data(), options_.terminator(), more.size());
  return last == nullptr ? 0 : static_cast<const char*>(last) - more.data() + 1;
}

void Feed::spill(std::string_view bytes) {
  if (!spill_) spill_.reset(std::tmpfile());
  if (!spill_ || std::fwrite(bytes.data(), 1, bytes.size(), spill_.get()) != bytes.size()) {
    throw spill_fault();
  }
  spilled_ += bytes.size();
}

/// Puts what was spilled before the buffer's bytes, and gives their joint length.
std::size_t Feed::restore_spilled(std::string& buffer, std::size_t used) {
  spill({buffer.data(), used});
  const std::size_t length = std::exchange(spilled_, 0);
  std::string().swap(buffer);
  make_room(buffer, length);
  if (std::fseek(spill_.get(), 0, SEEK_SET) != 0 ||
      std::fread(buffer.data(), length, 1, spill_.get()) != 1) {
    throw spill_fault();
  }
  spill_.reset();
  return length;
}

}  // namespace bitsieve::cli
