#include "inputs/python/python_subject.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <set>

#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"
#include "failure/signatures.hpp"
#include "inputs/python/scanning.hpp"
#include "python/exceptions.hpp"
#include "python/pytest_config.hpp"
#include "store/target_config.hpp"
#include "tree/copy.hpp"
#include "tree/file_types.hpp"
#include "tree/secrets.hpp"

namespace pawl {
namespace {

/// "gives 90" or "raises KeyError", for the name of a test; "" if it checks only that a failure is gone.
std::string what_it_checks(const std::string& witness) {
  const Json call = try_parse_json(witness).value_or(Json());
  const Json expect = call.is_object() ? call.value("$expect", Json()) : Json();
  if (expect.contains("raises")) return "raises " + split(optional_text(expect, "raises"), ":").back();
  for (const std::string key : {"equals", "has", "lacks"}) {
    if (!expect.contains(key)) continue;
    const std::string value = replace_all(replace_all(compact_json(expect[key]), "null", "none"), "-", " minus ");
    const std::string words = slug(expect[key].is_string() ? expect[key].get<std::string>() : value).substr(0, 24);
    return (key == "equals" ? "gives " : key + " ") + (words.empty() ? "no word" : words);
  }
  return "";
}

/// What the bug gave is only a comment, and can be masked. Nothing if the call or today's result holds a secret.
std::optional<Json> without_secrets(const Secrets& secrets, Json witness) {
  if (const Json::json_pointer was("/$expect/was"); witness.contains(was))
    witness[was] = secrets.hide(witness[was].get<std::string>());
  const std::string text = compact_json(witness);
  return secrets.hide(text) == text ? std::optional(std::move(witness)) : std::nullopt;
}

/// Whether plain pytest is told where the code is.
bool configures_python_path(const Workspace& workspace) {
  return std::ranges::any_of(pytest_config_files, [&](const char* file) {
    return contains(pytest_section(workspace.read(file).value_or("")), "\npythonpath");
  });
}

class PythonSubject : public Subject {
 public:
  PythonSubject(const Workspace& workspace, PythonRuntime& python, TargetConfig target)
      : workspace_(workspace),
        target_(std::move(target)),
        python_(python),
        sources_(workspace, Ignored::keep),
        workers_(worker_command()) {}

  void prepare() override {
    const WorkerPool::Answer greeting = workers_.greet();
    const Json answer = try_parse_json(greeting.line.value_or("")).value_or(Json::object());
    if (answer.value("absent", false)) throw NoSuchTarget(answer.at("error"), answer.at("hint"));
    require_answer(greeting);
  }

  [[nodiscard]] bool takes_json_only() const override { return true; }

  std::optional<Error> why_not_ready(const std::string& callable) override {
    if (callable.empty()) {
      throw Error(fmt::format("'{}' is a Python target, so its inputs need a callable", target_.name),
                  fmt::format("name it as {}:function", target_.name));
    }
    const Json answer = require_answer(workers_.ask(compact_json({{"op", "hooks"}, {"callable", callable}}), 120));
    if (!answer.contains("not_ready")) return std::nullopt;
    return Error(answer["not_ready"], answer.at("hint"));
  }

  Input normalize(Input input) override {
    input.bytes = clean_text(input.bytes);
    if (Json::parse(compact_json(input.bytes)) != input.bytes) throw Error("it is not UTF-8 text", "save it as UTF-8");
    const WorkerPool::Answer answer = ask("normalize", input, Json::object(), 120);
    if (answer.line) parse_json(*answer.line, "the witness");
    input.bytes = compact_json(require_answer(answer).at("witness")) + "\n";
    return input;
  }

  Observation probe(const Input& input, const ProbeOptions& options) override {
    Strings checks{input.call.property};
    const Strings declared = declared_properties(target_, input.call.callable);
    if (input.call.property.empty()) append(checks, declared);
    const auto answer = ask("probe", input, {{"checks", checks}}, options.limit);
    Observation seen{.property = input.call.property, .log = answer.process.err};
    const Json result = answer.line ? Json::parse(*answer.line) : Json::object();
    if (!answer.line || result.contains("status")) {
      seen.failure = death_signature(answer.line ? Termination::from_wait_status(result["status"]) : answer.process.end,
                                     input.call);
    } else if (result.contains("error")) {
      const Json refusal{
          {"type", "unusable input"}, {"message", result["error"]}, {"assertion", false}, {"frames", Json::array()}};
      return {exception_signature(refusal, input.call, {}), Observation::Nature::harness, result["error"]};
    } else if (result.contains("type")) {
      seen.failure = exception_signature(result, input.call, target_.skip_frames);
      seen.property = result.value("property", "");
      seen.log += replace_all(result.value("log", ""), sources_.root().string() + "/", "");
    }
    if (result.contains("harness")) {
      seen.nature = Observation::Nature::harness;
      seen.note = result["harness"];
    } else if (result.contains("expected")) {
      seen.nature = Observation::Nature::expected;
      seen.note = result["expected"];
    } else if (result.contains("refusal") && !is_in(seen.property, declared)) {
      seen.nature = Observation::Nature::refusal;
      seen.note = result["refusal"];
    } else if (!seen.property.empty() && !is_in(seen.property, declared)) {
      seen.nature = Observation::Nature::inferred;
      seen.note = fmt::format(
          "pawl inferred the property {} of {}; declare it under \"properties\" to guard it, or silence it under "
          "\"suppress\"",
          seen.property, input.call.callable);
    }
    return seen;
  }

  SearchResult search(const SearchOptions& options) override {
    WorkerPool searchers(worker_command());  // Hypothesis makes a process slow to fork, so it stays out of the others.
    return scan_callables(searchers, python_, target_, options, workspace_.threads);
  }

  bool may_reach(const Strings& files) override { return !modules_of(files).empty(); }

  Contrast contrast(Subject& today, const Aim& aim, const SearchOptions& options) override {
    auto& fixed = dynamic_cast<PythonSubject&>(today);
    Json files = Json::array();
    for (const auto& [file, module] : modules_of(keys_of(aim.lines)))
      files.push_back({{"file", file},
                       {"module", module},
                       {"lines", aim.lines.at(file)},
                       {"undone_lines", aim.undone_lines.at(file)}});
    Json tests = Json::array();
    for (const auto& test : aim.tests) {
      if (is_python_source(test.file)) tests.push_back(test.label());
    }
    Strings excluded = target_.exclude;
    append(excluded, options.exclude);
    const fs::path result = python_.scratch_file();
    Command command = python_.command("contrast",
                                      {{"today", fixed.settings()},
                                       {"undone", settings()},
                                       {"files", files},
                                       {"tests", tests},
                                       {"message", aim.message},
                                       {"exclude", excluded},
                                       {"seed", options.seed},
                                       {"time", options.time},
                                       {"result", result}},
                                      1);
    command.memory_mb = target_.memory_mb;
    command.limit += 120 + 30 * options.time;  // It keeps the time itself, by the CPU that it gets.
    const Completed done = run(command);
    const Json answer = require_answer({try_read_file(result), done});

    Contrast found{.is_minimal = true, .tried = answer.at("tried"), .reached = answer.at("reached").get<bool>()};
    for (const Json& one : answer.at("found")) {
      const auto witness = without_secrets(Secrets::of(workspace_), one.at("witness"));
      if (!witness) continue;
      const Input input{compact_json(*witness) + "\n", {one.at("callable"), ""}, one.at("results")};
      if (!one["witness"].contains("$expect") || fixed.passes_elsewhere(input)) found.inputs.push_back(input);
      if (!found.inputs.empty()) break;
    }
    return found;
  }

  void place(TestSpec& regression, const std::string& witness) override {
    const std::string expected = what_it_checks(witness);
    const std::string stem = regression_stem(
        expected.empty() ? regression.signature : Signature{.type = expected},
        contains(witness, R"("$call":)") ? split(regression.call.callable, ".").back() : regression.call.callable,
        regression.id);
    const std::string folder = fmt::format("{}/{}/", workspace_.config.tests, target_.name);
    regression.test = {folder + "test_" + stem + ".py", "test_" + stem};
    regression.witness = {folder + stem + ".json", ""};
  }

  std::string render(const TestSpec& regression, const std::string& witness, bool pin) override {
    prepare();
    const Input input{witness, regression.call};
    if (const auto failure = pin ? probe(input, {target_.input_limit()}).failure : std::nullopt;
        failure && (regression.is_bug(*failure, workspace_.config.layout) || failure->file.empty())) {
      throw Error(regression.id + " still fails, so there is no behaviour to pin", "fix the bug first");
    }
    const auto depth = std::ranges::count(regression.test.file, '/');
    const Signature& signature = regression.signature;
    Json values = require_answer(ask("render", input,
                                     {{"property", regression.call.property},
                                      {"pin", pin},
                                      {"depth", depth},
                                      {"witness_file", regression.witness.value().file},
                                      {"guard_exit", signature.kind == FailureKind::exit},
                                      {"alarm", signature.kind == FailureKind::timeout ? target_.hang_limit() : 0}},
                                     120));
    Json paths = Json::array();
    if (!target_.path.empty() || !configures_python_path(workspace_)) {
      for (const auto& path : import_paths(workspace_, target_)) {
        paths.insert(paths.begin(), Json{{"depth", depth}, {"suffix", path == "." ? "" : " / " + compact_json(path)}});
      }
    }
    std::set<std::string> imports = values.at("imports");
    if (!paths.empty()) imports.insert({"import sys", "from pathlib import Path"});
    Strings sorted(imports.begin(), imports.end());
    std::stable_partition(sorted.begin(), sorted.end(),
                          [](const std::string& line) { return line.starts_with("import "); });
    values.update({{"id", regression.id},
                   {"target", target_.name + ":" + regression.call.callable},
                   {"name", regression.test.name},
                   {"failure", values.value("about", describe_failure(signature))},
                   {"witness", fs::path(regression.witness.value().file).filename()},
                   {"imports", sorted},
                   {"paths", paths},
                   {"has_paths", !paths.empty()},
                   {"separate", !sorted.empty()}});
    return render_template("python/test.py.mustache", values);
  }

 private:
  /// The name of each file that is a module of the target.
  [[nodiscard]] std::map<std::string, std::string> modules_of(const Strings& files) const {
    std::map<std::string, std::string> modules;
    for (const auto& file : where(files, is_python_source)) {
      for (const auto& folder : import_paths(workspace_, target_)) {
        if (folder != "." && !is_below(file, folder)) continue;
        const fs::path path = fs::path(file).lexically_relative(folder).replace_extension();
        const std::string module =
            replace_all((path.filename() == "__init__" ? path.parent_path() : path).native(), "/", ".");
        if ((module + ".").starts_with(target_.module + ".") && is_module_name(module))
          modules.try_emplace(file, module);
      }
    }
    return modules;
  }

  /// A result that follows the order of a set or the time zone would fail on another machine.
  bool passes_elsewhere(const Input& input) {
    const std::array zones{"EAST-13", "WEST11", "HALF-5:30", "UTC0", "NEAR-1"};
    std::atomic<bool> passes{true};
    parallel_for(zones.size(), workspace_.threads, [&](std::size_t i) {
      if (!passes) return;
      Command command = worker_command(static_cast<int>(i) + 2);
      command.env["TZ"] = zones.at(i);
      const Json request{{"op", "probe"}, {"callable", input.call.callable}, {"witness", input.bytes}};
      if (WorkerPool(command).ask(compact_json(request), 60).line != "{}") passes = false;
    });
    return passes;
  }

  Json settings() {
    Json objects = Json::object();
    for (const auto& [name, hooks] : target_.objects) {
      objects[name] = {{"factory", hooks.factory},
                       {"setup", hooks.setup},
                       {"scenarios", hooks.scenarios},
                       {"state_builder", hooks.state_builder},
                       {"teardown", hooks.teardown}};
    }
    Json settings = PythonRuntime::tree_settings(workspace_, sources_.root(), import_paths(workspace_, target_));
    settings.update({{"module", target_.module},
                     {"packages", {split(target_.module, ".").front()}},
                     {"objects", objects},
                     {"expected", target_.expected}});
    return settings;
  }

  Command worker_command(int seed = 1) {
    Command command = python_.command("subject", settings(), seed);
    command.memory_mb = target_.memory_mb;
    return command;
  }

  WorkerPool::Answer ask(const char* operation, const Input& input, Json request, Seconds limit) {
    request.update({{"op", operation}, {"callable", input.call.callable}, {"witness", input.bytes}});
    return workers_.ask(compact_json(request), limit);
  }

  const Workspace& workspace_;
  TargetConfig target_;
  PythonRuntime& python_;
  Copy sources_;
  WorkerPool workers_;
};

}  // namespace

std::unique_ptr<Subject> make_python_subject(const Workspace& workspace, PythonRuntime& python,
                                             const TargetConfig& target) {
  return std::make_unique<PythonSubject>(workspace, python, target);
}

}  // namespace pawl
