#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Today's tests on the code of an old commit.
///
/// A test is often younger than the code and the build rules around it. So there are several ways to lay it there,
/// from the least that is taken from today to the most. Both commits of a pair get the same.
enum class FromToday {
  whole_files,   ///< What the tests are bound to, the runner's files, and the test side of the fix.
  isolated,      ///< The same, with the test's file cut down to what that test needs.
  fixs_build,    ///< And the fix's build files and new sources.
  todays_build,  ///< And today's test side and build files, and the files that neither commit has.
  old_runner,    ///< As `isolated`, with the commit's own runner files and build settings.
};

class OldTrees {
 public:
  /// Throws if this clone cannot make either commit as a checkout would hold it.
  OldTrees(const ProofContext& context, const Change& change);

  [[nodiscard]] Workspace before(const Claims& claims, FromToday from_today) const {
    return make(before_, change_.before, claims, from_today);
  }
  [[nodiscard]] Workspace after(const Claims& claims, FromToday from_today) const {
    return make(after_, change_.after, claims, from_today);
  }

 private:
  [[nodiscard]] Workspace make(const Overlay& commits, const std::string& commit, const Claims& claims,
                               FromToday from_today) const;
  void lay_support(Overlay& overlay, const Claim& first, FromToday from_today) const;
  /// Newer tests and build files name a source as it is called now. It has to hold the commit's code.
  void follow_renames(Overlay& overlay, const Overlay& commits) const;
  /// A file to which a fix has moved since is not borrowed, or the commit would seem not to have the bug.
  void withhold_fixes(Overlay& overlay, const Overlay& commits, const Claims& claims) const;
  void lay_runner_files(Overlay& overlay, const Claim& one) const;

  const ProofContext& context_;
  Change change_;
  Overlay before_;
  Overlay after_;
};

/// Calls `attempt` with each of those ways in turn, for the claims that it last returned as still open.
/// It gets the tree before the fix, and is not asked twice about the same.
void try_old_trees(
    const OldTrees& trees, const Claims& claims,
    const std::function<Claims(const Claims& open, FromToday from_today, const Workspace& before)>& attempt);

}  // namespace pawl
