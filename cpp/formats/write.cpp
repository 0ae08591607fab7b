#include "formats/write.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace minent::formats {
namespace {

constexpr Index kFloatsPerChunk = 1 << 15;
constexpr Index kTokensPerChunk = 1 << 15;
constexpr Index kMaxFloatChars = 16;  // " -1.23456789e-38"

}  // namespace

std::vector<std::string> format_rows(KeysView labels, Matrix<const float> vectors, bool binary,
                                     ThreadPool& pool) {
  const Index grain_size = kFloatsPerChunk / vectors.column_count + 1;
  const Index row_bytes = vectors.column_count * (binary ? Index{sizeof(float)} : kMaxFloatChars) + 2;
  std::vector<std::string> chunks(divide_rounding_up(vectors.row_count, grain_size));
  pool.run_ranges(vectors.row_count, grain_size, [&](Index begin, Index end, int) {
    std::string& chunk = chunks[begin / grain_size];
    chunk.resize(labels.offsets[end] - labels.offsets[begin] + (end - begin) * row_bytes);
    char* out = chunk.data();
    for (Index row = begin; row < end; ++row) {
      out += labels[row].copy(out, labels[row].size());
      if (binary) {
        *out++ = ' ';
        std::memcpy(out, vectors[row], vectors.column_count * sizeof(float));
        out += vectors.column_count * sizeof(float);
      } else {
        for (Index d = 0; d < vectors.column_count; ++d) {
          *out++ = ' ';
          out = std::to_chars(out, out + kMaxFloatChars - 1, vectors[row][d]).ptr;
        }
      }
      *out++ = '\n';
    }
    chunk.resize(out - chunk.data());
  });
  return chunks;
}

std::vector<std::string> format_text(CorpusView text, KeysView keys, Index begin, Index end,
                                     ThreadPool& pool) {
  std::vector<std::string> chunks(divide_rounding_up(end - begin, kTokensPerChunk));
  pool.run_ranges(end - begin, kTokensPerChunk, [&](Index first, Index last, int) {
    std::string chunk;
    const Index* sentence_end = std::upper_bound(text.offsets.begin(), text.offsets.end(), begin + first);
    for (Index index = begin + first; index < begin + last; ++index) {
      const bool ends_sentence = index + 1 == *sentence_end;
      chunk.append(keys[text.ids[index]]).push_back(ends_sentence ? '\n' : ' ');
      sentence_end += ends_sentence;
    }
    chunks[first / kTokensPerChunk] = std::move(chunk);
  });
  return chunks;
}

}  // namespace minent::formats
