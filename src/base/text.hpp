#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pawl {

using Strings = std::vector<std::string>;

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <typename Range, typename Value>
bool is_in(const Value& value, const Range& range) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return is_in(word, words);
}

template <typename Range>
void append(std::vector<typename Range::value_type>& list, const Range& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename Map>
Strings keys_of(const Map& map) {
  Strings keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

bool is_word_char(char c);
std::string_view trim(std::string_view text);
Strings split(std::string_view text, std::string_view separator);

/// Lines without their ends; a final line end adds no empty line.
Strings split_lines(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string without_colours(std::string text);
std::string last_lines(std::string_view text, std::size_t count);

/// The text without a BOM and with LF line ends.
std::string clean_text(std::string_view text);

/// Valid UTF-8 in which control characters other than the line feed are spelled out, so it cannot drive a terminal.
std::string printable(std::string_view text);

/// `text` cut to about `limit` bytes, with an ellipsis if anything was cut.
std::string shorten(std::string_view text, std::size_t limit);

/// A one-line, ASCII, double-quoted view of up to `limit` bytes. Safe inside a line comment of C++, Python and sh.
std::string preview(std::string_view bytes, std::size_t limit = 200);

/// One word for POSIX sh, quoted only where it has to be.
std::string shell_quote(std::string_view word);

/// Lower-case letters, digits and single underscores: usable as a file name and inside an identifier.
std::string slug(std::string_view text);

/// "1 job", "2 jobs".
std::string count_of(std::size_t count, std::string_view noun);

/// The next step after an unknown name: the nearest known one, and the list of all.
std::string suggest(std::string_view unknown, const Strings& known);

/// The current UTC time in ISO 8601.
std::string timestamp();

}  // namespace pawl
