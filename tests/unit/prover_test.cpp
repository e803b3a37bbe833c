#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/grouping.hpp"
#include "frameworks/judge.hpp"
#include "frameworks/symptoms.hpp"
#include "proof/prover.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

using Result = Attempt::Outcome;

/// A project in which the function number n has the fix `return fixed_n`, and is checked by the test number n.
class FakeProject : public TestRunner {
 public:
  /// The wrong values that a test sees, one per case, given the numbers of the functions whose bugs are back.
  using Behaviour = std::function<Strings(int test, const std::set<int>& bugs)>;

  explicit FakeProject(int count) {
    for (int n = 0; n < count; ++n) {
      fixed_ += fmt::format("def function_{0}():\n    return fixed_{0}\n\n", n);
      checks_ += fmt::format("assert function_{}() == right\n", n);
    }
    write_file(root_.path() / "shop.py", fixed_);
    write_file(root_.path() / "tests/test_shop.py", checks_);
    for (int n = 0; n < count; ++n) {
      const TestSpec test{
          .id = std::to_string(n), .kind = "python", .test = {"tests/test_shop.py", "test_" + std::to_string(n)}};
      const std::string buggy = replace_all(fixed_, fmt::format("fixed_{}\n", n), fmt::format("buggy_{}\n", n));
      claims.push_back({test, failure_of(n), {.undo = hunks_between("shop.py", {buggy}, {fixed_}).value()}});
      claims.back().is_worth_old_commits = false;
    }
    record_symptoms();
  }

  void record_symptoms() {
    for (Claim& claim : claims) {
      const int n = std::stoi(claim.test.id);
      claim.proof.symptoms = run_one(tree_, claim.test, {n}).symptoms;
      claim.test.proof = claim.proof;
    }
  }

  void rewrite(const std::string& from, const std::string& to) {
    write_file(root_.path() / "shop.py", replace_all(fixed_, from, to));
  }

  std::vector<Result> prove() {
    std::vector<Result> outcomes;
    for (const Evidence& evidence :
         Prover(tools_, *this, history_).prove(tree_, wanted.empty() ? claims : pick(claims, wanted), options))
      outcomes.push_back(evidence.outcome);
    return outcomes;
  }

  std::vector<TestRun> run(const Workspace& tree, const std::vector<TestJob>& jobs,
                           const RunOptions& /*options*/) override {
    const std::string code = tree.read("shop.py").value();
    std::set<int> bugs;
    for (int n = 0; n < std::ssize(claims); ++n) {
      if (contains(code, fmt::format("buggy_{}\n", n))) bugs.insert(n);
    }
    if (!bugs.empty()) buggy_trees.push_back(bugs);
    std::vector<TestRun> runs;
    runs.reserve(jobs.size());
    for (const auto& job : jobs) runs.push_back(run_one(tree, *job.regression, bugs));
    return runs;
  }

  std::vector<Claim> claims;
  Positions wanted;
  ProofOptions options;
  std::vector<std::set<int>> buggy_trees;
  Behaviour behaviour = [](int test, const std::set<int>& bugs) {
    return bugs.contains(test) ? Strings{std::to_string(100 + test)} : Strings();
  };

 private:
  static Signature failure_of(int test) {
    Signature failure{FailureKind::assertion, "AssertionError", "",
                      "tests/test_shop.py",   test + 1,         "test_" + std::to_string(test)};
    failure.seal("check");
    return failure;
  }

  [[nodiscard]] TestRun run_one(const Workspace& tree, const TestSpec& test, const std::set<int>& bugs) const {
    RunFacts facts{.obstacle = std::nullopt, .passed = 1};
    for (const auto& value : behaviour(std::stoi(test.id), bugs)) {
      if (value == "does not load") return judge(test, {.obstacle = Reason(value, "", Cause::does_not_load)}, {});
      facts.failure = failure_of(std::stoi(test.id));
      facts.failed_cases.push_back({"row " + value, *facts.failure, value, true});
    }
    TestRun run = judge(test, facts, {});
    run.symptoms = read_symptoms(tree, test, run);
    return run;
  }

  TempDir root_;
  Workspace tree_{root_.path(), root_.path(), {}};
  Toolbox tools_{tree_};
  History history_{tree_};
  std::string fixed_;
  std::string checks_;
};

TEST(Prover, UndosThatCanBeToldApartShareOneTree) {
  FakeProject project(30);
  EXPECT_EQ(project.prove(), std::vector(30, Result::proved));
  EXPECT_EQ(project.buggy_trees.size(), 1U);
}

TEST(Prover, ATestCannotBorrowItsRedFromANeighbour) {
  FakeProject project(2);
  project.behaviour = [](int test, const std::set<int>& bugs) {
    return bugs.contains(test) ? Strings{"100"} : Strings();
  };
  project.record_symptoms();
  project.behaviour = [](int /*test*/, const std::set<int>& bugs) {
    return bugs.contains(1) ? Strings{"100"} : Strings();
  };
  EXPECT_EQ(project.prove(), (std::vector{Result::passes_without_fix, Result::proved}));
}

TEST(Prover, TheSameUndosShareATreeWhicheverTestsAreProved) {
  FakeProject project(4);
  const std::vector<Claim> all = project.claims;
  for (const Claim& claim : all) project.options.all_regressions.push_back(&claim.test);
  project.wanted = {2};
  EXPECT_EQ(project.prove(), std::vector{Result::proved});
  EXPECT_EQ(project.buggy_trees, (std::vector<std::set<int>>{{0, 1, 2, 3}}));
}

TEST(Prover, OneUndoThatBreaksTheBuildCostsFewTrees) {
  FakeProject project(32);
  project.behaviour = [usual = project.behaviour](int test, const std::set<int>& bugs) {
    return bugs.contains(5) && test != 5 ? Strings{"does not load"} : usual(test, bugs);
  };
  EXPECT_EQ(project.prove(), std::vector(32, Result::proved));
  EXPECT_LE(project.buggy_trees.size(), 11U);
}

TEST(Prover, GivesEachSituationItsOutcome) {
  const auto sees = [](const Strings& values) {
    return [=](FakeProject& project) {
      project.behaviour = [=](int, const std::set<int>& bugs) { return bugs.empty() ? Strings() : values; };
    };
  };
  const auto counting = [](const std::function<Strings(int run, bool has_bug)>& values) {
    return [=](FakeProject& project) {
      project.behaviour = [=, runs = 0](int, const std::set<int>& bugs) mutable {
        return values(++runs, !bugs.empty());
      };
    };
  };
  Strings both{"111", "222"};
  struct Row {
    const char* name;
    bool is_edited;
    std::function<void(FakeProject&)> change;
    Result outcome;
  };
  const std::vector<Row> rows{
      {"as recorded", true, sees(both), Result::proved},
      {"a row more", true, sees({"111", "222", "333"}), Result::proved},

      {"a row dropped", true, sees({"222"}), Result::symptom_lost},
      {"other rows", true, sees({"333", "444"}), Result::proved},
      {"other values in an untouched test", false, sees({"333", "444"}), Result::proved},
      {"blind", false, sees({}), Result::passes_without_fix},
      {"reverted behind a shortcut", false,
       [&](FakeProject& project) {
         sees({})(project);
         project.rewrite("fixed_0", "buggy_0");
       },
       Result::fix_reverted},
      {"rewritten", false,
       [](FakeProject& project) { project.rewrite("def function_0():\n    return fixed_0", "x = 1"); },
       Result::cannot_tell},
      {"red today", false, counting([&](int, bool) { return both; }), Result::fails_today},
      {"a bug that hides once", false, counting([&](int run, bool bug) { return bug && run != 2 ? both : Strings(); }),
       Result::proved},
      {"an edit that fails once with its fix", true,
       counting([&](int run, bool bug) { return bug || run == 6 ? both : Strings(); }), Result::flaky},
      {"an edit that is red only once", true, counting([&](int run, bool) { return run == 2 ? both : Strings(); }),
       Result::flaky},
  };
  for (const Row& row : rows) {
    FakeProject project(1);
    sees(both)(project);
    project.record_symptoms();
    project.claims[0].is_edited = project.claims[0].is_newly_edited = row.is_edited;
    row.change(project);
    EXPECT_EQ(project.prove().front(), row.outcome) << row.name;
  }
}

}  // namespace

}  // namespace pawl
