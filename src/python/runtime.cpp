#include "python/runtime.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"
#include "tree/file_types.hpp"

namespace pawl {

fs::path find_python(const Workspace& workspace) {
  std::string name = env_value("PAWL_PYTHON");
  if (name.empty()) name = workspace.config.python;
  if (name.empty() && !env_value("VIRTUAL_ENV").empty()) name = env_value("VIRTUAL_ENV") + "/bin/python";
  if (name.empty()) name = fs::exists(workspace.root / ".venv/bin/python") ? ".venv/bin/python" : "python3";
  if (const auto program = find_program(name, workspace.root)) return *program;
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

const fs::path& PythonRuntime::folder() {
  const std::scoped_lock lock(mutex_);
  if (folder_) return folder_->path();
  const fs::path& made = folder_.emplace().path();
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with("adapter/")) write_file(made / path, text);
  }
  return made;
}

fs::path PythonRuntime::scratch_file() { return folder() / std::to_string(files_++); }

Json PythonRuntime::tree_settings(const Workspace& tree, const fs::path& root, Strings paths) {
  if (!is_in(".", paths)) paths.emplace_back(".");
  for (auto& path : paths) path = path == "." ? root : root / path;
  const fs::path up = tree.top.lexically_relative(tree.root);
  const auto top_of = [&](const fs::path& project) { return ((project / up).lexically_normal() / "").parent_path(); };
  const Strings ignored = where(tree.repository().ignored, [&](const std::string& path) {
    return (is_python_source(path) || fs::is_directory(tree.top / path)) && !is_installed_dependencies(tree.top / path);
  });
  return {{"root", root},   {"top", top_of(root)}, {"checkout", top_of(tree.root)},
          {"paths", paths}, {"ignored", ignored},  {"test_side", tree.config.layout.python_pattern()}};
}

Command PythonRuntime::command(const std::string& mode, const Json& settings, int seed) {
  const fs::path python = find_python(checkout_);
  const fs::path file = scratch_file();
  write_file(file, compact_json(settings));
  Strings argv{python, "-B"};
  if (mode == "syntax") {
    // `check` runs nothing from the repository, not even its virtualenv's start-up files.
    const bool is_foreign = !relative_to(checkout_.root, fs::canonical(python));
    argv = {is_foreign ? python.string() : "python3", "-B", "-E", "-S"};
  }
  append(argv, Strings{folder() / "adapter/run.py", mode, file});
  return {.argv = argv,
          .cwd = checkout_.root,
          .env = {{"PYTHONHASHSEED", std::to_string(seed)},
                  {"PAWL_SEED", std::to_string(seed)},
                  {"PAWL_BYTECODE", checkout_.cache() / "bytecode"},
                  {"PAWL_VERSION", PAWL_VERSION},
                  {"PYTHONDONTWRITEBYTECODE", "1"},
                  {"PYTHONOPTIMIZE", std::nullopt},
                  {"PYTHONWARNINGS", std::nullopt},
                  {"PYTHONSAFEPATH", std::nullopt},
                  {"PYTHONINSPECT", std::nullopt},
                  {"PYTEST_*", std::nullopt},
                  {"COV_CORE_*", std::nullopt},
                  {"COVERAGE_*", std::nullopt},
                  {"COVERAGE_CORE", "ctrace"},
                  {"HYPOTHESIS_STORAGE_DIRECTORY", folder() / "hypothesis"},
                  {"TMPDIR", folder()}},
          .limit = 120};
}

Json PythonRuntime::ask(const Json& request) {
  std::unique_lock lock(mutex_);
  WorkerPool& workers = syntax_ ? *syntax_ : syntax_.emplace(command("syntax", Json::object(), 1));
  lock.unlock();
  return require_answer(workers.ask(compact_json(request), 600));
}

WorkerPool& PythonRuntime::pytest_workers(int seed, std::size_t memory_mb) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = pytest_.find({seed, memory_mb}); found != pytest_.end()) return found->second;
  Command start = command("pytest", Json::object(), seed);
  start.memory_mb = memory_mb;
  return pytest_.try_emplace({seed, memory_mb}, start).first->second;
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

}  // namespace pawl
