#pragma once

#include <cstring>

#include "parser.hpp"
#include "text.hpp"

namespace bitsieve::cli {

/// Whether white space at the ends of a key counts.
[[nodiscard]] inline bool keeps_spaces(const InputOptions& options) {
  return options.form == KeyForm::bytes || options.form == KeyForm::utf16;
}

/// Calls `visit(content, whole)` for each line that is not empty, until it returns false.
/// `whole` has the line end, and `content` has not.
template <class Visit>
void for_each_line(const Block& block, const InputOptions& options, Parsed& parsed, Visit visit) {
  const char terminator = options.terminator();
  const bool raw = options.raw;
  const bool is_text = !raw && !options.nul;
  const bool drops_marks = is_text && !keeps_spaces(options);
  // One look at the block spares a look at each of its lines.
  const bool has_nul = is_text && block.text.find('\0') != text::npos;
  const bool has_cr = is_text && block.text.find('\r') != text::npos;

  const char* const end = block.text.data() + block.text.size();
  for (const char* next = block.text.data(); next != end;) {
    const char* const begin = next;
    next = static_cast<const char*>(std::memchr(begin, terminator, end - begin)) + 1;
    ++parsed.lines;
    std::string_view content(begin, next - begin - 1);
    if (has_cr || has_nul) {
      while (content.ends_with('\r')) content.remove_suffix(1);
      const bool is_binary = has_nul && content.find('\0') != text::npos;
      if (is_binary || content.find('\r') != text::npos) {
        const std::size_t offset = begin - block.text.data();
        // On the first line the whole file is at fault, and skipping would leave nothing or junk.
        const bool skip = options.skip_bad && !(block.first && offset == 0);
        if (!parsed.reject(is_binary ? nul_fault(offset) : lone_cr_fault(offset), skip)) return;
        continue;
      }
    }
    // Joined files have a byte order mark wherever one of them began.
    if (*begin == text::bom.front() && drops_marks && content.starts_with(text::bom)) {
      content.remove_prefix(text::bom.size());
    }
    if ((raw || !content.empty()) && !visit(content, std::string_view(content.data(), next)))
      return;
  }
}

}  // namespace bitsieve::cli
