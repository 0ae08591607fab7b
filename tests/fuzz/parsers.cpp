// The libFuzzer entry point for the parsers that read user data. Run it with `make fuzz`.
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "corpus/encoder.hpp"
#include "formats/decimal.hpp"
#include "formats/read.hpp"
#include "text/discovery.hpp"
#include "text/separation.hpp"

namespace {

using namespace minent;

void assert_condition(bool condition) {
  if (!condition) std::abort();
}

void fuzz_row_parsers(std::string_view data, Index dimension, bool binary, ThreadPool& pool) {
  std::vector<float> vectors(8 * dimension);
  const Matrix<float> out{vectors.data(), 8, dimension};
  try {
    const formats::ParsedRows parsed =
        (binary ? formats::parse_binary_rows : formats::parse_text_rows)(data, out, 0, pool);
    assert_condition(parsed.byte_count <= data.size());
    assert_condition(std::count(parsed.labels.begin(), parsed.labels.end(), '\n') == parsed.row_count);
    for (Index i = 0; i < parsed.row_count * dimension; ++i) assert_condition(std::isfinite(vectors[i]));
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): expected for invalid input
  }
}

void fuzz_decimal_parser(const std::string& text) {
  double value = 0;
  const char* const end = formats::parse_decimal(text.c_str(), value);
  if (end == nullptr) return;
  const double expected = std::strtod(std::string(text.c_str(), end).c_str(), nullptr);
  if (std::abs(expected) > 1e39) return assert_condition(std::abs(value) > 1e38);
  assert_condition(std::abs(value - expected) <= 1e-14 * std::abs(expected) + 1e-60);
}

void fuzz_encoder(std::string_view text, ThreadPool& pool) {
  Encoder encoder;
  encoder.add_text(text, pool);
  const Buffer<TokenId> ids = encoder.take_text().first;
  const KeyList keys = encoder.take_table().first;
  std::size_t offset = 0;
  for (Index i = 0; i < ids.size(); ++i) {
    offset = text.find(keys[ids[i]], offset);
    assert_condition(offset != std::string_view::npos);
    offset += keys[ids[i]].size();
  }
}

// Both tokenizers must be safe on any bytes, and the segmenter must only insert spaces.
void fuzz_tokenizers(std::string_view data, ThreadPool& pool) {
  static const std::vector<std::uint8_t> classes = [] {
    std::vector<std::uint8_t> table(1 << 16);
    for (std::size_t code = 0; code < table.size(); ++code) table[code] = code % 9;
    return table;
  }();
  const text::CharacterTable characters({classes.data(), static_cast<Index>(classes.size())});
  assert_condition(text::extract_words(data, characters, pool).size() <= data.size());
  const auto [words, counts] = text::discover_words(data, characters, pool);
  const text::Segmenter segmenter(characters, words.get_view(), {counts.data(), words.size()},
                                  words.get_view());
  const auto remove_spaces = [](std::string text) {
    text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
    return text;
  };
  assert_condition(remove_spaces(segmenter.separate_words(data, pool)) == remove_spaces(std::string(data)));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {  // NOLINT
  if (size == 0) return 0;
  const std::string_view data(reinterpret_cast<const char*>(bytes) + 1, size - 1);
  ThreadPool pool(1);
  fuzz_row_parsers(data, 1 + bytes[0] % 4, bytes[0] & 4, pool);
  fuzz_decimal_parser(std::string(data));
  fuzz_encoder(data, pool);
  fuzz_tokenizers(data, pool);
  return 0;
}
