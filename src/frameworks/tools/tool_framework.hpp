#pragma once

#include <functional>

#include "frameworks/framework.hpp"
#include "frameworks/test_report.hpp"
#include "tree/copy.hpp"

namespace pawl {

/// A copy of a tree in which a project's own test tool builds and runs.
struct ToolSite {
  const Workspace& tree;
  const Copy& copy;

  /// `argv` in a folder of the project, with an environment that the caller's shell cannot steer.
  [[nodiscard]] Command command(Strings argv, const fs::path& folder, const TestJob* job = nullptr) const;
  /// Runs a step of the build. Throws with its output if it fails.
  [[nodiscard]] Completed build(const Command& command) const;
};

/// A framework whose tests another tool runs, each in a process of its own and never in the checkout.
class ToolFramework : public Framework {
 public:
  void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
           std::vector<RunFacts>& facts) final;
  [[nodiscard]] bool builds(const Config& /*config*/, const Manifest& /*regression*/) const final { return true; }
  [[nodiscard]] bool has_coverage() const final { return false; }
  [[nodiscard]] PassEvidence evidence(const Config& /*config*/, const Manifest& /*regression*/) const override {
    return PassEvidence::report;
  }
  [[nodiscard]] std::string build_settings(const Config& /*config*/, const Manifest& /*regression*/) const override {
    return "";
  }

 protected:
  using RunOne = std::function<ToolRun(const TestJob&)>;

  /// How the tests of one file are run.
  struct Setup {
    std::string group;  ///< Files of one group share a build.
    Ignored ignored = Ignored::keep;
    bool takes_turns = false;
  };
  [[nodiscard]] virtual Setup setup_of(const Workspace& /*tree*/, const std::string& file) const { return {file}; }
  /// Builds what the tests of `file` need. Throws if that fails. The result is called from several threads.
  [[nodiscard]] virtual RunOne prepare(const ToolSite& site, const std::string& file) const = 0;
};

/// The nearest folder at or above that of `file` which has `marker`; "" is the root.
std::optional<std::string> nearest_folder_with(const Workspace& tree, const std::string& file, const char* marker);

}  // namespace pawl
