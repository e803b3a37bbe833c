#include "proof/questions.hpp"

#include <gtest/gtest.h>

namespace pawl {
namespace {

TEST(Questions, TheFirstNoDecides) {
  using Part = Observations::Part;
  using enum Decision::Proof;
  const Part fails{Part::State::tried, 2, 2};
  const Part fails_less{Part::State::tried, 1, 2};
  const Part passes{Part::State::tried, 0, 2};
  const Part reverted{Part::State::reverted};
  const Part rewritten{Part::State::cannot_try};
  const auto weakened = [](Cause cause, std::size_t part = 0) {
    return Decision{Verdict::weakened, cause, none, part};
  };
  const std::vector<std::tuple<const char*, Observations, Decision>> table{
      {"all is well", {.parts = {fails, fails}, .is_edited = true}, {.proof = undo}},
      {"1", {.fails_without_neighbours = true, .earlier_test_shows_bug = true}, {Verdict::reproduced}},
      {"2", {.earlier_test_shows_bug = true, .parts = {fails}}, weakened(Cause::bug_is_back)},
      {"2 before 3", {.earlier_test_shows_bug = true, .parts = {reverted}}, weakened(Cause::bug_is_back)},
      {"3", {.parts = {fails, passes}}, weakened(Cause::passes_without_fix, 1)},
      {"3, the fix is gone", {.parts = {reverted, fails}}, weakened(Cause::fix_reverted)},
      {"3, beside a rewritten part",
       {.parts = {rewritten, passes}, .is_proved_on_commits = true},
       weakened(Cause::passes_without_fix, 1)},
      {"3, not on each run", {.parts = {fails}, .is_flaky = true}, weakened(Cause::flaky)},
      {"3 before 4", {.parts = {fails_less, passes}, .is_edited = true}, weakened(Cause::passes_without_fix, 1)},
      {"4", {.parts = {fails, fails_less}, .is_edited = true}, weakened(Cause::symptom_lost, 1)},
      {"4 is only for edits", {.parts = {fails_less}}, {.proof = undo}},
      {"no undo", {}, {.proof = none}},
      {"no undo for one part", {.parts = {fails, rewritten}}, {.proof = none}},
      {"no undo, and an edit", {.parts = {rewritten}, .is_edited = true}, weakened(Cause::cannot_prove)},
      {"no undo, and the commits", {.is_proved_on_commits = true, .is_edited = true}, {.proof = commits}},
  };
  for (const auto& [name, seen, decision] : table) EXPECT_EQ(decide(seen), decision) << name;
}

}  // namespace
}  // namespace pawl
