#include "setup/doctor.hpp"

#include <fmt/format.h>

#include <functional>

#include "base/git.hpp"
#include "base/parallel.hpp"
#include "targets/native/toolchain.hpp"
#include "targets/python/adapter.hpp"

namespace pawl {
namespace {

/// The first line that the command prints. Throws if it fails.
std::string first_line_of(const Strings& argv) {
  const Completed done = run({.argv = argv, .cwd = "/", .limit = 120});
  if (!done.end.clean()) throw Error(done.err.empty() ? done.end.describe() : last_lines(done.err, 1), "");
  return split(done.out, "\n").front();
}

/// Builds and runs a small program, which is the only sure test of a runtime.
std::string try_program(const std::string& compiler, const std::string& source, const std::string& flags,
                        const std::string& argument) {
  const TempDir scratch;
  write_file(scratch.path() / "try.cpp", source);
  first_line_of({"/bin/sh", "-c",
                 fmt::format("cd {} && {} try.cpp {} -o try && ./try {}", shell_quote(scratch.path().native()),
                             compiler, flags, argument)});
  return "works with " + compiler;
}

std::string python_package(const Workspace& workspace, const std::string& name) {
  return first_line_of({find_python(workspace), "-B", "-c", fmt::format("import {0}; print({0}.__version__)", name)});
}

std::string git_history(const Workspace& workspace) {
  const auto git = Git::open(workspace.root);
  const auto head = git ? git->resolve("HEAD") : std::nullopt;
  if (!head) throw Error(git ? "the repository has no commit" : "this is not a git repository", "");
  if (git->is_shallow()) throw Error("this is a shallow clone", "");
  return "complete, at " + short_commit(*head);
}

}  // namespace

std::vector<Diagnosis> diagnose(const Workspace& workspace) {
  const auto uses = [&](const char* kind) {
    return std::ranges::any_of(workspace.config.targets, [&](const auto& entry) { return entry.second.kind == kind; });
  };
  const auto compiler = [](bool for_fuzzing) { return choose_toolchain({}, for_fuzzing).cxx; };
  const auto sanitizer = [&](const char* name) {
    return [=] { return try_program(compiler(false), "int main() {}", fmt::format("-fsanitize={}", name), ""); };
  };
  const auto package = [&](const char* name) { return [&workspace, name] { return python_package(workspace, name); }; };
  struct Test {
    const char* name;
    bool needed;
    const char* remedy;
    std::function<std::string()> probe;
  };
  const char* runtimes = "apt-get install g++, or libclang-rt-dev for clang";
  const std::vector<Test> tests{
      {"C++ compiler", uses("native"), "apt-get install g++, or set CXX",
       [&] {
         return first_line_of({"/bin/sh", "-c", compiler(false) + " --version"});
       }},
      {"CMake", uses("native"), "apt-get install cmake",
       [] {
         return first_line_of({"cmake", "--version"});
       }},
      {"make", uses("native"), "apt-get install make",
       [] {
         return first_line_of({"make", "--version"});
       }},
      {"ASan and leak check", uses("native"), runtimes, sanitizer("address")},
      {"UBSan", uses("native"), runtimes, sanitizer("undefined")},
      {"GoogleTest", uses("native"), "apt-get install libgtest-dev",
       [&] { return try_program(compiler(false), "", "-lgtest_main -lgtest -pthread", ""); }},
      {"libFuzzer (for scan)", false, "apt-get install clang libclang-rt-dev",
       [&] {
         return try_program(compiler(true), "extern \"C\" int LLVMFuzzerTestOneInput(const char*, long) { return 0; }",
                            "-fsanitize=fuzzer", "-runs=1");
       }},
      {"Python", uses("python"), "apt-get install python3, or set PAWL_PYTHON",
       [&] {
         return first_line_of({find_python(workspace), "--version"}) + " at " + find_python(workspace).string();
       }},
      {"pytest", uses("python"), "pip install pytest, or set PAWL_PYTHON to an interpreter that has it",
       package("pytest")},
      {"Hypothesis (for scan)", false, "pip install hypothesis", package("hypothesis")},
      {"coverage.py (for selection and audit)", false, "pip install coverage", package("coverage")},
      {"git history (for the base and prove)", false, "git init and commit, or git fetch --unshallow",
       [&] { return git_history(workspace); }},
  };
  std::vector<Diagnosis> results(tests.size());
  parallel_for(tests.size(), workspace.threads, [&](std::size_t i) {
    try {
      results[i] = {tests[i].name, true, tests[i].needed, tests[i].probe(), ""};
    } catch (const Error& error) {
      results[i] = {tests[i].name, false, tests[i].needed, error.what(), tests[i].remedy};
    }
  });
  return results;
}

}  // namespace pawl
