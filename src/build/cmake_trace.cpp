#include "build/cmake_trace.hpp"

#include <re2/re2.h>
#include <span>
#include "base/json.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "build/cmake_tree.hpp"

namespace pawl {

namespace {

void add_traced_call(TracedTarget& target, const std::string& command, const std::string& word, const fs::path& root) {
  if (word.empty() || contains(word, "$<") || is_one_of(word, {"PRIVATE", "PUBLIC", "INTERFACE", "SYSTEM", "BEFORE"}))
    return;
  const auto path = relative_to(root, (root / target.defined_in).parent_path() / word);
  if (command == "target_link_libraries") {
    if (!word.starts_with('-') || word.starts_with("-l")) target.link.push_back(word);
  } else if (command == "target_compile_definitions") {
    target.flags.push_back(word.starts_with("-D") ? word : "-D" + word);
  } else if (command == "target_include_directories") {
    if (path) target.flags.push_back("-I" + *path);
  } else if (path && fs::is_regular_file(root / *path)) {
    target.sources.push_back(*path);
  }
}

std::vector<TracedTarget> read_trace(const fs::path& file, const fs::path& root) {
  std::vector<TracedTarget> targets;
  for (const auto& line : split_lines(try_read_file(file).value_or(""))) {
    static const RE2 about_targets(R"re((?i)"cmd":"(add|target)_)re", RE2::Latin1);
    const Json call = RE2::PartialMatch(line, about_targets) ? try_parse_json(line).value_or(Json()) : Json();
    if (!call.is_object() || call.value("args", Json::array()).empty()) continue;
    const std::string command = slug(call.at("cmd").get<std::string>());
    const Strings words = split(join(call["args"].get<Strings>(), ";"), ";");
    const auto where = relative_to(root, call.at("file").get<std::string>());
    const bool defines = is_one_of(command, {"add_library", "add_executable"});
    if (defines && where && !is_in("IMPORTED", words) && !is_in("MODULE", words))
      targets.push_back({words.front(), command == "add_library", is_in("ALIAS", words) ? "" : *where});
    const auto target = std::ranges::find(targets, words.front(), &TracedTarget::name);
    if (target == targets.end() ||
        !(defines || is_one_of(command, {"target_sources", "target_link_libraries", "target_compile_definitions",
                                         "target_include_directories"})))
      continue;
    for (const auto& word : std::span(words).subspan(1)) add_traced_call(*target, command, word, root);
  }
  return targets;
}

}  // namespace

CMakeTrace trace_cmake(const Workspace& tree, const std::string& folder) {
  const Copy copy(tree, Ignored::keep, "native");
  const TempDir scratch;
  const auto configure = [&](const Strings& options) {
    show_progress("asking CMake about the project");
    Command command{{"cmake", "-S", folder, "-B", scratch.path() / "build", "--trace-expand", "--trace-format=json-v1",
                     "--trace-redirect=" + (scratch.path() / "trace").native()},
                    copy.root(),
                    {{"PWD", copy.root()}}};
    append(command.argv, options);
    if (!options.empty() && find_program("clang++")) command.env.insert({{"CC", "clang"}, {"CXX", "clang++"}});
    run(command);
    return read_trace(scratch.path() / "trace", copy.root());
  };
  CMakeTrace trace{configure({})};
  const Strings options = options_to_switch_on(scratch.path() / "build", "FUZZ");
  fs::remove_all(scratch.path() / "build");
  trace.fuzzing = options.empty() ? trace.usual : configure(options);
  return trace;
}

}  // namespace pawl
