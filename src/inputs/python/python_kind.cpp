#include "inputs/python/python_kind.hpp"

#include <set>

#include <fmt/format.h>
#include <re2/re2.h>

#include "inputs/python/python_subject.hpp"
#include "inputs/python/scanning.hpp"
#include "store/target_config.hpp"

namespace pawl {
namespace {

Strings hooks_of(const TargetConfig& target, const Call& call) {
  const auto found = target.objects.find(call.callable.substr(0, call.callable.rfind('.')));
  if (found == target.objects.end()) return {};
  const ObjectConfig& hooks = found->second;
  Strings symbols{hooks.factory, hooks.setup, hooks.state_builder, hooks.teardown};
  append(symbols, hooks.scenarios);
  return symbols;
}

/// Whether a file at the top of the project is there to be run, not imported.
bool is_script(const Workspace& tree, const std::string& file, const std::string& module) {
  static const RE2 acts(
      R"re((?m)\A#!|^(for|while|with) .*:$|^if __name__ ==|^(print|open|main|exit|input|(sys|os|subprocess|shutil)\.\w+)\(|^\w+ = (open\(|input\(|sys\.argv))re",
      RE2::Latin1);
  std::string packaging;
  for (const char* name : {"pyproject.toml", "setup.py", "setup.cfg"}) packaging += tree.read(name).value_or("");
  if (RE2::PartialMatch(packaging, RE2(R"(((?m)^name|py.modules|name)\s*=[^=]*\b)" + module + "\\b", RE2::Latin1)))
    return false;
  const bool is_other_language = std::ranges::any_of(
      Strings{"CMakeLists.txt", "meson.build", "configure.ac", "Cargo.toml", "go.mod", "package.json"},
      [&](const std::string& name) { return tree.read(name).has_value(); });
  return (is_other_language && packaging.empty()) || RE2::PartialMatch(clean_text(tree.state(file).bytes), acts);
}

bool is_tooling(const std::string& module) {
  return is_one_of(module, {"setup", "noxfile", "manage", "docs", "examples", "scripts", "tools", "benchmarks",
                            "__init__", "__main__"});
}

class PythonKind : public TargetKind {
 public:
  explicit PythonKind(PythonRuntime& python) : python_(python) {}

  std::unique_ptr<Subject> open(const Workspace& tree, const TargetConfig& target) override {
    return make_python_subject(tree, python_, target);
  }

  [[nodiscard]] std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                  const TestSpec& regression) const override {
    const Call& call = regression.call;
    const std::set<std::string> expected(target.expected.begin(), target.expected.end());
    std::map<std::string, std::string> settings{{"module", target.module},
                                                {"expected", join({expected.begin(), expected.end()}, " ")}};
    if (is_in(call.property, declared_properties(target, call.callable))) settings["properties"] = call.property;
    if (const Strings hooks = hooks_of(target, call); !hooks.empty()) settings["objects"] = join(hooks, " ");
    return settings;
  }

  /// A witness is JSON, whose line ends mean nothing.
  [[nodiscard]] std::string significant(const std::string& witness) const override { return clean_text(witness); }
  [[nodiscard]] bool takes_corpus() const override { return false; }

  [[nodiscard]] bool is_plain_slip(const Signature& failure) const override {
    return is_one_of(failure.type, {"IndexError", "KeyError", "ZeroDivisionError", "AssertionError", "RecursionError",
                                    "UnboundLocalError", "NameError"});
  }

  [[nodiscard]] Strings packages() const override { return {"python3-pytest"}; }

  [[nodiscard]] std::string how_to_accept(const TestSpec& regression, const Signature& failure) const override {
    return failure.kind == FailureKind::exception ? fmt::format("`pawl rebind {} --pin` asserts that", regression.id)
                                                  : "";
  }

  [[nodiscard]] std::vector<TargetConfig> detect(const Workspace& tree, Strings& /*notes*/) const override {
    if (tree.read(config_file)) return {};
    static const RE2 package(R"((?:src/)?([^/]+)/__init__\.py)");
    static const RE2 module(R"((?:src/)?([^/]+)\.py)");
    std::vector<TargetConfig> found;
    for (const RE2* pattern : {&package, &module}) {
      for (const auto& file : tree.files()) {
        std::string name;
        if (!RE2::FullMatch(file, *pattern, &name) || tree.config.layout.is_test_side(file) || !is_module_name(name) ||
            (pattern == &module && is_script(tree, file, name)))
          continue;
        if (!is_tooling(name)) found.push_back(implicit_target(name));
      }
      if (!found.empty()) break;
    }
    return found;
  }

  [[nodiscard]] std::vector<TargetConfig> implied_by(const Workspace& tree, const Strings& files) const override {
    static const RE2 top(R"((?:src/)?([^/]+?)(/.*)?\.py)");
    std::set<std::string> modules;
    for (const auto& file : files) {
      std::string name;
      std::string rest;
      if (!RE2::FullMatch(file, top, &name, &rest) || !is_module_name(name) || is_tooling(name)) continue;
      // Importing a script would run it, unless it asks for its name first.
      if (!rest.empty() || contains(tree.state(file).bytes, "\nif __name__") || !is_script(tree, file, name))
        modules.insert(name);
    }
    for (const auto& [name, target] : tree.config.targets) modules.erase(target.module);
    std::vector<TargetConfig> targets;
    for (const auto& name : modules) {
      if (!tree.config.targets.contains(name)) targets.push_back(implicit_target(name));
    }
    return targets;
  }

  [[nodiscard]] std::vector<Requirement> requirements(const Workspace& tree) const override {
    const auto package = [&tree](const char* name) {
      return [&tree, name] {
        return first_line_of({find_python(tree), "-B", "-c", fmt::format("import {0}; print({0}.__version__)", name)});
      };
    };
    const auto interpreter = [&tree] {
      return first_line_of({find_python(tree), "--version"}) + " at " + find_python(tree).string();
    };
    return {
        {"Python", false, "apt-get install python3, or set PAWL_PYTHON", interpreter},
        {"pytest", false, "pip install pytest, or set PAWL_PYTHON to an interpreter that has it", package("pytest")},
        {"Hypothesis (for scan)", true, "pip install hypothesis", package("hypothesis")},
        {"coverage.py (for selection and audit)", true, "pip install coverage", package("coverage")}};
  }

 private:
  PythonRuntime& python_;
};

}  // namespace

std::unique_ptr<TargetKind> make_python_kind(PythonRuntime& python) { return std::make_unique<PythonKind>(python); }

Strings support_of(const TargetConfig& target, const Call& call) {
  Strings symbols = hooks_of(target, call);
  symbols.push_back(split(call.property, "=").back());
  Strings modules;
  for (const auto& symbol : symbols) {
    const std::string module = split(symbol, ":").front();
    if (contains(symbol, ":") && split(module, ".").front() != split(target.module, ".").front())
      modules.push_back(module);
  }
  return modules;
}

}  // namespace pawl
