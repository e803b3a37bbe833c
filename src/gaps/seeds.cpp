#include "gaps/seeds.hpp"

#include <re2/re2.h>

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

}  // namespace pawl
