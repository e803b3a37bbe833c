#include "targets/python/adapter.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/templates.hpp"
#include "targets/signing.hpp"

namespace pawl {

fs::path find_python(const Workspace& workspace) {
  std::string name = env_value("PAWL_PYTHON");
  if (name.empty()) name = workspace.config.python;
  if (name.empty() && !env_value("VIRTUAL_ENV").empty()) name = env_value("VIRTUAL_ENV") + "/bin/python";
  if (name.empty()) name = fs::exists(workspace.checkout / ".venv/bin/python") ? ".venv/bin/python" : "python3";
  if (const auto program = find_program(name, workspace.checkout)) return *program;
  throw Error(fmt::format("the Python interpreter '{}' does not exist", name),
              fmt::format("install it, or name another in PAWL_PYTHON or as \"python\" in {}", config_file));
}

Strings import_paths(const Workspace& workspace, const TargetConfig& target) {
  if (!target.path.empty()) return target.path;
  const std::string top = split(target.module, ".").front();
  const fs::path source = workspace.root / "src";
  const bool in_src =
      top.empty() ? fs::is_directory(source) : fs::is_directory(source / top) || fs::exists(source / (top + ".py"));
  return in_src ? Strings{"src", "."} : Strings{"."};
}

Adapter::Adapter(const Workspace& workspace) : workspace_(workspace), python_(find_python(workspace)) {
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with("python/") && path.ends_with(".py")) write_file(folder_.path() / path, text);
  }
}

fs::path Adapter::scratch_file() { return folder_.path() / std::to_string(files_++); }

Command Adapter::command(const std::string& mode, Json settings, const fs::path& root, int seed) {
  Strings paths = settings.value("paths", Strings());
  for (auto& path : paths) path = path == "." ? root : root / path;
  settings.update(
      {{"root", root}, {"roots", {root, workspace_.root}}, {"paths", paths}, {"test_side", test_side_pattern}});
  const fs::path file = scratch_file();
  write_file(file, compact_json(settings));

  Strings argv{python_, "-B"};
  if (mode == "syntax") {
    // `check` runs nothing from the repository, not even its virtualenv's start-up files.
    const bool is_foreign = !relative_to(workspace_.checkout, fs::canonical(python_));
    argv = {is_foreign ? python_.string() : "python3", "-B", "-E", "-S"};
  }
  append(argv, Strings{folder_.path() / "python/run.py", mode, file});
  // A child interpreter that a test starts should find the same code.
  if (const std::string inherited = env_value("PYTHONPATH"); !inherited.empty()) paths.push_back(inherited);
  return {.argv = argv,
          .cwd = root,
          .env = {{"PYTHONHASHSEED", std::to_string(seed)},
                  {"PAWL_SEED", std::to_string(seed)},
                  {"PYTHONPATH", join(paths, ":")},
                  {"PYTHONDONTWRITEBYTECODE", "1"},
                  {"PYTHONOPTIMIZE", std::nullopt},
                  {"PYTHONSAFEPATH", std::nullopt},
                  {"PYTHONINSPECT", std::nullopt},
                  {"PYTEST_*", std::nullopt},
                  {"COV_CORE_*", std::nullopt},
                  {"COVERAGE_*", std::nullopt},
                  {"COVERAGE_CORE", "ctrace"},
                  {"HYPOTHESIS_STORAGE_DIRECTORY", folder_.path() / "hypothesis"},
                  {"TMPDIR", folder_.path()},
                  {"PWD", root}},
          .limit = 120};
}

Json require_answer(const WorkerPool::Answer& answer) {
  if (!answer.line) {
    throw Error(fmt::format("Python ended with {} before it answered:\n{}", answer.process.end.describe(),
                            last_lines(answer.process.err, 10)),
                "check that the interpreter works and that importing the module returns; `pawl doctor` helps");
  }
  Json json = Json::parse(*answer.line);
  if (json.contains("error")) throw Error(json["error"], json.at("hint"));
  return json;
}

Signature sign_exception(const Json& failure, const Call& call, const Strings& skip_frames) {
  const std::string message = failure.at("message");
  if (constexpr std::string_view broken = "property broken: ";
      failure.at("assertion") == true && message.starts_with(broken)) {
    const std::string property = message.substr(broken.size());
    Signature signature{"property", split(property, "=").front(), property + " does not hold", "", 0, call.callable};
    signature.seal(property);
    return signature;
  }
  // Generated tests turn a hang and os._exit() into ordinary failures.
  if (message == "the hang is back") return sign_death({Termination::Kind::timed_out}, call);
  if (constexpr std::string_view exits = "the process would exit with "; message.starts_with(exits)) {
    return sign_death({Termination::Kind::exited, static_cast<int>(std::strtol(&message[exits.size()], nullptr, 10))},
                      call);
  }
  FailureReport report{
      failure.at("assertion") == true ? "assertion" : "exception", failure.at("type"), message, "", {{}}};
  for (const Json& frame : failure.at("frames")) {
    report.stacks[0].push_back({frame.at("file"), frame.at("line"), 0, frame.at("function"), frame.at("statement")});
  }
  Signature signature = sign(
      report, [](Frame&) { return true; }, skip_frames);
  if (signature.file.empty()) {
    signature.function = call.callable;
    signature.seal(mask_values(signature.message));
  }
  return signature;
}

Signature sign_death(const Termination& end, const Call& call) {
  Signature signature = sign(end, "");
  signature.function = call.callable;
  signature.seal("");
  return signature;
}

}  // namespace pawl
