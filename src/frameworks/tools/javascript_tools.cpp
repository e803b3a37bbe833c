#include "frameworks/tools/javascript_tools.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/templates.hpp"
#include "build/builder.hpp"
#include "frameworks/tools/javascript_outline.hpp"
#include "frameworks/tools/npm_scripts.hpp"

namespace pawl {
namespace {

using Status = ReportedCase::Status;

Status status_named(const std::string& name) {
  if (name == "running") return Status::running;
  return name == "passed" ? Status::passed : name == "failed" ? Status::failed : Status::skipped;
}

/// The report that Jest writes, and Vitest in its image.
void read_jest_report(const std::string& text, const fs::path& path, ToolRun& run) {
  static const RE2 unhandled(
      R"((?s)Unhandled (?:Rejection|Error|Exception) [^\n]*\n(.*)|Uncaught Exception [^\n]*\n(.*))", RE2::Latin1);
  const auto report = try_parse_json(text);
  run.lost_report = !report;
  if (std::string rejection, exception; RE2::PartialMatch(run.process.err, unhandled, &rejection, &exception))
    run.stray_error = rejection + exception;
  for (const Json& file : report.value_or(Json::object()).value("testResults", Json::array())) {
    if (fs::weakly_canonical(optional_text(file, "name")) != fs::weakly_canonical(path)) continue;
    run.process.err += "\n" + optional_text(file, "message");
    for (const Json& test : file.value("assertionResults", Json::array())) {
      ReportedCase& one =
          run.cases.value().emplace_back(ReportedCase{test.at("ancestorTitles"), status_named(test.at("status"))});
      std::erase(one.path, "");
      one.path.push_back(test.at("title"));
      for (const Json& message : test.at("failureMessages")) one.output += message.get<std::string>() + "\n";
      one.said = one.output.substr(0, one.output.find("\n    at "));
    }
  }
}

/// The lines of pawl's own reporters. Returns whether the last is there.
bool read_case_lines(const std::string& text, ToolRun& run) {
  std::vector<ReportedCase>& cases = run.cases.value();
  bool is_done = false;
  for (const auto& line : split_lines(text)) {
    const Json event = try_parse_json(line).value_or(Json::object());
    is_done = event.contains("done");
    run.stray_error += optional_text(event, "stray");
    if (!event.contains("path")) continue;
    const ReportedCase one{event["path"], status_named(event.at("status")), optional_text(event, "output"),
                           optional_text(event, "said")};
    std::erase_if(cases,
                  [&](const ReportedCase& old) { return old.status == Status::running && old.path == one.path; });
    cases.push_back(one);
  }
  return is_done;
}

std::string package_of(const Workspace& tree, const std::string& file) {
  return nearest_folder_with(tree, file, "package.json").value_or("");
}

/// A call, and the folder of the package whose script it is.
struct PackageCall : ToolCall {
  std::string folder;
};

/// The file's imports say most, then the scripts of the packages around it, then what those depend on.
PackageCall choose_call(const Workspace& tree, const std::string& file) {
  static const RE2 imported(R"re(['"](?:(node):test|(vitest)|@(jest)/globals|(mocha))['"/])re", RE2::Latin1);
  const auto from = [&](const std::string& folder) { return folder.empty() ? file : file.substr(folder.size() + 1); };
  const std::string folder = package_of(tree, file);
  const Json package = read_package(tree, folder);
  std::vector<PackageCall> calls;
  std::vector<PackageCall> bare_calls;
  for (const auto& above : folders_above(file)) {
    const Json around = read_package(tree, above);
    std::vector<ToolCall> own = find_tool_calls(around, from(above));
    std::ranges::stable_sort(own, std::greater(), &ToolCall::names_file);
    const bool is_run_from_here = above == folder || script_of(package, "test").empty();
    for (const auto& call : is_run_from_here ? own : std::vector<ToolCall>()) calls.push_back({call, above});
    const std::string needs = compact_json({around.value("scripts", Json()), around.value("devDependencies", Json()),
                                            around.value("dependencies", Json())});
    for (const char* tool : {"vitest", "jest", "mocha"}) {
      if (contains(needs, tool)) bare_calls.push_back({{tool, tool}, folder});
    }
  }
  Strings names(4);
  const bool has_import =
      RE2::PartialMatch(tree.read(file).value_or(""), imported, &names.at(0), &names.at(1), &names.at(2), &names.at(3));
  const std::string tool = join(names, "");
  if (has_import) bare_calls.push_back({{tool, tool}, folder});
  // A script that pawl cannot see into may be what points the tests at a database of their own.
  const bool hides_tool = has_unknown_test_command(package, from(folder));
  if (!hides_tool) append(calls, bare_calls);
  const auto fits = [&](const ToolCall& call) {
    return has_import ? call.tool == tool : call.tool != "node" || call.names_file;
  };
  if (const auto found = std::ranges::find_if(calls, fits); found != calls.end()) return *found;
  if (std::ranges::any_of(bare_calls, fits)) {
    throw Error(fmt::format("pawl cannot see how `{}` starts {}, and runs no test without what that sets up",
                            script_of(package, "test"), file),
                "add a runner to pawl.json: " + runner_example(file));
  }
  const std::string script = script_of(package, "test");
  throw Error(fmt::format("pawl knows node:test, Vitest, Jest and Mocha, and {} uses another framework{}", file,
                          script.empty() ? "" : ": " + script),
              "add a runner to pawl.json: " + runner_example(file));
}

/// Tools join titles with a space or with " > ", and Node looks at a test's own title, which may hold " > " itself.
std::string name_pattern(const Strings& names, bool fits_last_titles) {
  constexpr std::size_t longest_argument = 100'000;
  Strings choices;
  for (const auto& name : names) {
    Strings titles = split(name, title_separator);
    for (auto& title : titles) title = title_pattern(title);
    for (bool goes_on = true; goes_on && !titles.empty(); goes_on = fits_last_titles) {
      choices.push_back(join(titles, "(?: >)? "));
      titles.erase(titles.begin());
    }
  }
  const std::string pattern = "^(?:" + join(choices, "|") + ")$";
  return pattern.size() < longest_argument ? pattern : "^";
}

Strings options_for(const std::string& tool, const fs::path& scratch, const std::string& pattern) {
  const std::string report = scratch / "report";
  const auto reporter = [&](const std::string& name) {
    write_file(scratch / name, embedded_files().at("javascript/" + name));
    return (scratch / name).native();
  };
  if (tool == "node")
    return {"--test-reporter=" + reporter("node_reporter.mjs"), "--test-reporter-destination=" + report,
            "--test-name-pattern=" + pattern};
  if (tool == "mocha")
    return {"--reporter", reporter("mocha_reporter.cjs"), "--no-parallel", "--no-bail", "--grep", "/" + pattern + "/"};
  if (tool == "vitest")
    return {"--run",
            "--bail=0",
            "--reporter=json",
            "--reporter=default",
            "--outputFile.json=" + report,
            "--coverage.enabled=false",
            "--testNamePattern=" + pattern};
  return {"--ci",
          "--json",
          "--outputFile=" + report,
          "--coverage=false",
          "--runInBand",
          "--watchman=false",
          "--bail=0",
          "--testNamePattern=" + pattern,
          "--runTestsByPath"};
}

/// The one whose lock file the package or its workspace has, if that is installed.
std::string package_manager(const Workspace& tree, const std::string& folder) {
  for (const auto& [lock, program] : {std::pair{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}}) {
    if (nearest_folder_with(tree, fs::path(folder) / lock, lock) && find_program(program)) return program;
  }
  return "npm";
}

/// As npm has it for a script.
std::string search_path(const ToolSite& site, const std::string& file) {
  std::string path;
  for (const auto& folder : folders_above(site.tree.from_top(file)))
    path += (site.copy.top() / folder / "node_modules/.bin").native() + ":";
  return path + env_value("PATH");
}

/// The call's line, ready for more arguments.
Command script_command(const ToolSite& site, const PackageCall& call, const std::string& file, const TestJob& job) {
  Command command = site.command({"/bin/sh", "-c", call.line, "sh"}, call.folder, &job);
  command.env["NODE_OPTIONS"] = env_value("NODE_OPTIONS") + " " + command.env["NODE_OPTIONS"].value_or("");
  command.env["PATH"] = search_path(site, file);
  // Under Plug'n'Play there is no node_modules, and only Yarn knows where programs and packages are.
  const auto is_plug_and_play = [&](const std::string& folder) {
    return fs::exists(site.copy.root() / folder / ".pnp.cjs");
  };
  if (std::ranges::any_of(folders_above(file), is_plug_and_play)) {
    command.argv.insert(command.argv.begin(), {"yarn", "exec"});
  } else if (call.line.starts_with(call.program + " ") &&
             !find_program(call.program, command.cwd, command.env["PATH"])) {
    throw Error(call.program + (call.tool == "node" ? " is not installed" : " is not in node_modules"),
                "install the project's dependencies");
  }
  return command;
}

}  // namespace

Command command_from_script(const ToolSite& site, const std::string& program, const std::string& file,
                            const TestJob& job) {
  for (const auto& folder : folders_above(file)) {
    const std::string inside = folder.empty() ? file : file.substr(folder.size() + 1);
    std::vector<ToolCall> calls = find_tool_calls(read_package(site.tree, folder), inside, program);
    std::erase_if(calls, [&](const ToolCall& call) { return call.tool != program; });
    if (!calls.empty())
      return script_command(site, {std::ranges::max(calls, {}, &ToolCall::names_file), folder}, file, job);
  }
  throw Error(fmt::format("no test script of a package.json around {} starts {}", file, program),
              "add a runner to pawl.json: " + runner_example(file));
}

ToolRun run_javascript(const ToolSite& site, const std::string& file, const Strings& names, const TestJob& job) {
  const PackageCall call = choose_call(site.tree, file);
  const std::string& package = call.folder;
  const fs::path path = site.copy.root() / file;
  const TempDir scratch;
  Command command = script_command(site, call, file, job);
  append(command.argv, options_for(call.tool, scratch.path(), name_pattern(names, call.tool == "node")));
  command.argv.push_back(path);
  command.env.insert({{"PAWL_REPORT", scratch.path() / "report"}, {"PAWL_TEST_FILE", path}});

  ToolRun run{pawl::run(command), std::vector<ReportedCase>(), package};
  const std::string report = try_read_file(scratch.path() / "report").value_or("");
  if (is_one_of(call.tool, {"jest", "vitest"})) {
    read_jest_report(report, path, run);
  } else if (!read_case_lines(report, run) && call.tool == "node") {
    // Node holds its reports back. With none, and a plain error, the file did not load.
    run.lost_report = !report.empty() || !shows_failure_to_load(run.process.err);
  }
  return run;
}

void require_known_tool(const Workspace& tree, const std::string& file) { choose_call(tree, file); }

bool runs_files_in_turn(const Workspace& tree, const std::string& file) {
  static const RE2 serial(
      R"(mocha|runInBand|jest.* -i\b|(concurrency|[wW]orkers)[= ]1\b|no-file-parallelism|no-threads)", RE2::Latin1);
  const PackageCall call = choose_call(tree, file);
  return call.has_other_commands || RE2::PartialMatch(compact_json(read_package(tree, call.folder)), serial);
}

std::optional<std::string> package_that_builds(const Workspace& tree, const std::string& file) {
  std::optional<std::string> outermost;
  for (const auto& folder : folders_above(file)) {
    const Json package = read_package(tree, folder);
    if (!script_of(package, "build").empty() || !script_of(package, "pretest").empty()) outermost = folder;
  }
  return outermost;
}

void build_package(const ToolSite& site, const std::string& folder) {
  const char* script = script_of(read_package(site.tree, folder), "build").empty() ? "pretest" : "build";
  build_once(site.copy, "npm " + folder + site.copy.generation(), [&] {
    Command command = site.command({package_manager(site.tree, folder), "run", script}, folder);
    // The dependencies are links, which pnpm would take for a reason to install them again.
    command.env["pnpm_config_verify_deps_before_run"] = "false";
    std::ignore = site.build(command);
  });
}

}  // namespace pawl
