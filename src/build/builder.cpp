#include "build/builder.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <random>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "base/templates.hpp"
#include "tree/copy.hpp"

namespace pawl {

void build_once(const Copy& copy, const std::string& settings, const std::function<void()>& build) {
  static const std::string this_process = std::to_string(std::random_device()()) + timestamp();
  const std::string state = hash_fields({this_process, copy.code_generation(), settings});
  const fs::path stamp = copy.folder() / "built";
  if (try_read_file(stamp) == state) return;
  fs::remove(stamp);
  copy.discard_outputs();
  build();
  write_file(stamp, state);
}

void run_build(const Copy& copy, const std::string& name, Command build) {
  show_progress("building " + name);
  build.cwd = copy.root();
  build.env.emplace("PWD", copy.root());
  if (const Completed done = run_aside(build); !done.end.clean()) {
    throw Error(fmt::format("the build of '{}' ended with {}:\n{}", name, done.end.describe(),
                            last_lines(replace_all(done.out + done.err, copy.root().string() + "/", ""), 15)),
                fmt::format("mend the build, or \"build\" in {}; it runs in a copy that has no git-ignored files",
                            config_file));
  }
}

std::string path_with_caching_compilers(const Workspace& tree, const Copy& copy) {
  const fs::path folder = copy.folder() / "compilers";
  remove_tree(folder);
  write_file(folder / "cached.sh", embedded_files().at("native/cached.sh"));
  for (const char* name : {"cc", "gcc", "clang", "c++", "g++", "clang++"}) {
    const auto compiler = find_program(name);
    if (!compiler) continue;
    const std::string key = hash_fields(
        {fs::canonical(*compiler), std::to_string(fs::last_write_time(*compiler).time_since_epoch().count())});
    const std::string script = fmt::format("#!/bin/sh\nPATH={}\nexec sh {} {} {} \"$@\"\n",
                                           shell_quote(env_value("PATH")), shell_quote((folder / "cached.sh").native()),
                                           shell_quote((tree.cache() / "objects" / key.substr(0, 12)).native()), name);
    write_state(folder / name, {script, FileState::Kind::program});
  }
  return folder.native() + ":" + env_value("PATH");
}

bool runs_script(const Strings& command, const std::string& file) {
  const RE2 call(R"((^|[;&|(]\s*|(^|[\s/])((ba|da)?sh|python[\d.]*|perl|source|\.)(\s+-\S+)*\s+)(\S*/)?)" +
                     RE2::QuoteMeta(fs::path(file).filename().native()) + R"(($|[^\w.-]))",
                 RE2::Latin1);
  return RE2::PartialMatch(join(command, " "), call);
}

void run_build_command(const Copy& copy, const TargetConfig& target) {
  build_once(copy, compact_json(target.build) + compact_json(target.env), [&] {
    Command build{target.build};
    for (const auto& [name, value] : target.env) build.env[name] = value;
    run_build(copy, target.name, build);
  });
}

}  // namespace pawl
