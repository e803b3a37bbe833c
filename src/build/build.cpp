#include "build/build.hpp"

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/paths.hpp"
#include "build/cmake_tree.hpp"
#include "build/wrapped_tree.hpp"

namespace pawl {
namespace {

/// Says which build makes the program: by `build` if there is one, else by CMake in `project`.
void choose_build(const Workspace& tree, ProgramSpec& spec) {
  TargetConfig& target = spec.target;
  if (!spec.is_projects_own()) {
    // The header comes with clang.
    const auto needs_clang = [&](const std::string& file) {
      return contains(tree.read(file).value_or(""), "<fuzzer/FuzzedDataProvider.h>");
    };
    if (std::ranges::any_of(target.harness, needs_clang)) spec.needs.compiler = "clang";
    return;
  }
  const std::string& file = spec.test_files.front();
  const auto cmake = project_around(tree, file, "CMakeLists.txt");
  const auto meson = project_around(tree, file, "meson.build");
  if (!cmake && !meson) {
    throw Error(file + " belongs to no CMake or Meson project", "add a runner to pawl.json: " + runner_example(file));
  }
  const bool only_meson_is_near = meson && !tree.read((fs::path(file).parent_path() / "CMakeLists.txt").native()) &&
                                  contains(file, "/") &&
                                  tree.read((fs::path(file).parent_path() / "meson.build").native());
  if (cmake && (!only_meson_is_near || spec.role == ProgramSpec::Role::adopted)) {
    target.project = *cmake == "." ? "" : *cmake;
  } else {
    target.name = "the tests";
    // The listener for GoogleTest needs CMake, so here the program's own report is read.
    if (spec.role == ProgramSpec::Role::adopted) spec.role = ProgramSpec::Role::served;
    target.build = {"meson", "setup", meson_folder, meson.value()};
  }
}

}  // namespace

NativeBuild::NativeBuild(const Workspace& workspace)
    : workspace_(workspace), turn_(workspace.cache() / ("turn-" + workspace.slot)) {}

const Copy& NativeBuild::copy(const std::string& purpose, Ignored ignored) {
  return copies_.try_emplace(purpose, workspace_, ignored, purpose).first->second;
}

std::vector<Program> NativeBuild::build(const std::vector<ProgramSpec>& specs) {
  std::vector<Program> programs(specs.size());
  std::vector<ProgramSpec> chosen = specs;
  std::map<std::string, CMakeTree> cmake_trees;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    ProgramSpec& spec = chosen[i];
    try {
      choose_build(workspace_, spec);
      const TargetConfig& target = spec.target;
      const Toolchain tools = spec.toolchain();
      const std::string key =
          short_hash(compact_json({tools.cxx, tools.compile_flags, target.cmake_args, target.project, target.build,
                                   target.program.empty() ? Strings() : target.expected, target.program.empty()}));
      if (target.build.empty()) {
        cmake_trees.try_emplace(key, workspace_, copy("native", Ignored::keep), spec)
            .first->second.add(spec, programs[i]);
      } else {
        programs[i] = build_with_wrapper(workspace_, copy("native-" + key.substr(0, 12), Ignored::omit), spec);
      }
    } catch (const Error& error) {
      programs[i] = {.problem = error.what(), .hint = error.hint()};
    }
  }
  for (auto& [key, tree] : cmake_trees) tree.build();
  for (std::size_t i = 0; i < specs.size(); ++i) programs[i].role = chosen[i].role;
  return programs;
}

void NativeBuild::start_tests() const {
  for (const auto& [purpose, copy] : copies_) copy.start_tests();
}

std::optional<std::string> project_around(const Workspace& tree, const std::string& file, const std::string& marker) {
  std::optional<std::string> outermost;
  for (const auto& folder : folders_above(file)) {
    if (tree.read((fs::path(folder) / marker).native())) outermost = folder.empty() ? "." : folder;
  }
  return outermost;
}

}  // namespace pawl
