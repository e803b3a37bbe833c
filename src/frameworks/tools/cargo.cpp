#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/json.hpp"
#include "base/paths.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/tool_framework.hpp"

namespace pawl {
namespace {

using Status = ReportedCase::Status;

/// The target of a package that compiles a file, and the file's path there, such as "parser::lexer::".
struct CargoTarget {
  Strings selection;
  fs::path root;
  std::string prefix;
};

CargoTarget find_cargo_target(const Json& metadata, const fs::path& manifest, const fs::path& file) {
  std::optional<CargoTarget> found;
  for (const Json& package : metadata.at("packages")) {
    for (const Json& target :
         package.at("manifest_path") == manifest.native() ? package.at("targets") : Json::array()) {
      const std::string kind = target.at("kind").front();
      const fs::path root = fs::path(target.at("src_path").get<std::string>()).lexically_normal();
      Strings selection = is_one_of(kind, {"bin", "test", "example", "bench"}) ? Strings{"--" + kind, target.at("name")}
                                                                               : Strings{"--lib"};
      append(selection, Strings{"--package", package.at("name").get<std::string>() + "@" +
                                                 package.at("version").get<std::string>()});
      if (root == file) return {selection, root, ""};
      const auto inside = relative_to(
          root.parent_path(), file.filename() == "mod.rs" ? file.parent_path() : fs::path(file).replace_extension());
      const auto declares = [&] {
        return RE2::PartialMatch(try_read_file(root).value_or(""),
                                 RE2("\\bmod\\s+" + RE2::QuoteMeta(split(*inside, "/").front()) + "\\b", RE2::Latin1));
      };
      if (!found && inside && kind != "custom-build" && declares())
        found = {selection, root, replace_all(*inside, "/", "::") + "::"};
    }
  }
  if (found) return *found;
  throw Error("no target of its Cargo package declares the test's file as a module",
              "declare it with `mod`, or add a runner to pawl.json");
}

/// Only the nightly compiler offers a report in JSON. With one thread, each result follows the name of its test.
std::vector<ReportedCase> read_rust_output(const std::string& out) {
  static const RE2 result(R"((?s)(\S+)(?: - should panic)? \.\.\. (.*))", RE2::Latin1);
  static const RE2 message(R"((?s)panicked at (?:\S+:\n)?(.*?)(?:, \S+\.rs:\d+:\d+)?\n(?:stack backtrace:|note: ))",
                           RE2::Latin1);
  const std::string results = out.substr(0, std::min(out.find("\n\nfailures:\n"), out.find("\n\ntest result: ")));
  std::vector<ReportedCase> cases;
  for (const auto& piece : split(results, "\ntest ")) {
    std::string name;
    std::string rest;
    if (!RE2::FullMatch(piece, result, &name, &rest)) continue;
    ReportedCase one{{name}, Status::running, rest};
    const bool has_ended = results.size() < out.size() || !results.ends_with(piece);
    if (has_ended)
      one.status = rest.starts_with("ignored") ? Status::skipped
                   : rest.ends_with("ok")      ? Status::passed
                                               : Status::failed;
    if (one.status == Status::failed) {
      // What failures said is printed at the end, so after a crash such a test has to run again.
      if (results.size() == out.size()) continue;
      const auto start = std::min(out.find("\n---- " + name + " stdout ----\n"), out.size());
      one.output =
          out.substr(start, std::min(out.find("\n---- ", start + 1), out.find("\nfailures:\n", start)) - start);
      RE2::PartialMatch(one.output, message, &one.said);
    }
    cases.push_back(std::move(one));
  }
  return cases;
}

std::set<fs::path> files_below(const fs::path& folder) {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().filename() != "Cargo.lock") files.insert(entry.path());
  }
  return files;
}

Strings build_scripts(const Json& metadata) {
  Strings scripts;
  for (const Json& package : metadata.at("packages")) {
    for (const Json& target : package.at("targets")) {
      if (target.at("kind").front() == "custom-build") scripts.push_back(target.at("src_path"));
    }
  }
  return scripts;
}

/// Cargo trusts what a build script wrote to stay, and in a copy it does not. So one that writes there runs each time.
void build_with_scripts(const ToolSite& site, const Command& build, const Strings& scripts) {
  const fs::path keeps_to_itself = site.copy.folder() / "cargo/writes-no-sources";
  const std::set<fs::path> before = scripts.empty() ? std::set<fs::path>() : files_below(site.copy.root());
  for (const auto& script : fs::remove(keeps_to_itself) ? Strings() : scripts)
    fs::last_write_time(script, fs::file_time_type::clock::now());
  std::ignore = site.build(build);
  if (!scripts.empty() && files_below(site.copy.root()) == before) write_file(keeps_to_itself, "");
}

/// Builds the target of a Cargo package that holds the file's tests. `cargo test` then runs them.
Driver prepare_cargo(const ToolSite& site, const std::string& file) {
  const auto package = nearest_folder_with(site.tree, file, "Cargo.toml");
  if (!package)
    throw Error(file + " belongs to no Cargo package", "add a runner to pawl.json: " + runner_example(file));
  const auto cargo = [&site, folder = *package](Strings argv, const TestJob* job) {
    argv.insert(argv.begin(), "cargo");
    Command command = site.command(argv, folder, job);
    command.env["CARGO_TARGET_DIR"] = command.env["CARGO_BUILD_BUILD_DIR"] = site.copy.folder() / "cargo";
    return command;
  };
  const Command describe = cargo({"metadata", "--no-deps", "--format-version=1"}, nullptr);
  const Json metadata = parse_json(site.build(describe).out, "the output of cargo metadata");
  const CargoTarget target = find_cargo_target(metadata, describe.cwd / "Cargo.toml", site.copy.root() / file);
  Strings test{"test", "--jobs", std::to_string(site.tree.threads)};
  append(test, target.selection);
  Strings build = test;
  build.emplace_back("--no-run");
  build_with_scripts(site, cargo(build, nullptr), build_scripts(metadata));

  const fs::path workspace =
      fs::path(metadata.at("workspace_root").get<std::string>()).lexically_relative(site.copy.root());
  const auto run_tests = [=](const std::vector<TestRef>& tests, const TestJob& job) {
    Strings argv = test;
    append(argv, Strings{"--", "--exact", "--test-threads=1", "--color=never"});
    for (const auto& one : tests) argv.push_back(target.prefix + one.name);
    ToolRun run{pawl::run(cargo(argv, &job)), {}, workspace};
    run.cases = read_rust_output(run.process.out);
    // Cargo repeats the compiler's warnings first.
    run.process.err.erase(0, run.process.err.find('\n', run.process.err.find("     Running ")) + 1);
    return run;
  };
  return {run_tests,
          [=](const TestRef& one, const ReportedCase& seen) { return seen.path.front() == target.prefix + one.name; }};
}

class CargoTests : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const TestSpec& /*regression*/,
                                   const std::string& file) const override {
    return is_one_of(fs::path(file).filename().native(), {"Cargo.toml", "Cargo.lock", "build.rs"}) ||
           contains("/" + file, "/.cargo/");
  }

 protected:
  [[nodiscard]] Setup setup_of(const Workspace& /*tree*/, const TestRef& test) const override { return {test.file}; }

  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& tests) const override {
    return prepare_cargo(site, tests.front().file);
  }
};

}  // namespace

std::unique_ptr<Framework> make_cargo_framework(const TestReader& reader) {
  return std::make_unique<CargoTests>(reader);
}

}  // namespace pawl
