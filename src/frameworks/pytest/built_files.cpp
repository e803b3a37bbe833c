#include "frameworks/pytest/built_files.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "build/builder.hpp"
#include "python/runtime.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// A command, and the files that the checkout has from it.
struct Build {
  Strings argv;  ///< None if pawl does not know it.
  Strings outputs;
};

bool is_compiled_source(const std::string& file) {
  return is_cpp_source(file) || is_cpp_header(file) ||
         is_one_of(extension_of(file), {"pyx", "pxd", "pxi", "rs", "f", "f90"});
}

bool is_extension_module(const std::string& file) {
  static const RE2 module(R"(\.(cpython|pypy|abi3)[\w-]*\.so$)", RE2::Latin1);
  return RE2::PartialMatch(file, module);
}

bool is_program_or_library(const fs::path& file) {
  std::array<char, 4> magic{};
  std::error_code absent;
  if (fs::is_regular_file(file, absent) && file.extension() != ".o")
    std::ifstream(file).read(magic.data(), magic.size());
  return std::string_view(magic.data(), magic.size()) == "\177ELF";
}

/// From `root`. Links to folders, as a copy has for dependencies, are not followed.
Strings programs_below(const fs::path& root, const std::string& folder) {
  Strings found;
  for (auto entry = fs::recursive_directory_iterator(root / folder, fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    if (is_one_of(entry->path().filename().native(), {"CMakeFiles", ".git", "node_modules"}))
      entry.disable_recursion_pending();
    if (is_program_or_library(entry->path()))
      found.push_back(entry->path().lexically_normal().lexically_relative(root));
  }
  return found;
}

Strings make_command(const Workspace& tree) {
  const bool has_makefile = tree.read("Makefile") || tree.read("makefile") || tree.read("GNUmakefile");
  return has_makefile ? Strings{"make"} : Strings();
}

Strings cmake_command(const std::string& folder) {
  return {"/bin/sh", "-c", R"(cmake -B "$0" && cmake --build "$0")", folder};
}

/// What the git-ignored files show to have been built.
std::vector<Build> builds_of(const Workspace& tree) {
  std::vector<Build> builds{{}, {make_command(tree), {}}};
  for (const auto& path : tree.repository().ignored) {
    const auto file = relative_to(tree.root, tree.top / path);
    if (!file) continue;
    if (is_extension_module(*file)) {
      builds[0].outputs.push_back(*file);
    } else if (std::error_code closed;
               fs::exists(tree.root / *file / "CMakeCache.txt", closed) && tree.read("CMakeLists.txt")) {
      builds.push_back({cmake_command(*file), programs_below(tree.root, *file)});
    } else if (!builds[1].argv.empty() && is_program_or_library(tree.root / *file)) {
      builds[1].outputs.push_back(*file);
    }
  }
  if (!builds[0].outputs.empty() && tree.read("setup.py"))
    builds[0].argv = {find_python(tree), "-B", "setup.py", "build_ext", "--inplace", "--force"};
  return where(builds, [](const Build& build) { return !build.outputs.empty(); });
}

bool is_older_than_a_source(const Workspace& tree, const Strings& outputs) {
  std::error_code absent;
  fs::file_time_type oldest = fs::file_time_type::max();
  for (const auto& output : outputs) oldest = std::min(oldest, fs::last_write_time(tree.root / output, absent));
  return std::ranges::any_of(tree.files(), [&](const std::string& file) {
    return is_compiled_source(file) && fs::last_write_time(tree.root / file, absent) > oldest;
  });
}

Overlay run_in_a_copy(const Workspace& tree, const Build& build, bool& make_only_compiles) {
  // Objects are cached by their folder, so every build has the same one.
  const Copy copy(tree, Ignored::omit, "extensions");
  copy.discard_outputs();
  show_progress("building what the Python tests use");
  const bool is_make = build.argv.front() == "make";
  Command command{.argv = build.argv,
                  .cwd = copy.root(),
                  .env = {{"PATH", path_with_caching_compilers(tree, copy)}, {"MAKEFLAGS", std::nullopt}},
                  .only_compiles = !is_make || make_only_compiles};
  const Completed done = run_aside(command);
  if (done.end.clean() && !command.only_compiles) {
    // A first goal that runs the tests is never up to date.
    command.argv.emplace_back("--question");
    make_only_compiles = run(command).end.clean();
  }
  Overlay built;
  for (const auto& file : programs_below(copy.root(), ".")) {
    if (!std::ranges::binary_search(tree.repository().files, tree.from_top(file)))
      built[file] = read_state(fs::canonical(copy.root() / file));
  }
  const std::size_t made = built.size();
  for (const auto& output : build.outputs) built.try_emplace(output, FileState::absent());
  // An optional extension that does not compile leaves no trace in the exit code.
  if (!done.end.clean() || (built.size() > made && contains(done.err, "error: "))) {
    throw Error("what the tests use could not be built:\n" +
                    last_lines(replace_all(done.err, copy.root().native() + "/", ""), 12),
                fmt::format("see that `{}` works", join(build.argv, " ")));
  }
  return built;
}

/// A large git-ignored folder is only a link in a copy.
void lay_in(const Copy& copy, const Overlay& built) {
  for (const auto& [file, state] : built) {
    Strings folders = folders_above(file);
    std::ranges::reverse(folders);
    for (const auto& folder : folders) {
      if (!folder.empty() && fs::is_symlink(copy.root() / folder)) fs::remove(copy.root() / folder);
    }
    fs::remove(copy.root() / file);
    if (state.is_file()) write_state(copy.root() / file, state);
  }
}

}  // namespace

bool BuiltFiles::refresh(const Workspace& tree, const Copy& copy) {
  const std::scoped_lock lock(mutex_);
  std::vector<Build> builds = builds_of(tree);
  if (missed_build_) {
    std::erase_if(builds, [&](const Build& build) { return build.argv == *missed_build_; });
    builds.push_back({*missed_build_, {}});
  }
  bool is_stale = false;
  Strings changed;
  for (const auto& [file, state] : tree.staged) {
    if (!builds.empty() && is_compiled_source(file) && state != read_state(tree.root / file))
      append(changed, Strings{file, state.bytes});
  }
  for (const Build& build : builds) {
    const bool can_build = !build.argv.empty();
    if (changed.empty() && !build.outputs.empty() && !(can_build && is_older_than_a_source(tree, build.outputs)))
      continue;
    if (!are_programs_used_ && !build.outputs.empty() && !is_extension_module(build.outputs.front())) {
      is_stale = true;
      continue;
    }
    if (!can_build) {
      throw Error(fmt::format("{} was built from another version of {}, and there is no setup.py to build it again",
                              build.outputs.front(), changed.front()),
                  "add a runner with a build to pawl.json: " + runner_example("tests/test.py"));
    }
    const std::string key = hash_fields(build.argv) + hash_fields(changed);
    if (!built_.contains(key)) built_[key] = run_in_a_copy(tree, build, make_only_compiles_);
    lay_in(copy, built_[key]);
  }
  return is_stale;
}

void BuiltFiles::note_use() {
  const std::scoped_lock lock(mutex_);
  are_programs_used_ = true;
}

bool BuiltFiles::note_failure(const Workspace& tree, const std::string& output) {
  static const RE2 missing("No such file or directory|cannot open shared object|: not found", RE2::Latin1);
  const std::scoped_lock lock(mutex_);
  if (missed_build_ || !RE2::PartialMatch(output, missing) || std::ranges::none_of(tree.files(), is_cpp_source))
    return false;
  const bool names_build_folder = contains(output, "build/") && tree.read("CMakeLists.txt");
  const Strings argv = names_build_folder ? cmake_command("build") : make_command(tree);
  // The makefile of a Python package is for its docs, its linters or its release.
  if (argv.empty() || (!names_build_folder &&
                       (tree.read("setup.py") || contains(tree.read("pyproject.toml").value_or(""), "[build-system]"))))
    return false;
  missed_build_ = argv;
  return true;
}

}  // namespace pawl
