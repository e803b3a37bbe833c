#include "targets/builder.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <random>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "store/mirror.hpp"
#include "store/scratch_tree.hpp"

namespace pawl {
namespace {

class Sources : public Builder {
 public:
  Sources(const Workspace& tree, Ignored ignored) : tree_(tree, ignored) {}
  [[nodiscard]] const fs::path& root() const override { return tree_.root(); }

 private:
  ScratchTree tree_;
};

class BuildCommand : public Builder {
 public:
  BuildCommand(const Workspace& tree, const TargetConfig& target) : mirror_(tree, "command", Ignored::omit) {
    // Nobody knows all that a build reads, so its outputs are trusted only within the process that made them.
    static const std::string this_process = std::to_string(std::random_device()()) + timestamp();
    const std::string state =
        hash_fields({this_process, mirror_.generation(), compact_json(target.build), compact_json(target.env)});
    const fs::path stamp = mirror_.folder() / "built";
    if (try_read_file(stamp) == state) return;
    fs::remove(stamp);
    mirror_.discard_outputs();
    show_progress("building " + target.name);
    Command build{target.build, root(), {{"PWD", root()}, {"GIT_CEILING_DIRECTORIES", mirror_.folder()}}};
    for (const auto& [name, value] : target.env) build.env[name] = value;
    if (const Completed done = run(build); !done.end.clean()) {
      throw Error(fmt::format("the build of '{}' ended with {}:\n{}", target.name, done.end.describe(),
                              last_lines(done.out + done.err, 15)),
                  fmt::format("mend the build, or \"build\" in {}; it runs in a copy that has no git-ignored files",
                              config_file));
    }
    write_file(stamp, state);
  }

  [[nodiscard]] const fs::path& root() const final { return mirror_.root(); }

 private:
  Mirror mirror_;
};

}  // namespace

bool runs_script(const Strings& command, const std::string& file) {
  const RE2 call(R"((^|[;&|(]\s*|(^|[\s/])((ba|da)?sh|python[\d.]*|perl|source|\.)(\s+-\S+)*\s+)(\S*/)?)" +
                     RE2::QuoteMeta(fs::path(file).filename().native()) + R"(($|[^\w.-]))",
                 RE2::Latin1);
  return RE2::PartialMatch(join(command, " "), call);
}

std::unique_ptr<Builder> use_sources(const Workspace& tree, Ignored ignored) {
  return std::make_unique<Sources>(tree, ignored);
}

std::unique_ptr<Builder> run_build_command(const Workspace& tree, const TargetConfig& target) {
  return std::make_unique<BuildCommand>(tree, target);
}

}  // namespace pawl
