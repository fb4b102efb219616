#include "work.hpp"

#include <algorithm>

#include "bitsieve/error.hpp"

namespace bitsieve::cli {

void Work::clear() {
  parsed.clear();
  answers.clear();
  bad_keys.clear();
  failure = nullptr;
}

void Work::apply(const KeyStep& step, bool skip_bad) {
  answers.resize(parsed.keys.size());
  for (std::size_t done = 0; step && done < parsed.keys.size();) {
    try {
      step(std::span(parsed.keys).subspan(done), std::span(answers).subspan(done));
      return;
    } catch (const Error& error) {
      if (error.code() != Errc::bad_key) throw;
      const std::size_t key = done + error.key_index();
      const auto record = std::ranges::upper_bound(parsed.records, key, {}, &Record::first_key) - 1;
      if (parsed.reject({record->begin, error.cause()}, skip_bad)) {
        bad_keys.push_back(key);
        answers[key] = 0;
        done = key + 1;
        continue;
      }
      // An earlier key of the record may have been marked as new: then it must still come out.
      record->key_count = static_cast<std::uint32_t>(key - record->first_key);
      parsed.records.erase(record + (batch().matches(*record) ? 1 : 0), parsed.records.end());
      parsed.keys.resize(key);
      answers.resize(key);
      return;
    }
  }
}

void Work::drop_bad_records() {
  if (bad_keys.empty()) return;
  std::vector<bool> is_good(parsed.keys.size(), true);
  for (const std::size_t key : bad_keys) is_good[key] = false;
  parsed.skipped -= bad_keys.size();  // From here on, a record counts once.
  std::erase_if(parsed.records, [&](const Record& record) {
    const auto first = is_good.begin() + record.first_key;
    const auto good = static_cast<std::size_t>(std::count(first, first + record.key_count, true));
    parsed.skipped += good < record.key_count ? 1 : 0;
    return good == 0 && record.key_count != 0;
  });
}

Batch Work::batch() const { return {{}, parsed.records, parsed.keys, answers, block.text.data()}; }

}  // namespace bitsieve::cli
