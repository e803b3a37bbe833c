#include "inputs/command/small_programs.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/json.hpp"
#include "base/paths.hpp"
#include "model/reason.hpp"
#include "tree/file_types.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

Strings folders_of_old_inputs(const Workspace& tree, const Strings& files) {
  static const RE2 name(R"((?i)regress|crash)", RE2::Latin1);
  std::set<std::string> folders;
  for (const auto& file : files) {
    const fs::path folder = fs::path(file).parent_path();
    const bool is_data = role_of(tree.config, file) != Role::prose && !is_cpp_source(file) && !is_python_source(file) &&
                         !is_build_script(file);
    if (is_data && RE2::PartialMatch(folder.filename().native(), name) && !is_below(file, tree.config.tests))
      folders.insert(folder);
  }
  return {folders.begin(), folders.end()};
}

Json entry_for(const Workspace& tree, const std::string& program, bool reads_file) {
  const std::string flags = "-g -fsanitize=address,undefined";
  // The project may put its programs in any folder of the build.
  const std::string cmake = fmt::format(
      "CFLAGS='{0}' CXXFLAGS='{0}' cmake -B out && cmake --build out --target {1} && ln -sf \"$(find out -type f -name "
      "{1})\" program",
      flags, shell_quote(program));
  const bool has_cmake = tree.read("CMakeLists.txt").has_value();
  Strings argv{has_cmake ? "./program" : "./" + program};
  if (reads_file) argv.emplace_back("{input}");
  return {{"kind", "command"},
          {"build",
           has_cmake ? cmake
                     : fmt::format("make {1} CFLAGS='{0}' CXXFLAGS='{0}' LDFLAGS='{0}'", flags, shell_quote(program))},
          {"argv", argv},
          {"ok_exit", {0, 1}}};
}

}  // namespace

Strings offer_small_programs(const Workspace& tree) {
  constexpr std::size_t largest = 20'000;
  constexpr std::size_t enough = 5;
  static const RE2 starts(R"(\bmain\s*\()", RE2::Latin1);
  static const RE2 opens(R"((open|stream)\b[^;]*\bargv\b)", RE2::Latin1);
  static const RE2 reads(R"(\bstdin\b|\bcin\b|\bgetchar\b)", RE2::Latin1);
  const Strings files = tree.files();
  std::string rules;
  for (const auto& file : where(files, is_build_script)) rules += tree.state(file).bytes;
  const Strings folders = rules.empty() ? Strings() : folders_of_old_inputs(tree, files);
  Strings sources = where(files, is_cpp_source);
  std::ranges::stable_sort(sources, {}, [&](const std::string& file) { return tree.state(file).bytes.size(); });
  Strings notes;
  for (const auto& file : sources) {
    const std::string text = tree.state(file).bytes;
    const std::string program = fs::path(file).stem();
    if (notes.size() == enough || text.size() > largest) break;
    if (!RE2::PartialMatch(text, starts) || !contains(rules, program) || tree.config.targets.contains(program) ||
        (!RE2::PartialMatch(text, opens) && !RE2::PartialMatch(text, reads)))
      continue;
    Json entry = entry_for(tree, program, RE2::PartialMatch(text, opens));
    if (!folders.empty()) entry["corpus"] = folders;
    notes.push_back(Reason(file + " is a small program that could run your inputs",
                           fmt::format(R"(add under "targets": {}: {})", compact_json(program), compact_json(entry)))
                        .describe());
  }
  for (const auto& folder : folders) {
    notes.push_back(
        Reason(
            folder + " seems to hold the inputs of old bugs",
            fmt::format(
                R"(list it in a target's "corpus"; if the project runs it through a harness already, give that target "replayed": {}, and new inputs go there)",
                compact_json(folder)))
            .describe());
  }
  return notes;
}

}  // namespace pawl
