#include "frameworks/pytest/extensions.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "build/builder.hpp"
#include "python/runtime.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

bool is_extension_source(const std::string& file) {
  return is_cpp_source(file) || is_cpp_header(file) ||
         is_one_of(extension_of(file), {"pyx", "pxd", "pxi", "rs", "f", "f90"});
}

/// The git-ignored modules that stand among the project's own files, from its root.
Strings built_in_place(const Workspace& tree) {
  static const RE2 module(R"(\.(cpython|pypy|abi3)[\w-]*\.so$)", RE2::Latin1);
  Strings modules;
  for (const auto& path : tree.repository().ignored) {
    const auto file = RE2::PartialMatch(path, module) ? relative_to(tree.root, tree.top / path) : std::nullopt;
    if (file) modules.push_back(*file);
  }
  return modules;
}

bool is_older_than_a_source(const Workspace& tree, const Strings& modules) {
  std::error_code absent;
  fs::file_time_type oldest = fs::file_time_type::max();
  for (const auto& module : modules) oldest = std::min(oldest, fs::last_write_time(tree.root / module, absent));
  return std::ranges::any_of(tree.files(), [&](const std::string& file) {
    return is_extension_source(file) && fs::last_write_time(tree.root / file, absent) > oldest;
  });
}

Overlay build_extensions(const Workspace& tree, const Strings& modules) {
  // Objects are cached by their folder, so every build has the same one.
  const Copy copy(tree, Ignored::omit, "extensions");
  copy.discard_outputs();
  show_progress("building the Python extensions");
  const Completed done = run({{find_python(tree), "-B", "setup.py", "build_ext", "--inplace", "--force",
                               fmt::format("--parallel={}", tree.threads)},
                              copy.root(),
                              {{"PATH", path_with_caching_compilers(tree, copy)}}});
  Overlay built;
  for (const auto& module : modules) built[module] = read_state(copy.root() / module);
  // An optional extension that does not compile leaves no trace in the exit code.
  const bool is_complete = std::ranges::all_of(built, [](const auto& one) { return one.second.is_file(); });
  if (!done.end.clean() || (!is_complete && contains(done.err, "error: "))) {
    throw Error("the Python extensions could not be built:\n" +
                    last_lines(replace_all(done.err, copy.root().native() + "/", ""), 12),
                "see that `python setup.py build_ext --inplace` works with this interpreter");
  }
  return built;
}

}  // namespace

void Extensions::refresh(const Workspace& tree, const Copy& copy) {
  const Strings modules = built_in_place(tree);
  if (modules.empty()) return;
  Strings changed;
  for (const auto& [file, state] : tree.staged) {
    if (is_extension_source(file) && state != read_state(tree.root / file)) append(changed, Strings{file, state.bytes});
  }
  const bool can_build = tree.read("setup.py").has_value();
  if (changed.empty() && !(can_build && is_older_than_a_source(tree, modules))) return;
  if (!can_build) {
    throw Error(fmt::format("{} was built from another version of {}, and there is no setup.py to build it again",
                            modules.front(), changed.front()),
                "add a runner with a build to pawl.json: " + runner_example("tests/test.py"));
  }
  const std::scoped_lock lock(mutex_);
  const std::string key = hash_fields(changed);
  if (!built_.contains(key)) built_[key] = build_extensions(tree, modules);
  for (const auto& [module, state] : built_[key]) {
    fs::remove(copy.root() / module);
    if (state.is_file()) write_state(copy.root() / module, state);
  }
}

}  // namespace pawl
