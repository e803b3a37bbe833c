#include "base/text.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <cctype>
#include <ctime>
#include <numeric>

#include "base/json.hpp"

namespace pawl {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool is_word_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

Strings split(std::string_view text, std::string_view separator) {
  Strings parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

Strings split_lines(std::string_view text) {
  Strings lines = split(text, "\n");
  if (lines.back().empty()) lines.pop_back();
  for (auto& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return lines;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return join(split(text, from), to);
}

std::string without_colours(std::string text) {
  static const RE2 colour(R"(\x1b\[[\d;]*m)", RE2::Latin1);
  RE2::GlobalReplace(&text, colour, "");
  return text;
}

std::string last_lines(std::string_view text, std::size_t count) {
  Strings lines = split_lines(trim(text));
  if (lines.size() > count) lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(count));
  for (auto& line : lines) line = shorten(line, 400);
  return join(lines, "\n");
}

std::string clean_text(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return replace_all(text, "\r\n", "\n");
}

std::string printable(std::string_view text) {
  const std::string valid = Json::parse(compact_json(text));
  std::string shown;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    if (byte == 0xC2 && static_cast<unsigned char>(valid[i + 1]) < 0xA0) {  // The C1 controls.
      shown += fmt::format("\\u{:04x}", static_cast<unsigned char>(valid[++i]));
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += valid[i];
    }
  }
  return shown;
}

std::string shorten(std::string_view text, std::size_t limit) {
  return text.size() <= limit ? std::string(text) : std::string(text.substr(0, limit)) + "...";
}

std::string preview(std::string_view bytes, std::size_t limit) {
  std::string shown = "\"";
  for (const char c : bytes.substr(0, limit)) {
    if (c == '\n') {
      shown += "\\n";
    } else if (c == '"' || c == '\\') {
      shown += {'\\', c};
    } else if (c < ' ' || c > '~') {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      shown += c;
    }
  }
  return shown + (bytes.size() > limit ? "\"..." : "\"");
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) { return is_word_char(c) || contains("-./:,+@%", std::string_view(&c, 1)); };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  // A bare carriage return would not survive a conversion of line ends.
  return "'" + replace_all(replace_all(word, "'", R"('\'')"), "\r", R"sh('"$(printf '\r')"')sh") + "'";
}

std::string slug(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += static_cast<char>(std::tolower(c));
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggest(std::string_view unknown, const Strings& known) {
  if (known.empty()) return "none is defined yet";
  unknown = unknown.substr(0, 100);
  const auto distance = [&](const std::string& name) { return edit_distance(unknown, name); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  const bool close = distance(nearest) <= std::max<std::size_t>(2, nearest.size() / 2);
  return fmt::format("{}known: {}", close ? fmt::format("did you mean '{}'? ", nearest) : "",
                     shorten(join(known, ", "), 600));
}

std::string timestamp() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace pawl
