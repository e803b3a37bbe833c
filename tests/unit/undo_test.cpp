#include "undo/undo.hpp"

#include "generate.hpp"
#include "proof/boundaries.hpp"
#include "undo/patch.hpp"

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

Undone undo_in(const std::string& file, const std::string& text, const Undo& undo,
               LaterEdits later = LaterEdits::keep) {
  const TempDir root;
  const Workspace tree = Workspace{root.path(), root.path(), {}}.trial({{file, {text}}});
  const Placement placement = place_undo(tree, undo, later);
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
  EXPECT_TRUE(renamed.is_exact);
  EXPECT_FALSE(undo_in("a.py", "something_else()\n", undo).is_exact);
}

TEST(Undo, FollowsTheCodeThroughWhatMaintainersDo) {
  const std::string head = "def clean(name, limit):\n    check(name)\n";
  std::string tail;
  for (int n = 0; n < 200; ++n) tail += "\ndef other_" + std::to_string(n) + "(name):\n    return name.upper()\n";
  const Undo undo = hunks_between("a.py", {head + "    return name.strip()\n" + tail},
                                  {head + "    return name.strip().replace('/', '_')\n" + tail})
                        .value();
  const auto undone = [&](const std::string& text, bool is_exact) {
    const Undone result = undo_in("a.py", text + tail, undo);
    EXPECT_EQ(result.is_exact, is_exact) << text;
    return result.text.substr(0, result.text.size() - tail.size());
  };
  EXPECT_EQ(undone("def tidy(text, limit):\n    check(text)\n    return text.strip().replace('/', '_')\n", true),
            "def tidy(text, limit):\n    check(text)\n    return text.strip()\n");
  EXPECT_EQ(
      terms_of(undone(head + "    return (\n        name.strip()\n        .replace(\"/\", \"_\")\n    )\n", true)),
      terms_of(head + "return (name.strip())"));
  EXPECT_EQ(undone(head + "    return name.strip().replace('/', '_').lower()\n", false),
            head + "    return name.strip().lower()\n");
}

TEST(Undo, SeesThatAnAddedGuardWasTakenOutAgain) {
  const std::string buggy = "def share(total, people):\n    return total // people\n";
  const Undo undo =
      hunks_between("a.py", {buggy}, {replace_all(buggy, ":\n", ":\n    if not people:\n        return 0\n")}).value();
  const TempDir root;
  const Placement placement = place_undo(Workspace{root.path(), root.path(), {}}.trial({{"a.py", {buggy}}}), undo);
  EXPECT_TRUE(placement.is_exact() && placement.placed.front().is_undone());
}

TEST(Undo, TakesNoEditOfAGuardForItsRevert) {
  const std::string head = "def parse(rows):\n  if rows[at]:\n    keep(rows[at])\n    position += step\n";
  const std::string tail = "  return finish(rows, position)\n";
  const std::string guard = "  if is_underline(rows[position]):\n    position += step\n";
  const Undo undo = hunks_between("a.py", {head + tail}, {head + guard + tail}).value();
  const std::string edited = head + replace_all(guard, "if ", "if position < len(rows) and ") + tail;
  EXPECT_EQ(undo_in("a.py", edited, undo).text, head + tail);
}

TEST(Undo, TakesTheLastLineOfARewrittenFixForNoNeighbour) {
  const std::string head = "def read(rows):\n  source = rows[position]\n  position += 1\n";
  const std::string tail = "  return source\n";
  const Undo undo =
      hunks_between("a.py", {head + tail}, {head + "  if is_mark(rows):\n    position += 1\n" + tail}).value();
  const TempDir root;
  const std::string rewritten = head + "  while keeps(more, marks):\n    note(one, other)\n    position += 1\n" + tail;
  const Workspace tree = Workspace{root.path(), root.path(), {}}.trial({{"a.py", {rewritten}}});
  EXPECT_TRUE(std::ranges::none_of(place_undo(tree, undo).placed, &PlacedHunk::is_undone));
}

TEST(Undo, FollowsALineThatLeftItsNeighbours) {
  const std::string note =
      "  # An option that is no flag may still go without its argument, as users of the shell expect.\n";
  const Undo undo = hunks_between("a.py", {note + "  self.needs_value = self.default is UNSET\n"},
                                  {note + "  self.needs_value = flag is not UNSET or self.default is UNSET\n"})
                        .value();
  const std::string stays =
      note + "  self.is_plain = kind is not OTHER or self.name is EMPTY\n" + text_of(Strings(40, "  step()"));
  const Undone undone = undo_in("a.py", stays + "  needs_value = flag is not UNSET or self.default is UNSET\n", undo);
  EXPECT_EQ(undone.text, stays + "  needs_value = self.default is UNSET\n");
  EXPECT_FALSE(undone.is_exact);
}

TEST(Undo, ComesFromAPatchWhereverItsLinesStandNow) {
  const TempDir root;
  const std::string patch =
      "diff --git a/a.py b/a.py\nindex 1111111..2222222 100644\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n "
      "first\n-fixed\n+buggy\n";
  for (const std::string above : {"", "added\nlater\n"}) {
    const Workspace tree = Workspace{root.path(), root.path(), {}}.trial({{"a.py", {above + "first\nfixed\n"}}});
    for (const auto& saved : {patch, "\xEF\xBB\xBF" + replace_all(patch, "\n", "\r\n")}) {
      const Undo undo = read_patch(tree, saved, "undo.patch");
      EXPECT_EQ(std::pair(undo.at(0).fixed, undo.at(0).buggy), std::pair(Strings{"fixed"}, Strings{"buggy"}));
    }
    EXPECT_THROW(read_patch(tree, replace_all(patch, "-fixed", "-other"), "undo.patch"), Error);
    EXPECT_THROW(read_patch(tree, "no patch", "undo.patch"), Error);
  }
}

TEST(Boundaries, AreFoundAroundCommitsThatCannotBeTold) {
  for_seeds(300, [](Dice& dice) {
    const std::size_t last = 1 + dice.below(200);
    const Positions first_good{1 + dice.below(last), 1 + dice.below(last), 1 + dice.below(last)};
    const std::size_t broken = dice.below(last);
    std::size_t looks = 0;
    const auto look = [&](std::size_t position, const Positions& items) {
      ++looks;
      std::vector<Presence> presences;
      for (const std::size_t item : items)
        presences.push_back(position == broken            ? Presence::unknown
                            : position < first_good[item] ? Presence::bug
                                                          : Presence::no_bug);
      return presences;
    };
    const auto found = find_boundaries({0, 1, 2}, {0, last}, Presence::bug, look);
    for (std::size_t item = 0; item < first_good.size(); ++item) {
      const std::size_t good = first_good[item];
      EXPECT_EQ(found.at(item).high, good == broken ? good + 1 : good);
      EXPECT_EQ(found.at(item).low, good - 1 == broken && broken > 0 ? good - 2 : good - 1);
    }
    EXPECT_LE(looks, 60U);
  });
}

TEST(Boundaries, CloseInOnALongRunThatCannotBeTold) {
  for_seeds(300, [](Dice& dice) {
    const std::size_t first = 1 + dice.below(1000);
    const std::size_t after = first + 1 + dice.below(1000);
    std::size_t looks = 0;
    const auto look = [&](std::size_t position, const Positions&) {
      ++looks;
      return std::vector{position < first ? Presence::bug : position < after ? Presence::unknown : Presence::no_bug};
    };
    const Boundary found = find_boundaries({0}, {0, after + dice.below(1000)}, Presence::bug, look).at(0);
    EXPECT_EQ(std::pair(found.low, found.high), std::pair(first - 1, after));
    EXPECT_LE(looks, 55U);
  });
}

}  // namespace pawl
