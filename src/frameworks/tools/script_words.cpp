#include "frameworks/tools/script_words.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include <map>

#include "base/paths.hpp"

namespace pawl {
namespace {

/// One letter means something else to each tool.
bool selects_or_reports(const std::string& tool, const std::string& option) {
  static const std::map<std::string, std::string> options{
      {"node", "--(test|test-(reporter.*|name-pattern|shard|coverage-.*|update-snapshots)|experimental-test-coverage)"},
      {"mocha", "--(reporter(-options?)?|grep|fgrep|invert|bail|parallel|jobs)|-[ROgfiwbpj]"},
      {"jest",
       "--(coverage.*|collect-?[cC]overage.*|reporters|outputFile|json|testNamePattern|testPathPatterns?|onlyChanged"
       "|changed\\w*|lastCommit|shard|bail|ci|runInBand|maxWorkers|updateSnapshot)|-[tobiwu]"},
      {"vitest",
       "--(coverage.*|reporter|outputFile.*|testNamePattern|changed|shard|bail|run|ui|typecheck.*|update)|-[twu]"}};
  const std::string own = options.contains(tool) ? options.at(tool) : "--(tap|match|update-snapshots|fail-fast)";
  return RE2::FullMatch(option.substr(0, option.find('=')), RE2(own + "|--|--watch[\\w-]*", RE2::Latin1));
}

}  // namespace

std::vector<ScriptCommand> commands_in(const std::string& script) {
  static const RE2 token(
      R"re([ \t]*(?:((?:\d?[<>]+&?[ \t]*)?(?:\$\([^()]*\)|`[^`]*`|[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+)|((?s:.))))re",
      RE2::Latin1);
  std::vector<ScriptCommand> commands(1);
  re2::StringPiece rest(script);
  for (std::string word, sign; RE2::Consume(&rest, token, &word, &sign);) {
    if (!word.empty() && !commands.back().joint.empty()) commands.emplace_back();
    word.empty() ? void(commands.back().joint += trim(sign).empty() && sign != "\n" ? "" : sign)
                 : commands.back().words.push_back(word);
  }
  return commands;
}

std::string unquoted(const std::string& word) { return replace_all(replace_all(word, "'", ""), "\"", ""); }

bool covers(const std::string& word, const std::string& file) {
  std::string path = fs::path(unquoted(word)).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path == "." || is_below(file, path) || ::fnmatch(replace_all(path, "**/", "*").c_str(), file.c_str(), 0) == 0;
}

std::string tool_at(const Strings& words, std::size_t at, const std::string& file) {
  static const RE2 program(R"((?:.*/)?_?(jest|vitest|mocha)(?:\.[cm]?js)?)", RE2::Latin1);
  const bool runs_file = words.back() != words[at] && covers(words.back(), file);
  if (is_one_of(words[at], {"node", "tsx"}) && (is_in("--test", words) || runs_file)) {
    const auto is_tool = [](const std::string& word) { return RE2::FullMatch(word, program); };
    if (std::ranges::none_of(words, is_tool)) return "node";
  }
  std::string tool;
  return RE2::FullMatch(words[at], program, &tool) ? tool : "";
}

bool only_checks_code(const Strings& words) {
  static const RE2 checker(
      R"((npx )?((es|ts|ox|style)lint|jshint|xo|(semi)?standard|prettier|biome|tsd|flow|tsc .*--noEmit|echo)( [^>]*)?)",
      RE2::Latin1);
  return RE2::FullMatch(join(words, " "), checker);
}

Strings without_coverage_wrappers(const Strings& words) {
  static const RE2 wrapper(
      R"( (npx|(c8|nyc|istanbul cover)( (--(reporter|report|lines|branches|functions|statements|exclude|include)[= ]\S+)"
      R"(|-[rxn] \S+|--(100|all|check-coverage|silent|no-clean|per-file)|--))*)( [^-]|$))",
      RE2::Latin1);
  std::string line = words.empty() ? "" : " " + join(words, " ");
  while (RE2::Replace(&line, wrapper, R"(\7)")) {
  }
  return commands_in(line).front().words;
}

ToolArguments split_arguments(const std::string& tool, const Strings& words, const std::string& file) {
  static const RE2 takes_path(
      R"((?i)-r|--.*(root|dir|match|pattern|ignore|exclude|project|config|require|import|file).*)", RE2::Latin1);
  static const RE2 looks_like_tests(R"(.*\*.*|.*/|(\./)?(tests?|spec|src|__tests__)(/[^.]*)?|.*[._-](test|spec)\.\w+)",
                                    RE2::Latin1);
  static const RE2 redirection(R"(\d?[<>].*)", RE2::Latin1);
  ToolArguments arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_option = words[i].starts_with('-') || RE2::FullMatch(words[i], redirection);
    // Only the tool knows which options take a value, so this goes by looks.
    const std::string option =
        i > 0 && words[i - 1].starts_with('-') && !contains(words[i - 1], "=") ? words[i - 1] : "";
    const bool is_tests = covers(words[i], file) || RE2::FullMatch(unquoted(words[i]), looks_like_tests);
    const bool is_value = !is_option && !option.empty() && (!is_tests || RE2::FullMatch(option, takes_path));
    if (!is_option && !is_value) {
      arguments.paths.push_back(words[i]);
    } else if (!selects_or_reports(tool, is_option ? words[i] : option)) {
      arguments.kept.push_back(words[i]);
    }
  }
  return arguments;
}

}  // namespace pawl
