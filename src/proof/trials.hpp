#pragma once

#include "proof/prover.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

/// A claim while it is being proved.
struct Case {
  Claim claim;
  Evidence evidence = {};
};

using Cases = std::vector<Case*>;

/// Runs tests in the trees of a proof, and says what the runs show.
struct Trials {
  Workspace tree;
  const Toolbox& tools;
  TestRunner& runner;
  History& history;
  ProofOptions options;

  /// The tests that each tree keeps, and the files from which it drops all others before it is built.
  struct Focus {
    std::vector<TestRef> tests;
    Strings files;
  };
  Focus focus = {};

  /// Trials that build no other tests than these, if that spares much and they pass so on today's code.
  [[nodiscard]] std::optional<Trials> focused_on(const Cases& cases) const;

  /// A run that may hang gets a limit from how long the test takes with its fix.
  enum class Patience { usual, short_if_hang, short_always };

  [[nodiscard]] std::vector<TestRun> run(const Workspace& where, const Cases& cases, Patience patience) const;

  /// How closely a failure has to match the recorded one.
  enum class Likeness {
    same_statement,  ///< Whatever its file and function are called.
    any_assertion,   ///< Or, for a failed assertion of a hand-written test, another one.
    same_function,   ///< Or another statement of the same function.
  };

  [[nodiscard]] bool shows_bug(const Claim& claim, const TestRun& run, Likeness likeness) const;
  [[nodiscard]] bool lacks_name(const Claim& claim, const TestRun& run) const;
  [[nodiscard]] Framework& framework(const Case& one) const { return tools.framework(one.claim.test); }

  /// Makes `red` the evidence for the case.
  void prove(Case& one, Evidence::Pair pair, TestRun red) const;

  /// This tree with the earlier versions of the test and its surroundings.
  [[nodiscard]] Workspace earlier_tree(const Claim& claim) const;
};

}  // namespace pawl
