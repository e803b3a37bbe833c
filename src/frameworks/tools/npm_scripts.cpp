#include "frameworks/tools/npm_scripts.hpp"

#include <set>

#include "base/grouping.hpp"
#include "frameworks/tools/script_words.hpp"

namespace pawl {
namespace {

Strings words_from(const Strings& words, std::size_t start, std::size_t end = SIZE_MAX) {
  const auto at = [&](std::size_t i) { return words.begin() + static_cast<std::ptrdiff_t>(std::min(i, words.size())); };
  return {at(start), at(end)};
}

/// Writes a script anew so that, of all the test tools that it starts, only one runs.
class ScriptWriter {
 public:
  /// `wanted` counts the calls of tools, from 0. `program` is one besides those that pawl knows.
  ScriptWriter(const Json& package, const std::string& file, std::size_t wanted, std::string program = "")
      : package_(package), file_(file), program_(std::move(program)), wanted_(wanted) {}

  /// "" if nothing of it is left.
  std::string write(const std::string& name, const Strings& arguments) {
    std::string line;
    bool has_work = false;
    bool needs_green = false;  // What runs only after the tests have passed can neither set them up nor clean up.
    open_.insert(name);
    for (const auto& command : commands_in(script_of(package_, name) + " " + join(arguments, " "))) {
      const bool had_call = call.has_value();
      const std::string text = needs_green ? "" : write_command(command.words);
      has_work = has_work || (!text.empty() && command.words.front() != "exit");
      needs_green = (needs_green || had_call != call.has_value()) && command.joint.ends_with("&&");
      line += (text.empty() && !command.words.empty() ? ":" : text) + " " + command.joint + " ";
    }
    open_.erase(name);
    return has_work ? std::string(trim(line)) : "";
  }

  std::optional<ToolCall> call;
  bool has_other_commands = false;

 private:
  std::string write_command(const Strings& words) {
    if (words.empty() || only_checks_code(words)) return "";
    // Before the tool, it may be what keeps the tests from running without their settings.
    if (words.front() == "exit") return call ? "" : join(words, " ");
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string tool =
          fs::path(words[i]).filename() == program_ && !program_.empty() ? program_ : tool_at(words, i, file_);
      if (!tool.empty()) return calls_++ == wanted_ ? write_call(tool, words, i) : "";
      if (const auto scripts = write_scripts(words, i)) return *scripts;
    }
    has_other_commands = true;
    return join(words, " ");
  }

  static std::string wrapped(const Strings& wrappers, const std::string& command) {
    Strings words = without_coverage_wrappers(wrappers);
    std::ranges::replace(words, "cross-env", "env");
    words.push_back(command);
    return join(words, " ");
  }

  std::string write_call(const std::string& tool, const Strings& words, std::size_t at) {
    const ToolArguments arguments = split_arguments(tool, words_from(words, at + 1), file_);
    ToolCall& found = call.emplace(ToolCall{tool, words[at]});
    for (const auto& path : where(arguments.paths, [&](const std::string& one) { return covers(one, file_); })) {
      found.names_file = true;
      found.lists_file = found.lists_file || fs::path(unquoted(path)).has_extension();
    }
    Strings own{words[at]};
    append(own, arguments.kept);
    return wrapped(words_from(words, 0, at), join(own, " ") + R"( "$@")");
  }

  /// For `npm run NAME` and its kin, with the word at `at`. Nothing if it is none, or has to stay as it is.
  std::optional<std::string> write_scripts(const Strings& words, std::size_t at) {
    if (!is_one_of(words[at], {"npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all", "node"})) return std::nullopt;
    if (words[at] == "node" && !is_in("--run", words)) return std::nullopt;
    const std::size_t end =
        std::find(words.begin() + static_cast<std::ptrdiff_t>(at), words.end(), "--") - words.begin();
    const std::size_t earlier_calls = calls_;
    Strings lines;
    bool runs_scripts = false;
    for (const auto& word : words_from(words, at + 1, end)) {
      for (const auto& name : scripts_named(unquoted(word))) {
        runs_scripts = true;
        if (const std::string line = write(name, words_from(words, end + 1)); !line.empty())
          lines.push_back("sh -c " + shell_quote(line) + R"( sh "$@")");
      }
    }
    // A script with no test tool in it, such as a build, is left to the package manager.
    if (!runs_scripts || (calls_ == earlier_calls && !lines.empty())) return std::nullopt;
    for (auto& line : lines) line = wrapped(words_from(words, 0, at), line);
    return lines.size() > 1 ? "{ " + join(lines, " && ") + "; }" : join(lines, "");
  }

  /// run-s and its kin also take `test:*`.
  [[nodiscard]] Strings scripts_named(const std::string& word) const {
    const std::string prefix = word.substr(0, word.find('*'));
    Strings names;
    for (const auto& script : package_.at("scripts").items()) {
      const bool fits = word.ends_with('*') ? script.key().starts_with(prefix) : script.key() == word;
      if (fits && !open_.contains(script.key())) names.push_back(script.key());
    }
    return names;
  }

  const Json& package_;
  const std::string& file_;
  std::string program_;
  std::size_t wanted_;
  std::size_t calls_ = 0;
  std::set<std::string> open_;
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

std::vector<ToolCall> find_tool_calls(const Json& package, const std::string& file, const std::string& program) {
  Strings names{"test"};
  const Json scripts = package.value("scripts", Json::object());
  for (const auto& script : scripts.items()) {
    if (script.key().starts_with("test") && script.key() != "test") names.push_back(script.key());
  }
  std::vector<ToolCall> calls;
  for (const auto& name : names) {
    for (std::size_t wanted = 0;; ++wanted) {
      ScriptWriter writer(package, file, wanted, program);
      const std::string line = writer.write(name, {});
      if (!writer.call) break;
      calls.push_back(*writer.call);
      calls.back().line = line;
      calls.back().has_other_commands = writer.has_other_commands;
    }
  }
  return calls;
}

bool has_unknown_test_command(const Json& package, const std::string& file) {
  ScriptWriter writer(package, file, SIZE_MAX);
  writer.write("test", {});
  return writer.has_other_commands;
}

}  // namespace pawl
