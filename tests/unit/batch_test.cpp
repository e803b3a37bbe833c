#include "frameworks/batch.hpp"
#include "generate.hpp"

namespace pawl {

TEST(Batch, FindsTheTestThatSpoilsAProcessInFewOfThem) {
  for_seeds(200, [](Dice& dice) {
    const std::size_t count = 1 + dice.below(64);
    const std::size_t culprit = dice.below(count);
    const bool is_late = dice.below(2) == 0;
    std::size_t spoiled = 0;
    std::size_t processes = 0;
    std::map<std::size_t, bool> has_passed;
    EXPECT_TRUE(run_batch(all_positions(count), [&](const Positions& tests) {
      const bool is_bad = is_in(culprit, tests);
      ++processes;
      spoiled += is_bad ? 1 : 0;
      for (const std::size_t test : tests) has_passed[test] = !is_bad;
      return Ending{.is_clean = !is_bad, .is_unexplained = is_bad, .is_late = is_bad && is_late};
    }));
    for (std::size_t test = 0; test < count; ++test) EXPECT_EQ(has_passed.at(test), test != culprit);
    EXPECT_LE(is_late ? spoiled : processes, is_late ? 2 : 13);
  });
}

TEST(Batch, BlamesTheSmallestGroupForWhatNoTestDoesAlone) {
  Positions blamed;
  run_batch(all_positions(8), [&](const Positions& tests) {
    const bool is_bad = is_in(4U, tests) && is_in(5U, tests);
    return Ending{
        .is_clean = !is_bad, .is_unexplained = is_bad, .blame_all = [&blamed, tests] { append(blamed, tests); }};
  });
  EXPECT_EQ(blamed, (Positions{4, 5}));
}

TEST(Batch, GoesOnAfterTheTestThatEndedItsProcess) {
  std::vector<Positions> processes;
  run_batch(all_positions(4), [&](const Positions& tests) {
    processes.push_back(tests);
    return is_in(1U, tests) ? Ending{.open = {2, 3}, .is_clean = false} : Ending();
  });
  EXPECT_EQ(processes, (std::vector<Positions>{{0, 1, 2, 3}, {2, 3}}));
}

}  // namespace pawl
