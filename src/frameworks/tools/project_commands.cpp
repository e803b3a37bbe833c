#include <fmt/format.h>
#include <re2/re2.h>

#include "base/confinement.hpp"
#include "base/paths.hpp"
#include "build/builder.hpp"
#include "frameworks/tap.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/javascript_tools.hpp"
#include "frameworks/tools/npm_scripts.hpp"
#include "frameworks/tools/tool_framework.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

constexpr const char* npm_test = "npm test";

bool has_file(const Workspace& tree, const std::string& folder, const char* name) {
  return tree.read((fs::path(folder) / name).native()).has_value();
}

/// The goals for tests that the folder's makefiles have. Automake always has `check`.
Strings test_goals(const Workspace& tree, const std::string& folder) {
  if (has_file(tree, folder, "Makefile.am")) return {"check"};
  std::string rules;
  for (const char* name : {"GNUmakefile", "makefile", "Makefile", "Makefile.in"})
    rules += tree.read((fs::path(folder) / name).native()).value_or("") + "\n";
  const bool includes_more = RE2::PartialMatch(rules, RE2(R"((?m)^-?include )", RE2::Latin1));
  for (const auto& file : includes_more ? tree.files() : Strings()) {
    if (file.ends_with(".mk")) rules += tree.read(file).value_or("") + "\n";
  }
  return where(Strings{"check", "test"}, [&](const std::string& goal) {
    return RE2::PartialMatch(clean_text(rules),
                             RE2(R"((?m)^(?:[^\s#:=]+ +)*)" + goal + R"((?: +[^\s#:=]+)* *:(?:[^=]|$))", RE2::Latin1));
  });
}

/// `make check` may count on a build before it, and that on autotools or a configure script.
void configure_and_build(const ToolSite& site, const std::string& folder, const std::string& path) {
  const auto step = [&](const Strings& argv) {
    Command command = site.command(argv, folder);
    command.env["PATH"] = path;
    std::ignore = site.build(command);
  };
  const bool has_script = has_file(site.tree, folder, "configure");
  const bool has_autoconf = has_file(site.tree, folder, "configure.ac");
  if (has_file(site.tree, folder, "Makefile") || (!has_script && !has_autoconf)) {
    try {
      step({"make"});
    } catch (const Error& error) {
      // The first goal may do more than the tests need, or be the tests.
      if (shows_failure_to_load(error.what())) throw;
    }
    return;
  }
  if (!has_script) step({"autoreconf", "--install"});
  step({"./configure"});
  step({"make", fmt::format("-j{}", site.tree.threads)});
}

/// Some tools cannot start without a new file in the home folder. They get a second try in one that only links to the
/// real one's entries.
Completed run_with_a_home(Command command) {
  Completed done = run(command);
  const fs::path real = env_value("HOME");
  if (done.end.clean() || !contains(find_refused_write(done.out + done.err), (real / "").native())) return done;
  const TempDir home;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(real, absent))
    fs::create_symlink(entry, home.path() / entry.path().filename());
  command.env["HOME"] = home.path();
  return run(command);
}

/// Tests that are all of `make check`, `make test` or `npm test`, which is their name.
class ProjectCommands : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] std::vector<TestSpec> suites(const Workspace& tree, const std::string& file) const override {
    std::vector<TestSpec> found;
    for (const char* name : {npm_test, "make check", "make test"}) {
      if (folder_of(tree, {file, name}))
        found.push_back({.kind = "command", .framework = "project", .test = {file, name}});
    }
    return found;
  }

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const TestSpec& /*regression*/,
                                   const std::string& file) const override {
    return is_build_script(file) || fs::path(file).filename() == "package.json";
  }

 protected:
  [[nodiscard]] Setup setup_of(const Workspace& tree, const TestRef& test) const override {
    const auto folder = folder_of(tree, test);
    Setup setup{test.name + " in " + folder.value_or("/"), {{Ignored::omit, false}}};
    if (test.name == npm_test && package_that_builds(tree, test.file))
      setup.copy_kinds.push_back({Ignored::omit, true, true});
    return setup;
  }

  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& all) const override {
    const TestRef& test = all.front();
    const auto folder = folder_of(site.tree, test);
    if (!folder) throw Error(fmt::format("the project has no `{}` for {}", test.name, test.file), "restore it");
    const std::string path = path_with_caching_compilers(site.tree, site.copy);
    if (site.builds) build_package(site, package_that_builds(site.tree, test.file).value());
    if (test.name != npm_test) configure_and_build(site, *folder, path);
    const auto run_tests = [=, &site, cwd = *folder](const std::vector<TestRef>& /*tests*/, const TestJob& job) {
      Command command = site.command(split(test.name, " "), cwd, &job);
      // The scripts around the tests are mostly linters and audits, whose red says nothing of a bug.
      if (test.name == npm_test && !site.builds) command.argv.emplace_back("--ignore-scripts");
      command.env.insert({{"PATH", path}, {"MAKEFLAGS", std::nullopt}, {"MAKELEVEL", std::nullopt}});
      // Automake prints what failing tests said only when asked.
      if (has_file(site.tree, cwd, "Makefile.am")) command.env["VERBOSE"] = "1";
      ToolRun run{run_with_a_home(command), std::nullopt, cwd};
      // TAP can say which cases failed, but only the exit code says that all is well.
      const auto points = run.process.end.clean() ? std::vector<ReportedCase>() : read_tap(run.process.out);
      if (std::ranges::count(points, ReportedCase::Status::failed, &ReportedCase::status) > 0) run.cases = points;
      return run;
    };
    return {run_tests, [](const TestRef&, const ReportedCase&) { return true; }};
  }

 private:
  /// Where the command runs: the nearest package that has the script, or the outermost folder that has the goal.
  static std::optional<std::string> folder_of(const Workspace& tree, const TestRef& test) {
    std::optional<std::string> found;
    for (const auto& folder : folders_above(test.file)) {
      if (test.name == npm_test && !script_of(read_package(tree, folder), "test").empty()) return folder;
      if (test.name.starts_with("make ") && is_in(test.name.substr(5), test_goals(tree, folder))) found = folder;
    }
    return found;
  }
};

}  // namespace

std::unique_ptr<Framework> make_project_commands(const TestReader& reader) {
  return std::make_unique<ProjectCommands>(reader);
}

}  // namespace pawl
