#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "frameworks/batch.hpp"
#include "frameworks/framework.hpp"
#include "frameworks/test_reader.hpp"
#include "frameworks/test_report.hpp"
#include "tree/copy.hpp"

namespace pawl {

/// A copy of a tree in which a project's own test tool builds and runs.
struct ToolSite {
  const Workspace& tree;
  const Copy& copy;
  bool builds = false;        ///< Whether the project's own build has to run first.
  std::string detector = {};  ///< The one that the receipts of the tests ask for.

  /// `argv` in a folder of the project, with an environment that the caller's shell cannot steer.
  [[nodiscard]] Command command(Strings argv, const fs::path& folder, const TestJob* job = nullptr) const;
  /// Runs a step of the build. Throws with its output if it fails.
  [[nodiscard]] Completed build(const Command& command) const;
};

/// A framework whose tests another tool runs, together as it does by itself, and never in the checkout.
class ToolFramework : public Framework {
 public:
  explicit ToolFramework(const TestReader& reader) : reader_(reader) {}

  void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
           std::vector<RunFacts>& facts) final;

 protected:
  /// What kind of copy tests run in.
  struct CopyKind {
    Ignored ignored;
    bool builds;  ///< The project's own build runs first, and what it made stays while the copy does.
    bool spares_todays_build = false;  ///< Other trees get another copy, since nothing of a build can be used again.
  };
  /// How the tests of one file are run.
  struct Setup {
    std::string group;  ///< Files of one group share a build.
    /// Tests that miss a file in one kind of copy are run again in the next.
    std::vector<CopyKind> copy_kinds = {CopyKind{Ignored::keep, false}};
  };
  [[nodiscard]] virtual Setup setup_of(const Workspace& tree, const TestRef& test) const = 0;
  /// Builds what the tests of one group need. Throws if that fails.
  [[nodiscard]] virtual Driver prepare(const ToolSite& site, const std::vector<TestRef>& tests) const = 0;

 private:
  /// The first kind of copy in which the file was seen to load on today's code. Those before it need no second try.
  std::size_t first_kind_for(const std::string& file, std::size_t at_least = 0);
  void build_todays_code(const Workspace& tree, const CopyKind& kind, const std::string& purpose,
                         const std::vector<TestRef>& tests);
  void run_group(const Workspace& tree, const CopyKind& kind, const std::vector<TestJob>& jobs, const Positions& group,
                 const RunOptions& options, std::vector<RunFacts>& facts);

  const TestReader& reader_;
  std::mutex mutex_;
  std::map<std::string, std::size_t> first_kinds_;
  std::map<std::string, std::string> kept_builds_;  ///< The group that each copy with a kept build was built for.
};

/// The nearest folder at or above that of `file` which has `marker`; "" is the root.
std::optional<std::string> nearest_folder_with(const Workspace& tree, const std::string& file, const char* marker);

}  // namespace pawl
