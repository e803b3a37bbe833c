#include "audit/mutants.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/random.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// The kind of change and the new text, or nothing if the token is none that pawl changes.
std::optional<std::pair<std::string, std::string>> change_for(const Tokens& tokens, std::size_t i,
                                                              const std::string& text) {
  static const std::map<std::string, std::string> arithmetic{{"+", "-"},  {"-", "+"}, {"*", "+"},   {"/", "*"},
                                                             {"//", "*"}, {"%", "*"}, {"+=", "-="}, {"-=", "+="}};
  static const std::map<std::string, std::string> comparison{{"<", "<="}, {"<=", "<"},  {">", ">="},
                                                             {">=", ">"}, {"==", "!="}, {"!=", "=="}};
  const Token& token = tokens[i];
  if (token.kind == Token::Kind::number) {
    const bool is_plain = token.text.size() < 10 && token.text.find_first_not_of("0123456789") == std::string::npos &&
                          (token == "0" || token.text[0] != '0');
    return is_plain ? std::optional(
                          std::pair<std::string, std::string>("constant", std::to_string(std::stoi(token.text) + 1)))
                    : std::nullopt;
  }
  if (token.kind != Token::Kind::symbol || i == 0 || token.end >= text.size()) return std::nullopt;
  const Token& before = tokens[i - 1];
  const bool follows_operand = before.kind != Token::Kind::symbol || before == ")" || before == "]";
  // Spaces on both sides tell an operator from a pointer's star or a template's bracket.
  const bool is_spaced = text[token.begin - 1] == ' ' && text[token.end] == ' ';
  if (!follows_operand || before == "operator" || (is_one_of(token.text, {"*", "<", ">"}) && !is_spaced))
    return std::nullopt;
  if (arithmetic.contains(token.text)) return std::pair("arithmetic", arithmetic.at(token.text));
  if (comparison.contains(token.text)) return std::pair("comparison", comparison.at(token.text));
  return std::nullopt;
}

void add_mutants_of(const Toolbox& tools, const std::string& file, const std::string& text, const std::set<int>& lines,
                    std::vector<Mutant>& all) {
  Language* language = tools.language_of(file);
  const Tokens tokens = language == nullptr ? Tokens() : language->tokenize(text);
  const Outline outline = tools.outline(file, text).value_or(Outline());
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const auto change = lines.contains(token.line) ? change_for(tokens, i, text) : std::nullopt;
    if (!change || text.compare(token.begin, token.text.size(), token.text) != 0) continue;
    const auto function = std::ranges::find_if(outline.functions, [&](const auto& one) {
      return one.first_line <= token.line && token.line <= one.last_line;
    });
    all.push_back({"mut_" + hash_fields({file, std::to_string(token.begin), change->second}).substr(0, 12), file,
                   token.line, function == outline.functions.end() ? "" : function->name, change->first, token.begin,
                   token.text, change->second});
  }
}

}  // namespace

std::vector<Mutant> sample_mutants(const Workspace& workspace, const Toolbox& tools, const LinesByFile& lines,
                                   const std::vector<Undo>& fixes, std::size_t count, int seed) {
  const Strings files = workspace.files();
  std::vector<Mutant> all;
  for (const auto& [file, covered] : lines) {
    if (!fs::is_symlink(workspace.root / file) && std::ranges::binary_search(files, file)) {
      add_mutants_of(tools, file, read_file(workspace.root / file), covered, all);
    }
  }
  shuffle_with_seed(all, seed);
  std::map<std::string, int> by_file;
  std::map<Site, int> by_function;
  std::map<std::string, int> by_kind;
  std::vector<Mutant> sample;
  for (const auto& fix : fixes) {
    const Placement placement = place_undo(workspace, fix);
    const auto is_in_fix = [&](const Mutant& one) {
      return std::ranges::any_of(placement.placed, [&](const PlacedHunk& placed) {
        const auto line = static_cast<std::size_t>(one.line);
        return placed.hunk.file == one.file && line > placed.start && line <= placed.start + placed.hunk.fixed.size();
      });
    };
    const auto next = std::ranges::find_if(all, is_in_fix);
    if (sample.size() == count || next == all.end() || std::ranges::any_of(sample, is_in_fix)) continue;
    sample.push_back(std::move(*next));
    all.erase(next);
  }
  while (sample.size() < count && !all.empty()) {
    const auto next = std::ranges::min_element(all, {}, [&](const Mutant& one) {
      return std::tuple(by_file[one.file], by_function[{one.file, one.function}], by_kind[one.kind]);
    });
    ++by_file[next->file];
    ++by_function[{next->file, next->function}];
    ++by_kind[next->kind];
    sample.push_back(std::move(*next));
    all.erase(next);
  }
  return sample;
}

}  // namespace pawl
