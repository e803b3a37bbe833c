#include "frameworks/tools/npm_scripts.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/paths.hpp"

namespace pawl {
namespace {

/// The words of each simple command.
std::vector<Strings> commands_in(const std::string& script) {
  static const RE2 token(R"re(\s*(?:((?:[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+)|[;&|<>()]+))re", RE2::Latin1);
  std::vector<Strings> commands(1);
  re2::StringPiece rest(script);
  for (std::string word; RE2::Consume(&rest, token, &word);)
    word.empty() ? void(commands.emplace_back()) : commands.back().push_back(word);
  return commands;
}

std::string unquoted(const std::string& word) { return replace_all(replace_all(word, "'", ""), "\"", ""); }

bool covers(const std::string& word, const std::string& file) {
  std::string path = fs::path(unquoted(word)).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path == "." || is_below(file, path) || ::fnmatch(replace_all(path, "**/", "*").c_str(), file.c_str(), 0) == 0;
}

/// The tool that the word at `at` starts, or "".
std::string tool_at(const Strings& words, std::size_t at) {
  static const RE2 program(R"((?:.*/)?_?(jest|vitest|mocha)(?:\.[cm]?js)?)", RE2::Latin1);
  std::string tool;
  if (is_one_of(words[at], {"node", "tsx"}) && is_in("--test", words)) return "node";
  return RE2::FullMatch(words[at], program, &tool) ? tool : "";
}

/// Adds the options that follow a tool's name. Only the tool knows which of them take a value, so this goes by looks.
void add_options(const Strings& words, std::size_t at, const std::string& file, ToolCall& call) {
  static const RE2 replaced(
      R"(--(test|test-reporter.*|test-name-pattern|test-concurrency|test-shard|.*coverage.*|reporters?(-options?)?|outputFile.*)"
      R"(|watch\w*|grep|fgrep|invert|testNamePattern|testPathPatterns?|onlyChanged|changed\w*|shard|bail|parallel|json|ci|run|ui)"
      R"(|runInBand|typecheck.*|maxWorkers|forbid-only|u|update\w*)(=.*)?|-[ROgfiwtub]|--)",
      RE2::Latin1);
  static const RE2 takes_path(
      R"((?i)-r|--.*(root|dir|match|pattern|ignore|exclude|project|config|require|import|file).*)", RE2::Latin1);
  static const RE2 looks_like_tests(R"(.*\*.*|.*/|(\./)?(tests?|spec|src|__tests__)(/[^.]*)?|.*[._-](test|spec)\.\w+)",
                                    RE2::Latin1);
  for (std::size_t i = at; i < words.size(); ++i) {
    const bool is_option = words[i].starts_with('-');
    const std::string option =
        i > at && words[i - 1].starts_with('-') && !contains(words[i - 1], "=") ? words[i - 1] : "";
    const bool is_tests = covers(words[i], file) || RE2::FullMatch(unquoted(words[i]), looks_like_tests);
    const bool is_value = !is_option && !option.empty() && (!is_tests || RE2::FullMatch(option, takes_path));
    if ((is_option || is_value) && !RE2::FullMatch(is_option ? words[i] : option, replaced))
      call.words.push_back(words[i]);
    if (is_option || is_value || !covers(words[i], file)) continue;
    call.names_file = true;
    call.lists_file = call.lists_file || fs::path(unquoted(words[i])).has_extension();
  }
}

class ScriptReader {
 public:
  ScriptReader(const Json& package, const std::string& file) : package_(package), file_(file) {}

  void read(const std::string& name, const Strings& inherited, const Strings& arguments) {
    if (!seen_.insert(name).second) return;
    Strings exported = inherited;
    for (const Strings& words : commands_in(script_of(package_, name) + " " + join(arguments, " "))) {
      Strings variables = exported;
      read_command(words, variables);
      if (!words.empty() && words.front() == "export") exported = variables;
    }
  }

  std::vector<ToolCall> calls;

 private:
  /// Words before the tool, such as c8 or cross-env, only wrap it.
  void read_command(const Strings& words, Strings& variables) {
    static const RE2 assignment(R"((?s)[A-Za-z_]\w*=.*)", RE2::Latin1);
    bool runs_scripts = false;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto at = [&](std::size_t offset) { return words.begin() + static_cast<std::ptrdiff_t>(offset); };
      if (RE2::FullMatch(words[i], assignment)) {
        variables.push_back(words[i]);
      } else if (runs_scripts && !script_of(package_, unquoted(words[i])).empty()) {
        read(unquoted(words[i]), variables, {std::find(at(i), words.end(), "--"), words.end()});
      } else if (const std::string tool = tool_at(words, i); !tool.empty()) {
        ToolCall call{tool, variables, {std::find(at(0), at(i), "node"), at(i + 1)}};
        add_options(words, i + 1, file_, call);
        return calls.push_back(std::move(call));
      }
      runs_scripts =
          runs_scripts || is_one_of(words[i], {"npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all", "--run"});
    }
  }

  const Json& package_;
  const std::string& file_;
  std::set<std::string> seen_;
};

}  // namespace

Json read_package(const Workspace& tree, const std::string& folder) {
  const std::string file = (fs::path(folder) / "package.json").native();
  const Json package = parse_json(tree.read(file).value_or("{}"), file);
  return package.is_object() ? package : Json::object();
}

std::string script_of(const Json& package, const std::string& name) {
  const Json scripts = package.value("scripts", Json::object());
  return scripts.is_object() && scripts.contains(name) && scripts[name].is_string() ? scripts[name].get<std::string>()
                                                                                    : "";
}

std::vector<ToolCall> find_tool_calls(const Json& package, const std::string& file) {
  ScriptReader reader(package, file);
  reader.read("test", {}, {});
  const Json scripts = package.value("scripts", Json::object());
  for (const auto& script : scripts.items()) {
    if (script.key().starts_with("test")) reader.read(script.key(), {}, {});
  }
  return reader.calls;
}

}  // namespace pawl
