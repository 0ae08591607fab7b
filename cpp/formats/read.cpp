#include "formats/read.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "formats/decimal.hpp"

namespace minent::formats {
namespace {

constexpr Index kFloatsPerTask = 1 << 14;
// The smallest double that rounds to infinity as a float.
constexpr double kFloatOverflow = 3.4028235677973366e38;

[[noreturn]] void throw_row_error(Index row, const std::string& error_message) {
  throw std::invalid_argument("row " + std::to_string(row + 1) + " " + error_message);
}

std::string quote_field(std::string_view field) {
  std::string printable(field.substr(0, 30));
  std::replace_if(printable.begin(), printable.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + printable + "'";
}

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trim_trailing_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Removes and returns the last field of `text`, which must be trimmed.
std::string_view pop_field(std::string_view& text) {
  const std::size_t start = text.find_last_of(" \t") + 1;
  const std::string_view field = text.substr(start);
  text = trim_trailing_blanks(text.substr(0, start));
  return field;
}

// Returns a pointer past the number, or null if there is no number or it overflows a float.
const char* parse_float(const char* cursor, float& out) {
  double value = 0;
  cursor = parse_decimal(cursor, value);
  if (cursor == nullptr || std::abs(value) >= kFloatOverflow) return nullptr;
  out = static_cast<float>(value);
  return cursor;
}

// `field` must be part of a line, because the parser reads until a delimiter or line terminator.
bool parse_field(std::string_view field, float& out) {
  const char* const first = field.data();
  return parse_float(first, out) == first + field.size();
}

// Fast path for a label without blanks followed by the numbers. Returns the label, or an empty view if the
// line has another form.
std::string_view parse_plain_line(std::string_view line, Span<float> vector) {
  const char* const end = line.data() + line.size();
  const std::string_view label = line.substr(0, line.find_first_of(" \t"));
  const char* cursor = label.data() + label.size();
  for (float& value : vector) {
    cursor = cursor != end && is_blank(*cursor) ? parse_float(cursor + 1, value) : nullptr;
    if (cursor == nullptr) return {};
  }
  return cursor == end ? label : std::string_view();
}

// General path: parses the numbers from the end of the line, and returns the remainder as the label.
std::string_view parse_line(std::string_view line, Span<float> vector, Index row) {
  const auto describe_expected_row = [&] {
    return "; a key and " + std::to_string(vector.size) + " numbers were expected";
  };
  const std::string_view indentation = line.substr(0, line.find_first_not_of(" \t"));
  line.remove_prefix(indentation.size());
  for (Index d = vector.size - 1; d >= 0; --d) {
    const std::string_view field = pop_field(line);
    // A blank key is the indentation, apart from the separator that ends it.
    const bool has_blank_key = line.empty() && d == 0 && !indentation.empty();
    if (has_blank_key && parse_field(field, vector[0])) return indentation.substr(0, indentation.size() - 1);
    if (line.empty())
      throw_row_error(row, "has " + std::to_string(vector.size - d) + " fields" + describe_expected_row());
    if (!parse_field(field, vector[d])) {
      throw_row_error(row,
                      "has " + quote_field(field) + " instead of a finite number" + describe_expected_row());
    }
  }
  // A key may contain spaces, as in "route 66". A floating-point literal after its first word, however,
  // indicates that the row has too many numbers.
  for (std::string_view remaining = line;;) {
    const std::string_view word = pop_field(remaining);
    if (remaining.empty()) break;
    float value = 0;
    if (word.find_first_of(".eE") != std::string_view::npos && parse_field(word, value)) {
      throw_row_error(row, "has too many numbers" + describe_expected_row());
    }
  }
  return line;
}

// Returns whether `bytes` has at least one float, and each has a magnitude that training could produce.
bool has_plausible_floats(std::string_view bytes) {
  for (std::size_t offset = 0; offset + sizeof(float) <= bytes.size(); offset += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &bytes[offset], sizeof(float));
    if (value != 0 && !(std::abs(value) > 1e-18F && std::abs(value) < 1e9F)) return false;
  }
  return bytes.size() >= sizeof(float);
}

// Returns whether `vector`, the bytes after a row's first space, starts with the remainder of a key. Shifted
// floats have arbitrary exponents, so that is so if they become plausible only after a later space.
bool continues_key(std::string_view vector) {
  for (std::size_t i = 0; i < vector.size() && static_cast<unsigned char>(vector[i]) >= ' '; ++i) {
    if (vector[i] == ' ' && has_plausible_floats(vector.substr(i + 1))) return !has_plausible_floats(vector);
  }
  return false;
}

}  // namespace

ParsedRows parse_binary_rows(std::string_view data, Matrix<float> out, Index first_row, ThreadPool& pool) {
  const std::size_t vector_bytes = out.column_count * sizeof(float);
  ParsedRows parsed;
  std::vector<std::size_t> vector_offsets;
  for (; parsed.row_count < out.row_count; ++parsed.row_count) {
    const std::size_t start = data.find_first_not_of("\r\n", parsed.byte_count);
    const std::size_t space = data.find(' ', start);
    if (space == std::string_view::npos || data.size() - space - 1 < vector_bytes) break;
    const std::string_view label = data.substr(start, space - start);
    if (label.find('\n') != std::string_view::npos) {
      throw_row_error(first_row + parsed.row_count,
                      "does not start with a key, so the header's dimension may be wrong");
    }
    // gensim ends a row without the newline that would confirm its length.
    const std::string_view vector = data.substr(space + 1, vector_bytes);
    const bool ends_line = data.substr(space + 1 + vector_bytes, 1) == "\n";
    if (!ends_line && ((label.empty() && vector[0] == ' ') || continues_key(vector))) {
      throw_row_error(first_row + parsed.row_count,
                      "has a space in its key, which the binary format cannot represent; export it as text");
    }
    parsed.labels.append(label).push_back('\n');
    vector_offsets.push_back(space + 1);
    parsed.byte_count = space + 1 + vector_bytes;
  }

  // Tasks are large, so that threads write to different memory pages.
  std::vector<char> finite(parsed.row_count);
  pool.run_ranges(parsed.row_count, 32 * kFloatsPerTask / out.column_count + 1,
                  [&](Index begin, Index end, int) {
                    for (Index row = begin; row < end; ++row) {
                      std::memcpy(out[row], &data[vector_offsets[row]], vector_bytes);
                      int nonfinite = 0;
                      for (const float value : Span<float>{out[row], out.column_count})
                        nonfinite |= int{!std::isfinite(value)};
                      finite[row] = static_cast<char>(nonfinite == 0);
                    }
                  });
  const Index first_nonfinite_row = std::find(finite.begin(), finite.end(), 0) - finite.begin();
  if (first_nonfinite_row < parsed.row_count)
    throw_row_error(first_row + first_nonfinite_row, "has a NaN or an infinity");
  return parsed;
}

ParsedRows parse_text_rows(std::string_view data, Matrix<float> out, Index first_row, ThreadPool& pool) {
  ParsedRows parsed;
  // In `data`, a blank or a line terminator follows each of these lines.
  std::vector<std::string_view> lines;
  std::size_t newline = data.find('\n'), carriage_return = data.find('\r');
  while (parsed.row_count < out.row_count) {
    if (newline < parsed.byte_count) newline = data.find('\n', parsed.byte_count);
    if (carriage_return < parsed.byte_count) carriage_return = data.find('\r', parsed.byte_count);
    const std::size_t end = std::min(newline, carriage_return);
    if (end == std::string_view::npos) break;
    const std::string_view line =
        trim_trailing_blanks(data.substr(parsed.byte_count, end - parsed.byte_count));
    parsed.byte_count = end + 1;
    if (line.empty()) continue;
    lines.push_back(line);
    ++parsed.row_count;
  }

  std::vector<std::string_view> labels(parsed.row_count);
  pool.run_ranges(parsed.row_count, kFloatsPerTask / out.column_count + 1, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row)
      labels[row] = parse_plain_line(lines[row], {out[row], out.column_count});
  });
  // This loop is serial, so that the error always reports the first invalid row.
  for (Index row = 0; row < parsed.row_count; ++row) {
    if (labels[row].empty())
      labels[row] = parse_line(lines[row], {out[row], out.column_count}, first_row + row);
    parsed.labels.append(labels[row]).push_back('\n');
  }
  return parsed;
}

}  // namespace minent::formats
