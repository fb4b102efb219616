#include "rows.hpp"

#include <csv.h>

#include <new>
#include <utility>

#include "text.hpp"

namespace bitsieve::cli {

RowScanner::Event RowScanner::step(char c) noexcept {
  if (state_ == State::quoted) {
    if (c == '"') state_ = State::just_closed;
    return Event::none;
  }
  const bool is_blank = c == ' ' || c == '\t';
  const bool after_space = std::exchange(after_space_, is_blank || c == terminator_);
  const bool after_cr = std::exchange(after_cr_, c == '\r' && terminator_ == '\n');
  if (c == terminator_) {
    state_ = State::cell_start;
    return Event::row_end;
  }
  if (after_cr_) return Event::none;

  Event event = Event::none;
  if (state_ == State::comment) {
    // Nothing but its end matters.
  } else if (std::ranges::find(delimiters_, c) != delimiters_.end()) {
    state_ = State::cell_start;
  } else if (is_blank) {
    if (state_ == State::just_closed) state_ = State::closed;
  } else if (c == '"' && (state_ == State::cell_start || state_ == State::just_closed)) {
    state_ = State::quoted;
  } else if (c == '#' && comments_ && after_space) {
    state_ = State::comment;
    event = Event::comment;
  } else {
    if (state_ == State::just_closed || state_ == State::closed) event = Event::text_after_quote;
    state_ = State::plain;
  }
  return after_cr ? Event::lone_cr : event;
}

std::size_t RowScanner::whole_rows(std::string_view more) noexcept {
  std::size_t end = 0;
  if (state_ != State::quoted && more.find('"') == text::npos) {
    end = more.rfind(terminator_) + 1;
    if (end != 0) step(terminator_);
  }
  for (std::size_t i = end; i < more.size(); ++i) {
    if (step(more[i]) == Event::row_end) end = i + 1;
  }
  return end;
}

Row first_row(std::string_view rows, char delimiter, const InputOptions& options) {
  using Event = RowScanner::Event;
  const auto ending_at = [&](std::size_t end, std::size_t content_end) {
    Row row{rows.substr(0, end + 1), rows.substr(0, std::min(end, content_end))};
    while (!options.nul && row.content.ends_with('\r')) row.content.remove_suffix(1);
    return row;
  };
  Row line = ending_at(rows.find(options.terminator()), text::npos);
  const auto lacks = [&](char c) { return line.content.find(c) == text::npos; };
  if (lacks('"') && lacks('\r') && !options.comments) return line;

  RowScanner scanner({&delimiter, 1}, options);
  std::size_t comment = text::npos;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Event event = scanner.step(rows[i]);
    if (event == Event::none) continue;
    if (event == Event::row_end) return ending_at(i, comment);
    if (event == Event::comment) {
      comment = i;
      continue;
    }
    line.fault =
        event == Event::lone_cr
            ? "has a carriage return (CR) alone as a line end; lines must end in LF or CRLF"
            : "has text after the closing quote of a cell";
    return line;
  }
  line.fault = "has a quote that is never closed";
  return line;
}

CellSplitter::CellSplitter()
    : parser_(new csv_parser{}, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), 0);
  csv_set_blk_size(parser_.get(), 64 << 10);
  csv_set_term_func(parser_.get(), [](unsigned char) { return 0; });
}

std::span<const std::string> CellSplitter::split(std::string_view content, char delimiter) {
  const auto keep = [](void* bytes, std::size_t size, void* splitter) {
    auto& self = *static_cast<CellSplitter*>(splitter);
    if (self.count_ == self.cells_.size()) self.cells_.emplace_back();
    self.cells_[self.count_++] = std::string_view(static_cast<const char*>(bytes), size);
  };
  count_ = 0;
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
  if (csv_parse(parser_.get(), content.data(), content.size(), keep, nullptr, this) !=
      content.size()) {
    throw std::bad_alloc();
  }
  csv_fini(parser_.get(), keep, nullptr, this);
  return {cells_.data(), count_};
}

}  // namespace bitsieve::cli
