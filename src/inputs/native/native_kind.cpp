#include "inputs/native/native_kind.hpp"

#include <fmt/format.h>

#include <set>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"
#include "build/cmake_harness.hpp"
#include "build/toolchain.hpp"
#include "inputs/native/detect.hpp"
#include "inputs/native/native_subject.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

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

class NativeKind : public TargetKind {
 public:
  std::unique_ptr<Subject> open(const Workspace& tree, const TargetConfig& target) override {
    return make_native_subject(tree, target);
  }

  [[nodiscard]] std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                  const TestSpec& /*regression*/) const override {
    const auto as_set = [](const Strings& list) { return compact_json(std::set(list.begin(), list.end())); };
    std::map<std::string, std::string> settings{{"harness", as_set(target.harness)},
                                                {"expected", as_set(target.expected)}};
    if (!target.program.empty()) settings["harness"] += target.program;
    return settings;
  }

  [[nodiscard]] bool depends_on_folder() const override { return false; }
  [[nodiscard]] Strings packages() const override { return {"cmake", "make", "g++", "libgtest-dev"}; }
  std::vector<TargetConfig> detect(const Workspace& tree, Strings& notes) const override {
    return detect_harnesses(tree, notes);
  }

  [[nodiscard]] FileTexts companion_files(const Config& config, const TargetConfig& target) const override {
    if (!target.build.empty()) return {};
    const std::string file = config.tests + "/regressions.cmake";
    std::set<std::string> languages;
    Json targets = Json::array();
    for (const auto& [name, one] : config.targets) {
      if (one.harness.empty() || !one.build.empty()) continue;
      languages.insert(one.has_plain_tests && one.expected.empty() ? "C" : "CXX");
      for (const auto& source : where(one.harness, is_cpp_source))
        languages.insert(source.ends_with(".c") ? "C" : "CXX");
      targets.push_back({{"name", cmake_quote(name)},
                         {"harness", cmake_name(name, "harness")},
                         {"commands", harness_library(one)},
                         {"is_apart", one.link.empty()}});
    }
    return {{file, render_template("native/regressions.cmake.mustache",
                                   {{"root", way_up(file)},
                                    {"manifests", cmake_path(config.manifests + "/*.json")},
                                    {"languages", languages},
                                    {"targets", targets}})}};
  }

  [[nodiscard]] std::string how_to_accept(const TestSpec& regression, const Signature& failure) const override {
    if (failure.kind != FailureKind::exception) return "";
    return fmt::format("list that under \"expected\" and run `pawl rebind {}`", regression.target);
  }

  [[nodiscard]] Strings remarks(const std::vector<Finding>& findings, bool from_search) const override {
    if (!from_search || findings.empty()) return {};
    return {"shallow bugs hide deeper ones from a fuzzer, so scan again after fixing these"};
  }

  [[nodiscard]] std::vector<Requirement> requirements(const Workspace& /*tree*/) const override {
    const auto compiler = [](bool for_fuzzing) {
      return choose_toolchain({}, for_fuzzing ? BuildUse::fuzzing : BuildUse::tracing).cxx;
    };
    const auto version_of = [](const char* program) { return [=] { return first_line_of({program, "--version"}); }; };
    const auto builds = [=](bool for_fuzzing, const char* source, const char* flags, const char* argument) {
      return [=] { return try_program(compiler(for_fuzzing), source, flags, argument); };
    };
    const auto compiler_version = [=] { return first_line_of({"/bin/sh", "-c", compiler(false) + " --version"}); };
    const char* runtimes = "apt-get install g++, or libclang-rt-dev for clang";
    const char* harness = "extern \"C\" int LLVMFuzzerTestOneInput(const char*, long) { return 0; }";
    return {
        {"C++ compiler", false, "apt-get install g++, or set CXX", compiler_version},
        {"CMake", false, "apt-get install cmake", version_of("cmake")},
        {"make", false, "apt-get install make", version_of("make")},
        {"ASan and leak check", false, runtimes, builds(false, "int main() {}", "-fsanitize=address", "")},
        {"UBSan", false, runtimes, builds(false, "int main() {}", "-fsanitize=undefined", "")},
        {"GoogleTest", false, "apt-get install libgtest-dev", builds(false, "", "-lgtest_main -lgtest -pthread", "")},
        {"libFuzzer (for scan)", true, "apt-get install clang libclang-rt-dev",
         builds(true, harness, "-fsanitize=fuzzer", "-runs=1")}};
  }
};

}  // namespace

std::unique_ptr<TargetKind> make_native_kind() { return std::make_unique<NativeKind>(); }

}  // namespace pawl
