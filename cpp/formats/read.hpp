// Parses the rows of word2vec's, GloVe's and fastText's vector files.
#pragma once

#include <string>
#include <string_view>

#include "base/thread_pool.hpp"
#include "base/views.hpp"

namespace minent::formats {

struct ParsedRows {
  Index row_count = 0;
  std::size_t byte_count = 0;
  std::string labels;  // each followed by a newline
};

// Both functions parse as many complete rows as `data` contains and `out` can store. An invalid row throws
// std::invalid_argument, whose message numbers rows starting from first_row + 1.

// Each row is a label, a space and raw float32 values. Newlines between rows are skipped.
ParsedRows parse_binary_rows(std::string_view data, Matrix<float> out, Index first_row, ThreadPool& pool);

// The last out.column_count fields of a line are its vector, and the rest is its label. Blank lines are
// skipped.
ParsedRows parse_text_rows(std::string_view data, Matrix<float> out, Index first_row, ThreadPool& pool);

}  // namespace minent::formats
