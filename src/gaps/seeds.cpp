#include "gaps/seeds.hpp"

#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/random.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

constexpr std::size_t largest_piece = 2048;

/// A long text file mostly holds many cases, between empty lines or rules.
Strings pieces_of(const std::string& bytes) {
  if (bytes.size() <= largest_piece) return {bytes};
  if (bytes.find('\0') != std::string::npos) return {bytes.substr(0, largest_piece)};
  static const RE2 rule(R"(\s*|\.|[-=`~#*]{8,}.*)", RE2::Latin1);
  Strings pieces(1);
  for (const auto& line : split_lines(bytes)) {
    const bool is_rule = RE2::FullMatch(line, rule);
    if (!is_rule) pieces.back() += line.substr(0, largest_piece) + "\n";
    if (!pieces.back().empty() && (is_rule || pieces.back().size() > largest_piece)) pieces.emplace_back();
  }
  return pieces;
}

}  // namespace

std::vector<Input> test_data_of(const Services& services) {
  constexpr std::size_t most_files = 500;
  constexpr std::size_t most_pieces = 1000;
  Strings files = services.workspace.files();
  std::erase_if(files, [&](const std::string& file) {
    return role_of(services.config(), file) != Role::test || services.tools.language_of(file) != nullptr;
  });
  shuffle_with_seed(files, 1);
  files.resize(std::min(files.size(), most_files));
  std::vector<Input> inputs;
  for (const auto& file : files) {
    const FileState state = services.workspace.state(file);
    for (auto& piece : state.is_file() ? pieces_of(state.bytes) : Strings())
      inputs.push_back({std::move(piece), {}, file});
  }
  shuffle_with_seed(inputs, 1);
  inputs.resize(std::min(inputs.size(), most_pieces));
  return inputs;
}

Strings examples_in(const std::string& message) {
  constexpr std::size_t enough = 200;
  static const RE2 quoted(R"re(`([^`\n]+)`|"([^"\n]+)"|\B'([^'\n]+)'\B)re", RE2::Latin1);
  static const RE2 plain_word(R"re([("']?[\w-]+[)"']?[.,:;!?]?|#\d+|https?://.*)re", RE2::Latin1);
  static const RE2 fence(R"((?m)^ *(```|~~~).*$)", RE2::Latin1);
  std::string text = message;
  RE2::GlobalReplace(&text, fence, "");
  Strings found;
  Strings groups(3);
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, quoted, groups.data(), &groups[1], &groups[2]);)
    found.push_back(join(groups, ""));
  for (const auto& paragraph : split(text, "\n\n")) {
    Strings lines = where(split_lines(paragraph), [](const std::string& line) { return !trim(line).empty(); });
    std::size_t indent = std::string::npos;
    for (const auto& line : lines) indent = std::min(indent, line.find_first_not_of(" \t"));
    for (auto& line : lines) {
      line.erase(0, indent);
      found.emplace_back(trim(line));
      append(found, where(split(line, " "), [](const std::string& word) { return !RE2::FullMatch(word, plain_word); }));
    }
    found.push_back(join(lines, "\n") + "\n");
  }
  std::set<std::string> seen{"", "\n"};
  std::erase_if(found, [&](const std::string& one) { return seen.size() > enough || !seen.insert(one).second; });
  return found;
}

Strings examples_in(const Services& services, const Change& change) {
  Strings found = examples_in(change.after.empty() ? "" : services.history.git()->message(change.after));
  for (const auto& file : services.history.files_of(change)) {
    const FileState added = services.history.state(change.after, file);
    const Role role = role_of(services.config(), file);
    if (added.is_file() && !services.history.state(change.before, file).is_file() && role != Role::pawl &&
        services.tools.language_of(file) == nullptr && added.bytes.size() < mebibyte)
      found.push_back(added.bytes);
  }
  return found;
}

}  // namespace pawl
