#include "base/turns.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"

namespace pawl {
namespace {

TEST(Turns, OneGoesOnAtATimeAndAllCanWaitTogether) {
  constexpr std::size_t count = 3;
  std::latch all_wait(count);
  std::atomic<int> going{0};
  const auto go_on = [&] {
    EXPECT_EQ(++going, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    --going;
  };
  take_turns(count, [&](std::size_t) {
    go_on();
    {
      const TurnPassed passed(true);
      all_wait.arrive_and_wait();
    }
    go_on();
  });
}

TEST(Turns, AnErrorGivesUpTheTurn) {
  EXPECT_THROW(take_turns(2, [](std::size_t) { throw Error("broken", "mend it"); }), Error);
}

TEST(Turns, OneThatKeepsItsTurnIsAloneOnceTheBuildsHaveEnded) {
  std::latch is_building(1);
  std::atomic<int> builds{0};
  bool is_first = true;
  take_turns(2, [&](std::size_t) {
    if (std::exchange(is_first, false)) {
      const TurnPassed passed(true);
      ++builds;
      is_building.count_down();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      --builds;
      return;
    }
    is_building.wait();
    const TurnKept kept;
    EXPECT_EQ(builds, 0);
  });
}

TEST(Turns, ABuildThatOnlyCompilesIsNotWaitedFor) {
  std::latch is_building(1);
  std::latch was_alone(1);
  bool is_first = true;
  bool has_built = false;
  take_turns(2, [&](std::size_t) {
    if (std::exchange(is_first, false)) {
      const TurnPassed passed(false);
      is_building.count_down();
      was_alone.wait();
      has_built = true;
      return;
    }
    is_building.wait();
    const TurnKept kept;
    EXPECT_FALSE(has_built);
    was_alone.count_down();
  });
}

TEST(Turns, ADeadlineHoldsForItsThreadAndItsHelpers) {
  std::latch both_run(2);
  std::optional<Deadline> deadline;
  EXPECT_THROW(parallel_for(2, 2,
                            [&, main = std::this_thread::get_id()](std::size_t) {
                              if (std::this_thread::get_id() == main) deadline.emplace(1e-9);
                              both_run.arrive_and_wait();
                              EXPECT_EQ(interrupted(), std::this_thread::get_id() == main);
                              throw_if_interrupted();
                            }),
               Interrupted);
  std::jthread(under_same_deadline([] { EXPECT_TRUE(interrupted()); })).join();
}

}  // namespace
}  // namespace pawl
