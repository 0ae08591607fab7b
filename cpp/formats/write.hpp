// Writes the rows of word2vec's text and binary files, and a corpus as text.
#pragma once

#include <string>
#include <vector>

#include "base/thread_pool.hpp"
#include "base/views.hpp"
#include "corpus/text.hpp"

namespace minent::formats {

// Each row is its label, a space, the vector and a newline. Text uses the shortest representation that
// round-trips. The file content is the concatenation of the returned chunks.
std::vector<std::string> format_rows(KeysView labels, Matrix<const float> vectors, bool binary,
                                     ThreadPool& pool);

// Formats tokens [begin, end), each followed by a space or, at the end of a sentence, a newline.
std::vector<std::string> format_text(CorpusView text, KeysView keys, Index begin, Index end,
                                     ThreadPool& pool);

}  // namespace minent::formats
