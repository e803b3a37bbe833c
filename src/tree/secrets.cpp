#include "tree/secrets.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <fstream>

namespace pawl {
namespace {

constexpr std::size_t shortest_secret = 4;
constexpr std::size_t unmistakable = 8;  // So many characters do not stand inside another word by chance.

Strings environment_values() {
  Strings values;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* sign = std::strchr(*entry, '=')) append(values, split_lines(sign + 1));
  }
  return values;
}

/// "" for a file that is larger than `limit` or cannot be read.
std::string small_file(const fs::path& file, std::size_t limit) {
  std::error_code no_file;
  return fs::file_size(file, no_file) <= limit && ::access(file.c_str(), R_OK) == 0 ? read_file(file) + "\n" : "";
}

/// Nothing for a repository that cannot be read, in which no test has run.
TreeListing listing_of(const Workspace& checkout) {
  try {
    return checkout.repository();
  } catch (const Error&) {
    return {};
  }
}

/// Nearest the top first, since a folder of data may have no end.
std::string ignored_texts(const Workspace& checkout) {
  constexpr std::size_t small = 256 << 10U;
  constexpr std::size_t most_files = 20'000;
  std::deque<fs::path> open;
  for (const auto& path : listing_of(checkout).ignored) open.push_back(checkout.top / path);
  std::string texts;
  for (std::size_t i = 0; i < open.size() && texts.size() < 32 * mebibyte; ++i) {
    std::error_code unreadable;
    if (!fs::is_directory(open[i], unreadable)) {
      // UTF-16 then reads as the words that it spells.
      texts += replace_all(small_file(open[i], small), {"\0", 1}, "");
    } else if (open.size() < most_files && !is_installed_dependencies(open[i]) && !is_build_tree(open[i])) {
      for (const auto& entry : fs::directory_iterator(open[i], unreadable)) open.push_back(entry.path());
    }
  }
  return texts;
}

/// The file that holds this code. /proc/self/exe may be the loader that the archive starts it with.
fs::path own_program() {
  const auto here = reinterpret_cast<std::uintptr_t>(&own_program);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    std::string file;
    static const RE2 mapping(R"((\w+)-(\w+) [^/]*(/.*))", RE2::Latin1);
    if (RE2::FullMatch(line, mapping, RE2::Hex(&start), RE2::Hex(&end), &file) && start <= here && here < end)
      return file;
  }
  return {};
}

/// pawl's own program stands for the words of its messages, which an ignored log may well quote.
std::string tracked_texts(const Workspace& checkout) {
  std::string texts = small_file(own_program(), 256 * mebibyte);
  for (const auto& path : listing_of(checkout).files) {
    texts += path + "\n";
    if (texts.size() < 512 * mebibyte && !fs::is_symlink(checkout.top / path))
      texts += small_file(checkout.top / path, mebibyte);
  }
  return texts;
}

bool stands_in(std::string_view text, std::string_view word) {
  const auto is_edge = [&](std::size_t at) {
    return at >= text.size() || std::isalnum(static_cast<unsigned char>(text[at])) == 0;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const void* found = ::memmem(&text[at], text.size() - at, word.data(), word.size());
    if (found == nullptr) break;
    at = static_cast<const char*>(found) - text.data();
    if (word.size() >= unmistakable || (is_edge(at - 1) && is_edge(at + word.size()))) return true;
  }
  return false;
}

/// Replaces what the first group of `pattern` finds.
std::string replace_words(const std::string& text, const RE2& pattern,
                          const std::function<std::string(const std::string&)>& replace) {
  std::string result;
  const char* copied = text.data();
  re2::StringPiece word;
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, pattern, &word);) {
    if (word.empty()) continue;
    result.append(copied, word.data()).append(replace(std::string(word)));
    copied = word.data() + word.size();
  }
  return result.append(copied, text.data() + text.size());
}

}  // namespace

const Secrets& Secrets::of(const Workspace& checkout) {
  // Not `checkout` itself, whose copies would then outlive the command.
  static const Workspace listed{checkout.root, checkout.top};
  static const Secrets secrets(
      environment_values(), [] { return ignored_texts(listed); }, [] { return tracked_texts(listed); });
  return secrets;
}

Secrets::Secrets(Strings variables, Source ignored, Source tracked)
    : variables_(std::move(variables)), read_ignored_(std::move(ignored)), read_tracked_(std::move(tracked)) {
  std::ranges::stable_sort(variables_, std::greater(), &std::string::size);
}

bool Secrets::is_private(std::string_view word) const {
  constexpr std::size_t end = 12;
  if (!private_) {
    private_ = join(variables_, "\n") + "\n" + read_ignored_();
    for (const auto& value : variables_) *private_ += mask_values(value) + "\n";
  }
  if (stands_in(*private_, word)) return true;
  // It may have been joined to another word.
  return word.size() > end && std::ranges::all_of(word, is_word_char) &&
         (stands_in(*private_, word.substr(0, end)) || stands_in(*private_, word.substr(word.size() - end)));
}

bool Secrets::is_secret(const std::string& word) const {
  if (word.size() < shortest_secret) return false;
  const std::scoped_lock lock(mutex_);
  const auto [answer, is_new] = answers_.try_emplace(word, false);
  if (!is_new || !is_private(word)) return answer->second;
  if (!tracked_) tracked_ = read_tracked_();
  return answer->second = !stands_in(*tracked_, word);
}

std::string Secrets::hide(std::string text, std::string_view known) const {
  static const RE2 between_spaces(R"(\\[nrt]|([^\s"'`,;:=()\[\]{}<>\\]*[^\s"'`,;:=()\[\]{}<>\\.]))", RE2::Latin1);
  static const RE2 between_signs(R"(([A-Za-z0-9\x80-\xff]+))", RE2::Latin1);
  const auto must_go = [&](const std::string& word) { return !contains(known, word) && is_secret(word); };
  for (const auto& value : variables_) {
    if (value.size() >= unmistakable && contains(text, value) && must_go(value)) text = replace_all(text, value, "*");
  }
  const auto hide_piece = [&](const std::string& piece) { return must_go(piece) ? "*" : piece; };
  return replace_words(text, between_spaces, [&](const std::string& word) {
    return must_go(word) ? "*" : replace_words(word, between_signs, hide_piece);
  });
}

Signature Secrets::hide(Signature failure) const {
  failure.message = hide(std::move(failure.message));
  return failure;
}

void refuse_pinned_secret(const Workspace& checkout, const std::string& pinned, const std::string& given) {
  if (Secrets::of(checkout).hide(pinned, given) == pinned) return;
  throw Error("today's result holds a value from the environment or from a git-ignored file, which no test may store",
              "write a test that asserts the rest of the result, and adopt that");
}

}  // namespace pawl
