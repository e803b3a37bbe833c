#include "proof/undo.hpp"

#include "generate.hpp"
#include "proof/boundaries.hpp"

namespace pawl {
namespace {

std::string text_of(const Strings& lines, const std::string& line_end = "\n") {
  return join(lines, line_end) + line_end;
}

/// A file before and after a fix that adds, drops and replaces some of its lines, all of which differ.
struct RandomFix {
  Strings buggy{"first_line_of_the_file()"};
  Strings fixed = buggy;

  explicit RandomFix(Dice& dice) {
    for (std::size_t n = 0, count = 5 + dice.below(30); n < count; ++n) {
      const std::size_t way = dice.below(8);
      if (way == 0 || way == 1) buggy.push_back("old_statement_" + std::to_string(n) + "()");
      if (way == 1 || way == 2) fixed.push_back("new_statement_" + std::to_string(n) + "()");
      for (Strings* lines : {&buggy, &fixed}) lines->push_back("kept_statement_" + std::to_string(n) + "()");
    }
  }

  [[nodiscard]] Undo undo() const { return hunks_between("a.py", {text_of(buggy)}, {text_of(fixed)}).value(); }
};

struct Undone {
  bool is_exact;
  std::string text;
};

Undone undo_in(const std::string& file, const std::string& text, const Undo& undo) {
  const TempDir root;
  const Workspace tree = Workspace{root.path(), root.path(), {}}.trial({{file, {text}}});
  const Placement placement = place_undo(tree, undo);
  return {placement.is_exact(), tree.trial(apply_undo(tree, placement.placed)).read(file).value()};
}

}  // namespace

TEST(Undo, LeadsBackToTheBuggyFileAfterShiftsMovesAndOtherLineEnds) {
  for_seeds(200, [](Dice& dice) {
    const RandomFix fix(dice);
    const std::string line_end = dice.below(2) == 0 ? "\n" : "\r\n";
    const std::string head = text_of(Strings(1 + dice.below(4), "added_later()"), line_end);
    const Undone undone =
        undo_in(dice.below(2) == 0 ? "a.py" : "moved/b.py", head + text_of(fix.fixed, line_end), fix.undo());
    EXPECT_EQ(undone.text, head + text_of(fix.buggy, line_end));
    EXPECT_TRUE(undone.is_exact);
  });
}

TEST(Undo, FollowsIndentationAndNewNames) {
  const Undo undo =
      hunks_between("a.py", {"def f(n):\n  return total > limit(n)\n"}, {"def f(n):\n  return total >= limit(n)\n"})
          .value();
  EXPECT_EQ(undo_in("a.py", "class A:\n  def f(n):\n    return total >= limit(n)\n", undo).text,
            "class A:\n  def f(n):\n    return total > limit(n)\n");
  const Undone renamed = undo_in("a.py", "def f(n):\n  return total >= bound(n)\n", undo);
  EXPECT_EQ(renamed.text, "def f(n):\n  return total > bound(n)\n");
  EXPECT_FALSE(renamed.is_exact);
  EXPECT_FALSE(undo_in("a.py", "something_else()\n", undo).is_exact);
}

TEST(Boundaries, AreFoundAroundCommitsThatCannotBeTold) {
  for_seeds(300, [](Dice& dice) {
    const std::size_t last = 1 + dice.below(200);
    const Positions first_good{1 + dice.below(last), 1 + dice.below(last), 1 + dice.below(last)};
    const std::size_t broken = dice.below(last);
    std::size_t looks = 0;
    const auto look = [&](std::size_t position, const Positions& items) {
      ++looks;
      std::vector<Sight> sights;
      for (const std::size_t item : items)
        sights.push_back(position == broken            ? Sight::unknown
                         : position < first_good[item] ? Sight::bug
                                                       : Sight::no_bug);
      return sights;
    };
    const auto found = find_boundaries({0, 1, 2}, {0, last}, Sight::bug, look);
    for (std::size_t item = 0; item < first_good.size(); ++item) {
      const std::size_t good = first_good[item];
      EXPECT_EQ(found.at(item).high, good == broken ? good + 1 : good);
      EXPECT_EQ(found.at(item).low, good - 1 == broken && broken > 0 ? good - 2 : good - 1);
    }
    EXPECT_LE(looks, 60U);
  });
}

}  // namespace pawl
