#include "undo/merge.hpp"

#include <gtest/gtest.h>

#include "generate.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

UndoneFile price_with_its_fix() {
  const std::string code =
      "BASE = 1\ndef price(n):\n    log(n)\n    rate = 9 if n >= 10 else 10\n    return rate * n\n";
  return {split_lines(code), split_lines(code), split_lines(replace_all(code, ">=", ">"))};
}

TEST(Merge, KeepsTheOldLinesOnlyAsFarAsItsReach) {
  const Strings next =
      split_lines("BASE = 2\ndef price(n):\n    log(n)\n    rate = rates()[n]\n    return rate * n + 5\n");
  for (const auto& [reach, base, result] : {std::tuple{Reach::lines, "BASE = 2", "    return rate * n + 5"},
                                            {Reach::function, "BASE = 2", "    return rate * n"},
                                            {Reach::file, "BASE = 1", "    return rate * n"}}) {
    UndoneFile file = price_with_its_fix();
    EXPECT_TRUE(follow_change(file, next, reach));
    EXPECT_EQ(file.buggy, (Strings{base, "def price(n):", "    log(n)", "    rate = 9 if n > 10 else 10", result}));
    EXPECT_EQ(join(file.fixed, "\n"), replace_all(join(file.buggy, "\n"), ">", ">="));
  }
}

UndoneFile setup_whose_fix_took_a_line_out() {
  const std::string head = "def setup(a):\n    read(a)\n    check(a, 1)\n";
  const std::string tail = "\n    finish(a, 2)\n";
  return {split_lines(head + tail), split_lines(head + tail), split_lines(head + "    spoil(a)\n" + tail)};
}

TEST(Merge, ALineThatLostBothNeighboursKeepsItsFunction) {
  UndoneFile file = setup_whose_fix_took_a_line_out();
  const Strings next = split_lines("def setup(a):\n    read(a)\n    return rest()\n\ndef rest():\n    pass\n");
  EXPECT_TRUE(follow_change(file, next, Reach::lines));
  EXPECT_EQ(file.buggy, setup_whose_fix_took_a_line_out().buggy);
  EXPECT_EQ(file.fixed, setup_whose_fix_took_a_line_out().fixed);
}

TEST(Merge, OneNeighbourIsEnoughToPlaceALine) {
  UndoneFile file = setup_whose_fix_took_a_line_out();
  const auto edited = [](const Strings& lines) { return split_lines(replace_all(join(lines, "\n"), "2", "3")); };
  EXPECT_FALSE(follow_change(file, edited(file.code), Reach::lines));
  EXPECT_EQ(file.buggy, edited(setup_whose_fix_took_a_line_out().buggy));
}

TEST(Merge, ARenameIsNoCollision) {
  UndoneFile file = price_with_its_fix();
  const Renames names{{"price", "cost"}, {"n", "count"}};
  EXPECT_FALSE(follow_change(file, renamed(file.code, names), Reach::file));
  EXPECT_EQ(file.buggy, renamed(price_with_its_fix().buggy, names));
}

TEST(Merge, TheSidesDifferOnlyInTheFixWhateverChanges) {
  for_seeds(500, [](Dice& dice) {
    Strings code;
    for (int n = 0; n < 12; ++n) code.push_back(std::string(4 * dice.below(2), ' ') + std::to_string(n) + ";");
    UndoneFile file{code, code, code};
    const std::size_t at = dice.below(code.size());
    file.buggy[at] = "-1;";
    const auto reach = static_cast<Reach>(dice.below(3));
    for (int step = 100; step < 106; ++step) {
      Strings next = file.code;
      const auto place = next.begin() + static_cast<std::ptrdiff_t>(dice.below(next.size()));
      next.insert(dice.below(2) == 0 ? place : next.erase(place), std::to_string(step) + ";");
      follow_change(file, next, reach);
    }
    ASSERT_EQ(std::ranges::count(file.buggy, "-1;"), 1);
    std::ranges::replace(file.buggy, "-1;", code[at]);
    EXPECT_EQ(file.buggy, file.fixed);
  });
}

TEST(Renames, AreNamesThatWereReplacedThroughout) {
  EXPECT_EQ(find_renames({"def price(n):"}, {"def total(n, exact=False):"}), (Renames{{"price", "total"}}));
  EXPECT_EQ(find_renames({"x = old(1)", "y = old(2)"}, {"x = other(1)", "y = old(2)"}), Renames());
  EXPECT_EQ(find_renames({"check('box')"}, {"check('cat')"}), Renames());
  EXPECT_EQ(renamed("price(prices, price)", {{"price", "cost"}}), "cost(prices, cost)");
}

}  // namespace
}  // namespace pawl
